//! Which turns are excluded, and the one rule that follows: a text is hidden if it has a source among them.

use super::{Mark, Marks};
use crate::model::{History, Node, Position, ToolInvocation, Turns, Unit};

/// A history as the model may see it. Whatever writes for the model reads through one.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub history: &'a History,
    pub excluded: &'a Turns,
}

impl<'a> View<'a> {
    /// With nothing hidden, as the user sees it.
    pub fn whole(history: &'a History) -> Self {
        static NONE: Turns = Turns::new();
        Self {
            history,
            excluded: &NONE,
        }
    }

    pub fn hides(self, node: &Node) -> bool {
        !self.excluded.is_empty() && node.sources.intersects(self.excluded)
    }

    /// The user's latest request that is not hidden; empty if there is none.
    pub(crate) fn latest_request(self) -> &'a str {
        self.history
            .all_originals()
            .rfind(|node| node.is_request() && !self.hides(node))
            .map_or("", Node::text)
    }

    pub(crate) fn hides_any_of(self, unit: &Unit) -> bool {
        self.history
            .run(unit.positions)
            .any(|node| self.hides(node))
    }

    /// The invocation as it may be told: not at all if its call is hidden, and without its output if that is.
    pub(crate) fn admit(self, invocation: ToolInvocation<'a>) -> Option<ToolInvocation<'a>> {
        let hides_result = invocation.result.is_some_and(|result| self.hides(result));
        // A program may have built its calls from what it looked up.
        if self.hides(invocation.reply) || hides_result && invocation.is_nested {
            None
        } else if hides_result {
            Some(invocation.without_output())
        } else {
            Some(invocation)
        }
    }
}

/// How marks become excluded turns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExclusionRule {
    /// Marks have no effect.
    Off,
    /// The turns marked invalid.
    Marked,
    /// Those, and each unmarked turn once a summary absorbs all of it.
    MarkedOrUnmarked,
}

impl ExclusionRule {
    /// The turns that are excluded now.
    pub fn excluded(self, history: &History, marks: &Marks) -> Turns {
        let stamp = history
            .checkpoint_position()
            .and_then(|position| history[position].stamp());
        let absorbed = || {
            let mut turns = history
                .checkpoint_position()
                .map_or(Turns::new(), |at| turns_before(history, at.next()));
            turns.retain(|turn| stamp.is_some_and(|stamp| stamp.withheld.contains(turn)));
            turns
        };
        self.apply(history, marks, absorbed)
    }

    /// The turns that are excluded once a new checkpoint stands for everything before `until`.
    pub fn excluded_by_checkpoint(
        self,
        history: &History,
        marks: &Marks,
        until: Position,
    ) -> Turns {
        self.apply(history, marks, || turns_before(history, until))
    }

    fn apply(self, history: &History, marks: &Marks, absorbed: impl FnOnce() -> Turns) -> Turns {
        let is_unmarked = |turn: &u32| !marks.turns.contains_key(turn);
        let mut excluded = marks.with(Mark::Invalid);
        match self {
            Self::Off => return Turns::new(),
            Self::Marked => {}
            Self::MarkedOrUnmarked => excluded.extend(absorbed().into_iter().filter(is_unmarked)),
        }
        if excluded.is_empty() {
            return excluded;
        }
        // A turn that only answers a report from an excluded turn came of that turn too.
        for turn in history
            .turns()
            .iter()
            .filter(|turn| is_unmarked(&turn.number))
        {
            if turn.woken_by.intersects(&excluded) {
                excluded.insert(turn.number);
            }
        }
        excluded.retain(|&turn| Some(turn) != history.open_turn());
        excluded
    }
}

/// The turns that have ended and lie wholly before a position.
fn turns_before(history: &History, position: Position) -> Turns {
    if position == Position::FIRST {
        return Turns::new();
    }
    let first_kept = history
        .get(position)
        .map(|node| history.turn_of(node))
        .or(history.open_turn());
    (1..first_kept.unwrap_or(history.last_turn() + 1)).collect()
}
