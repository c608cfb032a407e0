//! Ranked search over documents, by scanning. With no index there is nothing to build, store or get out of date.
//!
//! A hit should answer without its document being opened, so documents are ranked by their best passage.

mod excerpt;
mod lines;
mod merge;
mod passage;
mod query;
mod score;
mod searcher;
mod tally;
mod term;
#[cfg(test)]
mod tests;
mod words;

pub use query::{MAX_PATTERN_BYTES, MAX_QUERY_CHARS, MAX_TERMS, Query, QueryError};
pub use searcher::Searcher;

/// [`Hit::matches`] counts this many matches of each term at most.
pub const MAX_COUNTED_MATCHES: usize = 10_000;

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
    /// The best of them: those with the whole query in one passage first, then by score, then the later one.
    /// When many have the same best line apart from its numbers, all but two of them come last.
    pub hits: Vec<Hit>,
    /// Whether documents match, but none has all the words.
    pub is_partial: bool,
}

/// A matching document.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Its position among the documents, or the index that it was added with.
    pub index: usize,
    /// Its relevance; comparable only within one search.
    pub score: f32,
    /// Matches of all terms together; see [`MAX_COUNTED_MATCHES`].
    pub matches: usize,
    /// Its best lines and their context, in their original order. The first hits get more of them.
    pub lines: Vec<Line>,
    /// Other documents that would show the same lines, in ascending order. A very long list is not complete.
    pub also: Vec<usize>,
    /// Whether it lacks some of the words.
    pub is_partial: bool,
}

/// A line of a hit. Distant parts of one long line are separate, with the same number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its number, from 1.
    pub number: usize,
    /// At most 360 bytes of it, with `…` where the line goes on.
    pub text: String,
    /// False for a line that is shown only as context.
    pub is_match: bool,
}

/// The `limit` best documents for `query`. [`Searcher`] does the same without holding all texts at once.
pub fn search(query: &Query, documents: &[Document<'_>], limit: usize) -> Found {
    let mut searcher = Searcher::new(query);
    for (index, document) in documents.iter().enumerate() {
        searcher.add(index, document.text, document.weight);
    }
    searcher.finish(limit)
}
