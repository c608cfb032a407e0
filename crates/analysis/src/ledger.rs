//! Every model call that a conversation pays for, each once, by its provider's own reports.

use std::ops::AddAssign;

use serde::Serialize;
use tideline_core::follower::SideCall;
use tideline_core::marks::{CallEntry, Purpose};
use tideline_core::model::{Model, Node, ProviderTokens, Usage};
use tideline_core::policy::Settings;
use tideline_core::session::Conversation;

/// The sum of some model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    /// How many calls reported their usage.
    pub calls: usize,
    #[serde(flatten)]
    pub usage: Usage,
    /// US dollars, for the calls whose prices are known.
    pub dollars: Option<f64>,
    /// How many of the calls have no known prices.
    pub unpriced: usize,
    /// Further calls, which ended before the provider said what they cost.
    pub unreported: usize,
    /// The cost with typical prices where none are known. It serves for ratios and ranks, never as money.
    #[serde(skip)]
    pub weight: f64,
}

impl Spend {
    pub(crate) fn of(model: &Model, usage: Option<Usage>, settings: &Settings) -> Self {
        let Some(usage) = usage else {
            return Self {
                unreported: 1,
                ..Self::default()
            };
        };
        let prices = settings.policy(model).prices;
        let (weight, unpriced) = (prices.cost(usage), usize::from(!prices.known));
        Self {
            calls: 1,
            usage,
            dollars: prices.known.then_some(weight),
            unpriced,
            unreported: 0,
            weight,
        }
    }

    /// The share of the input that hit the cache.
    pub fn hit_rate(&self) -> Option<f64> {
        (self.usage.input() > ProviderTokens::ZERO)
            .then(|| self.usage.hit.as_f64() / self.usage.input().as_f64())
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.usage += other.usage;
        self.dollars = self
            .dollars
            .into_iter()
            .chain(other.dollars)
            .reduce(|a, b| a + b);
        self.unpriced += other.unpriced;
        self.unreported += other.unreported;
        self.weight += other.weight;
    }
}

impl std::iter::Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

/// The share of `before` that `after` saves; negative for a loss.
pub fn saving(before: &Spend, after: &Spend) -> Option<f64> {
    (before.weight > 0.0 && after.weight > 0.0).then(|| 1.0 - after.weight / before.weight)
}

/// What a model call was for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Charge {
    Reply,
    FailedAttempt,
    Summary,
    DiscardedSummary,
    Enhancement,
}

/// The id of our call that wrote a checkpoint's notes.
fn notes_call(checkpoint: &Node) -> Option<&String> {
    checkpoint.stamp()?.notes.as_ref()?.call.as_ref()
}

/// What one of our own stored calls was for.
pub(crate) fn charge_of(conversation: &Conversation, call: &CallEntry) -> Charge {
    let mut checkpoints = conversation.log.history.checkpoints();
    match call.purpose {
        Purpose::Enhance => Charge::Enhancement,
        Purpose::Summary if checkpoints.any(|node| notes_call(node) == Some(&call.id)) => {
            Charge::Summary
        }
        Purpose::Summary => Charge::DiscardedSummary,
    }
}

/// The calls in the log and our own stored ones. What a fork inherited is on its parent's bill.
pub(crate) fn charges(conversation: &Conversation) -> impl Iterator<Item = (Charge, Spend)> {
    let Conversation {
        log,
        settings,
        records,
        ..
    } = conversation;
    let (first_own, stored) = (log.history.first_own(), &records.own.calls);
    // A summary of ours is in the stored calls too, unless storage failed or the host has none.
    let is_stored = move |summary: &SideCall| {
        notes_call(&log.history[summary.node])
            .is_some_and(|id| stored.iter().any(|call| call.id == *id))
    };
    let steps = log.steps.iter().filter(move |step| step.reply >= first_own);
    let attempts = log
        .failed_attempts
        .iter()
        .filter(move |attempt| attempt.node > first_own);
    let summaries = log
        .summaries
        .iter()
        .filter(move |summary| summary.node >= first_own && !is_stored(summary));
    steps
        .map(|step| (Charge::Reply, &*step.model, step.usage))
        .chain(attempts.map(|attempt| (Charge::FailedAttempt, &*attempt.model, attempt.usage)))
        .chain(summaries.map(|summary| (Charge::Summary, &*summary.model, summary.usage)))
        .chain(
            stored
                .iter()
                .map(|call| (charge_of(conversation, call), &call.model, call.usage)),
        )
        .map(|(charge, model, usage)| (charge, Spend::of(model, usage, settings)))
}

pub(crate) fn spend(conversation: &Conversation) -> Spend {
    charges(conversation).map(|(_, spend)| spend).sum()
}
