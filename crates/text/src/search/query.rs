//! From what was typed to compiled terms.

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};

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

/// One word, phrase or regular expression.
#[derive(Clone, Debug)]
pub(super) struct Term {
    source: String,
    pub pattern: Regex,
    /// Finds the same as `pattern`, but faster, in text whose ASCII letters are in lower case.
    pub lowered: Option<Finder<'static>>,
    pub required: bool,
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
            terms: vec![Term {
                source: String::new(),
                pattern,
                lowered: None,
                required: true,
            }],
            verbatim: None,
        })
    }

    fn of_words(query: &str) -> Result<Query, QueryError> {
        let mut parts = split(query);
        // Required terms go first, so that the scan can leave a document early.
        parts.sort_by_key(|&(_, required)| !required);
        let mut terms = Vec::new();
        for (source, required) in parts {
            add_term(&mut terms, source, required)?;
            if terms.len() > MAX_TERMS {
                return Err(QueryError::TooManyTerms);
            }
        }
        match terms.as_slice() {
            [] => Err(QueryError::Empty),
            [first, _, ..] if !first.required => Ok(Query {
                terms,
                verbatim: Some(literal(query)?),
            }),
            _ => Ok(Query {
                terms,
                verbatim: None,
            }),
        }
    }

    /// This query with each unspaced Chinese or Japanese word that `is_absent` broken into pairs of characters.
    pub(super) fn loosened(&self, is_absent: impl Fn(usize) -> bool) -> Option<Query> {
        let mut terms = Vec::new();
        let mut pieces = Vec::new();
        for (position, term) in self.terms.iter().enumerate() {
            let breakable = !term.required
                && term.source.contains(is_unspaced)
                && cut::longer_than(&term.source, 2);
            if breakable && is_absent(position) {
                pieces.extend(bigrams(&term.source));
            } else {
                terms.push(term.clone());
            }
        }
        for piece in pieces.iter().take(MAX_TERMS) {
            add_term(&mut terms, piece, false).ok()?;
        }
        (!pieces.is_empty()).then_some(Query {
            terms,
            verbatim: None,
        })
    }
}

fn add_term(terms: &mut Vec<Term>, source: &str, required: bool) -> Result<(), QueryError> {
    if !terms
        .iter()
        .any(|term| term.source.eq_ignore_ascii_case(source))
    {
        let has_only_ascii_case = source.chars().all(|c| c.is_ascii() || is_unspaced(c));
        let lowered =
            has_only_ascii_case.then(|| Finder::new(&source.to_ascii_lowercase()).into_owned());
        terms.push(Term {
            source: source.to_owned(),
            pattern: literal(source)?,
            lowered,
            required,
        });
    }
    Ok(())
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

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Neighbouring pairs of unspaced characters, and the words in other scripts between them.
fn bigrams(word: &str) -> Vec<String> {
    let chars: Vec<char> = word.chars().collect();
    let mut pieces = Vec::new();
    for run in chars.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
        if is_unspaced(run[0]) {
            pieces.extend(run.windows(2).map(String::from_iter));
        } else if run.iter().any(|c| c.is_alphanumeric()) {
            pieces.push(String::from_iter(run));
        }
    }
    pieces
}

fn literal(source: &str) -> Result<Regex, QueryError> {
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
