//! Which messages of a log open a compaction, whichever engine made it.

use serde::Serialize;

use crate::history::{History, Ix, Node};
use crate::log::{Method, Role};

/// How a request was made smaller: a [`Method`], or pruning alone.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Means {
    /// Results that the model had seen were cut, and nothing else. DSH tries this before a summary.
    Prune,
    /// Anything more.
    #[serde(untagged)]
    By(Method),
}

/// The compactions that the conversation did not inherit, each with its first message.
pub(super) fn compactions(history: &History) -> Vec<(Ix, Means)> {
    let mut found: Vec<(Ix, Means)> = Vec::new();
    for ix in history.inherited()..history.len() {
        let Some(means) = means(history, &history[ix]) else {
            continue;
        };
        // Pruning is part of any other compaction between the same two requests.
        let is_same_gap = |(other, _): &(Ix, Means)| history[*other].step == history[ix].step;
        found.pop_if(|last| means != Means::Prune && last.1 == Means::Prune && is_same_gap(last));
        if means != Means::Prune || !found.last().is_some_and(is_same_gap) {
            found.push((ix, means));
        }
    }
    found
}

fn means(history: &History, node: &Node) -> Option<Means> {
    match node.role() {
        Role::Foreign => Some(Means::By(Method::Foreign)),
        Role::Ours(stamp) => stamp
            .receipt
            .as_ref()
            .map(|receipt| Means::By(receipt.method)),
        Role::Result { .. } => {
            (history[node.covers.start].step < node.step).then_some(Means::Prune)
        }
        _ => None,
    }
}
