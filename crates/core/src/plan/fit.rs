//! The guarantee: passes that shrink the tail and the checkpoint until the request fits well.

use super::{CheckpointSpan, Outline, Plan, Planner};
use crate::model::{Notes, Position, Tokens};
use crate::policy::budgets::{self, SQUEEZES};
use crate::render::checkpoint::{Allowance, notes};

/// The working set takes the place of one of this many steps before the tail.
const WORKING_SET_REACH: usize = 4;
/// A tail ends between units, so it may come out this much larger than was asked.
const MOST_TAIL_OVERSHOOT: f64 = 1.5;
/// Later passes have no room for a working set.
const PASSES_WITH_WORKING_SET: u32 = 2;
/// A pass that fits is given up for a more squeezed one only if that is this much smaller.
const CLEARLY_SMALLER: f64 = 0.95;

impl Planner<'_> {
    /// Where a tail of about `retain` tokens starts. It holds at least the newest unit.
    pub fn tail_start(&self, retain: Tokens) -> Position {
        let (mut start, mut kept) = (self.next.history().surface_end(), Tokens::ZERO);
        for unit in self.units.iter().rev() {
            if kept > Tokens::ZERO
                && (kept >= retain || kept + unit.tokens > retain.share(MOST_TAIL_OVERSHOOT))
            {
                break;
            }
            start = unit.positions.start;
            kept += unit.tokens;
        }
        start
    }

    /// The position up to which the writer of these notes saw the surface.
    pub fn seen_by(&self, notes: &Notes) -> Position {
        let history = self.next.history();
        let unseen = notes::first_unseen(history, Some(notes));
        let first = self
            .units
            .iter()
            .find(|unit| history.covered(unit.positions).end > unseen);
        first.map_or(history.surface_end(), |unit| unit.positions.start)
    }

    /// A checkpoint for all but a tail of `retain`, with a working set of up to `working_set` tokens after it.
    pub fn fit_checkpoint(
        &self,
        notes: Option<&Notes>,
        retain: Tokens,
        working_set: Tokens,
    ) -> Plan {
        let (next, limits) = (self.next, self.next.limits);
        let squeezed = |squeeze| Allowance {
            squeeze,
            ..next.allowance()
        };
        let newest = self.units.last().map_or(Tokens::ZERO, |unit| unit.tokens) + next.incoming;
        // Where the window has room, a checkpoint does not give up content just to come out smaller.
        let has_room = next.size() <= limits.target();

        let mut smallest = Plan {
            after: Tokens::MAX,
            ..Plan::default()
        };
        for (pass, squeeze) in (0..).zip(SQUEEZES) {
            let tail = self.tail_start(retain.share(squeeze));
            let working_set = if pass < PASSES_WITH_WORKING_SET {
                working_set.share(squeeze)
            } else {
                Tokens::ZERO
            };
            let attempt = self.checkpoint_before(
                tail,
                notes,
                squeezed(if has_room { 1.0 } else { squeeze }),
                working_set,
            );
            // No pass can shrink the newest step, so the older history is not squeezed on its account.
            let is_small = attempt.after <= limits.target()
                || attempt.after.saturating_sub(newest) <= limits.target() / 2;
            let is_last = pass >= next.policy.compaction_retries && attempt.after < limits.trigger;
            if attempt.helps() && attempt.after <= limits.ceiling && (is_small || is_last) {
                return attempt;
            }
            let to_beat = if smallest.after > limits.ceiling {
                smallest.after
            } else {
                smallest.after.share(CLEARLY_SMALLER)
            };
            if attempt.after < to_beat {
                smallest = attempt;
            }
        }
        // A waiting message that is too large by itself is dealt with once it is in the log.
        if smallest.after <= limits.ceiling + next.incoming / 2 {
            return smallest;
        }

        let everything = next.history().surface_end();
        let without_tail =
            self.checkpoint_before(everything, notes, squeezed(SQUEEZES[2]), Tokens::ZERO);
        if without_tail.after <= limits.ceiling {
            return without_tail;
        }
        let current_request = limits.budget(budgets::OVERSIZED_REQUEST);
        self.checkpoint_before(
            everything,
            notes,
            Allowance {
                current_request,
                ..squeezed(SQUEEZES[3])
            },
            Tokens::ZERO,
        )
    }

    fn checkpoint_before(
        &self,
        tail: Position,
        notes: Option<&Notes>,
        allowance: Allowance,
        working_set: Tokens,
    ) -> Plan {
        let mut until = tail;
        if working_set > Tokens::ZERO {
            // The first unit is left to the checkpoint, which must replace something.
            let mut candidates = self.units[..self.unit_at(tail)]
                .iter()
                .skip(1)
                .rev()
                .take(WORKING_SET_REACH);
            let foldable = candidates.find(|unit| self.foldable(None).saving(unit).is_some());
            until = foldable.map_or(tail, |unit| unit.positions.start);
        }
        let checkpoint = Some(CheckpointSpan {
            until,
            notes: notes.cloned(),
            allowance,
        });
        self.draw(Outline {
            checkpoint,
            fold_from: until,
            fold_until: tail,
            unused_from: None,
            working_set,
        })
    }

    /// A checkpoint with these notes for everything before `until`, and no other change.
    pub fn checkpoint_with(&self, notes: &Notes, until: Position) -> Plan {
        let checkpoint = Some(CheckpointSpan {
            until,
            notes: Some(notes.clone()),
            allowance: self.next.allowance(),
        });
        self.draw(Outline {
            checkpoint,
            ..Outline::default()
        })
    }
}
