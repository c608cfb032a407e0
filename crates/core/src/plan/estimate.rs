//! The cost model: whether a fold would pay now.
//!
//! Every request pays for the old steps again, at the price of a cache hit. A fold ends that, but whatever follows it
//! is sent again at full price. Nobody knows how long the conversation will go on, so we fold once what has been paid
//! equals that price, look-ups included. This costs at most about twice what foresight would.

use super::foldable::unused_from;
use super::{Outline, Planner};
use crate::model::{History, Kind, NodeId, Position, Role, Tokens, Unit};
use crate::policy::budgets::{self, FOLD_TAIL, FOLD_TAIL_STEPS};

/// About how many steps pass while a summary is written.
const SUMMARY_STEPS: u64 = 14;
/// Notes that are ordered earlier would end before the tail starts, and leave steps uncovered.
const MOST_LEAD_IN_TAILS: f64 = 1.25;
const GROWTH_SAMPLE_STEPS: usize = 20;
/// A step that only looks something up is shorter than the usual one.
const LOOK_UP_OUTPUT_SHARE: f64 = 0.5;
/// About what one look-up returns.
const LOOKED_UP: Tokens = Tokens(1500);

/// What a fold would do, estimated without writing it.
#[derive(Clone, Debug, Default)]
pub struct FoldEstimate {
    /// The first position that it would change.
    pub from: Position,
    /// Where its tail starts.
    pub until: Position,
    pub gain: Tokens,
    /// The size of the digests in view.
    pub digests: Tokens,
    /// What carrying the old steps has cost, as a share of what the fold would. At 1 it is due.
    pub payback_ratio: f64,
    working_set: Tokens,
    unused_from: Option<NodeId>,
}

impl FoldEstimate {
    pub fn outline(&self) -> Outline {
        Outline {
            checkpoint: None,
            fold_from: self.from,
            fold_until: self.until,
            unused_from: self.unused_from,
            working_set: self.working_set,
        }
    }
}

