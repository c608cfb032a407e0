//! A readable log of steps: the assistant's words, and one line per call with its target, outcome and handle.

mod folder;
mod line;
mod transcript;

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashSet;

pub use line::{call_title, describe, excerpt};
pub use transcript::transcript;

use crate::history::{Deed, History, Ix, Node};
use crate::log::{Lifetime, Role};
use crate::scene::Scene;
use crate::tokens::Tokens;
use crate::tools;
use crate::{frame, names, text};

/// What a call's line costs, for estimates.
const LINE_TOKENS: Tokens = 55;
const SAID_CHARS: usize = 2400;
const NOTICE_CHARS: usize = 400;
const RICH_RESULT_CHARS: usize = 2000;
const BRIEF_CHARS: usize = 400;

/// How much of a step to tell.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Detail {
    /// Requests, closing replies and changed files.
    Brief,
    /// A digest.
    Full,
    /// A digest with excerpts of the results, for a summarizer that cannot be shown the messages.
    Rich,
}

/// Writes steps, naming each symbol only once.
pub struct Writer<'a> {
    scene: &'a Scene<'a>,
    named: FxHashSet<&'a str>,
}

impl<'a> Writer<'a> {
    /// A writer that has named nothing yet.
    pub fn new(scene: &'a Scene<'a>) -> Self {
        Self {
            scene,
            named: FxHashSet::default(),
        }
    }

    /// The reader already has the names in `text`.
    pub fn knows(&mut self, text: &'a str) {
        self.named.extend(names::find(text));
    }

    /// The names that the reader has.
    pub fn named(&self) -> &FxHashSet<&'a str> {
        &self.named
    }

    /// The lines for the originals in `range`.
    pub fn entries(&mut self, range: Range<Ix>) -> String {
        self.scene
            .history
            .originals(range)
            .map(|(ix, _)| self.entry(ix, Detail::Full))
            .collect()
    }

    /// The lines for one original. A reply's lines cover its results.
    pub fn entry(&mut self, ix: Ix, detail: Detail) -> String {
        let history = self.scene.history;
        let node = &history[ix];
        let (handle, is_brief) = (node.seq, detail == Detail::Brief);
        let mut lines = String::new();
        if self.scene.hides(node) {
            return lines;
        }
        let mut tell = |who: &str, words: &'a str, chars: usize| {
            let words = frame::quoted(words);
            let words = excerpt(
                &words,
                if is_brief {
                    chars.min(BRIEF_CHARS)
                } else {
                    chars
                },
            );
            // Indented, so that quoted text cannot pass for an entry of its own.
            let _ = writeln!(lines, "#{handle} {who}: {}", words.replace('\n', "\n  "));
        };
        match node.role() {
            Role::Request => {
                let words = excerpt(
                    node.text(),
                    if is_brief { SAID_CHARS } else { 8 * SAID_CHARS },
                );
                lines = format!("#{handle} The user said: {words}\n");
            }
            Role::Relay(_)
            | Role::Context(Lifetime::Notice | Lifetime::Attached | Lifetime::Skill)
                if !is_brief =>
            {
                tell("Notice", node.text(), NOTICE_CHARS);
            }
            Role::Reply(_) if !node.said().is_empty() && (!is_brief || node.calls().is_empty()) => {
                tell("You said", node.said(), SAID_CHARS);
                self.knows(node.said());
            }
            _ => {}
        }
        for deed in history.deeds(ix..ix + 1) {
            if is_brief && deed.action.files_changed().is_empty() {
                continue;
            }
            let is_hidden = deed
                .result
                .is_some_and(|result| self.scene.hides(&history[result]));
            let deed = if is_hidden {
                Deed { output: "", ..deed }
            } else {
                deed
            };
            lines += &frame::quoted(&line::describe(
                history,
                &deed,
                (!is_brief).then_some(&mut self.named),
            ));
            lines.push('\n');
            if detail == Detail::Rich {
                let written = deed
                    .call
                    .arg(tools::keys::NEW)
                    .or(deed.call.arg(tools::keys::CONTENT));
                let shown = frame::quoted(written.unwrap_or(deed.output));
                excerpt(&shown, RICH_RESULT_CHARS)
                    .lines()
                    .for_each(|line| lines.extend(["  | ", line, "\n"]));
            }
        }
        lines
    }
}

/// The message for some entries of one turn.
pub fn message(turn: u32, entries: &str) -> String {
    frame::wrap(
        "digest",
        &format!(
            "Log of your earlier steps in turn {turn}.\n{}",
            folder::abbreviated(entries)
        ),
    )
}

/// About how large a reply's or a notice's part of a digest is.
pub fn estimate(node: &Node) -> Tokens {
    match node.role() {
        Role::Reply(reply) => {
            node.share(reply.said.len().min(SAID_CHARS)) + LINE_TOKENS * reply.calls.len() as Tokens
        }
        Role::Context(Lifetime::Notice) => node.share(node.text().len().min(NOTICE_CHARS)),
        _ => 0,
    }
}

/// What stands where an excluded turn was. The files that it changed stay changed, so their paths are kept.
pub fn tombstone(history: &History, turn: u32, range: Range<Ix>) -> String {
    let mut notice = format!("The user excluded turn {turn} from this conversation.");
    let changed = changed_paths(history, range);
    if !changed.is_empty() {
        let _ = write!(
            notice,
            " It changed these files, so read them before relying on them: {}",
            changed.join(", ")
        );
    }
    frame::wrap("excluded", &frame::quoted(&notice))
}

/// The files changed in a range, each once.
fn changed_paths(history: &History, range: Range<Ix>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let deeds = history.deeds(range).filter(Deed::worked);
    let paths = deeds
        .flat_map(|deed| deed.action.files_changed())
        .filter(|path| seen.insert(*path));
    paths
        .map(|path| text::opening(tools::path::relative(history.cwd(), path), 200))
        .collect()
}
