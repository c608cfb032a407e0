//! Runs a search: scans every document, reads the promising ones closely, and ranks them.

use std::borrow::Cow;

use rayon::prelude::*;

use super::merge::Merger;
use super::passage::{Fit, Passages};
use super::score::Scorer;
use super::tally::Tally;
use super::term::Haystack;
use super::{Found, Hit, Query, lines};

/// Below this size, waking other threads takes longer than the scan.
pub(super) const PARALLEL_BYTES: usize = 4 << 20;
/// Reading closely is slower than scanning, so it is done in batches until there are enough hits.
const BATCH_DOCUMENTS: usize = 128;
/// A document takes one place in a batch, and one more for each stretch of this size in its text.
const DOCUMENT_BYTES: usize = 32 << 10;
/// So that one huge text does not fill a batch alone.
const MAX_DOCUMENT_COST: usize = 16;
/// Ends the work when nearly all documents are the same.
const MAX_BATCHES: usize = 32;
/// Past this, no more huge texts are read just to replace hits that were merged.
const MAX_READ_BYTES: usize = 16 << 20;

/// A search that takes its documents one at a time.
pub struct Searcher<'a> {
    query: &'a Query,
    /// Borrowed texts cost nothing to keep, so they wait to be scanned together, in parallel.
    borrowed: Vec<(Label, &'a str)>,
    matching: Vec<Matching<'a>>,
    documents: usize,
    bytes: usize,
}

/// What is known of a document without reading it.
#[derive(Clone, Copy)]
struct Label {
    index: usize,
    weight: f32,
    bytes: usize,
}

struct Matching<'a> {
    label: Label,
    tally: Tally,
    content: Content<'a>,
}

enum Content<'a> {
    Text(&'a str),
    /// All that is left of a text that was let go.
    Passages(Passages<'static>),
}

struct Scored<'m> {
    index: usize,
    score: f32,
    is_partial: bool,
    /// Whether one passage holds the whole query.
    is_together: bool,
    /// Best first.
    passages: Passages<'m>,
}

impl<'a> Searcher<'a> {
    /// A search with no documents yet.
    pub fn new(query: &'a Query) -> Self {
        Searcher {
            query,
            borrowed: Vec::new(),
            matching: Vec::new(),
            documents: 0,
            bytes: 0,
        }
    }

    /// Adds a document, which hits will call `index`. `weight` multiplies its score; 1 is neutral.
    ///
    /// An owned text is searched at once and dropped: only its best passages are kept.
    pub fn add(&mut self, index: usize, text: impl Into<Cow<'a, str>>, weight: f32) {
        let text = text.into();
        let label = Label {
            index,
            weight,
            bytes: text.len(),
        };
        self.documents += 1;
        self.bytes += text.len();
        match text {
            Cow::Borrowed(text) => self.borrowed.push((label, text)),
            Cow::Owned(text) => {
                let haystack = Haystack::new(&text, &self.query.terms);
                if let Some(tally) = Tally::of(self.query, &haystack) {
                    let passages = Passages::find(self.query, &haystack, tally.held);
                    let content = Content::Passages(passages.into_owned());
                    self.matching.push(Matching {
                        label,
                        tally,
                        content,
                    });
                }
            }
        }
    }

    /// The `limit` best hits that differ.
    pub fn finish(mut self, limit: usize) -> Found {
        let query = self.query;
        self.scan_borrowed();
        let matching = self.matching;
        let total = matching.len();
        let held = matching.iter().map(|document| document.tally.held);
        let is_partial = total > 0 && !held.clone().any(|held| query.is_covered_by(held));
        let scorer = Scorer::new(query, held, self.documents, self.bytes);

        let mut unread: Vec<(f32, &Matching)> = matching
            .iter()
            .map(|it| (it.promise(&scorer), it))
            .collect();
        let mut merger = Merger::new(query, limit);
        let (mut read_documents, mut read_bytes) = (0, 0);
        for _ in 0..MAX_BATCHES {
            if read_documents >= limit && read_bytes > MAX_READ_BYTES {
                unread.retain(|(_, document)| !document.is_slow_to_read());
            }
            if unread.is_empty() || merger.next_rank() == limit {
                break;
            }
            let batch = next_batch(&mut unread);
            read_documents += batch.len();
            read_bytes += batch.iter().map(|it| it.label.bytes).sum::<usize>();
            for document in read(&batch, query, &scorer, self.bytes >= PARALLEL_BYTES) {
                let passages = &document.passages;
                merger.add(Hit {
                    index: document.index,
                    score: document.score,
                    matches: passages.matches,
                    lines: lines::choose(query, &scorer, &passages.list, merger.next_rank()),
                    also: Vec::new(),
                    is_partial: document.is_partial,
                });
            }
        }
        Found {
            total,
            hits: merger.finish(),
            is_partial,
        }
    }