impl Planner<'_> {
    /// The fold that leaves the usual tail and what has not been used yet. Where the window is filling, it leaves only
    /// as much of that tail as `most_tail` allows.
    pub fn estimate_fold(&self, most_tail: Option<Tokens>) -> FoldEstimate {
        let (next, history) = (self.next, self.next.history());
        let last_compaction = next
            .log
            .compactions
            .last()
            .map_or(0, |done| history[done.node].step);
        let mut estimate = FoldEstimate {
            from: history.surface_end(),
            ..FoldEstimate::default()
        };
        let mut of_files = Tokens::ZERO;
        let (mut saved, mut old_working_set) = (Tokens::ZERO, Tokens::ZERO);
        // Tokens that could have been dropped, times the requests that carried them.
        let mut carried = 0.0;
        let caution = if most_tail.is_some() {
            1.0
        } else {
            next.log.fetches.caution()
        };
        let old = before_tail(
            history,
            &self.units,
            most_tail.unwrap_or(Tokens::MAX),
            caution,
        );
        if let Some((last, _)) = old.last() {
            estimate.until = last.positions.end;
            if most_tail.is_none() {
                estimate.unused_from = unused_from(history, history.covered(last.positions).end);
            }
        }
        let foldable = self.foldable(estimate.unused_from);
        for (unit, left_at) in old {
            let saving = if next.view().hides_any_of(unit) {
                Some(unit.tokens)
            } else {
                foldable.saving(unit)
            };
            let Some(saving) = saving else { continue };
            // All that follows is sent again, so a fold does not start at a small notice.
            let is_small_notice = matches!(history[unit.positions.start].role(), Role::Context(_))
                && saving < budgets::LEAST_SAVING;
            if is_small_notice
                && estimate.from > unit.positions.start
                && !next.view().hides_any_of(unit)
            {
                continue;
            }
            estimate.from = estimate.from.min(unit.positions.start);
            if history[unit.positions.start].is(Kind::WorkingSet) {
                old_working_set = unit.tokens;
            } else {
                saved += saving;
                if touches_files(history, unit) {
                    of_files += saving;
                }
                carried +=
                    saving.as_f64() * f64::from(history.steps() - left_at.max(last_compaction));
            }
        }
        let digests = self
            .units
            .iter()
            .filter(|unit| history[unit.positions.start].is(Kind::Digest));
        estimate.digests = digests.map(|unit| unit.tokens).sum();
        estimate.working_set = next
            .limits
            .budget(budgets::WORKING_SET)
            .min(old_working_set + saved / 2);
        let expected = estimate
            .working_set
            .min(budgets::USUAL_WORKING_SET)
            .min(old_working_set + of_files);
        estimate.gain = (saved + old_working_set).saturating_sub(expected);
        let droppable = (estimate.gain.as_f64() / saved.as_f64().max(1.0)).min(1.0);
        estimate.payback_ratio = self.payback_ratio(&estimate, carried * droppable);
        estimate
    }

    fn payback_ratio(&self, estimate: &FoldEstimate, carried: f64) -> f64 {
        let (log, prices) = (self.next.log, self.next.policy.prices);
        let hit_rate = self.next.profile().cache.hit_rate;
        let carrying_price = prices.hit * hit_rate + prices.write * (1.0 - hit_rate);
        // The last fold's digests may miss the cache once more. They would at any time, so that is no reason to wait.
        let kept = if log.has_pending_update() {
            Position::FIRST
        } else {
            estimate.from.min(log.cache.sent())
        };
        let resent = log
            .prefix(log.cache.sent())
            .saturating_sub(log.prefix(kept) + estimate.gain);
        let price_of_fold = resent.as_f64().max(1.0) * (prices.write - carrying_price);
        let price = price_of_fold + self.price_of_look_ups(carrying_price);
        carried * carrying_price / price.max(f64::MIN_POSITIVE)
    }

    /// Each look-up is one more request, its output, and a page of text. A fold brings on as many as the earlier ones.
    fn price_of_look_ups(&self, carrying_price: f64) -> f64 {
        let (log, prices) = (self.next.log, self.next.policy.prices);
        let each = self.next.size().as_f64() * carrying_price
            + self.usual_output() * LOOK_UP_OUTPUT_SHARE * prices.output
            + LOOKED_UP.as_f64() * prices.write;
        log.fetches.per_compaction().max(1.0) * each
    }

    /// The mean size of the last replies, reasoning included.
    fn usual_output(&self) -> f64 {
        let recent = self.next.log.steps.iter().rev().take(GROWTH_SAMPLE_STEPS);
        let count = recent.len().max(1) as f64;
        recent
            .map(|step| self.next.history()[step.reply].tokens())
            .sum::<Tokens>()
            .as_f64()
            / count
    }

    /// How far before the trigger a summary must start, at the pace of the last steps.
    pub fn summary_lead(&self) -> Tokens {
        let (history, limits) = (self.next.history(), self.next.limits);
        let steps = self
            .units
            .iter()
            .rev()
            .filter(|unit| history[unit.positions.start].is_reply());
        let sizes: Vec<Tokens> = steps
            .take(GROWTH_SAMPLE_STEPS)
            .map(|unit| unit.tokens)
            .collect();
        let pace = sizes.iter().copied().sum::<Tokens>() / sizes.len().max(1) as u64;
        (pace * SUMMARY_STEPS).min(
            limits
                .retain
                .share(MOST_LEAD_IN_TAILS)
                .max(limits.budget(budgets::SUMMARY_LEAD)),
        )
    }
}

fn touches_files(history: &History, unit: &Unit) -> bool {
    let mut calls = history[unit.positions.start].calls().iter();
    calls
        .any(|call| !call.action.files_read().is_empty() || !call.action.files_changed().is_empty())
}

/// The units that have left the tail, each with the step that pushed it out.
fn before_tail<'a>(
    history: &History,
    units: &'a [Unit],
    most_tail: Tokens,
    caution: f64,
) -> Vec<(&'a Unit, u32)> {
    let step = |unit: &Unit| history.original_of(&history[unit.positions.start]).step;
    let mut left = Vec::new();
    // The size of the units after the first that has not left.
    let mut behind = Tokens::ZERO;
    for (index, newest) in units.iter().enumerate() {
        if index > left.len() {
            behind += newest.tokens;
        }
        while left.len() <= index {
            let oldest = &units[left.len()];
            let has_left = behind >= most_tail
                || behind >= FOLD_TAIL.share(caution)
                    && step(newest) >= step(oldest) + (f64::from(FOLD_TAIL_STEPS) * caution) as u32;
            if !has_left {
                break;
            }
            left.push((oldest, step(newest)));
            behind = behind.saturating_sub(
                units
                    .get(left.len())
                    .map_or(Tokens::ZERO, |unit| unit.tokens),
            );
        }
    }
    left
}
