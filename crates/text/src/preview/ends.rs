//! The two ends of a text, word for word.

use super::{Preview, head, tail, units};
use crate::page::{line_count, line_ends};

/// The head and tail of `text` within `room`, around a line that names what lies between them.
pub(super) fn both(text: &str, tail_chars: usize, room: usize) -> Preview {
    let lines = line_count(text);
    let Some(room) = room.checked_sub(units(&gap(lines, lines + 1)) + 2) else {
        return Preview::default();
    };
    let end = tail(text, tail_chars.min(room));
    let rest = &text[..text.len() - end.len()];
    // A cut moves to a line end unless that gives up most of the piece.
    let end = match end.split_once('\n') {
        Some((partial, whole)) if !rest.ends_with('\n') && partial.len() <= 3 * whole.len() => {
            whole
        }
        _ if rest.ends_with(is_in_word) => unless_far(end, end.trim_start_matches(is_in_word)),
        _ => end,
    };
    let start = head(rest, room - tail_chars.min(room));
    let start = match start.rfind('\n') {
        Some(line_end) if line_end >= start.len() / 4 => &start[..=line_end],
        _ if text[start.len()..].starts_with(is_in_word) => {
            unless_far(start, start.trim_end_matches(is_in_word))
        }
        _ => start,
    };
    let first = line_ends(start) + 1;
    let last = line_count(&text[..text.len() - end.len()]);
    let mut body = Preview::unchanged(start.strip_suffix('\n').unwrap_or(start));
    body.text.push('\n');
    body.push_marker(&gap(first, last));
    body.text.push_str(end);
    body
}

/// Half of an id or a path would pass for a whole one, so a cut inside a line moves out of such a word.
fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-./".contains(c)
}

fn unless_far<'a>(piece: &'a str, trimmed: &'a str) -> &'a str {
    if trimmed.len() >= piece.len() / 2 {
        trimmed
    } else {
        piece
    }
}

fn gap(first: usize, last: usize) -> String {
    if first < last {
        format!("[… lines {first}-{last} …]")
    } else {
        format!("[… in line {first} …]")
    }
}