    fn scan_borrowed(&mut self) {
        let query = self.query;
        let scan = |&(label, text): &(Label, &'a str)| {
            let tally = Tally::of(query, &Haystack::new(text, &query.terms))?;
            Some(Matching {
                label,
                tally,
                content: Content::Text(text),
            })
        };
        let bytes: usize = self.borrowed.iter().map(|(label, _)| label.bytes).sum();
        if bytes < PARALLEL_BYTES {
            self.matching.extend(self.borrowed.iter().filter_map(scan));
        } else {
            self.matching
                .par_extend(self.borrowed.par_iter().filter_map(scan));
        }
    }
}

/// Takes the documents that are most likely to have a good passage.
fn next_batch<'m>(unread: &mut Vec<(f32, &'m Matching<'m>)>) -> Vec<&'m Matching<'m>> {
    let best_first = |(a_promise, a): &(f32, &Matching), (b_promise, b): &(f32, &Matching)| {
        let by_place = b.tally.is_promising.cmp(&a.tally.is_promising);
        by_place
            .then(b_promise.total_cmp(a_promise))
            .then(b.label.index.cmp(&a.label.index))
    };
    let most = BATCH_DOCUMENTS.min(unread.len());
    unread.select_nth_unstable_by(most - 1, best_first);
    unread[..most].sort_unstable_by(best_first);

    let (mut count, mut cost) = (0, 0);
    while count < most && cost < BATCH_DOCUMENTS {
        cost += MAX_DOCUMENT_COST.min(1 + unread[count].1.label.bytes / DOCUMENT_BYTES);
        count += 1;
    }
    unread
        .drain(..count)
        .map(|(_, document)| document)
        .collect()
}

/// The documents of a batch with their passages, best first.
fn read<'m>(
    batch: &[&'m Matching],
    query: &Query,
    scorer: &Scorer,
    in_parallel: bool,
) -> Vec<Scored<'m>> {
    let read = |document: &&'m Matching| document.read(query, scorer);
    let mut scored: Vec<Scored> = if in_parallel {
        batch.par_iter().filter_map(read).collect()
    } else {
        batch.iter().filter_map(read).collect()
    };
    scored.sort_unstable_by(|a, b| {
        let by_score = b.score.total_cmp(&a.score);
        b.is_together
            .cmp(&a.is_together)
            .then(by_score)
            .then(b.index.cmp(&a.index))
    });
    scored
}

impl Matching<'_> {
    fn is_slow_to_read(&self) -> bool {
        matches!(self.content, Content::Text(text) if text.len() > MAX_DOCUMENT_COST * DOCUMENT_BYTES)
    }

    /// A guess at its score, before its passages are known.
    fn promise(&self, scorer: &Scorer) -> f32 {
        self.label.weight
            * (scorer.terms(self.tally.held) + scorer.bm25(&self.tally, self.label.bytes))
    }

    fn read(&self, query: &Query, scorer: &Scorer) -> Option<Scored<'_>> {
        let Matching {
            label,
            tally,
            content,
        } = self;
        let mut passages = match content {
            Content::Text(text) => {
                Passages::find(query, &Haystack::new(text, &query.terms), tally.held)
            }
            Content::Passages(passages) => passages.clone(),
        };
        passages.list.sort_by(|a, b| {
            let is_whole = |fit: Fit| query.is_covered_by(fit.nearby);
            let by_score = scorer.passage(b.fit).total_cmp(&scorer.passage(a.fit));
            is_whole(b.fit).cmp(&is_whole(a.fit)).then(by_score)
        });
        let best = passages.list.first()?.fit;
        Some(Scored {
            index: label.index,
            score: label.weight * scorer.document(tally, label.bytes, best),
            is_partial: !query.is_covered_by(tally.held),
            is_together: query.is_covered_by(best.nearby),
            passages,
        })
    }
}
