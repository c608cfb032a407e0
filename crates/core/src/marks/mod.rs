//! Marks and pins: what the user has said about turns, and what must stay.

mod exposure;
mod leak;
mod record;
mod turn_list;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

pub use exposure::{exposes, notes_expose};
pub use leak::leaks;
pub use record::{CallEntry, Mark, MarkEntry, PinEntry, Purpose, Record, RecordError};
pub use turn_list::{TurnListError, describe_turns, parse_turns};

use crate::history::{History, Ix};
use crate::log::Turns;

/// A conversation's own record, and those of the conversations that it was forked from.
#[derive(Clone, Debug, Default)]
pub struct Book {
    /// The one that this conversation writes.
    pub own: Record,
    ancestors: Vec<Record>,
}

/// The marks and pins in force.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// By turn number.
    pub turns: BTreeMap<u32, Mark>,
    /// Oldest first.
    pub rules: Vec<PinEntry>,
}

impl Marks {
    /// The turns with this mark.
    pub fn with(&self, mark: Mark) -> Turns {
        self.turns
            .iter()
            .filter(|(_, given)| **given == mark)
            .map(|(&turn, _)| turn)
            .collect()
    }
}

/// The id of the first message from `start` on. System messages have ids too, but DSH rewrites them.
fn first_id(history: &History, start: Ix, end: Ix) -> Option<String> {
    history
        .originals(start..end)
        .find(|(_, node)| !node.is_standing())
        .map(|(_, node)| node.message.id.clone())
}

/// The id by which a conversation finds the records of its relatives.
pub fn root(history: &History) -> Option<String> {
    first_id(history, 0, history.len())
}

impl Book {
    /// Sorts stored records into this conversation's, its ancestors' and the rest, which are dropped.
    pub fn open(history: &History, records: Vec<Record>) -> Self {
        let info = &history.info;
        let (own, others): (Vec<_>, Vec<_>) = records
            .into_iter()
            .partition(|record| record.session == info.id);
        let is_ancestor = |record: &Record| {
            let holds_anchor = record
                .anchor
                .as_deref()
                .and_then(|id| history.by_id(id))
                .is_some();
            holds_anchor
                || history.inherited() > 0 && info.parent_session.as_ref() == Some(&record.session)
        };
        // Two records arise only when one was unreadable for a while. The older still counts.
        let mut own = own;
        own.sort_by(|a, b| a.key.cmp(&b.key));
        let newest = own.pop().unwrap_or_default();
        Self {
            own: newest,
            ancestors: own
                .into_iter()
                .chain(others.into_iter().filter(is_ancestor))
                .collect(),
        }
    }

    /// The marks and pins in force.
    pub fn resolve(&self, history: &History) -> Marks {
        let records = || self.ancestors.iter().chain([&self.own]);
        let mut entries: Vec<(u32, MarkEntry)> = records()
            .flat_map(|record| &record.marks)
            .filter_map(|(id, entry)| Some((history.turn_of(&history[history.by_id(id)?]), *entry)))
            .collect();
        entries.sort_by_key(|(_, entry)| entry.at);
        let latest: BTreeMap<u32, Option<Mark>> = entries
            .into_iter()
            .map(|(turn, entry)| (turn, entry.mark))
            .collect();

        // A fork has the rules that were pinned when it was made.
        let mut rules: BTreeMap<u64, Option<&PinEntry>> = BTreeMap::new();
        for record in records() {
            let until = if record.session == self.own.session {
                u64::MAX
            } else {
                history.info.created_at
            };
            for pin in record.pins.iter().filter(|pin| pin.at <= until) {
                let standing = rules.entry(pin.at).or_insert(Some(pin));
                standing.take_if(|_| pin.removed_at.is_some_and(|at| at <= until));
            }
        }
        Marks {
            turns: latest
                .into_iter()
                .filter_map(|(turn, mark)| Some((turn, mark?)))
                .collect(),
            rules: rules.into_values().flatten().cloned().collect(),
        }
    }

    /// A time after every earlier action, even if the clock went back.
    fn after_all(&self, now: u64) -> u64 {
        let records = self.ancestors.iter().chain([&self.own]);
        let times = records.flat_map(|r| {
            r.marks
                .values()
                .map(|entry| entry.at)
                .chain(r.pins.iter().map(|pin| pin.at))
        });
        times
            .max()
            .map_or(now, |latest| now.max(latest.saturating_add(1)))
    }

    /// Marks turns, or clears their marks. A turn with no message has nothing to mark.
    pub fn mark(&mut self, history: &History, turns: &Turns, mark: Option<Mark>, now: u64) {
        let entry = MarkEntry {
            mark,
            at: self.after_all(now),
        };
        let ids = turns.iter().filter_map(|&number| history.turn(number));
        self.own.marks.extend(
            ids.filter_map(|t| first_id(history, t.nodes.start, t.nodes.end))
                .map(|id| (id, entry)),
        );
    }

    /// Pins a rule.
    pub fn pin(&mut self, text: &str, now: u64) {
        self.own.pins.push(PinEntry {
            text: text.to_owned(),
            at: self.after_all(now),
            removed_at: None,
        });
    }

    /// Unpins a rule, an inherited one too.
    pub fn unpin(&mut self, pin: &PinEntry, now: u64) {
        self.own.pins.retain(|own| own.at != pin.at);
        self.own.pins.push(PinEntry {
            removed_at: Some(now),
            ..pin.clone()
        });
    }

    /// Takes over dsh-context-compaction-optimizer's marks, once. Returns whether there were any.
    pub fn import(&mut self, history: &History, stored: &BTreeMap<String, Value>) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Annotation {
            status: Mark,
            updated_at: u64,
        }
        if self.own.imported {
            return false;
        }
        for (key, document) in stored
            .iter()
            .filter(|(_, document)| document["version"] == 1)
        {
            let id = key
                .strip_prefix(&history.info.id)
                .and_then(|rest| rest.strip_prefix('_'));
            if let Some((id, found)) = id.zip(Annotation::deserialize(&document["record"]).ok()) {
                let entry = MarkEntry {
                    mark: Some(found.status),
                    at: found.updated_at,
                };
                self.own.marks.entry(id.to_owned()).or_insert(entry);
                self.own.imported = true;
            }
        }
        self.own.imported
    }

    /// Whether the stored record predates the message by which forks would find it.
    pub fn lacks_anchor(&self, history: &History) -> bool {
        !self.own.key.is_empty()
            && self.own.anchor.is_none()
            && first_id(history, history.inherited(), history.len()).is_some()
    }

    /// The record to store.
    pub fn seal(&mut self, history: &History, now: u64) -> Record {
        let own = &mut self.own;
        if own.key.is_empty() {
            own.key = format!(
                "{}_{now}",
                history
                    .info
                    .id
                    .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            );
        }
        own.version = Record::VERSION;
        own.session.clone_from(&history.info.id);
        own.root = root(history);
        own.anchor = first_id(history, history.inherited(), history.len());
        own.clone()
    }
}
