//! From what was typed to compiled terms.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};

use super::term::{Term, TermSet};
use super::words;
use crate::cut;

/// The longest query, in characters.
pub const MAX_QUERY_CHARS: usize = 2_000;
/// The most distinct words and phrases in a query. Each costs one pass over the text.
pub const MAX_TERMS: usize = 64;
/// The largest compiled regular expression, in bytes.
pub const MAX_PATTERN_BYTES: usize = 8 << 20;

/// A parsed query.
#[derive(Clone, Debug)]
pub struct Query {
    pub(super) terms: Vec<Term>,
    /// Several words as they were typed, next to each other.
    pub(super) verbatim: Option<Regex>,
}

/// Why a query cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    /// There is nothing to look for.
    #[error("The query is empty. Give words, an \"exact phrase\" or a /regular expression/.")]
    Empty,
    /// The query is over [`MAX_QUERY_CHARS`].
    #[error(
        "The query is longer than {MAX_QUERY_CHARS} characters. Give a few distinctive words or a short phrase."
    )]
    TooLong,
    /// The query is over [`MAX_TERMS`].
    #[error(
        "The query has more than {MAX_TERMS} words. Give fewer, or put them in quotes as one phrase."
    )]
    TooManyTerms,
    /// The pattern does not parse, for the reason given.
    #[error(
        "The regular expression is not valid: {0}. The syntax is ripgrep's, without look-around or backreferences. \
         To find the text as it is, search for it as a \"phrase\"."
    )]
    BadPattern(String),
    /// The pattern is over [`MAX_PATTERN_BYTES`].
    #[error(
        "The regular expression compiles to more than {MAX_PATTERN_BYTES} bytes. Use smaller repetition counts."
    )]
    PatternTooLarge,
    /// The pattern would match everywhere.
    #[error(
        "The regular expression matches empty text. Make it need at least one character, as with + in place of *."
    )]
    MatchesEmpty,
}

impl Query {
    /// Parses words and `"phrases"`, or a regular expression if `regex` is set or the query is `/pattern/`.
    ///
    /// Words and phrases are substrings in any case. A document needs every phrase or, without phrases, any word.
    /// Among several words, those such as "the" and "why" are dropped, and so are endings such as "-ing".
    /// Chinese and Japanese are looked for in pairs of characters.
    /// A regular expression ignores case unless it has a capital letter; `^` and `$` match at each line.
    pub fn parse(query: &str, regex: bool) -> Result<Query, QueryError> {
        let trimmed = query.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if trimmed.is_empty() {
            return Err(QueryError::Empty);
        }
        if cut::longer_than(query, MAX_QUERY_CHARS) {
            return Err(QueryError::TooLong);
        }
        match between_slashes(trimmed) {
            Some((pattern, any_case)) => match expression(pattern, any_case) {
                // Slashes also enclose paths, such as /app/[id]/, and those must find themselves.
                Ok(_) => {
                    let either = format!("(?:{pattern})|{}", regex::escape(trimmed));
                    Query::of_pattern(compile(&either, any_case || !has_capital(pattern))?)
                }
                Err(_) if !regex && pattern.contains('/') => Query::of_words(trimmed),
                Err(error) => Err(error),
            },
            None if regex => Query::of_pattern(expression(query, false)?),
            None => Query::of_words(trimmed),
        }
    }

    fn of_pattern(pattern: Regex) -> Result<Query, QueryError> {
        Ok(Query {
            terms: vec![Term::of_pattern(pattern)],
            verbatim: None,
        })
    }

    fn of_words(query: &str) -> Result<Query, QueryError> {
        let mut parts = split(query);
        // Required terms go first, so that the scan can leave a document early.
        parts.sort_by_key(|&(_, required)| !required);
        let mut seen = HashSet::new();
        parts.retain(|(source, _)| seen.insert(source.to_ascii_lowercase()));
        if parts.is_empty() {
            return Err(QueryError::Empty);
        }
        if parts.len() > MAX_TERMS {
            return Err(QueryError::TooManyTerms);
        }
        let has_phrase = parts[0].1;
        let is_alone = parts.len() == 1;
        let is_filler = |&(source, required): &(&str, bool)| !required && words::is_filler(source);
        if !parts.iter().all(is_filler) {
            parts.retain(|part| !is_filler(part));
        }

        let mut parsed = Query {
            terms: Vec::new(),
            verbatim: None,
        };
        for (source, required) in parts {
            if required {
                parsed.add(Term::of_phrase(source)?);
            } else if source.contains(words::is_unspaced) {
                parsed.add_unspaced(source)?;
            } else if is_alone {
                parsed.add(Term::of_substring(source)?);
            } else {
                parsed.add(Term::of_word(words::stem(source))?);
            }
        }
        if !has_phrase && parsed.terms.len() > 1 {
            parsed.verbatim = Some(literal(query)?);
        }
        Ok(parsed)
    }

