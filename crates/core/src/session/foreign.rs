//! `engine: false`: marks still apply to the summary request of whichever engine is in charge.

use serde::Serialize;
use ts_rs::TS;

use crate::marks::View;
use crate::model::{Kind, Node};
use crate::plan::NextRequest;
use crate::policy::budgets;
use crate::render::digest;

/// A message of the filtered request.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum Filtered {
    /// By its index in the other engine's request.
    Kept(usize),
    Text(String),
}

pub(super) fn filtered(next: &NextRequest, ids: &[String]) -> Option<Vec<Filtered>> {
    let history = next.history();
    let nodes: Vec<Option<&Node>> = ids.iter().map(|id| history.by_id(id)).collect();
    let end = nodes
        .iter()
        .flatten()
        .map(|node| history.position_of(node.covers.last()).next())
        .max()?;
    let view = View {
        history,
        excluded: &next.excluded_by_checkpoint(end),
    };
    if !nodes.iter().flatten().any(|node| view.hides(node)) {
        return None;
    }
    // A call and its results go or stay together.
    let step_is_hidden = |node: &&Node| {
        let reply = node.answers.map_or(*node, |(reply, _)| &history[reply]);
        view.hides(node)
            || reply
                .results
                .iter()
                .flatten()
                .any(|&result| view.hides(&history[result]))
    };
    let mut messages = Vec::new();
    let mut last_removed = None;
    for (index, node) in nodes.into_iter().enumerate() {
        let Some(node) = node.filter(step_is_hidden) else {
            messages.push(Filtered::Kept(index));
            continue;
        };
        let turn = history.turn_of(node);
        if view.excluded.contains(&turn) && !node.is_checkpoint() {
            if let Some(whole) = history.turn(turn).filter(|_| last_removed != Some(turn)) {
                messages.push(Filtered::Text(
                    digest::tombstone(history, turn, whole.nodes).text,
                ));
            }
            last_removed = Some(turn);
        } else if !node.is_result() && !node.is(Kind::Pins) {
            let budget = next.limits.budget(budgets::RETOLD_FOR_ANOTHER_ENGINE);
            messages.push(Filtered::Text(digest::retell(view, node.covers, budget)));
        }
    }
    Some(messages)
}
