//! The cost model: whether a fold would pay now.
//!
//! Every request pays rent on the old steps, at the price of a cache hit. A fold ends that rent, but whatever follows
//! it is sent again at full price. Nobody knows how long the conversation will go on, so we fold once the rent paid
//! equals that price. This never costs more than twice what foresight would.

use super::Outline;
use super::rewrite::saving;
use crate::cost::share;
use crate::history::Unit;
use crate::log::Part;
use crate::scene::Scene;
use crate::tokens::Tokens;
use crate::working_set;

/// While the window has room, a smaller request is left alone.
const LEAST_REQUEST: Tokens = 64_000;
const TAIL_STEPS: u32 = 10;
const TAIL_TOKENS: Tokens = 12_000;
const USUAL_WORKING_SET: Tokens = 7000;
/// Where rewriting is free, a fold must still be worth what the model loses from view.
const LEAST_GAIN: f64 = 0.15;

/// What a fold would do, estimated without writing it.
#[derive(Clone, Debug, Default)]
pub struct Outlook {
    /// The first position that it would change.
    pub from: usize,
    /// Where its tail starts.
    pub until: usize,
    /// How much smaller the request would be.
    pub gain: Tokens,
    /// The size of the digests in view.
    pub digests: Tokens,
    working_set: Tokens,
    /// Tokens that could have been dropped, times the requests that carried them.
    carried: f64,
}

impl Outlook {
    /// The fold that leaves the usual tail or, where the window is small, as much of it as `most_tail` allows.
    pub fn new(scene: &Scene, units: &[Unit], most_tail: Tokens) -> Self {
        let history = scene.history;
        let first = |unit: &Unit| history.at(unit.positions.start);
        let step = |unit: &Unit| history[first(unit).covers.start].step;
        let last_compaction = scene
            .meter
            .compactions
            .last()
            .map_or(0, |done| history[done.node].step);
        let (mut saved, mut old_note) = (0, 0);
        let mut outlook = Self {
            from: history.surface().len(),
            ..Self::default()
        };
        // `end` runs ahead to the unit that pushed this one out of the tail.
        let (mut end, mut tail) = (0, 0);
        for (index, unit) in units.iter().enumerate() {
            tail -= if end > index { unit.tokens } else { 0 };
            end = end.max(index + 1);
            let has_left = |end: usize, tail| {
                tail >= TAIL_TOKENS && step(&units[end - 1]) >= step(unit) + TAIL_STEPS
                    || tail >= most_tail
            };
            while end < units.len() && !has_left(end, tail) {
                tail += units[end].tokens;
                end += 1;
            }
            if !has_left(end, tail) {
                break;
            }
            outlook.until = unit.positions.end;
            let is_excluded = unit.positions.clone().any(|at| scene.hides(history.at(at)));
            let Some(saving) = is_excluded
                .then_some(unit.tokens)
                .or_else(|| saving(scene, unit))
            else {
                continue;
            };
            outlook.from = outlook.from.min(unit.positions.start);
            if first(unit).part() == Some(Part::WorkingSet) {
                old_note = unit.tokens;
            } else {
                saved += saving;
                outlook.carried += saving as f64
                    * f64::from(history.steps() - step(&units[end - 1]).max(last_compaction));
            }
        }
        outlook.digests = units
            .iter()
            .filter(|unit| first(unit).part() == Some(Part::Digest))
            .map(|unit| unit.tokens)
            .sum();
        outlook.working_set = working_set::budget(scene).min(old_note + saved / 2);
        outlook.gain =
            (saved + old_note).saturating_sub(outlook.working_set.min(USUAL_WORKING_SET));
        outlook.carried *= (outlook.gain as f64 / saved.max(1) as f64).min(1.0);
        outlook
    }

    /// The fold as an outline.
    pub fn outline(&self) -> Outline {
        Outline {
            checkpoint: None,
            fold_until: self.until,
            working_set: self.working_set,
        }
    }

    /// Whether the request is large enough to fold, and would shrink enough.
    pub fn is_worthwhile(&self, scene: &Scene) -> bool {
        scene.habits().theirs(scene.size()) >= LEAST_REQUEST
            && self.gain >= share(scene.size(), LEAST_GAIN)
    }

    /// The rent paid, as a share of what the fold would cost. At 1 it is due.
    pub fn ripeness(&self, scene: &Scene) -> f64 {
        let (history, meter, habits, prices) = (
            scene.history,
            scene.meter,
            scene.habits(),
            scene.policy.prices,
        );
        let rent_price = prices.hit * habits.hit_rate + prices.miss * (1.0 - habits.hit_rate);
        // The last fold's digests may miss the cache once more. They would at any time, so that is no reason to wait.
        let kept = if meter.has_pending_update(history) {
            0
        } else {
            self.from.min(meter.cache.sent())
        };
        let resent = meter
            .prefix(history, meter.cache.sent())
            .saturating_sub(meter.prefix(history, kept) + self.gain);
        self.carried * rent_price
            / (resent.max(1) as f64 * (prices.miss - rent_price)).max(f64::MIN_POSITIVE)
    }
}
