//! A call seen together with its result.

use std::ops::Range;

use super::{History, Ix, Node};
use crate::log::{Call, Role, Seq};
use crate::tools::{Action, Outcome};

/// One thing that the agent did.
#[derive(Clone, Copy, Debug)]
pub struct Deed<'a> {
    /// The call.
    pub call: &'a Call,
    /// What it does.
    pub action: &'a Action,
    /// The reply that made it.
    pub reply: Ix,
    /// Its result; for a program's call, the program's.
    pub result: Option<Ix>,
    /// The result's text; empty for a program's call, which the model never saw.
    pub output: &'a str,
    /// Whether the tool reported an error.
    pub errored: bool,
    /// Whether a program made it.
    pub nested: bool,
    /// The result's handle, or else the reply's.
    pub handle: Seq,
    /// Its turn.
    pub turn: u32,
    /// Its step.
    pub step: u32,
}

impl Deed<'_> {
    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        if self.result.is_none() {
            Outcome::Unanswered
        } else {
            Outcome::of(self.action, self.output, self.errored)
        }
    }

    /// Whether it ran and reported no error.
    pub fn worked(&self) -> bool {
        self.result.is_some() && !self.errored
    }
}

impl History {
    fn deed(&self, reply: Ix, at: usize) -> Deed<'_> {
        let node = &self[reply];
        let actions = node.actions.get_or_init(|| {
            node.calls()
                .iter()
                .map(|c| Action::of(c, self.cwd()))
                .collect()
        });
        let result = node.results[at];
        Deed {
            call: &node.calls()[at],
            action: &actions[at],
            reply,
            result,
            output: result.map_or("", |ix| self.full_text(ix)),
            errored: result
                .is_some_and(|ix| matches!(self[ix].role(), Role::Result { failed: true, .. })),
            nested: false,
            handle: self[result.unwrap_or(reply)].seq,
            turn: node.turn,
            step: node.step,
        }
    }

    /// The deed that a result, or a preview of it, belongs to.
    pub fn deed_of(&self, result: &Node) -> Option<Deed<'_>> {
        result.answers.map(|(reply, at)| self.deed(reply, at))
    }

    /// What the replies in a range did, each program followed by the calls that it made.
    pub fn deeds(&self, range: Range<Ix>) -> impl DoubleEndedIterator<Item = Deed<'_>> {
        range
            .flat_map(move |reply| {
                (0..self[reply].results.len()).map(move |at| self.deed(reply, at))
            })
            .flat_map(move |outer| {
                let nested = outer.result.map_or(&[][..], |ix| &self[ix].nested);
                std::iter::once(outer).chain(nested.iter().map(move |inner| Deed {
                    call: &inner.call,
                    action: &inner.action,
                    output: "",
                    errored: inner.failed,
                    nested: true,
                    ..outer
                }))
            })
    }
}
