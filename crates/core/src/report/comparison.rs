//! A replayed conversation beside what really happened.

use std::collections::BTreeSet;

use serde::Serialize;

use super::bill::{Spend, spend};
use super::means::{Means, compactions};
use super::{Point, timeline};
use crate::engine::Conversation;
use crate::log::Method;
use crate::tokens::Tokens;

/// Two courses of the same steps.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// As the log has it.
    pub recorded: Course,
    /// As the engine would have run it.
    pub replayed: Course,
    /// See [`saving`].
    pub saving: Option<f64>,
}

/// How a conversation went, without what it inherited.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Course {
    /// What it cost.
    pub spend: Spend,
    /// The window.
    pub window: Tokens,
    /// The size of its largest request.
    pub peak: Tokens,
    /// How many compactions it had: folds, checkpoints and passes that only pruned.
    pub compactions: usize,
    /// How many times it was folded.
    pub folds: usize,
    /// How many checkpoints it has.
    pub checkpoints: usize,
    /// How many results were previewed or pruned.
    pub results_cut: usize,
    /// The size of each request, thinned out.
    pub timeline: Vec<Point>,
}

/// The share of `before` that `after` saves; negative for a loss.
pub fn saving(before: &Spend, after: &Spend) -> Option<f64> {
    (before.weight > 0.0 && after.weight > 0.0).then(|| 1.0 - after.weight / before.weight)
}

/// Sets the result of [`crate::replay::replay`] beside its input.
pub fn compare(recorded: &Conversation, replayed: &Conversation) -> Comparison {
    let (recorded, replayed) = (course(recorded), course(replayed));
    Comparison {
        saving: saving(&recorded.spend, &replayed.spend),
        recorded,
        replayed,
    }
}

fn course(conversation: &Conversation) -> Course {
    let (Conversation { history, meter, .. }, scene) = (conversation, conversation.scene());
    let own = history.inherited();
    let requests = meter.readings.iter().filter(|reading| reading.reply >= own);
    let all = compactions(history);
    let count = |wanted: Means| all.iter().filter(|(_, means)| *means == wanted).count();
    let (folds, prunings) = (count(Means::By(Method::Fold)), count(Means::Prune));
    let copies = (own..history.len())
        .map(|ix| &history[ix])
        .filter(|node| node.is_result() && !node.is_original());
    let cut: BTreeSet<_> = copies.map(|node| node.covers.start).collect();
    Course {
        spend: spend(conversation),
        window: scene.limits.window,
        peak: requests.map(|reading| reading.tokens).max().unwrap_or(0),
        compactions: all.len(),
        folds,
        checkpoints: all.len() - folds - prunings,
        results_cut: cut.len(),
        timeline: timeline(&scene),
    }
}
