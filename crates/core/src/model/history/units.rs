//! The one home of call and result pairing: history is cut between units, never inside one.

use super::History;
use crate::model::{Position, Span, Tokens};

/// A reply with its results, or any other single message.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub positions: Span<Position>,
    pub tokens: Tokens,
}

impl History {
    /// The surface after the system prompt, in units. An unanswered call is a unit like any other.
    pub fn units(&self) -> Vec<Unit> {
        let mut units: Vec<Unit> = Vec::new();
        let mut last_reply = None;
        for position in Span::from(self.head()..self.surface_end()).iter() {
            let node = &self[position];
            let mut unit = Unit {
                positions: Span::only(position),
                tokens: node.tokens(),
            };
            if node.is_reply() {
                last_reply = Some((node.id, position));
            }
            if let Some((reply, _)) = node.answers {
                let reply_position = match last_reply {
                    Some((id, position)) if id == reply => position,
                    _ => self.position_of(reply),
                };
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
