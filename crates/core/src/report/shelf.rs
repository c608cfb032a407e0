//! All that a home stores outside its logs, for readers that have no host to ask.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::history::History;
use crate::marks::{self, Book, Record};

/// The stored records of every conversation in a home.
#[derive(Debug, Default)]
pub struct Shelf {
    /// Ours.
    pub records: Vec<Record>,
    /// dsh-context-compaction-optimizer's documents, by key.
    pub annotations: BTreeMap<String, Value>,
}

impl Shelf {
    /// A conversation's book, as the plugin would open it.
    pub fn book(&self, history: &History) -> Book {
        self.book_at(history, u64::MAX)
    }

    /// The same without the marks that were set after `time`.
    pub(super) fn book_at(&self, history: &History, time: u64) -> Book {
        let (info, root) = (&history.info, marks::root(history));
        let is_kin = |record: &&Record| {
            record.session == info.id
                || info.parent_session.as_ref() == Some(&record.session)
                || root.is_some() && record.root == root
        };
        let mut records: Vec<Record> = self.records.iter().filter(is_kin).cloned().collect();
        records
            .iter_mut()
            .for_each(|record| record.marks.retain(|_, entry| entry.at <= time));
        let mut book = Book::open(history, records);
        book.import(history, &self.annotations);
        book.own.marks.retain(|_, entry| entry.at <= time);
        book
    }
}
