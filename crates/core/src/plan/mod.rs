//! Changes to the surface, worked out as plain data before anything is written.

pub(crate) mod arrivals;
mod estimate;
mod fit;
mod foldable;
pub(crate) mod images;
mod next_request;
mod previews;
mod rewrite;
#[cfg(test)]
mod tests;

use serde::Serialize;
use ts_rs::TS;

pub use arrivals::Uncut;
pub(crate) use estimate::FoldEstimate;
pub use next_request::NextRequest;
pub use previews::{Output, Previewer};
pub(crate) use rewrite::{CheckpointSpan, Outline};

use self::foldable::Foldable;
use crate::marks::{Mark, ReadyNotes};
use crate::model::{
    CallFault, Handle, Method, Model, NodeId, Notes, Position, Receipt, SkipReason, SkippedMark,
    Stamp, Tokens, Trigger, Turns, Unit,
};
use crate::render::Stamped;

/// One write to the log.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Edit {
    /// Shows the tool result that is in view under `handle` differently. Only valid inside a turn.
    Result {
        handle: Handle,
        text: String,
        stamp: Box<Stamp>,
        keep_images: bool,
    },
    /// Puts one message in place of a run. A checkpoint names the `model` that the host should credit with it.
    Run {
        handles: Vec<Handle>,
        text: String,
        stamp: Box<Stamp>,
        model: Option<Model>,
    },
}

impl Edit {
    fn result(handle: Handle, Stamped { text, stamp }: Stamped, keep_images: bool) -> Self {
        Self::Result {
            handle,
            text,
            stamp: Box::new(stamp),
            keep_images,
        }
    }

    fn run(handles: Vec<Handle>, Stamped { text, stamp }: Stamped) -> Self {
        Self::Run {
            handles,
            text,
            stamp: Box::new(stamp),
            model: None,
        }
    }
}

/// Draws up plans for one request.
pub(crate) struct Planner<'a> {
    pub next: &'a NextRequest<'a>,
    pub units: Vec<Unit>,
}

impl<'a> Planner<'a> {
    pub fn new(next: &'a NextRequest<'a>) -> Self {
        Self {
            next,
            units: next.history().units(),
        }
    }

    fn foldable(&self, unused_from: Option<NodeId>) -> Foldable<'a> {
        Foldable {
            history: self.next.history(),
            marks: &self.next.marks,
            unused_from,
        }
    }

    /// The index of the first unit that starts at or after `position`.
    fn unit_at(&self, position: Position) -> usize {
        self.units
            .partition_point(|unit| unit.positions.start < position)
    }
}

/// The edits of one compaction.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// In surface order; no two overlap.
    edits: Vec<Edit>,
    before: Tokens,
    /// The size of the next request once they are made.
    pub after: Tokens,
    /// Whether marks demand it, so that it need not shrink anything.
    pub applies_marks: bool,
    /// Whether it writes a checkpoint whose notes do not cover all of it.
    pub lacks_notes: bool,
    /// Where its checkpoint ends on the surface, if it writes one.
    pub checkpoint_until: Option<Position>,
    excluded: Turns,
}

/// How a compaction came about.
pub(crate) struct Circumstances<'a> {
    pub trigger: Trigger,
    /// Where the plan does not show it.
    pub method: Option<Method>,
    /// The notes that were on offer.
    pub ready: Option<&'a ReadyNotes>,
    /// Why there are no new notes.
    pub fault: Option<CallFault>,
}

impl Plan {
    /// Whether it is worth writing.
    pub fn helps(&self) -> bool {
        !self.edits.is_empty() && (self.applies_marks || self.after < self.before)
    }

    fn holds(&self, notes: &Notes) -> bool {
        matches!(self.edits.first(), Some(Edit::Run { stamp, .. }) if stamp.notes.as_ref() == Some(notes))
    }

    /// The edits in the order of writing, and the receipt, which the last of them carries.
    pub fn finish(
        mut self,
        next: &NextRequest,
        circumstances: Circumstances,
    ) -> (Vec<Edit>, Receipt) {
        let used = circumstances.ready.filter(|ready| self.holds(&ready.notes));
        let method = circumstances
            .method
            .unwrap_or(match (self.checkpoint_until, used) {
                (None, _) => Method::Fold,
                (Some(_), Some(_)) => Method::Summary,
                (Some(_), None) => Method::Rescue,
            });
        let reason = if next.policy.apply_marks {
            SkipReason::Running
        } else {
            SkipReason::MarksOff
        };
        let unapplied = next
            .marks
            .with(Mark::Invalid)
            .into_iter()
            .filter(|turn| !self.excluded.contains(turn));
        let receipt = Receipt {
            method,
            cause: circumstances.trigger,
            before: next.theirs(self.before),
            after: next.theirs(self.after),
            skipped: unapplied.map(|turn| SkippedMark { turn, reason }).collect(),
            excluded: self.excluded,
            pinned: next.marks.with(Mark::Pinned),
            usage: used.and_then(|ready| ready.usage),
            failure: circumstances.fault.filter(|_| method == Method::Rescue),
        };
        let mut writer = None;
        if self.checkpoint_until.is_some() {
            // The checkpoint carries the receipt, so it is written after the edits that follow it on the surface.
            self.edits.rotate_left(1);
            writer = Some(used.map_or(&next.route.model, |ready| &ready.model).clone());
        }
        if let Some(Edit::Run { stamp, model, .. }) = self.edits.last_mut() {
            stamp.receipt = Some(receipt.clone());
            *model = writer;
        }
        (self.edits, receipt)
    }
}
