//! `tideline measure`.

use serde::Serialize;
use tideline_analysis::{self as analysis, Audit, AuditedCompaction, Leak, Means, Spend, Totals};
use tideline_core::marks::describe_turns;
use tideline_core::model::{Method, Trigger};

use super::{Context, Verdict};
use crate::args::Sources;
use crate::error::Result;
use crate::logs::{Extent, Identity};
use crate::print::figures::{UNKNOWN, caveats, count, counted, dollars, maybe, percent, words};
use crate::print::{BAD, BOLD, DIM, PLAIN, Page, WARNING};

const SHOWN_PHRASES: usize = 5;

#[derive(Serialize)]
struct Measurement {
    #[serde(flatten)]
    totals: Totals,
    sessions: Vec<Session>,
}

#[derive(Serialize)]
struct Session {
    #[serde(flatten)]
    identity: Identity,
    title: String,
    #[serde(flatten)]
    audit: Audit,
    leaks: Vec<Leak>,
}

pub fn run(context: &Context, args: &Sources) -> Result<Verdict> {
    let logs = context.select(&args.targets)?;
    let settings = context.settings(&logs, &args.settings)?.parsed();
    let sessions = context.each(&logs, |log, records| {
        let (conversation, notices) = log.read(Extent::Calls, &settings, records)?;
        let leaks = if analysis::may_leak(&conversation) {
            analysis::find_leaks(&log.read(Extent::Texts, &settings, records)?.0)
        } else {
            Vec::new()
        };
        let (title, audit) = (
            analysis::title(&conversation.log.history),
            analysis::audit(&conversation),
        );
        Ok((
            Session {
                identity: log.identity(),
                title,
                audit,
                leaks,
            },
            notices,
        ))
    });
    let mut totals = Totals::default();
    sessions
        .iter()
        .for_each(|session| totals += session.audit.totals);
    let is_tight = sessions
        .iter()
        .flat_map(|session| &session.leaks)
        .all(|leak| leak.excluded_later);
    let measurement = Measurement { totals, sessions };
    context
        .console
        .show(&measurement, |page| draw(page, &measurement))?;
    Ok(Verdict::good_if(
        is_tight && !measurement.sessions.is_empty(),
    ))
}

fn draw(page: &mut Page, Measurement { totals, sessions }: &Measurement) {
    if sessions.is_empty() {
        return;
    }
    for Session {
        identity,
        title,
        audit,
        leaks,
    } in sessions.iter().rev()
    {
        if audit.compactions.is_empty() && audit.discarded.is_empty() {
            continue;
        }
        page.gap();
        page.styled(&[(BOLD, identity.short()), (PLAIN, "  "), (PLAIN, title)]);
        if !audit.compactions.is_empty() {
            let titles = [
                "Handle",
                ">Turn",
                "Compaction",
                ">Before",
                ">After",
                "Call",
                ">Hit",
                ">Miss",
                ">Output",
                ">Cost",
            ];
            page.table(titles, audit.compactions.iter().flat_map(compaction_rows));
        }
        for call in &audit.discarded {
            page.line(&format!(
                "A summary was discarded ({}): {}",
                dollars(&call.spend),
                call.reason
            ));
        }
        leaks.iter().for_each(|leak| draw_leak(page, leak));
    }

    page.heading(&format!(
        "Tokens and cost of {}",
        counted(sessions.len(), "session")
    ));
    let parts = [
        ("Replies", &totals.replies),
        ("Failed attempts", &totals.failed_attempts),
        ("Summaries", &totals.summaries),
        ("Discarded summaries", &totals.discarded_summaries),
        ("Prompt enhancements", &totals.enhancements),
    ];
    let rows = parts
        .into_iter()
        .filter(|(_, spend)| spend.calls > 0)
        .chain([("Total", &totals.total)]);
    let rows = rows.map(|(label, spend)| {
        let [hit, miss, output, cost] = figures(spend);
        [
            label.to_owned(),
            count(spend.calls),
            hit,
            miss,
            output,
            percent(spend.hit_rate()),
            cost,
        ]
    });
    page.table(
        [
            "",
            ">Calls",
            ">Hit",
            ">Miss",
            ">Output",
            ">Hit rate",
            ">Cost",
        ],
        rows,
    );
    page.gap();
    caveats(&totals.total)
        .iter()
        .for_each(|caveat| page.line(caveat));
    let compactions = counted(
        sessions
            .iter()
            .map(|session| session.audit.compactions.len())
            .sum(),
        "compaction",
    );
    match sessions.iter().flat_map(|session| &session.leaks).count() {
        0 => page.line(&format!(
            "{compactions}. No text of an excluded turn reached a checkpoint."
        )),
        _ => page.line(&format!(
            "{compactions}. Text of an excluded turn is in a checkpoint: see above."
        )),
    }
}

fn figures(spend: &Spend) -> [String; 4] {
    if spend.calls == 0 && spend.unreported > 0 {
        return [UNKNOWN; 4].map(str::to_owned);
    }
    [
        spend.usage.hit.to_string(),
        spend.usage.miss.to_string(),
        spend.usage.output.to_string(),
        dollars(spend),
    ]
}

/// A row for the summary call, if there was one, and a row for the request that followed.
fn compaction_rows(done: &AuditedCompaction) -> Vec<[String; 10]> {
    let what = match done.method {
        Means::By(Method::Foreign) => "DSH or another engine".to_owned(),
        Means::Prune => "old results pruned".to_owned(),
        method if done.cause == Some(Trigger::Cost) => format!("{} to save cost", words(method)),
        method => format!("{}, {}", words(method), words(done.cause)),
    };
    let mut about = [
        done.handle.to_string(),
        count(done.turn),
        what,
        maybe(done.before),
        maybe(done.after),
    ];
    let calls = [
        ("summary", done.summary),
        ("next request", done.next_request),
    ];
    let mut calls: Vec<_> = calls
        .into_iter()
        .filter_map(|(call, spend)| Some((call, figures(&spend?))))
        .collect();
    if calls.is_empty() {
        calls.push(("none yet", Default::default()));
    }
    let rows = calls.into_iter().map(|(call, [hit, miss, output, cost])| {
        let [handle, turn, what, before, after] = std::mem::take(&mut about);
        [
            handle,
            turn,
            what,
            before,
            after,
            call.to_owned(),
            hit,
            miss,
            output,
            cost,
        ]
    });
    rows.collect()
}

fn draw_leak(page: &mut Page, leak: &Leak) {
    let (style, label, when) = match leak.excluded_later {
        true => (WARNING, "Note", "excluded after it was written"),
        false => (BAD, "Leak", "excluded before it was written"),
    };
    let text = format!(
        ": checkpoint {} holds text of turn {}, {when}",
        leak.handle,
        describe_turns(&leak.turns)
    );
    page.styled(&[(style, label), (PLAIN, &text)]);
    leak.text
        .iter()
        .take(SHOWN_PHRASES)
        .for_each(|phrase| page.line(&format!("  {phrase}")));
    if let Some(more @ 1..) = leak.text.len().checked_sub(SHOWN_PHRASES) {
        page.styled(&[(DIM, &format!("  and {more} more, which --json lists"))]);
    }
}
