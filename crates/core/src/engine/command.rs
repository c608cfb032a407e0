//! Slash commands. Each is an [`Operation`], the same that the web interface sends.

use serde::Serialize;
use ts_rs::TS;

use super::{Engine, Operation, Outcome, Output, Reply};
use crate::lookup::Search;
use crate::marks::Mark;
use crate::report;

/// A command as DSH lists it.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CommandSpec {
    /// Without the slash.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// What may follow the name.
    pub hint: Option<&'static str>,
}

/// Our commands.
pub fn commands() -> Vec<CommandSpec> {
    let spec = |name, hint, description| CommandSpec {
        name,
        description,
        hint,
    };
    vec![
        spec(
            "compact",
            Some("[focus] or --instant"),
            "Replace older history with a checkpoint",
        ),
        spec(
            "cco-compact",
            Some("[focus] or --instant"),
            "The same as /compact",
        ),
        spec(
            "context-status",
            None,
            "Show what fills the window, the last compaction and the cost",
        ),
        spec(
            "enhance-prompt",
            Some("<text>"),
            "Rewrite a draft to be clearer, without sending it",
        ),
        spec(
            "exclude",
            Some("<turns>: 3, 3-5 or last"),
            "Leave turns out from the next fold or summary on",
        ),
        spec(
            "include",
            Some("<turns>: 3, 3-5 or last"),
            "Keep turns, or undo /exclude",
        ),
        spec(
            "pin",
            Some("[text] or --turn <turns>"),
            "Keep a rule or a turn word for word, or list the pins",
        ),
        spec("unpin", Some("<n>"), "Remove a pin by its number in /pin"),
        spec("recall", Some("<query>"), "Search the whole conversation"),
        spec(
            "fold",
            Some("on or off"),
            "Switch folding for this conversation",
        ),
    ]
}

fn parse(name: &str, text: &str) -> Result<Operation, String> {
    let usage = || {
        let hint = commands()
            .into_iter()
            .find(|spec| spec.name == name)
            .and_then(|spec| spec.hint);
        format!("Usage: /{name} {}", hint.unwrap_or_default())
    };
    let mark = |turns: &str, mark| Operation::Mark {
        turns: turns.to_owned(),
        mark: Some(mark),
    };
    Ok(match (name, text) {
        ("compact" | "cco-compact", "--instant") => Operation::Compact {
            focus: String::new(),
            instant: true,
        },
        ("compact" | "cco-compact", _) if !text.starts_with("--") => Operation::Compact {
            focus: text.to_owned(),
            instant: false,
        },
        ("context-status" | "pin", "") => Operation::Report,
        (_, "") => return Err(usage()),
        ("enhance-prompt", _) => Operation::Enhance {
            draft: text.to_owned(),
        },
        ("exclude", _) => mark(text, Mark::Invalid),
        ("include", _) => mark(text, Mark::Valid),
        ("pin", _) => text.strip_prefix("--turn ").map_or(
            Operation::Pin {
                text: text.to_owned(),
            },
            |turns| mark(turns, Mark::Pinned),
        ),
        ("unpin", _) => Operation::Unpin {
            number: text.trim_start_matches('#').parse().map_err(|_| usage())?,
        },
        ("recall", _) => Operation::Search {
            search: Search {
                query: text.to_owned(),
                ..Search::default()
            },
        },
        ("fold", _) if matches!(&*text.to_lowercase(), "on" | "off") => Operation::Fold {
            on: text.eq_ignore_ascii_case("on"),
        },
        _ => return Err(usage()),
    })
}

impl Engine {
    pub(super) fn command(
        &mut self,
        ticket: String,
        name: &str,
        text: &str,
        now: u64,
        out: &mut Output,
    ) -> Reply {
        let reply = self.operate(ticket, true, parse(name, text.trim()), now, out);
        let text = match reply {
            Reply::Done {
                outcome: Outcome::Report { report },
            } if name == "pin" => report::describe_pins(&report.pins),
            Reply::Done {
                outcome: Outcome::Report { report },
            } => report::describe_status(&report),
            Reply::Done {
                outcome: Outcome::Findings { findings },
            } => findings.to_string(),
            other => return other,
        };
        Reply::Done {
            outcome: Outcome::Text { text },
        }
    }
}
