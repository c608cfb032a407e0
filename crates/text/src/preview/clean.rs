//! Lines as a terminal would show them, without what only clutters.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Regex, bytes};

use super::{pattern, rows::Row, rules::Kind};

/// Terminal escapes (also as `^[`, which is how some CI systems store them) and other control characters.
static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?:\x1b|\^\[)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|[\x00-\x08\x0a-\x1f\x7f\u{feff}]",
    )
    .expect("built-in patterns are valid")
});

/// The time that GitHub's runner puts before every line, after the job and step that `gh run view --log` adds.
static RUNNER_STAMP: LazyLock<bytes::Regex> =
    LazyLock::new(|| pattern(r"^([^\t]+\t[^\t]+\t)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z( |$)"));

/// A date or time that a program put before its own message.
static TIMESTAMP: LazyLock<bytes::Regex> = LazyLock::new(|| {
    pattern(r"^\[?(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?\]?\s+")
});

/// Lines where a space may be the point: a side of a diff, carets, indentation after a prefix, a tree.
static ALIGNED: LazyLock<bytes::Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(\d+ +)*[-+<>?] |^[-+]\w|\^",
        r"|(\d[:)-]|\||│|^\[[^\]]*\]) {3}|\t |├|└",
    ))
});

/// `line` without colour codes and control characters.
pub fn printable(line: &str) -> Cow<'_, str> {
    // Without an early exit the check compiles to vector instructions, and most lines need no more.
    let suspect = line.bytes().fold(false, |any, byte| {
        any | (byte < b' ') | matches!(byte, b'^' | 0x7f | 0xef)
    });
    if suspect {
        UNPRINTABLE.replace_all(line, "")
    } else {
        Cow::Borrowed(line)
    }
}

/// `line` without colours, trailing space, and the states of a progress bar that were drawn over.
pub(super) fn clean(line: &str) -> Cow<'_, str> {
    let line = line.trim_end();
    if !line.contains('\r') {
        return match printable(line) {
            Cow::Borrowed(line) => Cow::Borrowed(line),
            Cow::Owned(line) => Cow::Owned(line.trim_end().to_owned()),
        };
    }
    let states = line.split('\r').map(printable);
    let mut states = states.filter(|state| !state.trim().is_empty()).peekable();
    let mut kept = Vec::new();
    while let Some(state) = states.next() {
        let is_progress =
            |next: &Cow<str>| state.contains('%') || letters(&state).eq(letters(next));
        if !states.peek().is_some_and(is_progress) {
            kept.push(state.trim_end().to_owned());
        }
    }
    Cow::Owned(kept.join(" "))
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphabetic())
}

/// The job and step before a CI runner's time (often empty), and the rest of `line` after it.
pub(super) fn split_runner_stamp(line: &str) -> Option<(&str, &str)> {
    let (stamp, rest) = line.split_at(RUNNER_STAMP.find(line.as_bytes())?.end());
    Some((&stamp[..stamp.rfind('\t').unwrap_or(0)], rest))
}

/// What a line says, without its indentation and time.
pub(super) fn message(line: &str) -> &str {
    let line = split_runner_stamp(line)
        .map_or(line, |(_, rest)| rest)
        .trim_start();
    &line[TIMESTAMP.find(line.as_bytes()).map_or(0, |time| time.end())..]
}

/// Narrows the padding between columns to two spaces, in rows that stand near another padded row.
pub(super) fn squeeze_tables(rows: &mut [Row]) {
    let is_padded = |row: &Row| {
        let text = row.text.trim_start();
        row.is_line()
            && text.contains("   ")
            && !ALIGNED.is_match(text.as_bytes())
            && !matches!(row.kind, Kind::Diagnostic | Kind::Value)
            && !text.starts_with(['"', '{'])
    };
    let padded: Vec<bool> = rows.iter().map(is_padded).collect();
    for (index, row) in rows.iter_mut().enumerate() {
        // A rule may stand between a heading and its table.
        let nearby = padded[index.saturating_sub(2)..].iter().take(5);
        if padded[index] && nearby.filter(|&&is_padded| is_padded).count() > 1 {
            let cells = row.text.trim_start();
            let indent = &row.text[..row.text.len() - cells.len()];
            let cells = cells
                .split("  ")
                .map(str::trim)
                .filter(|cell| !cell.is_empty());
            row.text = Cow::Owned(format!("{indent}{}", cells.collect::<Vec<_>>().join("  ")));
        }
    }
}
