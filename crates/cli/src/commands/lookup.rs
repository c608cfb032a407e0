//! `tideline search` and `tideline recall`.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::json;
use tideline_core::history::History;
use tideline_core::log::Turns;
use tideline_core::lookup::{self, Finding, LookupError, Recalled};
use tideline_core::marks::Mark;
use tideline_core::report::{Ledger, Shelf};
use tideline_core::search::Query;

use super::{Context, Verdict};
use crate::args::{Recall, Scope, Search};
use crate::error::{Error, Result};
use crate::logs::Identity;
use crate::print::figures::count;
use crate::print::{BOLD, DIM, PLAIN};

/// An answer, and the conversation that gave it.
#[derive(Serialize)]
struct Sourced<T> {
    #[serde(flatten)]
    identity: Identity,
    title: String,
    #[serde(flatten)]
    answer: T,
}

/// Asks each conversation. One that lacks the turn or handle is passed over, unless every one refuses.
fn ask<T: Send>(
    context: &Context,
    scope: &Scope,
    question: impl Fn(&History, &Turns) -> std::result::Result<T, LookupError> + Sync,
) -> Result<Vec<Sourced<T>>> {
    let withheld = |history: &History, shelf: &Shelf| match scope.as_model {
        true => shelf.book(history).resolve(history).with(Mark::Invalid),
        false => Turns::new(),
    };
    let mut logs = context.select(&scope.targets)?;
    // Oldest first, so that a message is credited to the conversation that a fork copied it from.
    logs.sort_by_key(|log| log.preamble.info.created_at);
    let outcomes = context.each(&logs, |log, shelf| {
        let (history, notices) = log.history()?;
        let from = |answer| Sourced {
            identity: log.identity(),
            title: Ledger::title(&history),
            answer,
        };
        Ok((
            question(&history, &withheld(&history, shelf)).map(from),
            notices,
        ))
    });
    let (answers, refusals): (Vec<_>, Vec<_>) =
        outcomes.into_iter().partition(std::result::Result::is_ok);
    let outcomes = if answers.is_empty() {
        refusals
    } else {
        answers
    };
    outcomes
        .into_iter()
        .map(|outcome| outcome.map_err(Error::from))
        .collect()
}

pub fn search(context: &Context, args: &Search) -> Result<Verdict> {
    // A bad query is refused before any log is read.
    Query::parse(&args.query, args.regex).map_err(LookupError::from)?;
    let search = lookup::Search {
        query: args.query.clone(),
        regex: Some(args.regex),
        turn: args.turn.clone().unwrap_or_default(),
        role: args.role.clone(),
        tool: args.tool.clone(),
        limit: Some(args.limit.into()),
    };
    let found = ask(context, &args.scope, |history, withheld| {
        let findings = lookup::find(history, withheld, &search)?;
        let message = |hit: &Finding| {
            history
                .by_seq(hit.handle)
                .map(|ix| (history[ix].message.id.clone(), history[ix].time))
        };
        Ok((
            findings.total,
            findings
                .hits
                .into_iter()
                .map(|hit| (message(&hit), hit))
                .collect::<Vec<_>>(),
        ))
    })?;
    let (mut total, mut hits, mut seen) = (0, Vec::new(), HashSet::new());
    for Sourced {
        identity,
        title,
        answer: (matching, best),
    } in found
    {
        total += matching;
        for (message, answer) in best {
            match seen.insert(message) {
                true => hits.push(Sourced {
                    identity: identity.clone(),
                    title: title.clone(),
                    answer,
                }),
                false => total -= 1,
            }
        }
    }
    hits.sort_by(|a, b| b.answer.score.total_cmp(&a.answer.score));
    hits.truncate(args.limit.into());

    context
        .console
        .show(&json!({ "total": total, "hits": hits }), |page| {
            for Sourced {
                identity, answer, ..
            } in &hits
            {
                page.gap();
                page.styled(&[
                    (DIM, identity.short()),
                    (PLAIN, " "),
                    (BOLD, &answer.heading),
                ]);
                for (number, line) in &answer.lines {
                    page.styled(&[(DIM, &format!("{number:>6}  ")), (PLAIN, line)]);
                }
            }
        })?;
    match hits.first() {
        _ if context.console.is_json => {}
        None => context
            .console
            .note("nothing matches. Try fewer or shorter words"),
        Some(best) => {
            let session = if args.scope.targets.iter().any(|t| t.exists()) {
                &best.identity.path
            } else {
                best.identity.short()
            };
            let open = format!(
                "`tideline recall {} {session}` opens the first",
                best.answer.handle
            );
            context.console.note(format!(
                "{} of {} matching messages, best first. {open}",
                hits.len(),
                count(total)
            ));
        }
    }
    Ok(Verdict::good_if(!hits.is_empty()))
}

pub fn recall(context: &Context, args: &Recall) -> Result<Verdict> {
    let recall = lookup::Recall {
        id: args.id.clone(),
        lines: args.lines.clone().unwrap_or_default(),
        offset: None,
    };
    let asked = ask(context, &args.scope, |history, withheld| {
        lookup::recall(history, withheld, &recall, None)
    });
    let mut pages: Vec<Sourced<Recalled>> = match asked {
        Err(Error::Lookup(absent @ (LookupError::Missing { .. } | LookupError::Withheld(_)))) => {
            context.console.note(
                absent
                    .to_string()
                    .replace("search_history", "`tideline search`"),
            );
            Vec::new()
        }
        other => other?,
    };
    // Forks hold the same message under the same handle.
    let mut seen = HashSet::new();
    pages.retain(|page| seen.insert(page.answer.to_string()));
    if args.raw {
        if pages.len() > 1 {
            let ids = pages
                .iter()
                .take(5)
                .map(|page| page.identity.id.clone())
                .collect();
            return Err(Error::Several {
                handle: args.id.clone(),
                ids,
            });
        }
        pages
            .iter()
            .try_for_each(|page| context.console.raw(page.answer.text.as_bytes()))?;
    } else {
        context
            .console
            .show(&json!({ "originals": pages }), |page| {
                for Sourced {
                    identity, answer, ..
                } in &pages
                {
                    page.gap();
                    page.styled(&[
                        (DIM, identity.short()),
                        (PLAIN, " "),
                        (BOLD, &answer.heading),
                    ]);
                    page.line(answer.text.trim_end_matches('\n'));
                    answer
                        .images
                        .iter()
                        .for_each(|image| page.styled(&[(DIM, &format!("[image {image}]"))]));
                }
            })?;
    }
    Ok(Verdict::good_if(!pages.is_empty()))
}
