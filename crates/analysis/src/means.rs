//! Which messages of a log mark a compaction, whichever engine made it.

use serde::Serialize;
use tideline_core::model::{History, Method, Node, Role};

/// How a request was made smaller: a [`Method`], or pruning alone.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Means {
    /// Results that the model had seen were cut, and nothing else.
    Prune,
    #[serde(untagged)]
    By(Method),
}

/// The compactions that the conversation did not inherit, each with one of its messages.
pub(crate) fn compactions(history: &History) -> Vec<(&Node, Means)> {
    let mut found: Vec<(&Node, Means)> = Vec::new();
    for node in history.nodes(history.first_own()..history.end()) {
        let Some(means) = means(history, node) else {
            continue;
        };
        // Pruning is part of any other compaction between the same two requests.
        match found
            .last_mut()
            .filter(|(other, _)| other.step == node.step)
        {
            Some(_) if means == Means::Prune => {}
            Some(last) if last.1 == Means::Prune => *last = (node, means),
            _ => found.push((node, means)),
        }
    }
    found
}

fn means(history: &History, node: &Node) -> Option<Means> {
    match node.role() {
        Role::Foreign => Some(Means::By(Method::Foreign)),
        Role::Ours => Some(Means::By(node.stamp()?.receipt.as_ref()?.method)),
        Role::Result(_) if history.original_of(node).step < node.step => Some(Means::Prune),
        _ => None,
    }
}
