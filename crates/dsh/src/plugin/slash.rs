//! Slash commands. Each is an [`Operation`], the same that the web interface sends.

use serde::Serialize;
use tideline_core::lookup::{Findings, Search};
use tideline_core::marks::Mark;
use tideline_core::model::{FullText, History};
use ts_rs::TS;

use super::messages::HostMessage;
use super::operation::{Operation, Outcome};
use super::status::{describe_pins, describe_status};

/// A command as DSH lists it.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct CommandSpec {
    /// Without the slash.
    pub name: &'static str,
    pub description: &'static str,
    /// What may follow the name.
    pub hint: Option<&'static str>,
}

const fn spec(
    name: &'static str,
    hint: Option<&'static str>,
    description: &'static str,
) -> CommandSpec {
    CommandSpec {
        name,
        description,
        hint,
    }
}

#[rustfmt::skip]
pub(super) const COMMANDS: [CommandSpec; 10] = [
    spec("compact", Some("[focus] or --instant"), "Replace older history with a checkpoint"),
    spec("cco-compact", Some("[focus] or --instant"), "The same as /compact"),
    spec("context-status", None, "Show what fills the window, the last compaction and the cost"),
    spec("enhance-prompt", Some("<text>"), "Rewrite a draft to be clearer, without sending it"),
    spec("exclude", Some("<turns>: 3, 3-5 or last"), "Leave turns out from the next fold or summary on"),
    spec("include", Some("<turns>: 3, 3-5 or last"), "Keep turns, or undo /exclude"),
    spec("pin", Some("[text] or --turn <turns>"), "Keep a rule or a turn word for word, or list the pins"),
    spec("unpin", Some("<n>"), "Remove a pin by its number in /pin"),
    spec("recall", Some("<query>"), "Search the whole conversation"),
    spec("fold", Some("on or off"), "Switch folding for this conversation"),
];

pub(super) fn parse(name: &str, text: &str) -> Result<Operation, HostMessage> {
    let usage = || {
        let hint = COMMANDS
            .iter()
            .find(|spec| spec.name == name)
            .and_then(|spec| spec.hint);
        HostMessage::Usage {
            command: name.to_owned(),
            hint: hint.unwrap_or_default().to_owned(),
        }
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
        ("pin", _) => match text.strip_prefix("--turn ") {
            Some(turns) => mark(turns, Mark::Pinned),
            None => Operation::Pin {
                text: text.to_owned(),
            },
        },
        ("unpin", _) => Operation::Unpin {
            number: text.trim_start_matches('#').parse().map_err(|_| usage())?,
        },
        ("recall", _) => Operation::Search {
            search: Search {
                query: text.to_owned(),
                ..Search::default()
            },
        },
        ("fold", _) if text.eq_ignore_ascii_case("on") => Operation::Fold { on: true },
        ("fold", _) if text.eq_ignore_ascii_case("off") => Operation::Fold { on: false },
        _ => return Err(usage()),
    })
}

/// A command can only answer in text.
pub(super) fn in_words(name: &str, history: &History, outcome: Outcome) -> Outcome {
    let text = match outcome {
        Outcome::Report { report } if name == "pin" => describe_pins(&report.pins),
        Outcome::Report { report } => describe_status(&report),
        Outcome::Findings { findings } => without_stored_text(history, findings).to_string(),
        other => return other,
    };
    Outcome::Text { text }
}

/// DSH logs a command's answer and uploads the log, so a line that only our own storage holds is not quoted.
fn without_stored_text(history: &History, mut findings: Findings) -> Findings {
    for hit in &mut findings.hits {
        let Some(node) = history.by_handle(hit.handle) else {
            continue;
        };
        if !matches!(node.full_text, Some(FullText::Stored { .. })) {
            continue;
        }
        hit.context.clear();
        for (number, line) in &mut hit.lines {
            if !node.text().contains(line.trim_matches('…')) {
                *line = HostMessage::LineKeptLocal {
                    handle: hit.handle.0,
                    line: *number,
                }
                .to_string();
            }
        }
    }
    findings
}
