//! The quick scan that every document gets.

use super::Query;
use super::excerpt::LINE_BYTES;
use super::term::{Haystack, TermSet};

/// Further matches of a term hardly change a score, so the count stops here.
const SATURATING_MATCHES: usize = 8;
/// At how many matches of its scarcest term a document is checked for the other terms.
const PLACES_TRIED: usize = 16;

/// What the scan learns about a matching document.
pub(super) struct Tally {
    /// Matches of each term.
    pub counts: Vec<u8>,
    pub held: TermSet,
    /// Whether the whole query was seen in one place. It puts the document early among those read closely.
    pub is_promising: bool,
}

impl Tally {
    /// None if the text does not match.
    pub fn of(query: &Query, haystack: &Haystack) -> Option<Tally> {
        let mut counts = Vec::new();
        let mut held = TermSet::EMPTY;
        for (position, term) in query.terms.iter().enumerate() {
            let count = haystack.find_all(term).take(SATURATING_MATCHES).count();
            if count > 0 {
                counts.resize(query.terms.len(), 0);
                counts[position] = count as u8;
                held = held.with(position);
            } else if term.required {
                return None;
            }
        }
        let scarcest = held.positions().min_by_key(|&term| counts[term])?;
        let is_promising = query.is_covered_by(held)
            && (held.len() == 1 || is_together(query, haystack, held, scarcest));
        Some(Tally {
            counts,
            held,
            is_promising,
        })
    }
}

fn is_together(query: &Query, haystack: &Haystack, held: TermSet, scarcest: usize) -> bool {
    let text = haystack.text;
    let mut places = haystack.find_all(&query.terms[scarcest]).take(PLACES_TRIED);
    places.any(|at| {
        let start = text.ceil_char_boundary(at.start.saturating_sub(LINE_BYTES));
        let end = text.floor_char_boundary(at.end + LINE_BYTES);
        query.is_covered_by(haystack.terms_in(&query.terms, held, start..end))
    })
}
