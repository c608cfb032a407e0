//! Short stand-ins for large tool results.
//!
//! [`classify`] tells what a text is, and [`smart`] keeps what matters for that kind. [`plain`] keeps the two ends.
//! Sizes here are UTF-16 units, which are never fewer than characters, so a limit holds however the host counts.

mod classify;
mod clean;
mod ends;
mod excerpt;
mod folders;
mod hits;
mod json;
mod listing;
mod log;
mod picker;
mod rows;
mod rules;
mod signals;
#[cfg(test)]
mod tests;

pub use classify::classify;
pub(crate) use clean::printable;
pub use log::failure_line;

use crate::{cut::grouped, page::line_count};

/// The size of a failing log's preview, unless the shape allows more.
pub const FAILING_LOG_CHARS: usize = 6_000;
/// What a preview may have beyond its shape's head and tail.
const MARGIN_CHARS: usize = 60;
/// With less room than this, a structured preview would be all labels.
const MIN_STRUCTURED_CHARS: usize = 400;

/// How much of each end a plain preview keeps. Any preview, header included, is at most their sum plus 60.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Characters from the start, less what the header needs.
    pub head_chars: usize,
    /// Characters from the end.
    pub tail_chars: usize,
}

impl Default for Shape {
    fn default() -> Self {
        Shape {
            head_chars: 1792,
            tail_chars: 448,
        }
    }
}

impl Shape {
    fn limit(self) -> usize {
        self.head_chars
            .saturating_add(self.tail_chars)
            .saturating_add(MARGIN_CHARS)
    }
}

/// What a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Output of a build, test or command that failed.
    FailingLog,
    /// Any other log.
    Log,
    /// JSON or JSON Lines.
    Json,
    /// Matching lines with their files.
    Search,
    /// Names of files.
    Listing,
    /// A patch.
    Diff,
    /// Source code or configuration.
    Code,
    /// Text written for people.
    Prose,
    /// Tables, dumps and the rest.
    Other,
}

impl Content {
    /// Whether this is output to skim, as opposed to reading matter.
    pub fn is_bulk(self) -> bool {
        !matches!(self, Content::Diff | Content::Code | Content::Prose)
    }
}

/// A preview that keeps what matters in this kind of `content`. A text within the limit comes back as it is.
pub fn smart(text: &str, content: Content, handle: Option<u64>, shape: Shape) -> String {
    let limit = if content == Content::FailingLog {
        shape.limit().max(FAILING_LOG_CHARS)
    } else {
        shape.limit()
    };
    with_header(text, handle, limit, |room| {
        let structured = match content {
            _ if room < MIN_STRUCTURED_CHARS => None,
            Content::FailingLog => log::failing(text, room),
            Content::Log => log::passing(text, room),
            Content::Json => json::outline(text, room),
            Content::Search => hits::by_file(text, room),
            Content::Listing => listing::by_folder(text, room),
            Content::Diff | Content::Code | Content::Prose | Content::Other => None,
        };
        structured
            .filter(|body| units(body) <= room)
            .unwrap_or_else(|| ends::both(text, shape.tail_chars, room))
    })
}

/// The head and tail of `text`, cut on line ends. A text within the limit comes back as it is.
pub fn plain(text: &str, handle: Option<u64>, shape: Shape) -> String {
    with_header(text, handle, shape.limit(), |room| {
        ends::both(text, shape.tail_chars, room)
    })
}

/// A header, then what `body` makes of the room that is left.
fn with_header(
    text: &str,
    handle: Option<u64>,
    limit: usize,
    body: impl FnOnce(usize) -> String,
) -> String {
    if head(text, limit).len() == text.len() {
        return text.to_owned();
    }
    let (chars, lines) = (text.chars().count(), line_count(text));
    let header = |missing: usize| {
        let sizes = format!(
            "about {} of {} characters left out",
            grouped(missing),
            grouped(chars)
        );
        let sizes = format!("{sizes} ({} in all)", counted(lines, "line"));
        match handle {
            Some(id) => {
                let tools = format!("recall {{id:\"#{id}\", lines:\"a-b\"}} or search_history");
                format!("[Preview of #{id}: {sizes}. Get them with {tools}]")
            }
            None => format!("[Preview: {sizes}]"),
        }
    };
    let Some(room) = limit.checked_sub(units(&header(chars)) + 1) else {
        return handle.map_or("[Preview: all left out]".to_owned(), |id| {
            format!("[Preview of #{id}: use recall]")
        });
    };
    let body = body(room);
    format!(
        "{}\n{}",
        header(chars.saturating_sub(body.chars().count())),
        body.trim_end_matches('\n')
    )
}

fn units(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The longest start of `text` within `room` units.
fn head(text: &str, room: usize) -> &str {
    &text[..bytes_within(text.chars(), room)]
}

/// The longest end of `text` within `room` units.
fn tail(text: &str, room: usize) -> &str {
    &text[text.len() - bytes_within(text.chars().rev(), room)..]
}

fn bytes_within(chars: impl Iterator<Item = char>, mut room: usize) -> usize {
    let fitting = chars.map_while(|c| {
        room = room.checked_sub(c.len_utf16())?;
        Some(c.len_utf8())
    });
    fitting.sum()
}

/// `1 line`, `1,200 lines`.
fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Compiles one of this module's own patterns, which match bytes so that `\b` stays fast on any script.
fn pattern(source: &str) -> regex::bytes::Regex {
    regex::bytes::RegexBuilder::new(source)
        .unicode(false)
        .build()
        .expect("built-in patterns are valid")
}

/// Compiles several patterns that are tried in one pass.
fn pattern_set<'a>(sources: impl IntoIterator<Item = &'a str>) -> regex::bytes::RegexSet {
    let mut builder = regex::bytes::RegexSetBuilder::new(sources);
    builder
        .unicode(false)
        .dfa_size_limit(16 << 20)
        .build()
        .expect("built-in patterns are valid")
}
