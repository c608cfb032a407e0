//! Short stand-ins for large tool results.
//!
//! A text is read into `rows`, and `rules` say what each is. [`without_noise`] shows all rows but the `noise`.
//! [`telling`] goes on to `rank` them by `rarity`, `relevance` and signs of failure, and shows the best that fit.
//! [`plain`] keeps the two ends.
//!
//! Sizes here are UTF-16 units, which are never fewer than characters, so a limit holds however the host counts.

mod classify;
mod clean;
mod columns;
mod ends;
mod json;
mod noise;
mod rank;
mod rarity;
mod relevance;
mod render;
mod rows;
mod rules;
mod sample;
#[cfg(test)]
mod tests;
mod verdict;

use std::ops::Range;

pub use classify::classify;
pub use clean::printable;
pub use verdict::verdict;

use crate::{cut::grouped, page::line_count};
use noise::Noise;
use rarity::Rarity;
use rows::Row;

/// What a plain preview may have beyond its shape's head and tail.
const MARGIN_CHARS: usize = 60;
/// A smaller saving is not worth the reader's doubt about what is missing.
const MIN_SAVED_PERCENT: usize = 15;
const MIN_SAVED_CHARS: usize = 1_000;
/// A row is at most this long: enough for a JSON record or a long message.
const MAX_ROW_BYTES: usize = 1_000;
/// A small budget still has room for this many rows, down to rows of `MIN_ROW_BYTES`.
const MIN_ROWS: usize = 4;
const MIN_ROW_BYTES: usize = 80;
/// Counts of column values get at most this part of the room, as they only describe what is missing.
const COLUMNS_PERCENT: usize = 15;

/// What the model sees in place of a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preview {
    pub text: String,
    /// Byte ranges of the lines in `text` that we wrote (header, gaps, counts), in order and without their line ends.
    pub markers: Vec<Range<usize>>,
}

impl Preview {
    /// Adds a line of our own.
    fn push_marker(&mut self, marker: &str) {
        let start = self.text.len();
        self.markers.push(start..start + marker.len());
        self.text.push_str(marker);
        self.text.push('\n');
    }

    fn append(&mut self, other: Preview) {
        let offset = self.text.len();
        let moved = |marker: Range<usize>| marker.start + offset..marker.end + offset;
        self.markers.extend(other.markers.into_iter().map(moved));
        self.text.push_str(&other.text);
    }

    fn unchanged(text: &str) -> Preview {
        Preview {
            text: text.to_owned(),
            markers: Vec::new(),
        }
    }
}

/// What the output was wanted for. Any part may be empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purpose<'a> {
    pub command: &'a str,
    /// The user's words.
    pub request: &'a str,
    /// The tool reported an error or a non-zero exit.
    pub failed: bool,
}

/// How much of each end a plain preview keeps. The preview, header included, is at most their sum plus 60.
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
    /// The size of a plain preview.
    pub fn limit(self) -> usize {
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
    /// Source code or configuration, also as search hits with their context.
    Code,
    /// Text written for people, and web pages.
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

/// All of `text` but its noise. `None` if that saves too little, or if the text is reading matter or runs to megabytes.
pub fn without_noise(text: &str, purpose: Purpose, handle: Option<u64>) -> Option<Preview> {
    let output = Output::read(text, purpose, MAX_ROW_BYTES);
    let body = output.without_noise()?;
    let preview = Header::of(text, handle).above(body, LeftOut::Noise);
    let (before, after) = (units(text), units(&preview.text));
    let worthwhile = MIN_SAVED_CHARS.max(before * MIN_SAVED_PERCENT / 100);
    (after + worthwhile <= before).then_some(preview)
}

/// The most telling lines of `text` in at most `chars` units, header included. A text within that comes back as it is.
pub fn telling(text: &str, purpose: Purpose, handle: Option<u64>, chars: usize) -> Preview {
    if fits(text, chars) {
        return Preview::unchanged(text);
    }
    let header = Header::of(text, handle);
    let Some(room) = header.room_within(chars) else {
        return header.alone(chars);
    };
    let output = Output::read(
        text,
        purpose,
        (room / MIN_ROWS).clamp(MIN_ROW_BYTES, MAX_ROW_BYTES),
    );
    let denoised = output
        .without_noise()
        .map(|body| header.above(body, LeftOut::Noise));
    if let Some(preview) = denoised.filter(|preview| fits(&preview.text, chars)) {
        return preview;
    }
    let mut body = Preview::default();
    if output.is_bulk() && output.is_complete {
        for counts in columns::counts(&output.rows, room / 100 * COLUMNS_PERCENT) {
            body.push_marker(&counts);
        }
    }
    let room = room - units(&body.text);
    let ranking = rank::best_first(&output, purpose.failed, room);
    body.append(render::best(&output, &ranking, room));
    header.above(body, LeftOut::Anything)
}

/// The head and tail of `text`, cut on line ends. A text within the limit comes back as it is.
pub fn plain(text: &str, handle: Option<u64>, shape: Shape) -> Preview {
    if fits(text, shape.limit()) {
        return Preview::unchanged(text);
    }
    let header = Header::of(text, handle);
    match header.room_within(shape.limit()) {
        Some(room) => header.above(ends::both(text, shape.tail_chars, room), LeftOut::Middle),
        None => header.alone(shape.limit()),
    }
}

/// A text's rows, and what is known of each by its index.
struct Output<'a> {
    rows: Vec<Row<'a>>,
    rarity: Vec<Rarity>,
    relevance: Vec<f32>,
    noise: Vec<Option<Noise>>,
    content: Content,
    /// The rows cover the whole text, rather than a sample of it.
    is_complete: bool,
}

