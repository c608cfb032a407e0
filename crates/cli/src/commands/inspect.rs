//! `tideline inspect`.

use serde::Serialize;
use tideline_analysis::{self as analysis, Activity, Item, Report, TurnRow};
use tideline_core::marks::Mark;

use tideline_dsh::plugin::{describe_fill, describe_learned_limits, describe_pins};
use tideline_dsh::stock;

use super::{Context, Verdict};
use crate::args::Inspect;
use crate::error::Result;
use crate::logs::Identity;
use crate::print::figures::{count, percent, words};
use crate::print::{BOLD, PLAIN, Page};

const BAR_WIDTH: f64 = 30.0;

#[derive(Serialize)]
struct Inspection {
    #[serde(flatten)]
    identity: Identity,
    title: String,
    model: String,
    #[serde(flatten)]
    report: Report,
    largest: Vec<Item>,
    turns: Vec<TurnRow>,
}

pub fn run(context: &Context, args: &Inspect) -> Result<Verdict> {
    let Some((log, conversation)) = context.one(&args.source)? else {
        return Ok(Verdict::Bad);
    };
    let next = conversation.next_request();
    let inspection = Inspection {
        identity: log.identity(),
        title: analysis::title(next.history()),
        model: next.route.model.model.clone(),
        report: analysis::report(
            &conversation,
            stock::baseline(&next.route),
            Activity::default(),
        ),
        largest: analysis::largest(&next, args.top),
        turns: analysis::turn_list(&next).rows,
    };
    context
        .console
        .show(&inspection, |page| draw(page, &inspection))?;
    Ok(Verdict::Good)
}

fn draw(
    page: &mut Page,
    Inspection {
        identity,
        title,
        model,
        report,
        largest,
        turns,
    }: &Inspection,
) {
    let gauge = &report.gauge;
    page.styled(&[(BOLD, identity.short()), (PLAIN, "  "), (PLAIN, title)]);
    let full = percent(Some(gauge.used.as_f64() / gauge.window.as_f64().max(1.0)));
    let (used, window, trigger) = (
        gauge.used.to_string(),
        gauge.window.to_string(),
        gauge.trigger.to_string(),
    );
    page.line(&format!(
        "{used} of {window} tokens ({full}) on {model}. Tideline's trigger is at {trigger}."
    ));
    for line in describe_learned_limits(gauge) {
        page.line(&line);
    }
    if let Some(last) = report.compactions.last() {
        page.line(&format!(
            "Last compaction, in turn {}: {}",
            last.turn, last.receipt
        ));
    }

    page.heading("What fills the window");
    let parts = report.fill.iter().map(|part| {
        let share = part.tokens.as_f64() / gauge.used.as_f64().max(1.0);
        [
            describe_fill(part),
            part.tokens.to_string(),
            percent(Some(share)),
            "█".repeat((share * BAR_WIDTH).round() as usize),
        ]
    });
    page.table(["Content", ">Tokens", ">Share", ""], parts);

    page.heading("Largest items");
    let items = largest.iter().map(|item| {
        [
            item.handle.to_string(),
            count(item.turn),
            item.tokens.to_string(),
            item.what.clone(),
        ]
    });
    page.table(["Handle", ">Turn", ">Tokens", "What"], items);

    page.heading("Turns");
    let rows = turns.iter().map(|turn| {
        let state = if turn.is_running {
            "running".to_owned()
        } else {
            words(turn.state)
        };
        let mark = if turn.mark == Some(Mark::Invalid) {
            "excluded".to_owned()
        } else {
            words(turn.mark)
        };
        [
            count(turn.number),
            count(turn.steps),
            turn.tokens.to_string(),
            state,
            mark,
            turn.opening.clone(),
        ]
    });
    page.table(
        [">Turn", ">Steps", ">Tokens", "State", "Mark", "Request"],
        rows,
    );

    if !report.pins.is_empty() {
        page.heading("Pins");
        page.line(&describe_pins(&report.pins));
    }
}
