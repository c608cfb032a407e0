//! A conversation's record together with those that it inherits.

use std::collections::BTreeMap;

use super::{Mark, MarkEntry, Marks, PinEntry, Record};
use crate::model::{History, NodeId, Span, Turns};

#[derive(Clone, Debug, Default)]
pub struct Records {
    /// The one that this conversation writes.
    pub own: Record,
    ancestors: Vec<Record>,
}

/// System messages have ids too, but the host rewrites them.
fn first_id(history: &History, span: impl Into<Span<NodeId>>) -> Option<String> {
    history
        .originals(span)
        .find(|node| !node.is_standing())
        .map(|node| node.message.id.clone())
}

fn anchor(history: &History) -> Option<String> {
    first_id(history, history.first_own()..history.end())
}

/// The id by which a conversation finds the records of its relatives.
pub fn root(history: &History) -> Option<String> {
    first_id(history, NodeId::FIRST..history.end())
}

impl Records {
    /// Sorts stored records into this conversation's, its ancestors' and the rest, which are dropped.
    pub fn open(history: &History, records: Vec<Record>) -> Self {
        let info = &history.info;
        let (mut own, others): (Vec<_>, Vec<_>) = records
            .into_iter()
            .partition(|record| record.session == info.id);
        let is_fork = history.first_own() > NodeId::FIRST;
        let is_ancestor = |record: &Record| {
            let holds_anchor = record
                .anchor
                .as_deref()
                .and_then(|id| history.by_id(id))
                .is_some();
            holds_anchor || is_fork && info.parent_session.as_ref() == Some(&record.session)
        };
        // Two records arise only when one was unreadable for a while. The older still counts.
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

    fn all(&self) -> impl Iterator<Item = &Record> {
        self.ancestors.iter().chain([&self.own])
    }

    pub fn marks(&self, history: &History) -> Marks {
        let mut entries: Vec<(u32, MarkEntry)> = self
            .all()
            .flat_map(|record| &record.marks)
            .filter_map(|(id, entry)| Some((history.turn_of(history.by_id(id)?), *entry)))
            .collect();
        entries.sort_by_key(|(_, entry)| entry.at);
        let latest: BTreeMap<u32, Option<Mark>> = entries
            .into_iter()
            .map(|(turn, entry)| (turn, entry.mark))
            .collect();
        Marks {
            turns: latest
                .into_iter()
                .filter_map(|(turn, mark)| Some((turn, mark?)))
                .collect(),
            rules: self.rules(history.info.created_at),
        }
    }

    /// A fork has the rules that were pinned when it was made.
    fn rules(&self, forked_at: u64) -> Vec<PinEntry> {
        let mut rules: BTreeMap<u64, Option<&PinEntry>> = BTreeMap::new();
        for record in self.all() {
            let until = if record.session == self.own.session {
                u64::MAX
            } else {
                forked_at
            };
            for pin in record.pins.iter().filter(|pin| pin.at <= until) {
                let standing = rules.entry(pin.at).or_insert(Some(pin));
                if pin.removed_at.is_some_and(|at| at <= until) {
                    *standing = None;
                }
            }
        }
        rules.into_values().flatten().cloned().collect()
    }

    /// The same as they stood at `time`, as far as marks go.
    pub fn as_of(&self, time: u64) -> Self {
        let mut then = self.clone();
        for record in then.ancestors.iter_mut().chain([&mut then.own]) {
            record.marks.retain(|_, entry| entry.at <= time);
        }
        then
    }

    /// A time after every earlier action, even if the clock went back.
    fn after_all(&self, now: u64) -> u64 {
        let marked = self
            .all()
            .flat_map(|record| record.marks.values().map(|entry| entry.at));
        let pinned = self
            .all()
            .flat_map(|record| record.pins.iter().map(|pin| pin.at));
        marked
            .chain(pinned)
            .max()
            .map_or(now, |latest| now.max(latest.saturating_add(1)))
    }

    /// Marks turns, or clears their marks. A turn with no message has nothing to mark.
    pub(crate) fn mark(&mut self, history: &History, turns: &Turns, mark: Option<Mark>, now: u64) {
        let entry = MarkEntry {
            mark,
            at: self.after_all(now),
        };
        let ids = turns
            .iter()
            .filter_map(|&number| first_id(history, history.turn(number)?.nodes));
        self.own.marks.extend(ids.map(|id| (id, entry)));
    }

    pub(crate) fn pin(&mut self, text: &str, now: u64) {
        self.own.pins.push(PinEntry {
            text: text.to_owned(),
            at: self.after_all(now),
            removed_at: None,
        });
    }

    /// Unpins a rule, an inherited one too.
    pub(crate) fn unpin(&mut self, pin: &PinEntry, now: u64) {
        self.own.pins.retain(|own| own.at != pin.at);
        self.own.pins.push(PinEntry {
            removed_at: Some(now),
            ..pin.clone()
        });
    }

    /// Takes over another plugin's marks, by message id, once. Returns whether it took any.
    pub fn import(&mut self, marks: Vec<(String, MarkEntry)>) -> bool {
        if self.own.imported || marks.is_empty() {
            return false;
        }
        for (id, entry) in marks {
            self.own.marks.entry(id).or_insert(entry);
        }
        self.own.imported = true;
        true
    }

    /// Whether the stored record predates the message by which forks would find it.
    pub(crate) fn lacks_anchor(&self, history: &History) -> bool {
        !self.own.key.is_empty() && self.own.anchor.is_none() && anchor(history).is_some()
    }

    /// The record to store.
    pub(crate) fn finish(&mut self, history: &History, now: u64) -> Record {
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
        own.anchor = anchor(history);
        own.clone()
    }
}
