//! Lines as a terminal would show them, without what only clutters.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Regex, bytes};

use super::{head, pattern, tail};

/// Terminal escapes (also as `^[`, which is how some CI systems store them) and other control characters.
static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?:\x1b|\^\[)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|[\x00-\x08\x0a-\x1f\x7f\u{feff}]",
    )
    .expect("built-in patterns are valid")
});

/// A leading date or time, with the job and step columns that `gh run view --log` puts before it.
static TIMESTAMP: LazyLock<bytes::Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?:[^\t]+\t[^\t]+\t)?\d{4}-\d\d-\d\dT[\d:.]+Z",
        r"|\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?)(?:\s|$)",
    ))
});

/// `line` without colour codes and control characters.
pub(crate) fn printable(line: &str) -> Cow<'_, str> {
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

/// `line` without colour codes, timestamp and outer space.
pub(super) fn clean(line: &str) -> Cow<'_, str> {
    fn bare(line: &str) -> &str {
        line[TIMESTAMP
            .find(line.as_bytes())
            .map_or(0, |stamp| stamp.end())..]
            .trim()
    }
    match printable(line) {
        Cow::Borrowed(line) => Cow::Borrowed(bare(line)),
        Cow::Owned(line) => Cow::Owned(bare(&line).to_owned()),
    }
}

/// `line` within `room` units. The middle goes, because messages often end with their cause.
pub(super) fn shortened(line: &str, room: usize) -> String {
    if head(line, room).len() == line.len() {
        return line.to_owned();
    }
    format!(
        "{}…{}",
        head(line, room - room / 4 - 1),
        tail(line, room / 4)
    )
}

/// A hash that is the same for lines that differ only in their numbers. Zero stays apart: `0 failed` is good news.
pub(super) fn fingerprint(line: &str) -> u64 {
    let mut hash = 0;
    let mut number = None;
    for byte in line.bytes().chain([b'\n']) {
        if byte.is_ascii_digit() {
            number = number.max(Some(byte.min(b'1')));
        } else {
            let symbol = u64::from(byte) | u64::from(number.take().unwrap_or(0)) << 8;
            hash = mix(hash, symbol);
        }
    }
    hash
}

/// A hash of a line's plain words, which is the same for one message about different paths, numbers and quoted names.
pub(super) fn wording(line: &str) -> u64 {
    let words = line
        .as_bytes()
        .split(|&byte| byte == b' ')
        .map(|word| word.strip_suffix(b":").unwrap_or(word));
    let plain = words.filter(|word| {
        word.iter()
            .all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
    });
    plain
        .flatten()
        .fold(0, |hash, &byte| mix(hash, byte.into()))
}

fn mix(hash: u64, symbol: u64) -> u64 {
    (hash ^ symbol)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(23)
}
