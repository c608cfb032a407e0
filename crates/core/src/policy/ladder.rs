//! The ladder: fold when it pays, summarize when folding is not enough, rescue when there are no notes. Never wait.
//!
//! [`decide`] is a pure function of estimates. A plan may turn out larger than its decision allows, and ordering notes
//! changes the facts, so the caller asks again with the rungs that it has tried until one writes or none is left.

use super::Limits;
use super::budgets::{self, LEAST_GAIN};
use crate::model::{ProviderTokens, Tokens, Trigger};

/// Notes for the digests are ordered when the fold that will take them has earned this much of its cost.
const NEARLY_PAID_BACK: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    BeforeStep,
    AfterRefusal,
    /// The agent rests, so nothing may be written.
    TurnEnded,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotesState {
    None,
    Writing,
    Ready,
    /// Ready, but so much has happened since that they would summarize little of it.
    Stale,
}

/// What a fold would do.
#[derive(Clone, Copy, Debug, Default)]
pub struct FoldFacts {
    pub gain: Tokens,
    /// What carrying the old steps has cost, as a share of what the fold would. At 1 it is due.
    pub payback_ratio: f64,
    /// The size of the digests in view.
    pub digests: Tokens,
    /// Whether it would take the model's thinking from a turn in progress.
    pub loses_thinking: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub occasion: Occasion,
    pub limits: Limits,
    pub size: Tokens,
    pub provider_size: ProviderTokens,
    /// How much the request will grow while notes are written.
    pub lead: Tokens,
    /// Whether there has been a compaction since the last reply.
    pub just_compacted: bool,
    pub cache_is_cold: bool,
    pub fold: FoldFacts,
    pub notes: NotesState,
    /// False while the summarizer rests after a job, or the user has asked for a compaction.
    pub may_order_notes: bool,
    /// Whether the provider cannot take a summary beside a step.
    pub is_one_at_a_time: bool,
    /// Whether the checkpoint in view was written without the notes that were meant for it.
    pub checkpoint_awaits_notes: bool,
    /// Whether it is a rescue that a refusal forced, perhaps long before the window was full.
    pub checkpoint_was_forced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// With notes that are ready, their checkpoint takes the place of the earlier digests at the same time.
    Fold {
        trigger: Trigger,
        at_most: Tokens,
    },
    /// Notes are on their way, so a fold that buys them time is better than a checkpoint without them.
    FoldForTime {
        trigger: Trigger,
        at_most: Tokens,
    },
    /// A summary if notes are ready, and a rescue if not.
    Checkpoint {
        trigger: Trigger,
        at_most: Tokens,
    },
    AddLateNotes,
    /// For all but a tail of `retain`.
    OrderNotes {
        retain: Tokens,
    },
    OrderNotesForRescue,
}

/// The first rung that applies and has not been `tried`. `None` lets the request go as it is.
pub fn decide(facts: &Facts, tried: &[Decision]) -> Option<Decision> {
    rungs(facts).into_iter().find(|rung| !tried.contains(rung))
}

fn rungs(facts: &Facts) -> Vec<Decision> {
    let mut rungs = Vec::new();
    if facts.occasion == Occasion::TurnEnded {
        if facts.checkpoint_awaits_notes && facts.can_order_notes() {
            rungs.push(Decision::OrderNotesForRescue);
        }
        rungs.extend(notes_in_advance(facts));
        return rungs;
    }
    if facts.just_compacted && facts.fits() {
        return rungs;
    }
    if let Some(trigger) = facts.trigger() {
        rungs.extend(fold(facts, trigger));
        if facts.is_pressed() {
            rungs.extend(under_pressure(facts, trigger));
        }
    }
    if facts.checkpoint_awaits_notes && facts.has_notes() {
        rungs.push(Decision::AddLateNotes);
    } else if facts.checkpoint_was_forced && facts.can_order_notes() {
        rungs.push(Decision::OrderNotesForRescue);
    }
    rungs.extend(notes_in_advance(facts));
    rungs
}

fn fold(facts: &Facts, trigger: Trigger) -> Option<Decision> {
    if facts.fold.gain == Tokens::ZERO {
        None
    } else if !facts.is_pressed() {
        Some(Decision::Fold {
            trigger,
            at_most: facts.limits.trigger,
        })
    } else if facts.folding_suffices() || facts.has_notes() {
        Some(Decision::Fold {
            trigger,
            at_most: facts.limits.target(),
        })
    } else {
        None
    }
}

