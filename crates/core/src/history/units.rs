//! The one home of call and result pairing: history is cut between units, never inside one.

use std::ops::Range;

use super::History;
use crate::tokens::Tokens;

/// A reply with its results, or any other single message.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Where it is on the surface.
    pub positions: Range<usize>,
    /// Its size.
    pub tokens: Tokens,
}

impl History {
    /// The surface after the system prompt, in units. An unanswered call is a unit like any other.
    pub fn units(&self) -> Vec<Unit> {
        let mut units: Vec<Unit> = Vec::new();
        for position in self.head()..self.surface.len() {
            let node = self.at(position);
            let mut unit = Unit {
                positions: position..position + 1,
                tokens: node.tokens(),
            };
            if let Some((reply, _)) = node.answers {
                let reply_position = self.position_of(reply);
                while let Some(earlier) =
                    units.pop_if(|earlier| earlier.positions.end > reply_position)
                {
                    unit.positions.start = earlier.positions.start;
                    unit.tokens += earlier.tokens;
                }
            }
            units.push(unit);
        }
        units
    }
}
