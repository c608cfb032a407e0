//! Exact paging through a text, by line range and byte cursor.

use std::str::FromStr;

use memchr::{memchr_iter, memrchr};

/// A range of lines, counted from 1, with both ends included. A `last` past the end means "to the end".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    /// The first line.
    pub first: usize,
    /// The last line.
    pub last: usize,
}

/// One page of the selected lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page<'a> {
    /// The page, byte for byte, with its line ends.
    pub text: &'a str,
    /// The line on which the page starts; 0 for an empty text.
    pub first_line: usize,
    /// The line on which the page ends; 0 for an empty text.
    pub last_line: usize,
    /// Lines in the whole text.
    pub total_lines: usize,
    /// Where the page starts, in bytes from the start of the selected lines.
    pub offset: usize,
    /// The offset of the next page of the same lines, if there is one.
    pub next_offset: Option<usize>,
}

/// Why a page cannot be given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PageError {
    /// The text, whose opening is quoted, is no line range.
    #[error("{0:?} is not a line range. Use \"10-40\", \"10\" or \"10-\"; lines count from 1.")]
    Malformed(String),
    /// The range ends before it starts.
    #[error("The line range {}-{} is reversed. Use \"{}-{}\".", .0.first, .0.last, .0.last.max(1), .0.first)]
    Reversed(Lines),
    /// The range starts outside the text.
    #[error("There is no line {line}. Lines count from 1, and this text has {total_lines}.")]
    NoSuchLine {
        /// The line asked for.
        line: usize,
        /// Lines in the text.
        total_lines: usize,
    },
    /// The offset is past the selection or inside a character.
    #[error(
        "No page starts at offset {offset} of these {bytes} bytes. Use 0, or the offset that the previous page gave, \
         with the same lines."
    )]
    BadOffset {
        /// The offset asked for.
        offset: usize,
        /// The size of the selection.
        bytes: usize,
    },
}

impl FromStr for Lines {
    type Err = PageError;

    fn from_str(range: &str) -> Result<Self, PageError> {
        let malformed = || PageError::Malformed(crate::cut::opening(range, 40));
        let number = |digits: &str| digits.parse::<usize>().map_err(|_| malformed());
        let is_separator = |c: char| c.is_whitespace() || "-:.~–—：～".contains(c);
        let range = range.trim();
        let (first, last) = match range.split_once(is_separator) {
            None => (number(range)?, number(range)?),
            Some((first, rest)) => match rest.trim_start_matches(is_separator) {
                "" => (number(first)?, usize::MAX),
                last => (number(first)?, number(last)?),
            },
        };
        if first == 0 {
            return Err(malformed());
        }
        Lines { first, last }.ordered()
    }
}

impl Lines {
    fn ordered(self) -> Result<Self, PageError> {
        if self.first > self.last {
            Err(PageError::Reversed(self))
        } else {
            Ok(self)
        }
    }
}

/// The page of `lines` (or of the whole text) that starts `offset` bytes into them.
///
/// A page has at most `max_bytes`, but always at least one character. It ends on a line end unless one line is too
/// long for it. Following `next_offset` yields the selection byte for byte, whatever the size of each page.
pub fn page<'a>(
    text: &'a str,
    lines: Option<Lines>,
    offset: usize,
    max_bytes: usize,
) -> Result<Page<'a>, PageError> {
    let total_lines = line_count(text);
    let (first, selection) = match lines {
        Some(lines) => (lines.first, select(text, lines.ordered()?, total_lines)?),
        None => (total_lines.min(1), text),
    };
    let (before, rest) = selection
        .split_at_checked(offset)
        .filter(|(_, rest)| offset == 0 || !rest.is_empty())
        .ok_or(PageError::BadOffset {
            offset,
            bytes: selection.len(),
        })?;
    let text = &rest[..page_length(rest, max_bytes)];
    let first_line = first + line_ends(before);
    Ok(Page {
        text,
        first_line,
        last_line: first_line + line_count(text).saturating_sub(1),
        total_lines,
        offset,
        next_offset: (text.len() < rest.len()).then_some(offset + text.len()),
    })
}

