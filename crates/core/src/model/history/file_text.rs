//! The lines of a file that a read showed.

use std::ops::Range;

use super::ToolInvocation;
use crate::model::Action;

/// A tool's own heading, before the first numbered line, is no longer than this.
const HEADING_LINES: usize = 5;

/// One run of one file.
#[derive(Debug, PartialEq)]
pub struct FileText<'a> {
    pub path: &'a str,
    /// How many lines of the file come before it.
    pub skipped: usize,
    /// Without their numbers.
    pub lines: Vec<&'a str>,
    /// How many lines the file has, where that is known.
    pub file_lines: Option<usize>,
}

impl FileText<'_> {
    /// Counted from 0.
    pub fn range(&self) -> Range<usize> {
        self.skipped..self.skipped + self.lines.len()
    }
}

impl<'a> ToolInvocation<'a> {
    /// What it read, if its output is one run of one file.
    pub fn file_text(&self) -> Option<FileText<'a>> {
        let facts = self
            .shown?
            .result()
            .filter(|facts| facts.status.is_success())?;
        let output: Vec<&str> = self.output().lines().collect();
        let (path, first_line, numbered, asked) = match self.action() {
            Action::Read {
                path,
                first_line,
                has_limit,
            } => {
                let first_line = (*first_line as usize).max(1);
                let numbered = without_numbers(&output, first_line);
                // In a tool that does not number lines, a few may still open with a count.
                let is_numbered = facts.is_numbered || numbered.len() * 2 > output.len();
                (
                    path,
                    first_line,
                    is_numbered.then_some(numbered),
                    (!has_limit && !facts.has_more).then_some(usize::MAX),
                )
            }
            Action::Shell(shell) => {
                let print = shell.print?;
                let numbered = print
                    .is_numbered
                    .then(|| without_numbers(&output, print.first_line));
                (
                    &shell.files_read[0],
                    print.first_line,
                    numbered,
                    Some(print.most_lines),
                )
            }
            _ => return None,
        };
        let lines = numbered.unwrap_or(output);
        let skipped = first_line - 1;
        let ended_early =
            asked.is_some_and(|asked| lines.len() < asked) && (skipped == 0 || !lines.is_empty());
        let is_other_matter = self
            .shown
            .is_some_and(|node| node.full_text.is_some() || !node.message.images.is_empty());
        let file_lines = facts
            .file_lines
            .or(ended_early.then_some(skipped + lines.len()));
        Some(FileText {
            path,
            skipped,
            lines,
            file_lines,
        })
        .filter(|_| !is_other_matter)
    }
}

/// The lines that are numbered from `first` on, without their numbers.
fn without_numbers<'a>(output: &[&'a str], first: usize) -> Vec<&'a str> {
    let text = |line: &'a str, number: usize| {
        let rest = line
            .trim_start_matches(' ')
            .strip_prefix(&number.to_string())?;
        [": ", "\t", "→", "  ", ":"]
            .iter()
            .find_map(|mark| rest.strip_prefix(mark))
    };
    let start = output
        .iter()
        .take(HEADING_LINES)
        .position(|line| text(line, first).is_some());
    let from_first = output[start.unwrap_or(output.len())..].iter().zip(first..);
    from_first
        .map_while(|(line, number)| text(line, number))
        .collect()
}
