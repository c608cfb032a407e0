//! A readable log of steps: the assistant's words, and one line per call with its target, outcome and handle.

mod folder;
mod line;
#[cfg(test)]
mod tests;
mod transcript;

use rustc_hash::FxHashSet;
use tideline_text::{cut, names};

pub use line::call_title;
pub(super) use line::describe;
pub(crate) use transcript::{Requests, retell, transcript};

use super::{Stamped, Text, frame};
use crate::marks::View;
use crate::model::{
    Handle, History, Kind, Lifetime, Node, NodeId, Role, Sources, Span, Tokens, ToolInvocation,
    path,
};

/// What a call's line costs, for estimates.
const LINE_TOKENS: Tokens = Tokens(55);
const SAID_CHARS: usize = 2400;
const REQUEST_CHARS: usize = 8 * SAID_CHARS;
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

/// What a digest tells of one message or call, with its line end.
#[derive(Clone, Debug)]
pub struct Line {
    handle: Handle,
    text: String,
    is_call: bool,
    sources: Sources,
}

/// Writes steps, naming each symbol only once.
pub struct Writer<'a> {
    view: View<'a>,
    named: FxHashSet<&'a str>,
}

impl<'a> Writer<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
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

    pub fn lines(&mut self, originals: Span<NodeId>) -> Vec<Line> {
        self.view
            .history
            .originals(originals)
            .flat_map(|node| self.lines_of(node, Detail::Full))
            .collect()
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
                is_call: false,
                sources: node.sources.clone(),
            });
            self.knows(node.said());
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

    fn call_line(&mut self, invocation: &ToolInvocation<'a>, detail: Detail) -> Line {
        let (handle, mut text) = describe(self.view.history, invocation);
        if detail > Detail::Brief {
            text += &line::new_names(invocation, &text, &mut self.named);
        }
        text = frame::quoted(&text) + "\n";
        if detail == Detail::Rich {
            let shown = frame::quoted(
                invocation
                    .action()
                    .written_text()
                    .unwrap_or(invocation.output()),
            );
            for line in cut::excerpt(&shown, RICH_RESULT_CHARS).lines() {
                text.extend(["  | ", line, "\n"]);
            }
        }
        let told = invocation
            .result
            .filter(|result| !self.view.hides(result))
            .unwrap_or(invocation.reply);
        Line {
            handle,
            text,
            is_call: true,
            sources: told.sources.clone(),
        }
    }
}

/// What is told of a message's own words, if anything.
fn words(node: &Node, detail: Detail) -> Option<String> {
    let is_brief = detail == Detail::Brief;
    let quote = |who: &str, words: &str, chars: usize| {
        let words = frame::quoted(words);
        let words = cut::excerpt(&words, if is_brief { BRIEF_CHARS } else { chars });
        // Indented, so that quoted text cannot pass for an entry of its own.
        format!("{} {who}: {}\n", node.handle, words.replace('\n', "\n  "))
    };
    match node.role() {
        Role::Request => {
            let words = cut::excerpt(
                node.text(),
                if is_brief { SAID_CHARS } else { REQUEST_CHARS },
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

pub fn join(lines: &[Line]) -> Text {
    let mut text = Text::default();
    for line in lines {
        text.push_about(line.handle, &line.text);
        text.add_sources(&line.sources);
    }
    text
}

/// The digest of some lines of one turn.
pub fn message(turn: u32, mut lines: Vec<Line>) -> Stamped {
    let legend = folder::abbreviate(&mut lines);
    of_turn(turn, &legend, &join(&lines))
}

/// The digest of a turn that has been included again, its requests too.
pub fn restored(view: View, turn: u32, originals: Span<NodeId>, budget: Tokens) -> Stamped {
    of_turn(
        turn,
        "",
        &transcript(view, originals, Detail::Full, budget, Requests::Told),
    )
}

fn of_turn(turn: u32, legend: &str, log: &Text) -> Stamped {
    let mut body = Text::from(format!(
        "Log of your earlier steps in turn {turn}.\n{legend}"
    ));
    body.add_sources(&Sources::of_turn(turn));
    body.append(log);
    body.finish("digest", Kind::Digest)
}

/// About how large a reply's or a notice's part of a digest is.
pub fn estimate(node: &Node) -> Tokens {
    match node.role() {
        Role::Reply(reply) => {
            node.tokens_in(reply.said.len().min(SAID_CHARS))
                + LINE_TOKENS * reply.calls.len() as u64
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
        .map(|file| cut::opening(path::relative(history.cwd(), file), 200))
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
