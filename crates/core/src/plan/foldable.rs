//! Which units a fold may take.

use crate::marks::Marks;
use crate::model::{Action, History, Kind, Lifetime, Node, NodeId, Role, Tokens, Unit};
use crate::policy::budgets;
use crate::render::checkpoint::pins;
use crate::render::digest;

#[derive(Clone, Copy)]
pub(super) struct Foldable<'a> {
    pub history: &'a History,
    pub marks: &'a Marks,
    /// What was read from this original on has not been used yet, and stays.
    pub unused_from: Option<NodeId>,
}

/// Where the reading begins that the request in progress has not used, given the first original of the `tail`.
///
/// Reading is used once the agent has answered, or has changed a file and worked on for the length of the tail.
pub(super) fn unused_from(history: &History, tail: NodeId) -> Option<NodeId> {
    let turn = history.turn(history.open_turn()?)?;
    let mut before_tail = history.invocations(turn.nodes.start..tail);
    // A command's files are mostly logs and scratch, so only a tool that edits counts as acting.
    let acted =
        before_tail.rfind(|made| made.worked() && !made.action().written_texts().is_empty());
    Some(acted.map_or(turn.nodes.start, |made| made.reply.id))
}

impl Foldable<'_> {
    /// What folding a unit would save, if it may be folded.
    pub fn saving(self, unit: &Unit) -> Option<Tokens> {
        let node = &self.history[unit.positions.start];
        let saved = unit
            .tokens
            .saturating_sub(digest::estimate(node, unit.tokens));
        let may_fold = match node.role() {
            Role::Reply(reply) if reply.calls.is_empty() => {
                !self.marks.is_pinned(node.turn) && saved >= budgets::LEAST_SAVING
            }
            Role::Reply(_) => !self.marks.is_pinned(node.turn) && !self.step_stays(node, unit),
            Role::Context(lifetime) => matches!(lifetime, Lifetime::Notice | Lifetime::Passing),
            Role::Ours if node.is(Kind::Pins) => {
                pins::last_stated(self.history) != Some(unit.positions.start)
            }
            _ => node.is(Kind::WorkingSet),
        };
        may_fold.then_some(saved)
    }

    fn step_stays(self, reply: &Node, unit: &Unit) -> bool {
        let is_unused = self.unused_from.is_some_and(|from| reply.id > from);
        let must_stay = self.history.invocations(reply.covers).any(|made| {
            *made.action() == Action::Skill
                || made.result.is_some_and(Node::holds_user_words)
                || is_unused && made.worked() && made.action().reads()
        });
        // Anything that stands between a call and its result was put there on purpose.
        must_stay
            || !self
                .history
                .run(unit.positions)
                .skip(1)
                .all(Node::is_result)
    }
}
