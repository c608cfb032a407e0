//! `tideline replay`.

mod chart;
mod html;

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use tideline_analysis::{self as analysis, Comparison, Course, Spend};
use tideline_core::model::ProviderTokens;
use tideline_core::provider::Route;
use tideline_core::session::Conversation;

use super::{Context, Verdict};
use crate::args::Replay;
use crate::error::{Error, Result};
use crate::logs::{Extent, Identity};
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
    let mut sessions = context.each(&logs, |log, records| {
        let (recorded, notices) = log.read(Extent::All, &settings, records)?;
        let comparison = analysis::compare(
            &recorded,
            &analysis::replay(&recorded, route(&recorded, args)),
        );
        Ok((
            Session {
                identity: log.identity(),
                title: analysis::title(&recorded.log.history),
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
    let saving = analysis::saving(&recorded, &replayed);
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
    let route = recorded.log.last_route();
    let scale = args
        .window
        .zip(route.window)
        .map_or(1.0, |(new, old)| new as f64 / old.as_f64().max(1.0));
    let max_tokens = args
        .max_tokens
        .map(ProviderTokens)
        .or(route.max_tokens.map(|cap| cap.share(scale)));
    Route {
        window: args.window.map(ProviderTokens).or(route.window),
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
        row("Cache hits", |course| course.spend.usage.hit.to_string()),
        row("Cache misses", |course| course.spend.usage.miss.to_string()),
        row("Output", |course| course.spend.usage.output.to_string()),
        row("Peak request", |course| course.peak.to_string()),
        row("Window", |course| course.window.to_string()),
        row("Compactions", |course| count(course.compactions)),
        row("Checkpoints", |course| count(course.checkpoints)),
        row("Folds", |course| count(course.folds)),
        row("Results cut", |course| count(course.results_cut)),
    ]
}

/// The result in a sentence.
fn verdict(recorded: &Spend, replayed: &Spend) -> String {
    let Some(saving) = analysis::saving(recorded, replayed) else {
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
        both(|course| course.peak.to_string()),
        both(|course| count(course.compactions)),
        title.clone(),
    ]
}
