//! The guarantee: passes that shrink the tail and the checkpoint until the request fits well.

use super::rewrite::saving;
use super::{CheckpointSpan, Outline, Plan, draw};
use crate::checkpoint::Allowance;
use crate::cost::share;
use crate::history::Unit;
use crate::log::Notes;
use crate::scene::Scene;
use crate::tokens::Tokens;

const SQUEEZES: [f64; 4] = [1.0, 0.5, 0.25, 0.1];

/// Where a tail of about `retain` tokens starts. It holds at least the newest unit.
pub fn tail_start(scene: &Scene, units: &[Unit], retain: Tokens) -> usize {
    let (mut start, mut kept) = (scene.history.surface().len(), 0);
    for unit in units.iter().rev() {
        if kept > 0 && (kept >= retain || kept + unit.tokens > retain * 3 / 2) {
            break;
        }
        (start, kept) = (unit.positions.start, kept + unit.tokens);
    }
    start
}

/// A checkpoint for all but a tail of `retain`, with a working set of up to `working_set` tokens after it.
pub fn checkpoint(
    scene: &Scene,
    units: &[Unit],
    notes: Option<&Notes>,
    retain: Tokens,
    working_set: Tokens,
) -> Plan {
    let limits = scene.limits;
    let plan = |tail: usize, allowance: Allowance, working_set: Tokens| {
        // The working set takes the place of the last step before the tail.
        let before_tail = &units[..units.partition_point(|unit| unit.positions.start < tail)];
        let host = before_tail
            .iter()
            .skip(1)
            .rev()
            .take(4)
            .find(|unit| working_set > 0 && saving(scene, unit).is_some());
        let until = host.map_or(tail, |unit| unit.positions.start);
        let checkpoint = Some(CheckpointSpan {
            until,
            notes: notes.cloned(),
            allowance,
        });
        draw(
            scene,
            units,
            Outline {
                checkpoint,
                fold_until: tail,
                working_set,
            },
        )
    };
    let newest = units.last().map_or(0, |unit| unit.tokens) + scene.incoming;
    let mut smallest = Plan {
        after: Tokens::MAX,
        ..Plan::default()
    };
    for (pass, squeeze) in (0..).zip(SQUEEZES) {
        let tail = tail_start(scene, units, share(retain, squeeze));
        let working_set = if pass < 2 {
            share(working_set, squeeze)
        } else {
            0
        };
        // Where the window has room, a checkpoint does not give up content just to come out smaller.
        let squeeze = if scene.size() <= limits.target() {
            1.0
        } else {
            squeeze
        };
        let attempt = plan(
            tail,
            Allowance {
                squeeze,
                ..Allowance::FULL
            },
            working_set,
        );
        // No pass can shrink the newest step, so the older history is not squeezed on its account.
        let is_small = attempt.after <= limits.target()
            || attempt.after.saturating_sub(newest) <= limits.target() / 2;
        let is_last = pass >= scene.policy.compaction_retries && attempt.after < limits.trigger;
        if attempt.helps(scene) && attempt.after <= limits.ceiling && (is_small || is_last) {
            return attempt;
        }
        if attempt.after
            < share(
                smallest.after,
                if smallest.after > limits.ceiling {
                    1.0
                } else {
                    0.95
                },
            )
        {
            smallest = attempt;
        }
    }
    // A waiting message that is too large by itself is dealt with once it is in the log.
    if smallest.after.saturating_sub(scene.incoming) <= limits.ceiling
        && smallest.after <= limits.ceiling + scene.incoming / 2
    {
        return smallest;
    }
    let everything = scene.history.surface().len();
    let whole = plan(
        everything,
        Allowance {
            squeeze: 0.25,
            ..Allowance::FULL
        },
        0,
    );
    if whole.after <= limits.ceiling {
        return whole;
    }
    plan(
        everything,
        Allowance {
            squeeze: 0.1,
            live_request: limits.budget(0.5, Tokens::MAX),
        },
        0,
    )
}

/// A checkpoint with these notes for everything before `until`, and no other change.
pub fn renoted(scene: &Scene, units: &[Unit], until: usize, notes: Notes) -> Plan {
    let checkpoint = Some(CheckpointSpan {
        until,
        notes: Some(notes),
        allowance: Allowance::FULL,
    });
    draw(
        scene,
        units,
        Outline {
            checkpoint,
            ..Outline::default()
        },
    )
}
