//! Which lines of a file a pipeline prints.

use super::words::Simple;
use super::{option_letters, program};

/// Which lines of a file a command prints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Print {
    /// Counted from 1.
    pub first_line: usize,
    pub most_lines: usize,
    pub is_numbered: bool,
}

impl Print {
    const WHOLE: Self = Self {
        first_line: 1,
        most_lines: usize::MAX,
        is_numbered: false,
    };

    pub(super) fn is_whole(self) -> bool {
        self.first_line == 1 && self.most_lines == usize::MAX
    }
}

/// The lines that a pipeline prints, if they are one run of its file, as it is.
pub(super) fn of(pipeline: &[Simple]) -> Option<Print> {
    pipeline.iter().try_fold(Print::WHOLE, |print, simple| {
        let arguments: Vec<&str> = simple.words[1..].iter().map(String::as_str).collect();
        let numbered = Print {
            is_numbered: true,
            ..print
        };
        let lines = |first: usize, last: usize| {
            let skipped = first.checked_sub(1)?;
            Some(Print {
                first_line: print.first_line.checked_add(skipped)?,
                most_lines: last.min(print.most_lines).checked_sub(skipped)?,
                ..print
            })
        };
        match (program(simple).as_str(), &arguments[..]) {
            ("sed", ["-n", script, ..]) => match script.strip_suffix('p')?.split_once(',')? {
                (first, "$") => lines(first.parse().ok()?, usize::MAX),
                (first, last) => lines(first.parse().ok()?, last.parse().ok()?),
            },
            ("head", ["-n", count, ..]) => lines(1, count.parse().ok()?),
            ("head", [count, ..]) if count.starts_with('-') => lines(1, count[1..].parse().ok()?),
            ("head", _) => lines(1, 10),
            ("cat", ["-n", ..]) | ("nl", ["-ba", ..]) if print.first_line == 1 => Some(numbered),
            ("cat" | "get-content" | "gc" | "type", _)
                if option_letters(simple).next().is_none() =>
            {
                Some(print)
            }
            _ => None,
        }
    })
}