    /// Adds `term` unless it is there already or there is no room, and gives its position.
    fn add(&mut self, term: Term) -> Option<usize> {
        let is_same = |other: &Term| other.source.eq_ignore_ascii_case(&term.source);
        if let Some(position) = self.terms.iter().position(is_same) {
            return Some(position);
        }
        if self.terms.len() == MAX_TERMS {
            return None;
        }
        self.terms.push(term);
        Some(self.terms.len() - 1)
    }

    /// Without spaces there is no telling where words end, so each pair of neighbouring characters is a term.
    fn add_unspaced(&mut self, source: &str) -> Result<(), QueryError> {
        for run in words::runs(source) {
            if !run.starts_with(words::is_unspaced) {
                self.add(Term::of_word(run)?);
                continue;
            }
            let mut positions = Vec::new();
            for pair in words::pairs(run) {
                positions.extend(self.add(Term::of_pair(&pair)?));
            }
            for three in positions.windows(3) {
                self.terms[three[1]].neighbours =
                    Some(TermSet::EMPTY.with(three[0]).with(three[2]));
            }
        }
        Ok(())
    }

    /// Whether `held` is the whole query. A pair that spans two words need not occur, if both words do.
    pub(super) fn is_covered_by(&self, held: TermSet) -> bool {
        self.terms.iter().enumerate().all(|(position, term)| {
            held.has(position) || term.neighbours.is_some_and(|both| held.includes(both))
        })
    }
}

/// The pattern of `/pattern/` or `/pattern/i`, and whether it has the flag.
fn between_slashes(query: &str) -> Option<(&str, bool)> {
    let (pattern, flags) = query.strip_prefix('/')?.rsplit_once('/')?;
    (!pattern.is_empty() && matches!(flags, "" | "i")).then_some((pattern, flags == "i"))
}

/// The words and phrases of a query, each with whether it is a phrase.
fn split(query: &str) -> Vec<(&str, bool)> {
    let mut parts = Vec::new();
    let mut rest = query;
    while !rest.is_empty() {
        let phrase = rest
            .strip_prefix(['"', '“', '「'])
            .and_then(|inside| inside.split_once(['"', '”', '」']));
        let (part, after) = phrase.unwrap_or_else(|| {
            let (word, after) = rest
                .split_once(|c: char| c.is_whitespace() || "，、；".contains(c))
                .unwrap_or((rest, ""));
            let bare = word.trim_matches(|c| "\"`,;?。？！".contains(c));
            (if bare.is_empty() { word } else { bare }, after)
        });
        if !part.trim().is_empty() {
            parts.push((part, phrase.is_some()));
        }
        rest = after.trim_start();
    }
    // A stray comma or colon would match nearly every document.
    let is_stray = |&(part, phrase): &(&str, bool)| {
        !phrase && part.len() == 1 && !part.contains(char::is_alphanumeric)
    };
    if !parts.iter().all(is_stray) {
        parts.retain(|part| !is_stray(part));
    }
    parts
}

pub(super) fn literal(source: &str) -> Result<Regex, QueryError> {
    // Unicode's rare forms of k and s would slow down the search for every ASCII word.
    let flags = if source.is_ascii() { "(?-u)" } else { "" };
    compile(&format!("{flags}{}", regex::escape(source)), true)
}

fn expression(pattern: &str, any_case: bool) -> Result<Regex, QueryError> {
    let compiled = compile(pattern, any_case || !has_capital(pattern))?;
    if compiled.is_match("") {
        Err(QueryError::MatchesEmpty)
    } else {
        Ok(compiled)
    }
}

/// Whether a pattern has a capital letter, other than in an escape such as `\S`.
fn has_capital(pattern: &str) -> bool {
    std::iter::once(' ')
        .chain(pattern.chars())
        .zip(pattern.chars())
        .any(|(before, c)| c.is_uppercase() && before != '\\')
}

fn compile(pattern: &str, any_case: bool) -> Result<Regex, QueryError> {
    let mut builder = RegexBuilder::new(pattern);
    builder
        .case_insensitive(any_case)
        .multi_line(true)
        .crlf(true)
        .size_limit(MAX_PATTERN_BYTES);
    builder.build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => QueryError::PatternTooLarge,
        // The library's message draws the pattern first and gives the reason on its last line.
        _ => QueryError::BadPattern(
            error
                .to_string()
                .rsplit("error: ")
                .next()
                .unwrap_or_default()
                .to_owned(),
        ),
    })
}
