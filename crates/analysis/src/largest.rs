//! The messages that take up the most room.

use std::cmp::Reverse;

use serde::Serialize;
use tideline_core::lookup::attribution;
use tideline_core::model::{Handle, Kind, Node, ProviderTokens, Role};
use tideline_core::plan::NextRequest;

/// One message in the window.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub handle: Handle,
    pub turn: u32,
    /// Whose text it is.
    pub what: String,
    pub tokens: ProviderTokens,
}

/// The largest messages that the model sees, largest first.
pub fn largest(next: &NextRequest, most: usize) -> Vec<Item> {
    let history = next.history();
    let mut nodes: Vec<&Node> = history.surface().collect();
    nodes.sort_by_key(|node| Reverse(node.tokens()));
    let items = nodes.into_iter().take(most).map(|node| Item {
        handle: node.handle,
        turn: history.turn_of(node),
        what: match (node.role(), node.kind()) {
            (Role::System, _) => "the system prompt".to_owned(),
            (_, Some(Kind::Digest)) => "a digest of old steps".to_owned(),
            (_, Some(Kind::WorkingSet)) => "the working set".to_owned(),
            _ => attribution(history, node),
        },
        tokens: next.theirs(node.tokens()),
    });
    items.collect()
}
