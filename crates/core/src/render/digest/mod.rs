//! A readable log of steps: the assistant's words, and an entry for each call with its target, outcome and handle.

mod code;
mod evidence;
mod folder;
mod outcome;
#[cfg(test)]
mod tests;
mod title;
mod transcript;

use rustc_hash::FxHashSet;
use tideline_text::cut;

pub(crate) use evidence::evidence;
pub use title::call_title;
pub(crate) use transcript::{Requests, retell, transcript};

use self::code::Quotes;
use self::folder::Folder;
use super::{Stamped, Text, frame};
use crate::marks::View;
use crate::model::{
    Action, Handle, History, Kind, Lifetime, Node, NodeId, Role, Sources, Span, Tokens,
    ToolInvocation,
};

/// What the entry of a call with a long result costs, for estimates.
const ENTRY_TOKENS: Tokens = Tokens(220);
/// The assistant's own words hold its findings, so only the longest are cut.
const SAID_CHARS: usize = 6000;
const REQUEST_CHARS: usize = 20_000;
/// A notice may be a subagent's whole report.
const NOTICE_CHARS: usize = 4000;
const BRIEF_CHARS: usize = 400;
const BRIEF_REQUEST_CHARS: usize = 2400;

/// How much of a step to tell.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Detail {
    /// Requests, closing replies and changed files.
    Brief,
    /// A digest.
    Full,
}

/// What a digest tells of one message or call, with its line end.
#[derive(Clone, Debug)]
struct Line {
    handle: Handle,
    text: String,
    sources: Sources,
}

/// Writes steps, quoting each declaration only once.
pub struct Writer<'a> {
    view: View<'a>,
    quotes: Quotes<'a>,
    folder: Folder,
}

impl<'a> Writer<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
            quotes: Quotes::default(),
            folder: Folder::default(),
        }
    }

    /// The log of some originals.
    pub fn log(&mut self, originals: Span<NodeId>) -> Text {
        self.folder = Folder::most_repeated(self.view, originals);
        let mut log = Text::from(self.folder.legend());
        for node in self.view.history.originals(originals) {
            log.append(&join(&self.lines_of(node, Detail::Full)));
        }
        log
    }

    /// A reply's lines cover its results.
    fn lines_of(&mut self, node: &'a Node, detail: Detail) -> Vec<Line> {
        let view = self.view;
        if view.hides(node) {
            return Vec::new();
        }
        let mut lines = Vec::new();
        if let Some(text) = words(node, detail) {
            lines.push(Line {
                handle: node.handle,
                text,
                sources: node.sources.clone(),
            });
        }
        for invocation in view
            .history
            .invocations(Span::only(node.id))
            .filter_map(|made| view.admit(made))
        {
            if detail > Detail::Brief || !invocation.action().files_changed().is_empty() {
                lines.push(self.call_line(&invocation, detail));
            }
        }
        lines
    }

    fn call_line(&mut self, made: &ToolInvocation<'a>, detail: Detail) -> Line {
        let (handle, text) = self.describe(made, detail == Detail::Full);
        let told = made
            .result
            .filter(|result| !self.view.hides(result))
            .unwrap_or(made.reply);
        Line {
            handle,
            text: frame::quoted(&text) + "\n",
            sources: told.sources.clone(),
        }
    }

    /// The handle that has more, and the entry: that handle, the call, and what came of it.
    pub(super) fn describe(
        &mut self,
        made: &ToolInvocation<'a>,
        with_quotes: bool,
    ) -> (Handle, String) {
        // What was written is in the call, not in its result.
        let has_written = matches!(
            made.action(),
            Action::Write { .. } | Action::Edit { .. } | Action::Patch { .. }
        );
        let handle = if has_written {
            made.reply.handle
        } else {
            made.handle()
        };
        let chars = if with_quotes {
            title::COMMAND_CHARS
        } else {
            title::HEADING_CHARS
        };
        let title = title::title(self.view.history, made.call, &self.folder, chars);
        let outcome = outcome::of(made, &self.folder, &mut self.quotes);
        let indent = if made.is_nested { "↳ " } else { "" };
        let mut entry = format!("{handle} {indent}{title} → {}", outcome.statement);
        if with_quotes && !outcome.quoted.is_empty() {
            // Indented, so that quoted text cannot pass for an entry of its own.
            entry.extend([outcome.introduction, ":\n  ", &outcome.quoted.join("\n  ")]);
        } else if matches!(made.action(), Action::Shell(shell) if shell.runs)
            && let Some(verdict) = outcome.quoted_verdict(made)
        {
            // A pipe can hide a failure from the status, so "ok" alone could be false.
            entry.extend([": ", &verdict]);
        }
        (handle, entry)
    }
}

