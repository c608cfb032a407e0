//! A conversation's model calls, kept without counting a token, so that a whole home is read in seconds.

use serde::Serialize;

use super::bill::{Errand, Logged, Spend, charges};
use super::means::{Means, compactions};
use crate::config::Settings;
use crate::history::{History, HistoryError, Ix};
use crate::log::{Body, Event, Model, SessionInfo, Usage};
use crate::marks::CallEntry;
use crate::text;
use crate::tokens::Tokens;
use crate::tools::SEARCH_TOOL;

const TITLE_CHARS: usize = 80;

/// A history with the calls that made it. Events from [`crate::log::skim`] are enough for it.
#[derive(Debug)]
pub struct Ledger {
    /// Its messages.
    pub history: History,
    /// The model of each request header and each summary.
    models: Vec<Model>,
    /// Which of them requests go to now.
    route: usize,
    calls: Vec<Logged<usize>>,
    summary: Option<(usize, Option<Usage>)>,
    header_has_our_tools: bool,
    /// The first reply of the latest run of requests that offered our tools.
    equipped_since: Option<Ix>,
}

/// A conversation in one line.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// Its title, or else how its first request opens.
    pub title: String,
    /// When its last message was logged.
    pub updated_at: u64,
    /// The model of its last request.
    pub model: String,
    /// How many turns it has, inherited ones too.
    pub turns: usize,
    /// The size of its last request, as the provider reported it.
    pub tokens: Option<Tokens>,
    /// How many compactions it has had, by any engine.
    pub compactions: usize,
    /// What it has cost.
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

impl Ledger {
    /// A ledger before its conversation's first event.
    pub fn new(info: SessionInfo) -> Self {
        Self {
            history: History::new(info),
            models: vec![Model::default()],
            route: 0,
            calls: Vec::new(),
            summary: None,
            header_has_our_tools: false,
            equipped_since: None,
        }
    }

    /// Takes the next event of the log.
    pub fn follow(&mut self, event: Event) -> Result<(), HistoryError> {
        match &event.body {
            Body::Header(header) => {
                self.route = self.models.len();
                self.models.push(header.model.clone());
                self.header_has_our_tools = header.tools.contains(SEARCH_TOOL);
            }
            Body::Summary { model, usage } => {
                self.summary = Some((self.models.len(), *usage));
                self.models.push(model.clone());
            }
            Body::Attempt {
                usage: Some(usage), ..
            } => self.enter(Errand::FailedAttempt, self.route, Some(*usage)),
            _ => {}
        }
        let Some(position) = self.history.apply(event)? else {
            return Ok(());
        };
        let (node, summary) = (self.history.at(position), self.summary.take());
        if let Some(usage) = node.reply().map(|reply| reply.usage) {
            self.enter(Errand::Reply, self.route, usage);
            self.equipped_since = self
                .offers_our_tools()
                .then(|| self.equipped_since.unwrap_or(self.history.len() - 1));
        } else if let Some((model, usage)) = summary {
            // Our checkpoints are logged as summaries even where no model was asked.
            if usage.is_some() || node.stamp().is_none() {
                self.enter(Errand::Summary, model, usage);
            }
        }
        Ok(())
    }

    fn enter(&mut self, errand: Errand, model: usize, usage: Option<Usage>) {
        self.calls.push(Logged {
            node: self.history.len().saturating_sub(1),
            errand,
            model,
            usage,
        });
    }

    /// Where a program calls the tools, the system prompt describes them.
    fn offers_our_tools(&self) -> bool {
        self.header_has_our_tools
            || self.history.head() == 1 && self.history.at(0).text().contains(SEARCH_TOOL)
    }

    /// The calls that the log shows, in order.
    pub(super) fn logged(&self) -> impl DoubleEndedIterator<Item = Logged<&Model>> {
        self.calls.iter().map(
            |&Logged {
                 node,
                 errand,
                 model,
                 usage,
             }| Logged {
                node,
                errand,
                model: &self.models[model],
                usage,
            },
        )
    }

    /// The conversation's title, or else how its first request opens.
    pub fn title(history: &History) -> String {
        let request = || {
            history
                .originals(0..history.len())
                .find(|(_, node)| node.is_request())
                .map(|(_, n)| n.text())
        };
        text::opening(
            history
                .title
                .as_deref()
                .or_else(request)
                .unwrap_or_default(),
            TITLE_CHARS,
        )
    }

    /// The conversation in one line. `stored` are our own calls for it.
    pub fn overview(&self, stored: &[CallEntry], settings: &Settings) -> Overview {
        let history = &self.history;
        let last_usage = self
            .logged()
            .rev()
            .filter(|call| call.errand == Errand::Reply)
            .find_map(|call| call.usage);
        let last_message = history
            .len()
            .checked_sub(1)
            .map_or(0, |ix| history[ix].time);
        Overview {
            title: Self::title(history),
            updated_at: last_message.max(history.info.created_at),
            model: self.models[self.route].model.clone(),
            turns: history.turns().len(),
            tokens: last_usage.map(Usage::input),
            compactions: compactions(history).len(),
            spend: charges(history, self.logged(), stored, settings)
                .map(|(_, spend)| spend)
                .sum(),
        }
    }

    /// Whether Tideline serves the conversation.
    pub fn presence(&self) -> Presence {
        let history = &self.history;
        let last_reply = self
            .logged()
            .rfind(|call| call.errand == Errand::Reply && call.node >= history.inherited());
        let Some(last_reply) = last_reply else {
            return Presence::Unknown;
        };
        let Some(since) = self.equipped_since else {
            return Presence::Absent(history[last_reply.node].time);
        };
        // Pruning does not show whose work it is.
        let made = compactions(history)
            .into_iter()
            .filter(|(_, means)| *means != Means::Prune);
        let (foreign, ours): (Vec<Ix>, Vec<Ix>) = made
            .map(|(ix, _)| ix)
            .partition(|&ix| history[ix].stamp().is_none());
        let is_overruled = foreign.last() > Some(&since).max(ours.last());
        if is_overruled {
            Presence::Overruled
        } else {
            Presence::Acting(ours.len())
        }
    }
}