impl<'a> Output<'a> {
    fn read(text: &'a str, purpose: Purpose, row_bytes: usize) -> Self {
        let content = classify(text, purpose.failed);
        let is_bulk = content.is_bulk();
        let asks_for_times = relevance::asks_for_times(purpose);
        let spans = sample::spans(text);
        let mut rows = rows::read(text, &spans, row_bytes, asks_for_times);
        if is_bulk {
            rows = json::join_records(rows, row_bytes);
            clean::squeeze_tables(&mut rows);
        }
        let (rarity, relevance) =
            rayon::join(|| rarity::of(&rows), || relevance::of(&rows, purpose));
        // A passing test is no noise to someone who searched for it, or wants to know how long it took.
        let is_all_wanted = !is_bulk || relevance::is_search(purpose) || asks_for_times;
        let noise = if is_all_wanted {
            vec![None; rows.len()]
        } else {
            noise::find(&rows, &rarity, &relevance)
        };
        Output {
            rows,
            rarity,
            relevance,
            noise,
            content,
            is_complete: spans.len() <= 1,
        }
    }

    fn is_bulk(&self) -> bool {
        self.content.is_bulk()
    }

    fn without_noise(&self) -> Option<Preview> {
        let shown: Vec<usize> = (0..self.rows.len())
            .filter(|&index| self.noise[index].is_none())
            .collect();
        (self.is_bulk() && self.is_complete).then(|| render::rows(self, &shown))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LeftOut {
    Noise,
    Anything,
    Middle,
}

/// A preview's first line: how much is missing, and the way back to it.
struct Header {
    handle: Option<u64>,
    chars: usize,
    lines: usize,
}

impl Header {
    fn of(text: &str, handle: Option<u64>) -> Self {
        Header {
            handle,
            chars: text.chars().count(),
            lines: line_count(text),
        }
    }

    fn line(&self, missing: usize, left_out: LeftOut) -> String {
        let sizes = format!(
            "about {} of {} characters left out{} ({} line{} in all)",
            grouped(missing),
            grouped(self.chars),
            match left_out {
                LeftOut::Noise => ", all padding, repeats or routine",
                LeftOut::Anything | LeftOut::Middle => "",
            },
            grouped(self.lines),
            if self.lines == 1 { "" } else { "s" },
        );
        match self.handle {
            Some(id) => {
                let tools = format!("recall {{id:\"#{id}\", lines:\"a-b\"}} or search_history");
                format!("[Preview of #{id}: {sizes}. Get them with {tools}]")
            }
            None => format!("[Preview: {sizes}]"),
        }
    }

    /// What the header leaves of `limit`.
    fn room_within(&self, limit: usize) -> Option<usize> {
        limit.checked_sub(units(&self.line(self.chars, LeftOut::Anything)) + 1)
    }

    fn above(&self, mut body: Preview, left_out: LeftOut) -> Preview {
        let notes = body
            .markers
            .iter()
            .map(|marker| body.text[marker.clone()].chars().count() + 1);
        // A plain preview counts its one short note as text.
        let ours: usize = if left_out == LeftOut::Middle {
            0
        } else {
            notes.sum()
        };
        let missing = self.chars.saturating_sub(body.text.chars().count() - ours);
        body.text.truncate(body.text.trim_end_matches('\n').len());
        let mut preview = Preview::default();
        preview.push_marker(&self.line(missing, left_out));
        preview.append(body);
        preview
    }

    /// The shortest header, for a limit that has no room for the usual one. Nothing if even that is too long.
    fn alone(&self, limit: usize) -> Preview {
        let line = match self.handle {
            Some(id) => format!("[Preview of #{id}: use recall]"),
            None => "[Preview: all left out]".to_owned(),
        };
        let mut preview = Preview::default();
        if fits(&line, limit) {
            preview.push_marker(&line);
            preview.text.pop();
        }
        preview
    }
}

fn fits(text: &str, room: usize) -> bool {
    head(text, room).len() == text.len()
}

fn hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value)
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
