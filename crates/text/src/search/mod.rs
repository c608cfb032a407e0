//! Ranked search over documents, by scanning. With no index there is nothing to build, store or get out of date.

mod lines;
mod query;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use query::Term;
pub use query::{MAX_PATTERN_BYTES, MAX_QUERY_CHARS, MAX_TERMS, Query, QueryError};

/// [`Hit::matches`] counts this many matches of each term at most.
pub const MAX_COUNTED_MATCHES: usize = 10_000;

/// Further matches of a term hardly change a score, so the scan of a document stops here.
const SATURATING_MATCHES: usize = 8;
/// Below this size, waking other threads takes longer than the scan.
const PARALLEL_BYTES: usize = 4 << 20;
/// Up to this size, a copy of a document in lower case stays in the cache and pays for itself over several terms.
const LOWERED_BYTES: usize = 256 << 10;
/// BM25's usual `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
/// The multiplier for a document that has the words next to each other, as typed.
const VERBATIM_BONUS: f32 = 2.0;

/// A text to search.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    /// The text.
    pub text: &'a str,
    /// Multiplies the score; 1 is neutral.
    pub weight: f32,
}

/// The outcome of a search.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// How many documents match.
    pub total: usize,
    /// The best of them: those with every term first, then by score, then the later one.
    pub hits: Vec<Hit>,
}

/// A matching document.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Its position among the documents.
    pub index: usize,
    /// Its relevance; comparable only within one search.
    pub score: f32,
    /// Matches of all terms together; see [`MAX_COUNTED_MATCHES`].
    pub matches: usize,
    /// Up to three of its best lines, in their original order.
    pub lines: Vec<Line>,
}

/// A matching line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its number, from 1.
    pub number: usize,
    /// At most 200 characters around the match, with `…` where the line goes on.
    pub text: String,
}

/// What the scan learns about a matching document.
struct Tally {
    index: usize,
    /// Matches of each term.
    counts: Vec<u8>,
    complete: bool,
    verbatim: bool,
}

/// The `limit` best documents for `query`.
pub fn search(query: &Query, documents: &[Document<'_>], limit: usize) -> Found {
    let bytes: usize = documents.iter().map(|document| document.text.len()).sum();
    let tallies = scan(query, documents, bytes);
    match query.loosened(|term| frequency(&tallies, term) == 0) {
        Some(looser) => rank(
            &looser,
            &scan(&looser, documents, bytes),
            documents,
            bytes,
            limit,
        ),
        None => rank(query, &tallies, documents, bytes, limit),
    }
}

fn scan(query: &Query, documents: &[Document<'_>], bytes: usize) -> Vec<Tally> {
    let visit = |(index, document): (usize, &Document<'_>)| tally(query, index, document.text);
    if bytes < PARALLEL_BYTES {
        documents.iter().enumerate().filter_map(visit).collect()
    } else {
        documents.par_iter().enumerate().filter_map(visit).collect()
    }
}

fn tally(query: &Query, index: usize, text: &str) -> Option<Tally> {
    let mut counts = Vec::new();
    let pays = query.terms.len() > 1 && text.len() <= LOWERED_BYTES;
    let copy = pays.then(|| {
        text.as_bytes()
            .iter()
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<u8>>()
    });
    for (
        position,
        Term {
            pattern,
            lowered,
            required,
            ..
        },
    ) in query.terms.iter().enumerate()
    {
        let count = match lowered.as_ref().zip(copy.as_ref()) {
            Some((finder, copy)) => finder.find_iter(copy).take(SATURATING_MATCHES).count(),
            None => pattern.find_iter(text).take(SATURATING_MATCHES).count(),
        };
        match count {
            0 if *required => return None,
            0 => {}
            count => {
                counts.resize(query.terms.len(), 0);
                counts[position] = count as u8;
            }
        }
    }
    if counts.is_empty() {
        return None;
    }
    let complete = !counts.contains(&0);
    let verbatim = complete
        && query
            .verbatim
            .as_ref()
            .is_some_and(|words| words.is_match(text));
    Some(Tally {
        index,
        counts,
        complete,
        verbatim,
    })
}

/// In how many documents a term occurs.
fn frequency(tallies: &[Tally], term: usize) -> usize {
    tallies
        .iter()
        .filter(|tally| tally.counts[term] > 0)
        .count()
}

fn rank(
    query: &Query,
    tallies: &[Tally],
    documents: &[Document<'_>],
    bytes: usize,
    limit: usize,
) -> Found {
    let population = documents.len() as f32;
    let rarities: Vec<f32> = (0..query.terms.len())
        .map(|term| ((population + 1.0) / (frequency(tallies, term) as f32 + 0.5)).ln())
        .collect();
    let score = |tally: &Tally| {
        let Document { text, weight } = documents[tally.index];
        let relative_length = text.len() as f32 * population / bytes.max(1) as f32;
        let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length);
        let counts = tally.counts.iter().map(|&count| f32::from(count));
        let sum: f32 = counts
            .zip(&rarities)
            .map(|(count, rarity)| rarity * count / (count + damping))
            .sum();
        sum * weight * if tally.verbatim { VERBATIM_BONUS } else { 1.0 }
    };
    let mut ranked: Vec<(&Tally, f32)> =
        tallies.iter().map(|tally| (tally, score(tally))).collect();
    let best_first = |(a, a_score): &(&Tally, f32), (b, b_score): &(&Tally, f32)| {
        b.complete
            .cmp(&a.complete)
            .then(b_score.total_cmp(a_score))
            .then(b.index.cmp(&a.index))
    };
    if limit < ranked.len() {
        ranked.select_nth_unstable_by(limit, best_first);
        ranked.truncate(limit);
    }
    ranked.sort_unstable_by(best_first);
    let hits = ranked.into_iter().map(|(&Tally { index, .. }, score)| {
        let (matches, lines) = lines::best(&query.terms, &rarities, documents[index].text);
        Hit {
            index,
            score,
            matches,
            lines,
        }
    });
    Found {
        total: tallies.len(),
        hits: hits.collect(),
    }
}
