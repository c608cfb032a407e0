//! Cuts that never split a character. A "char" is a Unicode scalar value everywhere in this crate.

use std::borrow::Cow;

/// The first `chars` characters of `text`.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices()
        .nth(chars)
        .map_or(text, |(end, _)| &text[..end])
}

/// The last `chars` characters of `text`.
pub fn tail(text: &str, chars: usize) -> &str {
    match chars.checked_sub(1) {
        Some(last) => text
            .char_indices()
            .nth_back(last)
            .map_or(text, |(start, _)| &text[start..]),
        None => "",
    }
}

/// Whether `text` has more than `chars` characters, without reading all of a long one.
pub fn longer_than(text: &str, chars: usize) -> bool {
    head(text, chars).len() < text.len()
}

/// The start of `text` on one line of at most `chars` characters, with `…` where it goes on.
pub fn opening(text: &str, chars: usize) -> String {
    let mut line = String::new();
    let mut length = 0;
    for word in text.split_whitespace() {
        if length > 0 {
            line.push(' ');
            length += 1;
        }
        let word = head(word, chars + 1);
        line.push_str(word);
        length += word.chars().count();
        if length > chars {
            return format!("{}…", head(&line, chars.saturating_sub(1)).trim_end());
        }
    }
    line
}

/// Whether `c` is a common Chinese character.
pub fn is_han(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c)
}

/// `text`, or its start and end with a note of what lies between.
pub fn excerpt(text: &str, chars: usize) -> Cow<'_, str> {
    // The note would be longer than a smaller gap.
    if !longer_than(text, chars + 60) {
        return Cow::Borrowed(text);
    }
    let (start, end) = (head(text, chars * 3 / 4), tail(text, chars / 4));
    let missing = text[start.len()..text.len() - end.len()].chars().count();
    Cow::Owned(format!(
        "{start} [… {} characters …] {end}",
        grouped(missing)
    ))
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_count_characters_not_bytes() {
        assert_eq!(
            (head("a😀中b", 2), tail("a😀中b", 2), tail("ab", 0)),
            ("a😀", "中b", "")
        );
        assert!(longer_than("中文字", 2) && !longer_than("中文字", 3));
    }

    #[test]
    fn an_opening_is_one_line_and_says_when_it_is_cut() {
        assert_eq!(opening("fix\n  the build", 20), "fix the build");
        assert_eq!(opening("fix\n  the build", 8), "fix the…");
    }

    #[test]
    fn numbers_are_grouped_in_thousands() {
        assert_eq!(
            [grouped(999), grouped(1000), grouped(1_020_003)],
            ["999", "1,000", "1,020,003"]
        );
    }
}
