//! A conversation in one line. None of this needs exact counts, or the text of replies and results.

use serde::Serialize;
use tideline_core::follower::Follower;
use tideline_core::model::{History, Node, ProviderTokens, Usage};
use tideline_core::session::Conversation;
use tideline_text::cut;

use crate::ledger::{Spend, spend};
use crate::means::{Means, compactions};

const TITLE_CHARS: usize = 80;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub title: String,
    /// When its last message was logged.
    pub updated_at: u64,
    /// The model of its last request.
    pub model: String,
    /// Inherited ones too.
    pub turns: usize,
    /// The size of its last request, as the provider reported it.
    pub tokens: Option<ProviderTokens>,
    /// By any engine.
    pub compactions: usize,
    pub spend: Spend,
}

/// What a log shows of whether Tideline serves its conversation.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Presence {
    /// There has been no request.
    Unknown,
    /// The last request, made at this time, did not offer our tools.
    Absent(u64),
    /// It did, yet another engine wrote the last compaction since they were first offered.
    Overruled,
    /// It did, and we have made this many compactions.
    Acting(usize),
}

/// The conversation's title, or else how its first request opens.
pub fn title(history: &History) -> String {
    let request = || {
        history
            .all_originals()
            .find(|node| node.is_request())
            .map(Node::text)
    };
    cut::opening(
        history
            .title
            .as_deref()
            .or_else(request)
            .unwrap_or_default(),
        TITLE_CHARS,
    )
}

pub fn overview(conversation: &Conversation) -> Overview {
    let (log, history) = (&conversation.log, &conversation.log.history);
    Overview {
        title: title(history),
        updated_at: history
            .last()
            .map_or(0, |node| node.time)
            .max(history.info.created_at),
        model: log.header.model.model.clone(),
        turns: history.turns().len(),
        tokens: log
            .steps
            .iter()
            .rev()
            .find_map(|step| step.usage)
            .map(Usage::input),
        compactions: compactions(history).len(),
        spend: spend(conversation),
    }
}

pub fn presence(Follower { history, steps, .. }: &Follower) -> Presence {
    let Some(last) = steps
        .last()
        .filter(|step| step.reply >= history.first_own())
    else {
        return Presence::Unknown;
    };
    let Some(first_served) = steps
        .iter()
        .rev()
        .take_while(|step| step.has_our_tools)
        .last()
    else {
        return Presence::Absent(history[last.reply].time);
    };
    // Pruning does not show whose work it is.
    let made = compactions(history)
        .into_iter()
        .filter(|(_, means)| *means != Means::Prune);
    let (ours, foreign): (Vec<&Node>, Vec<&Node>) =
        made.map(|(node, _)| node).partition(|node| node.is_ours());
    let since = ours
        .last()
        .map_or(first_served.reply, |node| node.id.max(first_served.reply));
    if foreign.last().is_some_and(|node| node.id > since) {
        Presence::Overruled
    } else {
        Presence::Acting(ours.len())
    }
}