/// The window is filling and a fold is not enough.
fn under_pressure(facts: &Facts, trigger: Trigger) -> Vec<Decision> {
    let mut rungs = Vec::new();
    if facts.can_order_notes() {
        rungs.push(Decision::OrderNotes {
            retain: facts.limits.retain,
        });
    }
    let is_writing = facts.notes == NotesState::Writing;
    if is_writing && facts.fits() {
        return rungs;
    }
    if is_writing && facts.fold.gain > Tokens::ZERO {
        rungs.push(Decision::FoldForTime {
            trigger,
            at_most: facts.limits.trigger.share(1.0 - LEAST_GAIN),
        });
    }
    let at_most = if facts.fits() {
        facts.size.share(1.0 - LEAST_GAIN)
    } else {
        Tokens::MAX
    };
    rungs.push(Decision::Checkpoint { trigger, at_most });
    rungs
}

fn notes_in_advance(facts: &Facts) -> Option<Decision> {
    let digests_are_over = facts.fold.digests > facts.limits.budget(budgets::DIGESTS);
    let fold_is_near = facts.fold_is_worthwhile() && facts.fold.payback_ratio >= NEARLY_PAID_BACK;
    if !facts.can_order_notes() {
        None
    } else if digests_are_over && (facts.is_nearly_pressed() || fold_is_near) {
        Some(Decision::OrderNotes {
            retain: Tokens::ZERO,
        })
    } else if facts.is_nearly_pressed() && !facts.folding_suffices() {
        Some(Decision::OrderNotes {
            retain: facts.limits.retain,
        })
    } else {
        None
    }
}

impl Facts {
    fn trigger(&self) -> Option<Trigger> {
        if self.occasion == Occasion::AfterRefusal {
            Some(Trigger::Overflow)
        } else if self.is_pressed() {
            Some(Trigger::Pressure)
        } else if !self.fold_is_worthwhile() || self.fold.loses_thinking {
            None
        } else if self.cache_is_cold {
            Some(Trigger::ColdCache)
        } else if self.fold.payback_ratio >= 1.0 {
            Some(Trigger::Cost)
        } else {
            None
        }
    }

    fn fits(&self) -> bool {
        self.size <= self.limits.ceiling
    }

    fn is_pressed(&self) -> bool {
        self.size >= self.limits.trigger
    }

    fn is_nearly_pressed(&self) -> bool {
        self.size + self.lead >= self.limits.trigger
    }

    fn folding_suffices(&self) -> bool {
        self.size.saturating_sub(self.fold.gain) <= self.limits.target()
    }

    fn fold_is_worthwhile(&self) -> bool {
        self.provider_size >= budgets::LEAST_REQUEST_TO_FOLD
            && self.fold.gain >= self.size.share(LEAST_GAIN)
    }

    fn has_notes(&self) -> bool {
        matches!(self.notes, NotesState::Ready | NotesState::Stale)
    }

