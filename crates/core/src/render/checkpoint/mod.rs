//! The checkpoint. Code writes four parts from the log, afresh each time; a model writes only the fifth.

pub mod notes;
pub mod pins;
mod requests;
mod state;
#[cfg(test)]
mod tests;
mod words;

use tideline_text::cut;

use self::words::Words;
use super::digest::{self, Requests};
use super::{Disk, Language, Running, Stamped, Text, frame};
use crate::marks::{Marks, View};
use crate::model::{Kind, NodeId, Notes, Sources, Span, Tokens};
use crate::policy::Limits;
use crate::policy::budgets::{self, Budget};

const INDEXED_TURNS: usize = 10;
/// A log must be far smaller than its steps, or a short conversation would gain nothing by a checkpoint.
const LOG_RATIO: u64 = 8;
/// That many steps always outweigh the log's budget.
const MEASURED_ORIGINALS: usize = 500;

/// How large a checkpoint's parts may be.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub limits: Limits,
    /// One of [`budgets::SQUEEZES`].
    pub squeeze: f64,
    /// The most for notes, before the squeeze.
    pub notes: Tokens,
    /// The most for the request in progress.
    pub current_request: Tokens,
}

impl Allowance {
    fn tokens(&self, budget: Budget) -> Tokens {
        self.limits.budget(budget).share(self.squeeze)
    }

    fn count(&self, full: usize) -> usize {
        (full as f64 * self.squeeze).ceil() as usize
    }
}

/// A checkpoint for the originals before `end`.
pub struct Checkpoint<'a> {
    pub view: View<'a>,
    pub end: NodeId,
    pub marks: &'a Marks,
    pub running: &'a [Running],
    pub disk: Option<&'a Disk>,
    pub notes: Option<&'a Notes>,
    pub language: Language,
    pub allowance: Allowance,
}

impl Checkpoint<'_> {
    pub fn message(&self) -> Stamped {
        let mut body = Text::from(format!("{}\n", Words::of(self.language).preface));
        body.append(&self.parts());
        // Todos, jobs and files are stated as of now, so they may come from any turn so far.
        body.add_sources(&Sources::through(
            self.view.history.last_turn(),
            self.view.excluded,
        ));
        let mut message = body.finish("checkpoint", Kind::Checkpoint);
        message.stamp.withheld = self.view.excluded.clone();
        message.stamp.pins = self.pins().iter().map(|pin| pin.key).collect();
        message.stamp.notes = self.notes.cloned();
        message
    }

    /// The same as Markdown for another conversation, whose tools do not reach this one.
    pub fn handover(&self) -> String {
        let id = &self.view.history.info.id;
        let preface = Words::of(self.language).handover.replace("{id}", id);
        format!("{preface}\n{}", self.parts().as_str())
    }

    fn pins(&self) -> Vec<pins::Pinned<'_>> {
        let history = self.view.history;
        pins::in_force(history, self.marks, |id| {
            id >= self.end && history.in_view(id)
        })
    }

    fn parts(&self) -> Text {
        let words = Words::of(self.language);
        let parts = [
            (words.pins, pins::list(&self.pins(), words)),
            (
                words.requests,
                requests::render(self.view, self.end, &self.allowance, words),
            ),
            (words.state, state::render(self, words)),
            (words.way_back, self.way_back(words)),
            (words.notes, self.notes_and_log(words)),
        ];
        let mut text = Text::default();
        for (number, (title, part)) in (1..).zip(parts) {
            text.push(&format!("\n# {number}. {title}\n"));
            if part.is_empty() {
                text.push(words.none);
            }
            text.append(&part);
            text.end_line();
        }
        text
    }

    fn way_back(&self, words: &Words) -> Text {
        let (view, history) = (self.view, self.view.history);
        let absorbed = history
            .turns()
            .iter()
            .rev()
            .filter(|turn| turn.nodes.end <= self.end);
        let closings = absorbed.filter_map(|turn| {
            history
                .originals(turn.nodes)
                .rfind(|node| !node.said().is_empty())
        });
        let newest_first: Vec<_> = closings
            .filter(|node| !view.hides(node))
            .take(self.allowance.count(INDEXED_TURNS))
            .collect();

        let mut text = Text::from(format!("{}\n", words.way_back_how));
        if newest_first.is_empty() {
            text.push(&format!("{}\n", words.none));
        }
        for node in newest_first.into_iter().rev() {
            let opening = cut::opening(&frame::quoted(cut::head(node.said(), 1000)), 140);
            text.push_about(
                node.handle,
                &format!(
                    "- {} {}, {}: {opening}\n",
                    words.turn, node.turn, node.handle
                ),
            );
        }
        if let Some(previous) = history.checkpoints().rfind(|node| !view.hides(node)) {
            text.push(&format!(
                "{}: {}\n",
                words.earlier_checkpoint, previous.handle
            ));
        }
        text
    }

    fn notes_and_log(&self, words: &Words) -> Text {
        let history = self.view.history;
        let mut text = Text::default();
        if let Some(notes) = self.notes {
            let preface = if notes.corrected {
                words.notes_corrected
            } else {
                words.notes_preface
            };
            let shown = notes::trimmed(
                &notes.text,
                self.allowance.notes.share(self.allowance.squeeze),
            );
            text.push(&format!("{preface}\n{}\n", frame::wrap("notes", &shown)));
            text.add_sources(&notes.sources);
        }
        if !notes::cover(history, self.notes, self.end) {
            let unseen = Span::from(notes::first_unseen(history, self.notes)..self.end);
            let size: Tokens = history
                .originals(unseen)
                .rev()
                .take(MEASURED_ORIGINALS)
                .map(|node| node.tokens())
                .sum();
            let budget = self
                .allowance
                .tokens(budgets::UNCOVERED_STEPS)
                .min(size / LOG_RATIO);
            text.push(if self.notes.is_some() {
                words.stale_notes
            } else {
                words.no_notes
            });
            text.push("\n");
            text.append(&digest::transcript(
                self.view,
                unseen,
                budget,
                Requests::LeftOut,
            ));
        }
        text
    }
}
