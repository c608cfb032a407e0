//! Changes to the surface, worked out as plain data before anything is written.

pub mod arrivals;
pub mod fit;
pub mod images;
mod outlook;
mod rewrite;

use serde::Serialize;
use ts_rs::TS;

pub use outlook::Outlook;
pub use rewrite::{CheckpointSpan, Outline, draw};

use crate::log::{
    Cause, Method, Model, Notes, Receipt, Seq, SkipReason, SkippedMark, Stamp, Turns, Usage,
};
use crate::marks::Mark;
use crate::scene::Scene;
use crate::tokens::Tokens;

/// One write to the log.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Edit {
    /// Shows a tool result differently. Only valid inside a turn.
    Result {
        /// The result as it is shown now.
        seq: Seq,
        /// Its new text.
        text: String,
        /// First log the full text of this call, which DSH cut.
        restore: Option<String>,
        /// Whether its images stay.
        keep_images: bool,
    },
    /// Puts one message in place of a run.
    Run {
        /// The run, in order.
        seqs: Vec<Seq>,
        /// The message.
        text: String,
        /// What it is.
        stamp: Box<Stamp>,
        /// For a checkpoint: whom DSH should name as its writer.
        model: Option<Model>,
    },
}

/// The edits of one compaction.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// In surface order; no two overlap.
    pub edits: Vec<Edit>,
    /// The size of the next request once they are made.
    pub after: Tokens,
    /// Whether marks demand it, so that it need not shrink anything.
    pub applies_marks: bool,
    /// Whether it writes a checkpoint whose notes do not cover all of it.
    pub lacks_notes: bool,
    /// Where its checkpoint ends on the surface, if it writes one.
    pub checkpoint_until: Option<usize>,
    /// The turns that it leaves out.
    pub excluded: Turns,
}

/// How a compaction came about.
#[derive(Clone, Debug)]
pub struct Occasion {
    /// Why.
    pub cause: Cause,
    /// How, where the plan does not show it.
    pub method: Option<Method>,
    /// Who wrote its notes, and what that cost.
    pub call: Option<(Model, Option<Usage>)>,
    /// Why there are no new notes.
    pub failure: Option<String>,
}

impl Plan {
    /// Whether it is worth writing.
    pub fn helps(&self, scene: &Scene) -> bool {
        !self.edits.is_empty() && (self.applies_marks || self.after < scene.size())
    }

    /// Whether its checkpoint has these notes.
    pub fn holds(&self, notes: &Notes) -> bool {
        matches!(self.edits.first(), Some(Edit::Run { stamp, .. }) if stamp.notes.as_ref() == Some(notes))
    }

    /// The edits, with the receipt in the first of them.
    pub fn signed(mut self, scene: &Scene, occasion: Occasion) -> (Vec<Edit>, Receipt) {
        let method = occasion.method.unwrap_or(
            match (self.checkpoint_until.is_some(), occasion.call.is_some()) {
                (false, _) => Method::Fold,
                (true, true) => Method::Summary,
                (true, false) => Method::Rescue,
            },
        );
        let (writer, usage) = occasion.call.unzip();
        let reason = if scene.policy.apply_marks {
            SkipReason::Running
        } else {
            SkipReason::MarksOff
        };
        let unapplied = scene
            .marks
            .with(Mark::Invalid)
            .into_iter()
            .filter(|turn| !self.excluded.contains(turn));
        let receipt = Receipt {
            method,
            cause: occasion.cause,
            before: scene.habits().theirs(scene.size()),
            after: scene.habits().theirs(self.after),
            skipped: unapplied.map(|turn| SkippedMark { turn, reason }).collect(),
            excluded: self.excluded,
            pinned: scene.marks.with(Mark::Pinned),
            usage: usage.flatten(),
            failure: occasion.failure.filter(|_| method == Method::Rescue),
        };
        if let Some(Edit::Run { stamp, model, .. }) = self.edits.first_mut() {
            stamp.receipt = Some(receipt.clone());
            *model = self
                .checkpoint_until
                .map(|_| writer.unwrap_or_else(|| scene.route.model.clone()));
        }
        (self.edits, receipt)
    }
}