    fn can_order_notes(&self) -> bool {
        let has_room = !self.is_one_at_a_time || self.occasion == Occasion::TurnEnded;
        self.may_order_notes
            && has_room
            && matches!(self.notes, NotesState::None | NotesState::Stale)
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::*;

    const TRIGGER: Tokens = Tokens(110_000);
    const TARGET: Tokens = Tokens(80_000);
    const RETAIN: Tokens = Tokens(20_000);
    const ORDER: Decision = OrderNotes { retain: RETAIN };

    /// A request of `size` thousand tokens, of which a fold would take `gain` thousand. 120,000 fit.
    fn at(size: u64, gain: u64) -> Facts {
        let limits = Limits {
            window: ProviderTokens(140_000),
            reserve: ProviderTokens(16_000),
            ceiling: Tokens(120_000),
            trigger: TRIGGER,
            provider_trigger: ProviderTokens(TRIGGER.0),
            fixed: Tokens(10_000),
            retain: RETAIN,
            learned: None,
        };
        Facts {
            occasion: Occasion::BeforeStep,
            limits,
            size: Tokens(size * 1000),
            provider_size: ProviderTokens(size * 1000),
            lead: Tokens(15_000),
            just_compacted: false,
            cache_is_cold: false,
            fold: FoldFacts {
                gain: Tokens(gain * 1000),
                ..FoldFacts::default()
            },
            notes: NotesState::None,
            may_order_notes: true,
            is_one_at_a_time: false,
            checkpoint_awaits_notes: false,
            checkpoint_was_forced: false,
        }
    }

    fn with(mut facts: Facts, change: fn(&mut Facts)) -> Facts {
        change(&mut facts);
        facts
    }

    fn all_rungs(facts: &Facts) -> Vec<Decision> {
        let mut tried = Vec::new();
        while let Some(decision) = decide(facts, &tried) {
            tried.push(decision);
        }
        tried
    }

    #[test]
    #[rustfmt::skip]
    fn each_situation_has_its_rungs_in_order() {
        use NotesState::{Ready, Stale, Writing};
        use Trigger::{ColdCache, Cost, Overflow, Pressure};
        let fold = |trigger, at_most| Fold { trigger, at_most };
        let checkpoint = Checkpoint { trigger: Pressure, at_most: Tokens(95_200) };
        let any_checkpoint = Checkpoint { trigger: Pressure, at_most: Tokens::MAX };
        let for_time = FoldForTime { trigger: Pressure, at_most: Tokens(93_500) };
        let cases = [
            ("a fold that has not paid back", with(at(80, 40), |f| f.fold.payback_ratio = 0.9), vec![]),
            ("a fold that has", with(at(80, 40), |f| f.fold.payback_ratio = 1.0), vec![fold(Cost, TRIGGER)]),
            ("a small request", with(at(60, 40), |f| f.fold.payback_ratio = 9.0), vec![]),
            ("a small gain", with(at(80, 11), |f| f.fold.payback_ratio = 9.0), vec![]),
            ("a cold cache", with(at(80, 40), |f| f.cache_is_cold = true), vec![fold(ColdCache, TRIGGER)]),
            ("thinking at stake", with(at(80, 40), |f| (f.cache_is_cold, f.fold.loses_thinking) = (true, true)), vec![]),
            ("nearly full, and a fold will do", at(100, 40), vec![]),
            ("nearly full, and it will not", at(100, 10), vec![ORDER]),
            ("the same with notes ready", with(at(100, 10), |f| f.notes = Ready), vec![]),
            ("the same with stale notes", with(at(100, 10), |f| f.notes = Stale), vec![ORDER]),
            ("too many digests", with(at(80, 40), |f| (f.fold.digests, f.fold.payback_ratio) = (Tokens(26_000), 0.7)), vec![OrderNotes { retain: Tokens::ZERO }]),
            ("full, and a fold will do", at(112, 40), vec![fold(Pressure, TARGET), ORDER, checkpoint]),
            ("full, and it will not", at(112, 10), vec![ORDER, checkpoint]),
            ("full, while notes are written", with(at(112, 10), |f| f.notes = Writing), vec![]),
            ("full, with notes", with(at(112, 10), |f| f.notes = Ready), vec![fold(Pressure, TARGET), checkpoint]),
            ("full, with the summarizer down", with(at(112, 10), |f| f.may_order_notes = false), vec![checkpoint]),
            ("too full to go on waiting", with(at(125, 10), |f| f.notes = Writing), vec![for_time, any_checkpoint]),
            ("just compacted", with(at(112, 40), |f| f.just_compacted = true), vec![]),
            ("just compacted, and still too large", with(at(125, 0), |f| f.just_compacted = true), vec![ORDER, any_checkpoint]),
            ("refused", with(at(50, 5), |f| f.occasion = Occasion::AfterRefusal), vec![fold(Overflow, TRIGGER)]),
            ("late notes", with(at(40, 0), |f| (f.notes, f.checkpoint_awaits_notes) = (Ready, true)), vec![AddLateNotes]),
            ("a forced rescue whose notes failed", with(at(40, 0), |f| f.checkpoint_was_forced = true), vec![OrderNotesForRescue]),
            ("one at a time, in a turn", with(at(112, 10), |f| f.is_one_at_a_time = true), vec![checkpoint]),
            ("one at a time, idle", with(at(112, 10), |f| (f.is_one_at_a_time, f.occasion) = (true, Occasion::TurnEnded)), vec![ORDER]),
            ("idle after a rescue", with(at(40, 0), |f| (f.checkpoint_awaits_notes, f.occasion) = (true, Occasion::TurnEnded)), vec![OrderNotesForRescue]),
        ];
        for (situation, facts, expected) in cases {
            assert_eq!(all_rungs(&facts), expected, "{situation}");
        }
    }
}
