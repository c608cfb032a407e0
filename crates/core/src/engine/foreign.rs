//! `engine: false`: marks still apply to the summary request of whichever engine is in charge.

use crate::digest::{self, Detail};
use crate::history::Node;
use crate::log::{Part, Seq};
use crate::scene::Scene;
use crate::summary::{self, Said};

/// The request without its excluded turns, if it holds any. [`Said::Logged`] is an index into `ids`.
pub(super) fn filtered(scene: &Scene, ids: &[String]) -> Option<Vec<Said>> {
    let history = scene.history;
    let nodes: Vec<Option<&Node>> = ids
        .iter()
        .map(|id| history.by_id(id).map(|ix| &history[ix]))
        .collect();
    let end = nodes
        .iter()
        .flatten()
        .map(|node| history.position_of(node.covers.end - 1) + 1)
        .max()?;
    let scene = &Scene {
        excluded: scene.excluded_before(end, true),
        ..scene.clone()
    };
    if !nodes.iter().flatten().any(|node| scene.hides(node)) {
        return None;
    }
    // A call and its results go or stay together.
    let step_is_hidden = |node: &Node| {
        let reply = node.answers.map_or(node, |(reply, _)| &history[reply]);
        scene.hides(node)
            || reply
                .results
                .iter()
                .flatten()
                .any(|&result| scene.hides(&history[result]))
    };
    let mut messages = Vec::new();
    let mut buried = None;
    for (index, node) in nodes.into_iter().enumerate() {
        let Some(node) = node.filter(|node| step_is_hidden(node)) else {
            messages.push(Said::Logged(index as Seq));
            continue;
        };
        let turn = history.turn_of(node);
        if node.is_checkpoint()
            || !scene.excluded.contains(&turn)
                && !node.is_result()
                && node.part() != Some(Part::Pins)
        {
            messages.push(Said::Text(summary::log(
                scene,
                node.covers.clone(),
                Detail::Full,
                scene.limits.budget(0.2, 20_000),
            )));
        } else if scene.excluded.contains(&turn) && buried.replace(turn) != Some(turn) {
            messages.extend(
                history
                    .turn(turn)
                    .map(|all| Said::Text(digest::tombstone(history, turn, all.nodes.clone()))),
            );
        }
    }
    Some(messages)
}
