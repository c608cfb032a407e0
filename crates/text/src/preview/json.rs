//! JSON as one row a record, so that a value is judged and shown with the id beside it.
//!
//! This works on lines and brackets rather than on a parse, so it also takes JSON that is cut off or stands inside a log, and no
//! number or string is ever rewritten.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{pattern, rows::Row, rules};

/// Brackets deeper than this are plain text, which bounds the number of rows.
const MAX_DEPTH: usize = 16;
/// Shorter members share a row, so that a list of numbers does not take one for each.
const MIN_MEMBER_BYTES: usize = 16;

/// One line of indented JSON: a scalar or bracket, perhaps after a key.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""([^"\\]|\\.)*""#;
    pattern(&format!(
        r"^\s*({string} ?: +)?([\[{{]|({string}|-?\d[\d.eE+-]*|true|false|null|[\]}}]|\[ ?\]|\{{ ?\}}),?)$"
    ))
});

/// Whether a row starts as an object or one of its members does.
pub(super) fn is_member(text: &str) -> bool {
    text.trim_start().starts_with(['{', '"'])
}

/// Where to cut a long line of JSON, as if it had been indented and joined: the end and depth of each piece.
pub(super) fn pieces(line: &str, row_bytes: usize) -> Vec<(usize, usize)> {
    let mut pieces: Vec<(usize, usize)> = Vec::new();
    // The index of the piece that ends with each open bracket.
    let mut open: Vec<usize> = Vec::new();
    let (mut in_string, mut is_escaped, mut too_deep) = (false, false, 0);
    let start_of =
        |pieces: &[(usize, usize)], index: usize| pieces[..index].last().map_or(0, |piece| piece.0);
    for (at, byte) in line.bytes().enumerate() {
        let start = start_of(&pieces, pieces.len());
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' if open.len() == MAX_DEPTH => too_deep += 1,
            b'}' | b']' if too_deep > 0 => too_deep -= 1,
            b'{' | b'[' => {
                pieces.push((at + 1, open.len()));
                open.push(pieces.len() - 1);
            }
            b'}' | b']' => match open.pop() {
                Some(first) if at - start_of(&pieces, first) < row_bytes => pieces.truncate(first),
                _ if at > start => pieces.push((at, open.len() + 1)),
                _ => {}
            },
            b',' if at - start >= MIN_MEMBER_BYTES || line[start..].starts_with(['}', ']']) => {
                pieces.push((at + 1, open.len()));
            }
            _ => {}
        }
    }
    pieces.push((line.len(), open.len()));
    pieces
}

/// Joins the rows of each outermost object or array that fits in `row_bytes`, and drops the indentation of the rest.
pub(super) fn join_records(rows: Vec<Row>, row_bytes: usize) -> Vec<Row> {
    let mut joined: Vec<Row> = Vec::with_capacity(rows.len());
    // The brackets still open: where each is in `joined`, and how many bytes came before it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut bytes = 0;
    for mut row in rows {
        if !row.is_line() {
            // A long string. Its record is too large to join, but goes on.
            bytes += row_bytes;
            joined.push(row);
            continue;
        }
        if row.follows_skip {
            open.clear();
        }
        let opens = row.text.ends_with(['{', '[']);
        if (open.is_empty() && !opens) || !LINE.is_match(row.text.as_bytes()) {
            open.clear();
            joined.push(row);
            continue;
        }
        row.text = row.text.trim_start().to_owned().into();
        let closes = row.text.starts_with(['}', ']']);
        if opens {
            open.push((joined.len(), bytes));
        }
        bytes += row.text.len();
        joined.push(row);
        if closes
            && let Some((start, before)) = open.pop()
            && bytes - before <= row_bytes
        {
            let members = joined.split_off(start + 1);
            let record = &mut joined[start];
            for member in members {
                record.text.to_mut().push_str(&member.text);
                record.last_line = member.last_line;
            }
            record.kind = rules::kind(&record.text);
        }
    }
    joined
}
