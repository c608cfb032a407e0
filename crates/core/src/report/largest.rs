//! The messages that take up the most room.

use serde::Serialize;

use crate::log::{Part, Role, Seq};
use crate::lookup::attribution;
use crate::scene::Scene;
use crate::tokens::Tokens;

/// One message in the window.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// Its handle.
    pub handle: Seq,
    /// Its turn.
    pub turn: u32,
    /// Whose text it is.
    pub what: String,
    /// Its size.
    pub tokens: Tokens,
}

/// The largest messages that the model sees, largest first.
pub fn largest(scene: &Scene, most: usize) -> Vec<Item> {
    let history = scene.history;
    let mut nodes: Vec<_> = history.surface().iter().map(|&ix| &history[ix]).collect();
    nodes.sort_by_key(|node| std::cmp::Reverse(node.tokens()));
    let items = nodes.into_iter().take(most).map(|node| Item {
        handle: node.seq,
        turn: history.turn_of(node),
        what: match (node.role(), node.part()) {
            (Role::System, _) => "the system prompt".to_owned(),
            (_, Some(Part::Digest)) => "a digest of old steps".to_owned(),
            (_, Some(Part::WorkingSet)) => "the working set".to_owned(),
            _ => attribution(history, node),
        },
        tokens: scene.habits().theirs(node.tokens()),
    });
    items.collect()
}
