//! Where a text came from. Exclusion is the intersection of a text's [`Sources`] with the excluded [`Turns`].

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rangemap::RangeInclusiveSet;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Handle;

/// Turn numbers, which count from 1.
pub type Turns = BTreeSet<u32>;

/// The turns that a text holds or was derived from. Stored as ranges, since a checkpoint comes from nearly all.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, TS)]
#[serde(from = "Vec<(u32, u32)>", into = "Vec<(u32, u32)>")]
#[ts(type = "[number, number][]")]
pub struct Sources(RangeInclusiveSet<u32>);

/// What a message was derived from, where only the history can name the turns.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The turns that started or instructed this job or subagent.
    Task(String),
    /// The sources of these messages.
    Messages(RangeInclusive<Handle>),
    /// The sources of the originals that it stands for.
    Originals,
    /// The sources of every report so far that came outside these turns.
    ReportsOutside(Turns),
}

impl Sources {
    pub fn of_turn(turn: u32) -> Self {
        Self::from(vec![(turn, turn)])
    }

    /// Every turn up to and including `last`, but for those `withheld`.
    pub fn through(last: u32, withheld: &Turns) -> Self {
        let mut sources = Self::from(vec![(1, last)]);
        for &turn in withheld {
            sources.0.remove(turn..=turn);
        }
        sources
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn intersects(&self, turns: &Turns) -> bool {
        self.0
            .iter()
            .any(|range| turns.range(range.clone()).next().is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> FromIterator<&'a Sources> for Sources {
    fn from_iter<I: IntoIterator<Item = &'a Sources>>(parts: I) -> Self {
        Self(
            parts
                .into_iter()
                .flat_map(|part| part.0.iter().cloned())
                .collect(),
        )
    }
}

impl From<Vec<(u32, u32)>> for Sources {
    fn from(ranges: Vec<(u32, u32)>) -> Self {
        Self(
            ranges
                .into_iter()
                .map(|(first, last)| first..=last)
                .filter(|range| !range.is_empty())
                .collect(),
        )
    }
}

impl From<Sources> for Vec<(u32, u32)> {
    fn from(sources: Sources) -> Self {
        sources
            .0
            .into_iter()
            .map(RangeInclusive::into_inner)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn withheld_turns_leave_holes_that_exclusion_passes_through() {
        let sources = Sources::through(9, &Turns::from([3, 4, 9]));
        assert_eq!(serde_json::to_string(&sources).unwrap(), "[[1,2],[5,8]]");
        assert!(!sources.intersects(&Turns::from([3, 9, 10])));
        assert!(sources.intersects(&Turns::from([4, 5])));
    }

    #[test]
    fn a_reversed_range_in_stored_data_is_empty() {
        assert!(
            serde_json::from_str::<Sources>("[[5,2]]")
                .unwrap()
                .is_empty()
        );
        assert!(Sources::through(0, &Turns::new()).is_empty());
    }
}
