//! What a conversation has cost, from the usage that its provider reported.

use serde::Serialize;
use ts_rs::TS;

use crate::cost::{price, stock_usage};
use crate::engine::Conversation;
use crate::log::{Model, Usage};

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

/// Every billed call: replies, failed attempts, other engines' summaries, and all of our own calls.
pub fn charges(conversation: &Conversation) -> impl Iterator<Item = (&Model, Usage)> {
    let Conversation { history, meter, book, .. } = conversation;
    let own = history.inherited();
    let replies = meter.readings.iter().filter(move |reading| reading.reply >= own);
    let replies =
        replies.filter_map(|reading| Some((&meter.models[reading.model], history[reading.reply].reply()?.usage?)));
    let attempts = meter.attempts.iter().filter(move |(at, ..)| *at > own).map(|(_, model, usage)| (model, *usage));
    // A summary of ours is in the stored calls too, unless storage failed or the host has none.
    let is_stored = |node: usize| {
        let call = history[node].stamp().and_then(|stamp| stamp.notes.as_ref()?.call.as_ref());
        call.is_some_and(|id| book.own.calls.iter().any(|stored| stored.id == *id))
    };
    let summaries = meter.compactions.iter().filter(move |done| done.node >= own && !is_stored(done.node));
    let summaries = summaries.filter_map(|done| done.model.as_ref().zip(done.receipt.usage));
    let calls = book.own.calls.iter().filter_map(|call| Some((&call.model, call.usage?)));
    replies.chain(attempts).chain(summaries).chain(calls)
}

/// The bill so far.
pub fn bill(conversation: &Conversation) -> Bill {
    let mut by_model: Vec<(&Model, Usage)> = Vec::new();
    let mut usage = Usage::default();
    for (model, charge) in charges(conversation) {
        usage += charge;
        match by_model.iter_mut().find(|(known, _)| *known == model) {
            Some((_, sum)) => *sum += charge,
            None => by_model.push((model, charge)),
        }
    }
    let prices = |model: &Model| conversation.settings.policy(&model.provider, &model.model).prices;
    let cost: f64 = by_model.iter().map(|(model, usage)| price(*usage, prices(model))).sum();
    let Conversation { history, meter, .. } = conversation;
    let stock = stock_usage(history, meter, &meter.last_route());
    let stock: f64 = meter.models.iter().zip(stock).map(|(model, usage)| price(usage, prices(model))).sum();
    let is_priced = !by_model.is_empty() && by_model.iter().all(|(model, _)| prices(model).known);
    Bill {
        usage,
        hit_rate: (usage.input() > 0).then(|| usage.hit as f64 / usage.input() as f64),
        dollars: is_priced.then_some(cost),
        stock_dollars: is_priced.then_some(stock),
        saving: (cost > 0.0 && stock > 0.0).then(|| 1.0 - cost / stock),
    }
}
