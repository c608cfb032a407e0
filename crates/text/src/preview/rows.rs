//! Walking a text from any point, in time that does not depend on the length of its lines.

use memchr::{memchr2, memrchr2};

/// How far a row reaches from the point where it was found.
const REACH_BYTES: usize = 1_000;

/// A line, one redraw of a line (ended by a lone CR), or a piece of a very long line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    pub start: usize,
    pub end: usize,
}

impl Row {
    /// The row around byte `at`.
    pub fn around(text: &str, at: usize) -> Row {
        let bytes = text.as_bytes();
        let from = text.floor_char_boundary(at.saturating_sub(REACH_BYTES));
        let to = text.ceil_char_boundary(at + REACH_BYTES);
        Row {
            start: memrchr2(b'\n', b'\r', &bytes[from..at]).map_or(from, |found| from + found + 1),
            end: memchr2(b'\n', b'\r', &bytes[at..to]).map_or(to, |found| at + found),
        }
    }

    /// The row of `line`, which is a slice of `text`.
    pub fn of(text: &str, line: &str) -> Row {
        Row::around(text, offset_in(text, line))
    }

    pub fn text(self, text: &str) -> &str {
        &text[self.start..self.end]
    }

    pub fn starts_line(self, text: &str) -> bool {
        self.start == 0 || matches!(text.as_bytes()[self.start - 1], b'\n' | b'\r')
    }

    pub fn ends_line(self, text: &str) -> bool {
        matches!(text.as_bytes().get(self.end), None | Some(b'\n' | b'\r'))
    }

    /// Whether a terminal would have drawn something else over this row.
    fn is_overwritten(self, text: &str) -> bool {
        matches!(text.as_bytes()[self.end..], [b'\r', next, ..] if next != b'\n' && next != b'\r')
    }
}

/// Where `part`, a slice of `text`, starts in it.
pub(super) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

/// The lines that a reader sees from byte `from` on, among the next `steps` rows.
pub(super) fn after(text: &str, from: usize, steps: usize) -> impl Iterator<Item = Row> {
    let row_at = move |at: usize| (at < text.len()).then(|| Row::around(text, at));
    visible(
        text,
        std::iter::successors(row_at(from), move |row| row_at(row.end + 1)).take(steps),
    )
}

/// The lines that a reader sees before byte `to`, nearest first, among the previous `steps` rows.
pub(super) fn before(text: &str, to: usize, steps: usize) -> impl Iterator<Item = Row> {
    let row_before = move |at: usize| at.checked_sub(1).map(|at| Row::around(text, at));
    visible(
        text,
        std::iter::successors(row_before(to), move |row| row_before(row.start)).take(steps),
    )
}

fn visible(text: &str, rows: impl Iterator<Item = Row>) -> impl Iterator<Item = Row> {
    rows.filter(|row| row.start < row.end && row.starts_line(text) && !row.is_overwritten(text))
}
