//! A replayed conversation beside what really happened.

use std::collections::BTreeSet;

use serde::Serialize;
use tideline_core::model::{Method, ProviderTokens};
use tideline_core::session::Conversation;

use crate::ledger::{Spend, saving, spend};
use crate::means::{Means, compactions};
use crate::report::{Point, timeline};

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
    pub spend: Spend,
    pub window: ProviderTokens,
    /// The size of its largest request.
    pub peak: ProviderTokens,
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

/// Sets the result of [`crate::replay`] beside its input.
pub fn compare(recorded: &Conversation, replayed: &Conversation) -> Comparison {
    let (recorded, replayed) = (course(recorded), course(replayed));
    Comparison {
        saving: saving(&recorded.spend, &replayed.spend),
        recorded,
        replayed,
    }
}

fn course(conversation: &Conversation) -> Course {
    let (log, history) = (&conversation.log, &conversation.log.history);
    let own_steps = log
        .steps
        .iter()
        .filter(|step| step.reply >= history.first_own());
    let all = compactions(history);
    let count = |wanted: Means| all.iter().filter(|(_, means)| *means == wanted).count();
    let (folds, prunings) = (count(Means::By(Method::Fold)), count(Means::Prune));
    let copies = history
        .nodes(history.first_own()..history.end())
        .filter(|node| node.is_result() && !node.is_original());
    let cut: BTreeSet<_> = copies.map(|node| node.covers.start).collect();
    Course {
        spend: spend(conversation),
        window: conversation.next_request().limits.window,
        peak: own_steps
            .map(|step| step.provider_size)
            .max()
            .unwrap_or_default(),
        compactions: all.len(),
        folds,
        checkpoints: all.len() - folds - prunings,
        results_cut: cut.len(),
        timeline: timeline(log),
    }
}
