//! Reports as text, for slash commands.

use super::{Bill, Fill, FillKind, PinRow, Report};
use crate::log::{Cause, Method, Receipt, SkipReason, Usage};
use crate::marks::describe_turns;
use crate::text;
use crate::tokens::Tokens;

const LISTED_PARTS: usize = 10;

fn count(tokens: Tokens) -> String {
    text::grouped(tokens as usize)
}

fn describe_usage(usage: Usage) -> String {
    format!(
        "{} cached, {} uncached, {} output",
        count(usage.hit),
        count(usage.miss),
        count(usage.output)
    )
}

/// One compaction in a few sentences.
pub fn describe_receipt(receipt: &Receipt) -> String {
    let method = match receipt.method {
        Method::Fold => "Folded old steps",
        Method::Summary => "Summarized",
        Method::Rescue => "Wrote a rescue checkpoint without new notes",
        Method::Correction => "Corrected the notes",
        Method::Foreign => "Another engine compacted",
    };
    let cause = match receipt.cause {
        _ if receipt.method == Method::Foreign => "",
        Cause::Rent => " to save cost",
        Cause::ColdCache => " while the cache was cold",
        Cause::Pressure => " as the window filled",
        Cause::Overflow => " after an overflow",
        Cause::LateNotes => " as the notes arrived",
        Cause::Manual => "",
    };
    let mut text = format!(
        "{method}{cause}: {} → {} tokens.",
        count(receipt.before),
        count(receipt.after)
    );
    text.extend(
        receipt
            .failure
            .iter()
            .map(|reason| format!(" Reason: {}.", reason.trim_end_matches('.'))),
    );
    text.extend(
        receipt
            .usage
            .map(|usage| format!(" Summary call: {}.", describe_usage(usage))),
    );
    for (label, turns) in [("Excluded", &receipt.excluded), ("Pinned", &receipt.pinned)] {
        text.extend(
            (!turns.is_empty()).then(|| format!(" {label} turns: {}.", describe_turns(turns))),
        );
    }
    for skipped in &receipt.skipped {
        let reason = match skipped.reason {
            SkipReason::MarksOff => "applyMarks is off",
            SkipReason::Running => "it is still running",
        };
        text += &format!(" Turn {} was not excluded: {reason}.", skipped.turn);
    }
    text
}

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

impl Fill {
    /// Its name in English.
    pub fn label(&self) -> String {
        let name = match self.kind {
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
        self.tool
            .as_ref()
            .map_or(name.to_owned(), |tool| format!("{tool} {name}"))
    }
}

fn describe_bill(bill: &Bill) -> String {
    let dollars = bill
        .dollars
        .map_or(String::new(), |dollars| format!("${dollars:.4} for "));
    let mut text = format!("Cost: {dollars}{} tokens", describe_usage(bill.usage));
    text.extend(
        bill.hit_rate
            .map(|rate| format!(" ({:.0}% cache hits)", rate * 100.0)),
    );
    text.extend(bill.saving.map(|saving| {
        format!(
            "\nEstimated saving against stock DSH: {}%",
            (saving * 100.0).round() as i64
        )
    }));
    text.extend(
        bill.stock_dollars
            .map(|dollars| format!(" (stock: about ${dollars:.4})")),
    );
    text
}

/// `/context-status`.
pub fn describe_status(report: &Report) -> String {
    let gauge = &report.gauge;
    let percent = |tokens: Tokens| tokens * 100 / gauge.window.max(1);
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
        .map(|part| format!("{} {}", part.label(), count(part.tokens)));
    let last = report.compactions.last();
    let mut lines = vec![
        format!(
            "Context: {} of {} tokens ({}%)",
            count(gauge.used),
            count(gauge.window),
            percent(gauge.used)
        ),
        format!(
            "Trigger: {} tokens ({}%)",
            count(gauge.trigger),
            percent(gauge.trigger)
        ),
        format!("Engine: {engine}"),
        format!("In the window: {}", parts.collect::<Vec<_>>().join(", ")),
        format!(
            "Last compaction: {}",
            last.map_or("none yet".to_owned(), |row| describe_receipt(&row.receipt))
        ),
    ];
    let readings = last
        .into_iter()
        .flat_map(|row| &row.readings)
        .filter_map(|point| Some((point.request, point.usage?)));
    lines.extend(
        readings.map(|(request, usage)| format!("  Request {request}: {}", describe_usage(usage))),
    );
    lines.push(describe_bill(&report.bill));
    lines.extend(
        gauge
            .activity
            .is_summarizing
            .then(|| "Notes are being written in the background.".to_owned()),
    );
    lines.extend(
        gauge
            .activity
            .warnings
            .iter()
            .map(|warning| format!("Warning: {warning}")),
    );
    lines.join("\n")
}
