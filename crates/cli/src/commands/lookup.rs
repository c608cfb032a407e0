//! `tideline search` and `tideline recall`.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::json;
use tideline_analysis as analysis;
use tideline_core::lookup::{self, Finding, LookupError, Recalled};
use tideline_core::marks::View;
use tideline_core::policy::Settings;
use tideline_dsh::home::Outputs;
use tideline_text::search::Query;

use super::{Context, Verdict};
use crate::args::{Recall, Scope, Search, SettingSources};
use crate::error::{Error, Result};
use crate::logs::{Extent, Identity};
use crate::print::figures::{count, counted};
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
    question: impl Fn(View, &Outputs) -> std::result::Result<T, LookupError> + Sync,
) -> Result<Vec<Sourced<T>>> {
    let mut logs = context.select(&scope.targets)?;
    // Only the model's view depends on the settings.
    let settings = if scope.as_model {
        context
            .settings(&logs, &SettingSources::default())?
            .parsed()
    } else {
        Settings::default()
    };
    // Oldest first, so that a message is credited to the conversation that a fork copied it from.
    logs.sort_by_key(|log| log.preamble.info.created_at);
    let outcomes = context.each(&logs, |log, records| {
        let (conversation, notices) = log.read(Extent::Texts, &settings, records)?;
        let next = conversation.next_request();
        let view = if scope.as_model {
            next.view()
        } else {
            View::whole(next.history())
        };
        let from = |answer| Sourced {
            identity: log.identity(),
            title: analysis::title(view.history),
            answer,
        };
        Ok((
            question(view, &Outputs::in_home(&context.home_of(log).0)).map(from),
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
    let incomplete = AtomicUsize::new(0);
    let found = ask(context, &args.scope, |view, outputs| {
        let findings = lookup::find(view, outputs, &search)?;
        incomplete.fetch_add(findings.incomplete, Ordering::Relaxed);
        let message = |hit: &Finding| {
            view.history
                .by_handle(hit.handle)
                .map(|node| (node.message.id.clone(), node.time))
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
    if let missing @ 1.. = incomplete.into_inner() {
        context.console.warn(format!(
            "the full text of {} is no longer stored, so only its ends were searched",
            counted(missing, "large result")
        ));
    }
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
                    (DIM, &answer.repeats()),
                ]);
                for (number, is_match, line) in answer.passage() {
                    page.styled(&[
                        (DIM, &format!("{number:>6}  ")),
                        (if is_match { PLAIN } else { DIM }, line),
                    ]);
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
                best.answer.handle.0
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
    let asked = ask(context, &args.scope, |view, outputs| {
        lookup::recall(view, outputs, &recall, None)
    });
    let mut pages: Vec<Sourced<Recalled>> = match asked {
        Err(Error::Lookup(LookupError::Missing { asked, last })) => {
            context.console.note(format!("No message has the handle {asked}. Handles in this conversation go up to {last}; `tideline search` gives valid ones."));
            Vec::new()
        }
        Err(Error::Lookup(withheld @ LookupError::Withheld(_))) => {
            context.console.note(withheld.to_string());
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
        if pages.iter().any(|page| page.answer.is_incomplete) {
            context
                .console
                .warn("the full text is no longer stored, so this is the part that the log has");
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