/// How many lines `text` has. A final line end starts no new line.
pub fn line_count(text: &str) -> usize {
    line_ends(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// How many line ends `text` has.
pub(crate) fn line_ends(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

fn select(text: &str, lines: Lines, total_lines: usize) -> Result<&str, PageError> {
    if !(1..=total_lines).contains(&lines.first) {
        return Err(PageError::NoSuchLine {
            line: lines.first,
            total_lines,
        });
    }
    let mut starts =
        std::iter::once(0).chain(memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
    let start = starts.nth(lines.first - 1).unwrap_or(text.len());
    let end = starts.nth(lines.last - lines.first).unwrap_or(text.len());
    Ok(&text[start..end])
}

fn page_length(rest: &str, max_bytes: usize) -> usize {
    if rest.len() <= max_bytes {
        return rest.len();
    }
    match memrchr(b'\n', &rest.as_bytes()[..max_bytes]) {
        Some(line_end) => line_end + 1,
        None => rest
            .floor_char_boundary(max_bytes)
            .max(rest.ceil_char_boundary(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_parse_as_people_type_them() {
        for range in ["10-40", " 10 - 40 ", "10:40", "10 40", "10..40", "10–40"] {
            assert_eq!(
                range.parse(),
                Ok(Lines {
                    first: 10,
                    last: 40
                }),
                "{range}"
            );
        }
        assert_eq!(
            "10".parse(),
            Ok(Lines {
                first: 10,
                last: 10
            })
        );
        assert_eq!(
            "10-".parse(),
            Ok(Lines {
                first: 10,
                last: usize::MAX
            })
        );
        for range in ["", "a-b", "-5", "0-3", "1-2-3", "99999999999999999999999"] {
            assert_eq!(
                range.parse::<Lines>(),
                Err(PageError::Malformed(range.into()))
            );
        }
    }

    #[test]
    fn errors_say_what_is_valid() {
        let message = |lines, offset| page("中\nb\n", lines, offset, 9).unwrap_err().to_string();
        assert_eq!(
            message(Some(Lines { first: 2, last: 1 }), 0),
            "The line range 2-1 is reversed. Use \"1-2\"."
        );
        assert!(message(Some(Lines { first: 3, last: 4 }), 0).ends_with("this text has 2."));
        assert!(message(Some(Lines { first: 0, last: 1 }), 0).starts_with("There is no line 0."));
        for offset in [1, 6, 7] {
            assert!(message(None, offset).contains("of these 6 bytes. Use 0"));
        }
    }

    #[test]
    fn a_page_ends_on_a_line_end_where_it_can() {
        let expected = Page {
            text: "two\r\n",
            first_line: 2,
            last_line: 2,
            total_lines: 3,
            offset: 0,
            next_offset: Some(5),
        };
        assert_eq!(
            page(
                "one\r\ntwo\r\nthree",
                Some(Lines { first: 2, last: 99 }),
                0,
                8
            ),
            Ok(expected)
        );
        assert_eq!(page("😀😀", None, 0, 6).unwrap().text, "😀");
        assert_eq!(
            page("", None, 0, 6).map(|page| (page.text, page.next_offset)),
            Ok(("", None))
        );
    }

    #[test]
    fn pages_of_any_size_add_up_to_the_selection() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["a", "word ", "\n", "\r\n", "中", "😀", "\u{feff}"];
        for _ in 0..2000 {
            let text: String = (0..random.usize(1..80))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let all: Vec<&str> = text.split_inclusive('\n').collect();
            let first = random.usize(1..=all.len());
            let lines = random.bool().then(|| Lines {
                first,
                last: first + random.usize(..9),
            });
            let Lines { first, last } = lines.unwrap_or(Lines {
                first: 1,
                last: all.len(),
            });
            let (mut joined, mut next) = (String::new(), Some(0));
            while let Some(offset) = next {
                let max_bytes = random.usize(..30);
                let page = page(&text, lines, offset, max_bytes).unwrap();
                assert!((1..=max_bytes.max(4)).contains(&page.text.len()));
                assert_eq!(page.first_line, first + joined.matches('\n').count());
                assert!(
                    all[page.first_line - 1..page.last_line]
                        .concat()
                        .contains(page.text)
                );
                joined.push_str(page.text);
                next = page.next_offset;
            }
            assert_eq!(joined, all[first - 1..last.min(all.len())].concat());
        }
    }
}
