//! A conversation's bill beside an estimate of what the host's own engine would have been billed for the same steps.

use serde::Serialize;
use tideline_core::model::{Node, NodeId, ProviderTokens, Tokens, Usage};
use tideline_core::session::Conversation;
use ts_rs::TS;

use crate::ledger::{Spend, saving, spend};

/// How the host's own engine compacts: it cuts nothing, and summarizes at a trigger.
#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub trigger: Tokens,
    pub tail: Tokens,
    pub summary: Tokens,
}

/// What a fork inherited is on its parent's bill.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    /// Every call, discarded summaries included.
    pub usage: Usage,
    pub hit_rate: Option<f64>,
    /// US dollars, where every model's prices are known.
    pub dollars: Option<f64>,
    /// An estimate of the same under the baseline.
    pub stock_dollars: Option<f64>,
    /// The estimated share of the baseline's bill that was saved; negative for a loss.
    pub saving: Option<f64>,
}

pub(crate) fn bill(conversation: &Conversation, baseline: Baseline) -> Bill {
    let (spent, stock) = (spend(conversation), baseline_spend(conversation, baseline));
    let dollars = spent.dollars.filter(|_| spent.unpriced == 0);
    Bill {
        usage: spent.usage,
        hit_rate: spent.hit_rate(),
        dollars,
        stock_dollars: dollars.map(|_| stock.weight),
        saving: saving(&stock, &spent),
    }
}

fn baseline_spend(Conversation { log, settings, .. }: &Conversation, baseline: Baseline) -> Spend {
    let history = &log.history;
    let kept = baseline.tail + baseline.summary;
    let (mut carried, mut cached) = (Tokens::ZERO, Tokens::ZERO);
    // The first node is the system prompt, which counts as fixed.
    let mut unread = NodeId::FIRST.next();
    let mut total = Spend::default();
    for (index, step) in log.steps.iter().enumerate() {
        carried += history
            .originals(unread..step.reply)
            .filter(|node| !node.is_ours())
            .map(Node::tokens)
            .sum();
        if index > 0 && step.model != log.steps[index - 1].model {
            cached = Tokens::ZERO;
        }
        let scale = step.provider_size.as_f64() / step.size.as_f64().max(1.0);
        let theirs = |tokens: Tokens| ProviderTokens(tokens.share(scale).0);
        let mut usage = Usage::default();
        if step.fixed + carried > baseline.trigger && carried > kept {
            usage.hit = theirs(step.fixed + carried - kept);
            usage.output = theirs(baseline.summary);
            carried = kept;
            cached = cached.min(step.fixed);
        }

        let (size, reply) = (step.fixed + carried, &history[step.reply]);
        let hit = cached
            .min(size)
            .share(log.profile(&step.model).cache.hit_rate);
        let miss = theirs(size - hit);
        let is_written = step
            .usage
            .is_some_and(|usage| usage.written > ProviderTokens::ZERO);
        let output = step
            .usage
            .map_or(theirs(reply.tokens()), |usage| usage.output);
        usage += Usage {
            hit: theirs(hit),
            miss,
            written: if is_written {
                miss
            } else {
                ProviderTokens::ZERO
            },
            output,
        };
        if step.reply >= history.first_own() {
            total += Spend::of(&step.model, Some(usage), settings);
        }
        carried += reply.tokens();
        cached = step.fixed + carried;
        unread = step.reply.next();
    }
    total
}
