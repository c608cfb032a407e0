//! How well each row matches the request and the command.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{Purpose, pattern, rows::Row};
use crate::cut::{self, is_han};

/// A long request is mostly pasted matter.
const READ_CHARS: usize = 1_000;
const MIN_TERM_BYTES: usize = 3;
/// A term in more than one row of this many singles nothing out.
const MIN_ROWS_PER_MATCH: usize = 2;
/// A term this far into a row has lost half of what coming first gives.
const SUBJECT_BYTES: f32 = 40.0;
/// Words that requests have whatever they are about. In output they can be rare, and would pass for a match.
const FILLER: &str = "about after all also and any anything are been before but can check could did does for from get \
    has have how into its just let like look make many more need needs not now one only other our out please run see \
    should show some tell than that the their them then there these they this use want was were what when where \
    whether which who why will with would you your fail fails failing failed error errors fix test tests";

static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|[\s|;&(])([ez]?grep|rg|findstr|select-string) +([^-\s]|-[^v\s]*\s)")
});
static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\d\d:\d\d|\b(slow|how long|timestamp)|耗时|多久|慢"));

/// Whether the command picked its lines itself, so that each of them was asked for.
pub(super) fn is_search(purpose: Purpose) -> bool {
    SEARCH.is_match(purpose.command.as_bytes())
}

pub(super) fn asks_for_times(purpose: Purpose) -> bool {
    let parts = [purpose.command, purpose.request];
    parts
        .iter()
        .any(|part| CLOCK.is_match(cut::head(part, READ_CHARS).as_bytes()))
}

/// For each row, from 0 to 1: the fewer rows have a term, the more it is worth, and several terms add up.
pub(super) fn of(rows: &[Row], purpose: Purpose) -> Vec<f32> {
    let mut relevance = vec![0.0; rows.len()];
    let terms = terms(purpose);
    let Ok(finder) = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(&terms)
    else {
        return relevance;
    };
    let mut matches = vec![Vec::new(); terms.len()];
    for (index, row) in rows.iter().enumerate() {
        for found in finder.find_overlapping_iter(row.text.as_bytes()) {
            let is_letter = |c: char| c.is_ascii_alphabetic();
            let starts_word = !row.text[..found.start()].ends_with(is_letter)
                || !row.text[found.start()..].starts_with(|c: char| c.is_ascii_lowercase());
            let of_term: &mut Vec<(usize, f32)> = &mut matches[found.pattern()];
            if starts_word && of_term.last().is_none_or(|&(last, _)| last != index) {
                // What a row is about stands near its start.
                let early = SUBJECT_BYTES
                    / (SUBJECT_BYTES + found.start().saturating_sub(row.indent) as f32);
                let whole = if row.text[found.end()..].starts_with(is_letter) {
                    0.85
                } else {
                    1.0
                };
                of_term.push((index, (0.75 + 0.25 * early) * whole));
            }
        }
    }
    for mut of_term in matches
        .into_iter()
        .filter(|found| found.len() * MIN_ROWS_PER_MATCH <= rows.len())
    {
        of_term.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (&(index, fit), rank) in of_term.iter().zip(1_u32..) {
            // From 1 for a single match down to about a half for the last of twenty.
            let worth = (of_term.len() as f32 * rank as f32).powf(-0.1);
            relevance[index] += (1.0 - relevance[index]) * worth * fit;
        }
    }
    relevance
}

/// Words, whole names such as `src/cart.ts`, and pairs of Chinese characters, which have no spaces between words.
fn terms(purpose: Purpose) -> Vec<String> {
    let mut terms = Vec::new();
    for part in [purpose.request, purpose.command] {
        let part = cut::head(part, READ_CHARS).to_lowercase();
        // People write 5,000 where programs write 5000.
        let part = part.replace(",0", "0");
        let is_in_word = |c: char| c.is_alphanumeric() && !is_han(c);
        for name in part.split(|c: char| !is_in_word(c) && !"_-./:".contains(c)) {
            terms.push(name.trim_matches(|c| !is_in_word(c)).to_owned());
            terms.extend(name.split(|c| !is_in_word(c)).map(str::to_owned));
        }
        let chars: Vec<char> = part.chars().collect();
        let pairs = chars
            .windows(2)
            .filter(|pair| pair.iter().copied().all(is_han));
        terms.extend(pairs.map(String::from_iter));
    }
    let mut seen: FxHashSet<String> = FILLER.split(' ').map(str::to_owned).collect();
    terms.retain(|term| term.len() >= MIN_TERM_BYTES && seen.insert(term.clone()));
    terms
}
