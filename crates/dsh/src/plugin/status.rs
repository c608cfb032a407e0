//! Reports as text.

use tideline_analysis::{Bill, Fill, FillKind, Gauge, PinRow, Report};
use tideline_core::model::ProviderTokens;

const LISTED_PARTS: usize = 10;

/// `/pin` with no text.
pub fn describe_pins(pins: &[PinRow]) -> String {
    if pins.is_empty() {
        return "Nothing is pinned. /pin <text> pins a rule, /pin --turn 3 a turn.".to_owned();
    }
    let lines = (1..).zip(pins).map(|(number, pin)| match pin.turn {
        Some(turn) => format!("{number}. Turn {turn}: {}", pin.text),
        None => format!("{number}. {}", pin.text),
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn describe_fill(fill: &Fill) -> String {
    let name = match fill.kind {
        FillKind::SystemPrompt => "system prompt",
        FillKind::Tools => "tool definitions",
        FillKind::HostContext => "host context",
        FillKind::Checkpoint => "checkpoint",
        FillKind::Digests => "digests",
        FillKind::WorkingSet => "working set",
        FillKind::Pins => "pins",
        FillKind::User => "your messages",
        FillKind::Replies => "replies",
        FillKind::Reasoning => "reasoning",
        FillKind::Results => "results",
    };
    fill.tool
        .as_ref()
        .map_or(name.to_owned(), |tool| format!("{tool} {name}"))
}

/// One line for each limit that the provider's refusals have taught.
pub fn describe_learned_limits(gauge: &Gauge) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(limit) = gauge.learned_limit {
        let window = limit
            .window
            .map(|tokens| format!("a window of {tokens} tokens"));
        let input = limit
            .max_input
            .map(|tokens| format!("{tokens} tokens of input"));
        lines.push(format!(
"Learned limit: {}, from the provider's refusals. Larger requests are tried again later, and the setting \
             contextWindow overrides it.",
window.into_iter().chain(input).collect::<Vec<_>>().join(" and ")
));
    }
    if let Some(cap) = gauge.learned_output_cap {
        lines.push(format!("Learned output cap: {cap} tokens, from a refusal. The model's declared cap is tried again later."));
    }
    lines
}

fn describe_bill(bill: &Bill) -> String {
    let dollars = bill
        .dollars
        .map_or(String::new(), |dollars| format!("${dollars:.4} for "));
    let mut text = format!("Cost: {dollars}{} tokens", bill.usage);
    if let Some(rate) = bill.hit_rate {
        text += &format!(" ({:.0}% cache hits)", rate * 100.0);
    }
    if let Some(saving) = bill.saving {
        text += &format!(
            "\nEstimated saving against stock DSH: {}%",
            (saving * 100.0).round() as i64
        );
    }
    if let Some(dollars) = bill.stock_dollars {
        text += &format!(" (stock: about ${dollars:.4})");
    }
    text
}

/// `/context-status`.
pub(super) fn describe_status(report: &Report) -> String {
    let gauge = &report.gauge;
    let percent = |tokens: ProviderTokens| tokens.0 * 100 / gauge.window.0.max(1);
    let engine = match (gauge.engine, gauge.auto, report.fold) {
        (false, ..) => {
            "DSH's own or another plugin's (engine is false); Tideline previews, recalls and applies marks"
        }
        (true, false, _) => "Tideline, on request only (auto is false)",
        (true, true, false) => "Tideline, with folding off",
        (true, true, true) => "Tideline",
    };
    let parts = report
        .fill
        .iter()
        .take(LISTED_PARTS)
        .map(|part| format!("{} {}", describe_fill(part), part.tokens));
    let last = report.compactions.last();

    let mut lines = vec![
        format!(
            "Context: {} of {} tokens ({}%)",
            gauge.used,
            gauge.window,
            percent(gauge.used)
        ),
        format!(
            "Trigger: {} tokens ({}%)",
            gauge.trigger,
            percent(gauge.trigger)
        ),
    ];
    lines.extend(describe_learned_limits(gauge));
    lines.push(format!("Engine: {engine}"));
    lines.push(format!(
        "In the window: {}",
        parts.collect::<Vec<_>>().join(", ")
    ));
    lines.push(format!(
        "Last compaction: {}",
        last.map_or("none yet".to_owned(), |row| row.receipt.to_string())
    ));
    for point in last.into_iter().flat_map(|row| &row.readings) {
        lines.extend(
            point
                .usage
                .map(|usage| format!("  Request {}: {usage}", point.request)),
        );
    }
    lines.push(describe_bill(&report.bill));
    if gauge.activity.is_summarizing {
        lines.push("Notes are being written in the background.".to_owned());
    }
    lines.extend(
        gauge
            .activity
            .warnings
            .iter()
            .map(|warning| format!("Warning: {warning}")),
    );
    lines.join("\n")
}
