//! `tideline replay`.

mod chart;
mod html;

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use tideline_core::cost::{Route, share};
use tideline_core::engine::Conversation;
use tideline_core::replay::replay;
use tideline_core::report::{self, Comparison, Course, Ledger, Spend};

use super::{Context, Verdict};
use crate::args::Replay;
use crate::error::{Error, Result};
use crate::logs::Identity;
use crate::print::figures::{caveats, count, counted, dollars, percent};
use crate::print::{BOLD, DIM, GOOD, PLAIN, Page, WARNING};

const METHOD: &str = "A replay keeps the recorded steps and asks no model, so it cannot show look-ups or other answers.";

#[derive(Serialize)]
struct Outcome {
    /// As typed.
    settings: Value,
    recorded: Spend,
    replayed: Spend,
    saving: Option<f64>,
    /// The dearest first.
    sessions: Vec<Session>,
}

#[derive(Serialize)]
struct Session {
    #[serde(flatten)]
    identity: Identity,
    title: String,
    #[serde(flatten)]
    comparison: Comparison,
}

pub fn run(context: &Context, args: &Replay) -> Result<Verdict> {
    args.html.as_deref().map(check_destination).transpose()?;
    let logs = context.select(&args.sources.targets)?;
    let typed = context.settings(&logs, &args.sources.settings)?;
    let settings = typed.parsed();
    typed.files.iter().for_each(|file| {
        context
            .console
            .note(format!("settings from {}", file.display()))
    });
    let mut sessions = context.each(&logs, |log, shelf| {
        let (recorded, notices) = log.conversation(&settings, shelf)?;
        let comparison = report::compare(
            &recorded,
            &replay(&recorded, typed.value.clone(), route(&recorded, args)),
        );
        Ok((
            Session {
                identity: log.identity(),
                title: Ledger::title(&recorded.history),
                comparison,
            },
            notices,
        ))
    });
    sessions.sort_by(|a, b| {
        b.comparison
            .recorded
            .spend
            .weight
            .total_cmp(&a.comparison.recorded.spend.weight)
    });
    let recorded = sessions
        .iter()
        .map(|session| session.comparison.recorded.spend)
        .sum();
    let replayed = sessions
        .iter()
        .map(|session| session.comparison.replayed.spend)
        .sum();
    let saving = report::saving(&recorded, &replayed);
    let outcome = Outcome {
        settings: typed.value,
        recorded,
        replayed,
        saving,
        sessions,
    };
    if let Some(path) = args
        .html
        .as_deref()
        .filter(|_| !outcome.sessions.is_empty())
    {
        std::fs::write(path, html::page(&outcome)).map_err(|error| Error::file(path, error))?;
        context.console.note(format!("wrote {}", path.display()));
    }
    context
        .console
        .show(&outcome, |page| draw(page, &outcome))?;
    Ok(Verdict::good_if(!outcome.sessions.is_empty()))
}

/// In `--html SESSION`, the session would be taken for the page, and a log overwritten.
fn check_destination(path: &Path) -> Result<()> {
    match path
        .extension()
        .and_then(|extension| extension.to_str())
        .map(str::to_lowercase)
        .as_deref()
    {
        Some("html" | "htm") => Ok(()),
        _ => Err(Error::file(
            path,
            "the page's name must end in .html. Name sessions before --html",
        )),
    }
}

fn route(recorded: &Conversation, args: &Replay) -> Route {
    let route = recorded.meter.last_route();
    let scale = args
        .window
        .zip(route.window)
        .map_or(1.0, |(new, old)| new as f64 / old.max(1) as f64);
    let max_tokens = args
        .max_tokens
        .or(route.max_tokens.map(|cap| share(cap, scale)));
    Route {
        window: args.window.or(route.window),
        max_tokens,
        ..route
    }
}

/// The figures of one conversation: a label, what was recorded, and what was replayed.
fn figures(
    Comparison {
        recorded, replayed, ..
    }: &Comparison,
) -> [[String; 3]; 10] {
    let row = |label: &str, figure: fn(&Course) -> String| {
        [label.to_owned(), figure(recorded), figure(replayed)]
    };
    [
        row("Cost", |course| dollars(&course.spend)),
        row("Cache hits", |course| count(course.spend.usage.hit)),
        row("Cache misses", |course| count(course.spend.usage.miss)),
        row("Output", |course| count(course.spend.usage.output)),
        row("Peak request", |course| count(course.peak)),
        row("Window", |course| count(course.window)),
        row("Compactions", |course| count(course.compactions)),
        row("Checkpoints", |course| count(course.checkpoints)),
        row("Folds", |course| count(course.folds)),
        row("Results cut", |course| count(course.results_cut)),
    ]
}

/// The result in a sentence.
fn verdict(recorded: &Spend, replayed: &Spend) -> String {
    let Some(saving) = report::saving(recorded, replayed) else {
        return "No request reported its usage, so there is no bill to compare.".to_owned();
    };
    let change = match percent(Some(saving.abs())) {
        same if same == "0%" => "about the same".to_owned(),
        share => format!("{share} {}", if saving > 0.0 { "less" } else { "more" }),
    };
    let money = recorded
        .dollars
        .map(|_| format!(": {} in place of {}", dollars(replayed), dollars(recorded)));
    format!(
        "Replayed with Tideline, the bill is {change}{}.",
        money.unwrap_or_default()
    )
}

fn draw(page: &mut Page, outcome: &Outcome) {
    match &outcome.sessions[..] {
        [] => return,
        [
            Session {
                identity,
                title,
                comparison,
            },
        ] => {
            page.styled(&[(BOLD, identity.short()), (PLAIN, "  "), (PLAIN, title)]);
            page.table(["", ">Recorded", ">Replayed"], figures(comparison));
        }
        sessions => {
            page.heading(&format!(
                "{}, recorded → replayed",
                counted(sessions.len(), "session")
            ));
            page.table(
                [
                    "Session",
                    ">Cost",
                    ">Saved",
                    ">Peak tokens",
                    ">Compactions",
                    "Title",
                ],
                sessions.iter().map(row),
            );
        }
    }
    page.gap();
    let style = if outcome.saving.is_some_and(|saving| saving > 0.0) {
        GOOD
    } else {
        WARNING
    };
    page.styled(&[(style, &verdict(&outcome.recorded, &outcome.replayed))]);
    caveats(&outcome.recorded)
        .iter()
        .for_each(|caveat| page.line(caveat));
    page.styled(&[(DIM, METHOD)]);
}

fn row(
    Session {
        identity,
        title,
        comparison,
    }: &Session,
) -> [String; 6] {
    let both = |figure: fn(&Course) -> String| {
        format!(
            "{} → {}",
            figure(&comparison.recorded),
            figure(&comparison.replayed)
        )
    };
    [
        identity.short().to_owned(),
        both(|course| dollars(&course.spend)),
        percent(comparison.saving),
        both(|course| count(course.peak)),
        both(|course| count(course.compactions)),
        title.clone(),
    ]
}