/// What is told of a message's own words, if anything.
fn words(node: &Node, detail: Detail) -> Option<String> {
    let is_brief = detail == Detail::Brief;
    let quote = |who: &str, words: &str, chars: usize| {
        let words = frame::quoted(words);
        let words = cut::excerpt(&words, if is_brief { BRIEF_CHARS } else { chars });
        // Indented, so that quoted text cannot pass for an entry of its own.
        format!(
            "{} {who}: {}\n",
            node.handle,
            words.replace("\n\n", "\n").replace('\n', "\n  ")
        )
    };
    match node.role() {
        Role::Request => {
            let words = cut::excerpt(
                node.text(),
                if is_brief {
                    BRIEF_REQUEST_CHARS
                } else {
                    REQUEST_CHARS
                },
            );
            Some(format!("{} The user said: {words}\n", node.handle))
        }
        Role::Relay | Role::Context(Lifetime::Notice | Lifetime::Attached | Lifetime::Skill)
            if !is_brief =>
        {
            Some(quote("Notice", node.text(), NOTICE_CHARS))
        }
        Role::Reply(reply) if !node.said().is_empty() && (!is_brief || reply.calls.is_empty()) => {
            Some(quote("You said", node.said(), SAID_CHARS))
        }
        _ => None,
    }
}

fn join(lines: &[Line]) -> Text {
    let mut text = Text::default();
    for line in lines {
        text.push_about(line.handle, &line.text);
        text.add_sources(&line.sources);
    }
    text
}

/// The digest that holds a `log` of steps of one turn.
pub fn message(turn: u32, log: &Text) -> Stamped {
    let mut body = Text::from(format!("Log of your earlier steps in turn {turn}.\n"));
    body.add_sources(&Sources::of_turn(turn));
    body.append(log);
    body.finish("digest", Kind::Digest)
}

/// The digest of a turn that has been included again, its requests too.
pub fn restored(view: View, turn: u32, originals: Span<NodeId>, budget: Tokens) -> Stamped {
    message(turn, &transcript(view, originals, budget, Requests::Told))
}

/// About how large the part of a digest is that tells of a notice, or of a reply whose unit has this `size`.
pub fn estimate(node: &Node, size: Tokens) -> Tokens {
    match node.role() {
        Role::Reply(reply) => {
            let calls =
                size.saturating_sub(node.tokens_in(reply.said.len() + reply.reasoning.len()));
            node.tokens_in(reply.said.len().min(SAID_CHARS))
                + calls.min(ENTRY_TOKENS * reply.calls.len() as u64)
        }
        Role::Context(Lifetime::Notice) => node.tokens_in(node.text().len().min(NOTICE_CHARS)),
        _ => Tokens::ZERO,
    }
}

/// What stands where an excluded turn was. The files that it changed stay changed, so their paths are kept.
pub fn tombstone(history: &History, turn: u32, originals: Span<NodeId>) -> Stamped {
    let mut seen = FxHashSet::default();
    let done = history
        .invocations(originals)
        .filter(ToolInvocation::worked);
    let changed = done
        .flat_map(|made| made.action().files_changed())
        .filter(|file| seen.insert(*file));
    let changed: Vec<String> = changed
        .map(|file| cut::opening(history.shown_path(file), 200))
        .collect();
    let mut notice = format!("The user excluded turn {turn} from this conversation.");
    if !changed.is_empty() {
        notice += &format!(
            " It changed these files, so read them before relying on them: {}",
            changed.join(", ")
        );
    }
    Text::from(frame::quoted(&notice)).finish("excluded", Kind::Tombstone)
}
