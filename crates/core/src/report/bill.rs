//! What a conversation has cost, from the usage that its provider reported.

use std::ops::AddAssign;

use serde::Serialize;
use ts_rs::TS;

use crate::config::Settings;
use crate::cost::{price, stock_usage};
use crate::engine::Conversation;
use crate::history::{History, Ix, Node};
use crate::log::{Model, Usage};
use crate::marks::{CallEntry, Purpose};

/// A conversation's cost. What a fork inherited is on its parent's bill.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    /// Every call, discarded summaries included.
    pub usage: Usage,
    /// The share of the input that hit the cache.
    pub hit_rate: Option<f64>,
    /// US dollars, where every model's prices are known.
    pub dollars: Option<f64>,
    /// An estimate of the same under DSH's own engine.
    pub stock_dollars: Option<f64>,
    /// The estimated share of stock's bill that was saved; negative for a loss.
    pub saving: Option<f64>,
}

/// The sum of some model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    /// How many calls reported their usage.
    pub calls: usize,
    /// What they reported.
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
    pub(super) fn of(model: &Model, usage: Option<Usage>, settings: &Settings) -> Self {
        let Some(usage) = usage else {
            return Self {
                unreported: 1,
                ..Self::default()
            };
        };
        let prices = settings.policy(&model.provider, &model.model).prices;
        let (weight, unpriced) = (price(usage, prices), usize::from(!prices.known));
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
        (self.usage.input() > 0).then(|| self.usage.hit as f64 / self.usage.input() as f64)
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

/// What a model call was for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Errand {
    Reply,
    FailedAttempt,
    Summary,
    Enhancement,
}

/// A model call that the log shows.
#[derive(Clone, Debug)]
pub(super) struct Logged<M> {
    /// Its reply or checkpoint; for a failed attempt, the last node before it.
    pub node: Ix,
    pub errand: Errand,
    pub model: M,
    pub usage: Option<Usage>,
}

/// The id of our call that wrote a checkpoint's notes.
pub(super) fn notes_call(checkpoint: &Node) -> Option<&str> {
    checkpoint.stamp()?.notes.as_ref()?.call.as_deref()
}

/// Every call that this conversation pays for, each once: those in the log, and our own `stored` ones.
pub(super) fn charges<'a>(
    history: &'a History,
    logged: impl Iterator<Item = Logged<&'a Model>>,
    stored: &'a [CallEntry],
    settings: &'a Settings,
) -> impl Iterator<Item = (Errand, Spend)> {
    // A summary of ours is in the stored calls too, unless storage failed or the host has none.
    let is_stored = |node: Ix| {
        notes_call(&history[node]).is_some_and(|id| stored.iter().any(|call| call.id == id))
    };
    let logged = logged
        .filter(|call| call.node >= history.inherited())
        .filter(move |call| call.errand != Errand::Summary || !is_stored(call.node))
        .map(|call| (call.errand, Spend::of(call.model, call.usage, settings)));
    logged.chain(stored.iter().map(|call| {
        let errand = match call.purpose {
            Purpose::Summary => Errand::Summary,
            Purpose::Enhance => Errand::Enhancement,
        };
        (errand, Spend::of(&call.model, call.usage, settings))
    }))
}

/// The sum of a conversation's [`charges`].
pub(super) fn spend(
    Conversation {
        history,
        meter,
        book,
        settings,
        ..
    }: &Conversation,
) -> Spend {
    let replies = meter.readings.iter().map(|reading| Logged {
        node: reading.reply,
        errand: Errand::Reply,
        model: &meter.models[reading.model],
        usage: history[reading.reply].reply().and_then(|reply| reply.usage),
    });
    let attempts = meter.attempts.iter().map(|(nodes, model, usage)| Logged {
        node: nodes.saturating_sub(1),
        errand: Errand::FailedAttempt,
        model,
        usage: Some(*usage),
    });
    let summaries = meter.compactions.iter().filter_map(|done| {
        let usage = Some(done.receipt.usage?);
        Some(Logged {
            node: done.node,
            errand: Errand::Summary,
            model: done.model.as_ref()?,
            usage,
        })
    });
    charges(
        history,
        replies.chain(attempts).chain(summaries),
        &book.own.calls,
        settings,
    )
    .map(|(_, spend)| spend)
    .sum()
}

/// The bill so far.
pub fn bill(conversation: &Conversation) -> Bill {
    let Conversation {
        history,
        meter,
        settings,
        ..
    } = conversation;
    let spent = spend(conversation);
    let stock = meter
        .models
        .iter()
        .zip(stock_usage(history, meter, &meter.last_route()));
    let stock: Spend = stock
        .map(|(model, usage)| Spend::of(model, Some(usage), settings))
        .sum();
    let dollars = spent.dollars.filter(|_| spent.unpriced == 0);
    Bill {
        usage: spent.usage,
        hit_rate: spent.hit_rate(),
        dollars,
        stock_dollars: dollars.map(|_| stock.weight),
        saving: super::saving(&stock, &spent),
    }
}
