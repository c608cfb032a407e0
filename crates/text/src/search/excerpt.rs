//! How much of the text around a match is shown.

use std::ops::Range;

use memchr::{memchr, memrchr};

// Sizes are in bytes, which follow tokens more evenly across scripts than characters do.

/// A line up to this size is shown whole. It is about two sentences.
pub(super) const LINE_BYTES: usize = 360;
/// How far before its match a long line is shown, at most. Answers more often follow their subject.
const LEAD_BYTES: usize = 110;
/// The room for a line of context before the match, and for those after it.
const BEFORE_BYTES: usize = 140;
const AFTER_BYTES: usize = 240;
const LINES_AFTER: usize = 2;
/// How far a cut moves so as not to split a word.
const WORD_BYTES: usize = 20;
/// The last is a line end inside JSON.
const SENTENCE_ENDS: [&str; 7] = [". ", "? ", "! ", "。", "？", "！", "\\n"];

/// The line that holds `matched`, or its part around `matched` if it is long.
pub(super) fn focus(text: &str, matched: Range<usize>) -> Range<usize> {
    let bytes = text.as_bytes();
    // Bounded, or each match in a text of one line would read all of it.
    let floor = text.ceil_char_boundary(matched.start.saturating_sub(LINE_BYTES + 1));
    let ceiling = text.floor_char_boundary(matched.start + LINE_BYTES + 1);
    let line_start =
        memrchr(b'\n', &bytes[floor..matched.start]).map_or(floor, |at| floor + at + 1);
    let line_end =
        memchr(b'\n', &bytes[matched.start..ceiling]).map_or(ceiling, |at| matched.start + at);
    let is_whole = starts_line(text, line_start) && ends_line(text, line_end);
    if is_whole && line_end - line_start <= LINE_BYTES {
        return line_start..line_end;
    }

    let spare = LINE_BYTES.saturating_sub(matched.len());
    let lead = LEAD_BYTES
        .min(spare / 2)
        .max(LINE_BYTES.saturating_sub(line_end - matched.start));
    let mut start = text
        .ceil_char_boundary(matched.start.saturating_sub(lead))
        .max(line_start);
    if !starts_line(text, start) {
        start += sentence_start(&text[start..matched.start]);
    }
    let end = text.floor_char_boundary(start + LINE_BYTES).min(line_end);
    start..cut_end(text, matched.end.min(end)..end)
}

/// `focus` with a line before it and two after it. Lines that say nothing are passed over.
pub(super) fn with_context(text: &str, focus: Range<usize>) -> Range<usize> {
    let mut range = focus.clone();
    if starts_line(text, focus.start) {
        let floor = text.ceil_char_boundary(focus.start.saturating_sub(BEFORE_BYTES));
        let mut start = focus.start;
        for line in text[floor..focus.start].split_inclusive('\n').rev() {
            start -= line.len();
            if !is_blank(line) {
                range.start = start;
                break;
            }
        }
        if range.start < focus.start && !starts_line(text, range.start) {
            range.start += word_start(&text[range.start..focus.start]);
        }
    }
    if ends_line(text, focus.end) {
        let ceiling = text.floor_char_boundary(focus.end + AFTER_BYTES);
        let (mut end, mut lines) = (focus.end, 0);
        for line in text[focus.end..ceiling].split_inclusive('\n') {
            let line_end = end + line.trim_end_matches('\n').len();
            // The stump of a line is worth showing only right after the match.
            if lines == LINES_AFTER || (lines > 0 && !ends_line(text, line_end)) {
                break;
            }
            if !is_blank(line) {
                range.end = cut_end(text, end..line_end);
                lines += 1;
            }
            end += line.len();
        }
    }
    range
}

pub(super) fn starts_line(text: &str, at: usize) -> bool {
    at == 0 || text.as_bytes()[at - 1] == b'\n'
}

pub(super) fn ends_line(text: &str, at: usize) -> bool {
    matches!(text.as_bytes()[at..], [] | [b'\n', ..] | [b'\r', b'\n', ..])
}

/// Whether `line` has only brackets and white space, apart from a line number.
pub(super) fn is_blank(line: &str) -> bool {
    !without_line_number(line).contains(char::is_alphanumeric)
}

/// `line` without the number that a tool for reading files puts before it.
pub(super) fn without_line_number(line: &str) -> &str {
    let line = line.trim();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let Some(body) = rest.strip_prefix(['→', '\t', ':', '|']) else {
        return line;
    };
    // 12:30 is a time, and 80:8080 a pair of ports.
    let is_value = rest.starts_with(':') && body.starts_with(|c: char| c.is_ascii_digit());
    if rest.len() == line.len() || is_value {
        line
    } else {
        body
    }
}

/// Where the first whole sentence of `lead` starts, or else its first whole word.
fn sentence_start(lead: &str) -> usize {
    let ends = SENTENCE_ENDS
        .iter()
        .filter_map(|end| Some(lead.find(end)? + end.len()));
    ends.min().unwrap_or_else(|| word_start(lead))
}

fn word_start(text: &str) -> usize {
    let space = text.bytes().take(WORD_BYTES).position(|byte| byte == b' ');
    space.map_or(0, |at| at + 1)
}

/// The end of `range`, moved back to a space if it would split a word.
fn cut_end(text: &str, range: Range<usize>) -> usize {
    if ends_line(text, range.end) {
        return range.end;
    }
    let space = text[range.clone()]
        .bytes()
        .rev()
        .take(WORD_BYTES)
        .position(|byte| byte == b' ');
    space.map_or(range.end, |back| range.end - back - 1)
}
