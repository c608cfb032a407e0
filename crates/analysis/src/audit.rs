//! The cache and leak report: where the tokens went, and what each compaction cost and let through.

use std::ops::AddAssign;

use serde::Serialize;
use tideline_core::follower::Step;
use tideline_core::marks::{self, Mark, Records, View};
use tideline_core::model::{
    CallFault, Handle, History, Node, ProviderTokens, Trigger, Turns, Usage,
};
use tideline_core::session::Conversation;

use crate::ledger::{Charge, Spend, charge_of, charges};
use crate::means::{Means, compactions};

/// What one conversation was billed, by its provider's own reports.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    #[serde(flatten)]
    pub totals: Totals,
    /// Every compaction that it did not inherit, by any engine.
    pub compactions: Vec<AuditedCompaction>,
    /// Our summaries that no checkpoint holds.
    pub discarded: Vec<Discarded>,
}

/// A bill, by what the calls were for.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// The sum of the five parts below.
    pub total: Spend,
    /// The agent's steps.
    pub replies: Spend,
    /// Requests that were billed and gave no reply.
    pub failed_attempts: Spend,
    /// Summaries that a checkpoint holds.
    pub summaries: Spend,
    /// Summaries that none holds.
    pub discarded_summaries: Spend,
    /// `/enhance-prompt`.
    pub enhancements: Spend,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.replies += other.replies;
        self.failed_attempts += other.failed_attempts;
        self.summaries += other.summaries;
        self.discarded_summaries += other.discarded_summaries;
        self.enhancements += other.enhancements;
    }
}

/// One compaction, and the calls on either side of it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditedCompaction {
    /// The handle of one of its messages.
    pub handle: Handle,
    pub time: u64,
    pub turn: u32,
    pub method: Means,
    /// Why. Only our own compactions say.
    pub cause: Option<Trigger>,
    /// The size of the request before it.
    pub before: Option<ProviderTokens>,
    /// The size of the request after it.
    pub after: Option<ProviderTokens>,
    /// The call that wrote its summary.
    pub summary: Option<Spend>,
    /// The request after it, which pays for the cache that was lost.
    pub next_request: Option<Spend>,
}

/// A summary that was asked for and not used.
#[derive(Clone, Debug, Serialize)]
pub struct Discarded {
    /// When the call ended.
    pub time: u64,
    #[serde(serialize_with = "in_words")]
    pub reason: DiscardReason,
    pub spend: Spend,
}

#[derive(Clone, Debug, derive_more::Display)]
pub enum DiscardReason {
    Failed(CallFault),
    #[display("no checkpoint has needed it")]
    Unneeded,
}

fn in_words<S: serde::Serializer>(reason: &DiscardReason, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(reason)
}

/// Text in a checkpoint that can only have come from excluded turns.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Leak {
    /// The checkpoint's handle.
    pub handle: Handle,
    /// The excluded turns.
    pub turns: Turns,
    /// Whether they were excluded only after it was written, which is no fault of its engine.
    pub excluded_later: bool,
    /// Names and phrases.
    pub text: Vec<String>,
}

pub fn audit(conversation: &Conversation) -> Audit {
    let mut totals = Totals::default();
    for (charge, spend) in charges(conversation) {
        let part = match charge {
            Charge::Reply => &mut totals.replies,
            Charge::FailedAttempt => &mut totals.failed_attempts,
            Charge::Summary => &mut totals.summaries,
            Charge::DiscardedSummary => &mut totals.discarded_summaries,
            Charge::Enhancement => &mut totals.enhancements,
        };
        *part += spend;
        totals.total += spend;
    }
    let calls = conversation.records.own.calls.iter();
    let discarded = calls
        .filter(|call| charge_of(conversation, call) == Charge::DiscardedSummary)
        .map(|call| Discarded {
            time: call.at,
            spend: Spend::of(&call.model, call.usage, &conversation.settings),
            reason: call
                .failure
                .clone()
                .map_or(DiscardReason::Unneeded, DiscardReason::Failed),
        });
    let compactions = compactions(&conversation.log.history).into_iter();
    let compactions = compactions
        .map(|(node, method)| compaction(conversation, node, method))
        .collect();
    Audit {
        totals,
        compactions,
        discarded: discarded.collect(),
    }
}

fn compaction(
    Conversation { log, settings, .. }: &Conversation,
    node: &Node,
    method: Means,
) -> AuditedCompaction {
    let (earlier, later) = log
        .steps
        .split_at(log.steps.partition_point(|step| step.reply < node.id));
    let size = |step: &Step| step.usage.map(Usage::input);
    let summary = log.summaries.iter().find(|summary| summary.node == node.id);
    AuditedCompaction {
        handle: node.handle,
        time: node.time,
        turn: node.turn,
        method,
        cause: node
            .stamp()
            .and_then(|stamp| stamp.receipt.as_ref())
            .map(|receipt| receipt.cause),
        before: earlier.last().and_then(size),
        after: later.first().and_then(size),
        summary: summary.map(|summary| Spend::of(&summary.model, summary.usage, settings)),
        next_request: later
            .first()
            .map(|step| Spend::of(&step.model, step.usage, settings)),
    }
}

fn own_checkpoints(history: &History) -> impl Iterator<Item = &Node> {
    history
        .checkpoints()
        .filter(|node| node.id >= history.first_own())
}

fn marked_invalid(history: &History, records: &Records) -> Turns {
    records.marks(history).with(Mark::Invalid)
}

/// Whether [`find_leaks`] could find anything. Unlike it, this needs no message's text.
pub fn may_leak(Conversation { log, records, .. }: &Conversation) -> bool {
    let has_marks = !marked_invalid(&log.history, records).is_empty();
    own_checkpoints(&log.history)
        .any(|node| has_marks || node.stamp().is_some_and(|stamp| !stamp.withheld.is_empty()))
}

/// The text of excluded turns that reached a checkpoint, whichever engine wrote it.
pub fn find_leaks(Conversation { log, records, .. }: &Conversation) -> Vec<Leak> {
    let history = &log.history;
    let excluded_now = marked_invalid(history, records);
    let mut found = Vec::new();
    for node in own_checkpoints(history) {
        let then = match node.stamp() {
            // Our stamp knows what was excluded then, even if the marks have changed since.
            Some(stamp) => stamp.withheld.clone(),
            None => marked_invalid(history, &records.as_of(node.time)),
        };
        let later: Turns = excluded_now
            .range(..=node.turn)
            .filter(|turn| !then.contains(turn))
            .copied()
            .collect();
        for (turns, excluded_later) in [(then, false), (later, true)]
            .into_iter()
            .filter(|(turns, _)| !turns.is_empty())
        {
            let text = marks::leaks(
                View {
                    history,
                    excluded: &turns,
                },
                node.text(),
            );
            if !text.is_empty() {
                found.push(Leak {
                    handle: node.handle,
                    turns,
                    excluded_later,
                    text,
                });
            }
        }
    }
    found
}
