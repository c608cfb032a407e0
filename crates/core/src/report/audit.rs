//! The cache and leak report: where the tokens went, and what each compaction cost and let through.

use std::ops::AddAssign;

use serde::Serialize;

use super::bill::{Errand, Logged, Spend, charges, notes_call};
use super::means::{Means, compactions};
use super::{Ledger, Shelf};
use crate::config::Settings;
use crate::history::{History, Ix};
use crate::log::{Cause, Model, Seq, Turns, Usage};
use crate::marks::{self, Book, CallEntry, Mark, Purpose};
use crate::tokens::Tokens;

/// What one conversation was billed, by its provider's own reports.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    /// The sums.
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
    /// The handle of its first message.
    pub handle: Seq,
    /// When.
    pub time: u64,
    /// In which turn.
    pub turn: u32,
    /// How.
    pub method: Means,
    /// Why. Only our own compactions say.
    pub cause: Option<Cause>,
    /// The size of the request before it.
    pub before: Option<Tokens>,
    /// The size of the request after it.
    pub after: Option<Tokens>,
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
    /// Why.
    pub reason: String,
    /// What it cost.
    pub spend: Spend,
}

/// Text in a checkpoint that can only have come from excluded turns.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Leak {
    /// The checkpoint's handle.
    pub handle: Seq,
    /// The excluded turns.
    pub turns: Turns,
    /// Whether they were excluded only after it was written, which is no fault of its engine.
    pub excluded_later: bool,
    /// Names and phrases.
    pub text: Vec<String>,
}

/// The cache report. `stored` are our own calls for this conversation.
pub fn audit(ledger: &Ledger, stored: &[CallEntry], settings: &Settings) -> Audit {
    let history = &ledger.history;
    let is_discarded = |call: &CallEntry| {
        let is_held = history
            .checkpoints()
            .iter()
            .any(|&ix| notes_call(&history[ix]) == Some(&call.id));
        call.purpose == Purpose::Summary && !is_held
    };
    let (discarded, used): (Vec<CallEntry>, Vec<CallEntry>) =
        stored.iter().cloned().partition(is_discarded);
    let discarded: Vec<Discarded> = discarded
        .into_iter()
        .map(|call| Discarded {
            time: call.at,
            spend: Spend::of(&call.model, call.usage, settings),
            reason: call
                .failure
                .unwrap_or_else(|| "no checkpoint has needed it".to_owned()),
        })
        .collect();

    let wasted = discarded.iter().map(|call| call.spend).sum();
    let mut totals = Totals {
        total: wasted,
        discarded_summaries: wasted,
        ..Totals::default()
    };
    for (errand, spend) in charges(history, ledger.logged(), &used, settings) {
        totals.total += spend;
        *match errand {
            Errand::Reply => &mut totals.replies,
            Errand::FailedAttempt => &mut totals.failed_attempts,
            Errand::Summary => &mut totals.summaries,
            Errand::Enhancement => &mut totals.enhancements,
        } += spend;
    }
    let calls: Vec<_> = ledger
        .logged()
        .filter(|call| call.errand != Errand::FailedAttempt)
        .collect();
    let compactions = compactions(history)
        .into_iter()
        .map(|done| compaction(history, done, &calls, settings))
        .collect();
    Audit {
        totals,
        compactions,
        discarded,
    }
}

fn compaction(
    history: &History,
    (ix, method): (Ix, Means),
    calls: &[Logged<&Model>],
    settings: &Settings,
) -> AuditedCompaction {
    let node = &history[ix];
    let receipt = node.stamp().and_then(|stamp| stamp.receipt.as_ref());
    let (earlier, later) = calls.split_at(calls.partition_point(|call| call.node < ix));
    let is_reply = |call: &&Logged<&Model>| call.errand == Errand::Reply;
    let (last, next) = (earlier.iter().rfind(is_reply), later.iter().find(is_reply));
    let size = |call: &Logged<&Model>| call.usage.map(Usage::input);
    let spend = |call: &Logged<&Model>| Spend::of(call.model, call.usage, settings);
    AuditedCompaction {
        handle: node.seq,
        time: node.time,
        turn: node.turn,
        method,
        cause: receipt.map(|receipt| receipt.cause),
        before: last.and_then(size),
        after: next.and_then(size),
        summary: later.first().filter(|call| call.node == ix).map(spend),
        next_request: next.map(spend),
    }
}

fn own_checkpoints(history: &History) -> impl Iterator<Item = Ix> {
    history
        .checkpoints()
        .iter()
        .copied()
        .filter(|&ix| ix >= history.inherited())
}

/// Whether [`find_leaks`] could find anything. Unlike it, this needs no message's text.
pub fn may_leak(history: &History, book: &Book) -> bool {
    let has_marks = !book.resolve(history).with(Mark::Invalid).is_empty();
    own_checkpoints(history).any(|ix| {
        has_marks
            || history[ix]
                .stamp()
                .is_some_and(|stamp| !stamp.withheld.is_empty())
    })
}

/// The text of excluded turns that reached a checkpoint, whichever engine wrote it.
pub fn find_leaks(history: &History, shelf: &Shelf) -> Vec<Leak> {
    let excluded_at = |time: u64| {
        shelf
            .book_at(history, time)
            .resolve(history)
            .with(Mark::Invalid)
    };
    let excluded_now = excluded_at(u64::MAX);
    let mut found = Vec::new();
    for node in own_checkpoints(history).map(|ix| &history[ix]) {
        // Our stamp knows what was excluded then, even if the marks have changed since.
        let then = node
            .stamp()
            .map_or_else(|| excluded_at(node.time), |stamp| stamp.withheld.clone());
        let later = excluded_now
            .range(..=node.turn)
            .filter(|turn| !then.contains(turn))
            .copied()
            .collect();
        for (turns, excluded_later) in [(then, false), (later, true)] {
            let text = if turns.is_empty() {
                Vec::new()
            } else {
                marks::leaks(history, node.text(), &turns)
            };
            found.extend((!text.is_empty()).then_some(Leak {
                handle: node.seq,
                turns,
                excluded_later,
                text,
            }));
        }
    }
    found
}
