//! One thing to look for, and finding it in a text.

use std::ops::Range;

use memchr::memmem::Finder;
use regex::Regex;

use super::query::{MAX_TERMS, QueryError, literal};
use super::words::{is_identifier, is_unspaced};

/// Up to this size, a copy of a text in lower case stays in the cache and pays for itself over several terms.
const LOWERED_BYTES: usize = 256 << 10;
/// A word this short is inside many others, as "ci" is in "decision".
const SHORT_WORD_BYTES: usize = 3;
/// Pairs overlap, so a word in Chinese yields more terms than one in English. Each counts for less.
const PAIR_WEIGHT: f32 = 0.75;
/// An identifier is the subject of its query, even if the conversation is full of it. The other words may be guesses.
const IDENTIFIER_WEIGHT: f32 = 2.0;

/// One word, phrase or regular expression.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub source: String,
    pattern: Regex,
    /// Finds the same as `pattern`, but faster, in text whose ASCII letters are in lower case.
    lowered: Option<Finder<'static>>,
    has_case: bool,
    must_start_word: bool,
    pub required: bool,
    pub weight: f32,
    /// For a pair of unspaced characters, the pairs that overlap it on both sides.
    pub neighbours: Option<TermSet>,
}

impl Term {
    pub fn of_pattern(pattern: Regex) -> Term {
        Term {
            source: String::new(),
            pattern,
            lowered: None,
            has_case: true,
            must_start_word: false,
            required: true,
            weight: 1.0,
            neighbours: None,
        }
    }

    pub fn of_phrase(source: &str) -> Result<Term, QueryError> {
        let has_only_ascii_case = source.chars().all(|c| c.is_ascii() || is_unspaced(c));
        Ok(Term {
            source: source.to_owned(),
            lowered: has_only_ascii_case
                .then(|| Finder::new(&source.to_ascii_lowercase()).into_owned()),
            has_case: source.contains(|c: char| c.is_alphabetic() && !is_unspaced(c)),
            ..Term::of_pattern(literal(source)?)
        })
    }

    pub fn of_substring(source: &str) -> Result<Term, QueryError> {
        Ok(Term {
            required: false,
            ..Term::of_phrase(source)?
        })
    }

    pub fn of_word(source: &str) -> Result<Term, QueryError> {
        let is_plain = source.bytes().all(|byte| byte.is_ascii_alphanumeric());
        Ok(Term {
            must_start_word: is_plain && source.len() <= SHORT_WORD_BYTES,
            weight: if is_identifier(source) {
                IDENTIFIER_WEIGHT
            } else {
                1.0
            },
            ..Term::of_substring(source)?
        })
    }

    pub fn of_pair(source: &str) -> Result<Term, QueryError> {
        Ok(Term {
            weight: PAIR_WEIGHT,
            ..Term::of_substring(source)?
        })
    }

    /// The first match in a short text.
    pub fn find_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        let found = Haystack {
            text,
            lowered: None,
        }
        .find(self, 0..text.len())?;
        Some(&text[found])
    }
}

/// Some of a query's terms, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TermSet(u64);

const _: () = assert!(MAX_TERMS <= u64::BITS as usize);

impl TermSet {
    pub const EMPTY: TermSet = TermSet(0);

    pub fn with(self, position: usize) -> TermSet {
        TermSet(self.0 | 1 << position)
    }

    pub fn without(self, other: TermSet) -> TermSet {
        TermSet(self.0 & !other.0)
    }

    pub fn union(self, other: TermSet) -> TermSet {
        TermSet(self.0 | other.0)
    }

    pub fn has(self, position: usize) -> bool {
        self.0 & 1 << position != 0
    }

    pub fn includes(self, other: TermSet) -> bool {
        other.without(self) == TermSet::EMPTY
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn positions(self) -> impl Iterator<Item = usize> {
        let end = (u64::BITS - self.0.leading_zeros()) as usize;
        (0..end).filter(move |&position| self.has(position))
    }
}

impl FromIterator<usize> for TermSet {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> TermSet {
        positions.into_iter().fold(TermSet::EMPTY, TermSet::with)
    }
}

/// A text that is ready to be searched for several terms.
pub(super) struct Haystack<'a> {
    pub text: &'a str,
    lowered: Option<Vec<u8>>,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str, terms: &[Term]) -> Self {
        let pays =
            text.len() <= LOWERED_BYTES && terms.iter().filter(|term| term.has_case).count() > 1;
        let lowered = pays.then(|| text.as_bytes().iter().map(u8::to_ascii_lowercase).collect());
        Haystack { text, lowered }
    }

    /// The first match of `term` inside `range`, whose ends are between characters.
    pub fn find(&self, term: &Term, mut range: Range<usize>) -> Option<Range<usize>> {
        loop {
            let found = self.find_anywhere(term, range.clone())?;
            if !found.is_empty()
                && (!term.must_start_word || starts_word(self.text.as_bytes(), found.start))
            {
                return Some(found);
            }
            range.start = self.text.ceil_char_boundary(found.start + 1);
            if range.is_empty() {
                return None;
            }
        }
    }

    /// The matches of `term` in all of the text.
    pub fn find_all(&self, term: &Term) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let found = self.find(term, start..self.text.len())?;
            start = found.end;
            Some(found)
        })
    }

    /// Those of `wanted` that occur inside `range`.
    pub fn terms_in(&self, terms: &[Term], wanted: TermSet, range: Range<usize>) -> TermSet {
        let occurs = |&position: &usize| self.find(&terms[position], range.clone()).is_some();
        wanted.positions().filter(occurs).collect()
    }

    fn find_anywhere(&self, term: &Term, range: Range<usize>) -> Option<Range<usize>> {
        let bytes = if term.has_case {
            self.lowered.as_deref()
        } else {
            Some(self.text.as_bytes())
        };
        if let (Some(finder), Some(bytes)) = (&term.lowered, bytes) {
            let start = range.start + finder.find(&bytes[range])?;
            return Some(start..start + finder.needle().len());
        }
        let found = term.pattern.find_at(&self.text[..range.end], range.start)?;
        Some(found.range())
    }
}

/// Whether a word, a number or a part of an identifier such as `userId` starts at `at`.
fn starts_word(bytes: &[u8], at: usize) -> bool {
    let (before, first) = (&bytes[..at], bytes[at]);
    let Some(last) = before.last() else {
        return true;
    };
    if first.is_ascii_digit() {
        return !last.is_ascii_digit();
    }
    // Arguments of calls are JSON, where a line starts after the two characters \n.
    !last.is_ascii_alphabetic()
        || (last.is_ascii_lowercase() && first.is_ascii_uppercase())
        || before.ends_with(br"\n")
}
