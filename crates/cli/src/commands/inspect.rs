//! `tideline inspect`.

use serde::Serialize;
use tideline_core::marks::Mark;
use tideline_core::report::{self, Activity, Item, Ledger, Report, TurnRow};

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
    let scene = conversation.scene();
    let inspection = Inspection {
        identity: log.identity(),
        title: Ledger::title(scene.history),
        model: scene.route.model.model.clone(),
        report: report::report(&conversation, Activity::default()),
        largest: report::largest(&scene, args.top),
        turns: report::turn_list(&scene).rows,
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
    let full = percent(Some(gauge.used as f64 / gauge.window.max(1) as f64));
    let (used, window, trigger) = (count(gauge.used), count(gauge.window), count(gauge.trigger));
    page.line(&format!(
        "{used} of {window} tokens ({full}) on {model}. Tideline's trigger is at {trigger}."
    ));
    if let Some(last) = report.compactions.last() {
        page.line(&format!(
            "Last compaction, in turn {}: {}",
            last.turn,
            report::describe_receipt(&last.receipt)
        ));
    }

    page.heading("What fills the window");
    let parts = report.fill.iter().map(|part| {
        let share = part.tokens as f64 / gauge.used.max(1) as f64;
        [
            part.label(),
            count(part.tokens),
            percent(Some(share)),
            "█".repeat((share * BAR_WIDTH).round() as usize),
        ]
    });
    page.table(["Content", ">Tokens", ">Share", ""], parts);

    page.heading("Largest items");
    let items = largest.iter().map(|item| {
        [
            format!("#{}", item.handle),
            count(item.turn),
            count(item.tokens),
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
            count(turn.tokens),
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
        page.line(&report::describe_pins(&report.pins));
    }
}
