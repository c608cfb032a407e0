//! Marks and pins: what the user has said about turns, and what must stay.

mod exclusion;
mod leak;
mod record;
mod records;
#[cfg(test)]
mod tests;
mod turn_list;

use std::collections::BTreeMap;

pub use exclusion::{ExclusionRule, View};
pub use leak::leaks;
pub use record::{CallEntry, Mark, MarkEntry, PinEntry, Purpose, ReadyNotes, Record};
pub use records::{Records, root};
pub use turn_list::{TurnListError, describe_turns, parse_turns};

use crate::model::Turns;

/// The marks and pins in force.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub turns: BTreeMap<u32, Mark>,
    /// Oldest first.
    pub rules: Vec<PinEntry>,
}

impl Marks {
    pub fn with(&self, mark: Mark) -> Turns {
        self.turns
            .iter()
            .filter(|(_, given)| **given == mark)
            .map(|(&turn, _)| turn)
            .collect()
    }

    pub fn is_pinned(&self, turn: u32) -> bool {
        self.turns.get(&turn) == Some(&Mark::Pinned)
    }
}
