//! The text of a file as the conversation last saw it, with later edits applied.

use std::borrow::Cow;

use crate::model::NodeId;
use tideline_text::secrets;

/// Lines past this are not tracked, so that one read at a huge offset costs nothing.
const MAX_LINES: usize = 50_000;

/// Where a line came from.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// The message that holds it.
    pub node: NodeId,
    /// That message's step.
    pub step: u32,
}

/// A known line.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    pub seen: Seen,
    /// The step at which the model last wrote it.
    pub edited: Option<u32>,
}

/// A file, or the output of a call.
#[derive(Debug, Default)]
pub struct Document<'a> {
    /// By line number; `None` for a line that was never shown.
    pub lines: Vec<Option<Line<'a>>>,
    /// Lines from here on were written somewhere in the file, at an unknown number.
    pub numbered: usize,
    /// Whether the lines are all of the file.
    pub is_whole: bool,
}

impl<'a> Document<'a> {
    /// Takes lines that were shown from line `first` on.
    pub fn show(&mut self, first: usize, shown: Vec<Cow<'a, str>>, seen: Seen, is_whole: bool) {
        let start = first.saturating_sub(1).min(MAX_LINES);
        let end = (start + shown.len()).min(MAX_LINES);
        if end > self.numbered {
            self.lines.splice(
                self.numbered..self.numbered,
                (self.numbered..end).map(|_| None),
            );
            self.numbered = end;
        }
        for (slot, text) in self.lines[start..end].iter_mut().zip(shown) {
            let edited = slot.as_ref().and_then(|line| line.edited);
            *slot = Some(Line { text, seen, edited });
        }
        if is_whole {
            self.lines.truncate(end);
            (self.numbered, self.is_whole) = (end, end < MAX_LINES);
        }
    }

    /// Puts `new` in place of `old`. Where `old` is not among the known lines, `new` is kept as a loose piece.
    pub fn edit(&mut self, old: &str, new: &str, everywhere: bool, seen: Seen) {
        let old: Vec<&str> = lines_of(old).collect();
        let written = |text: &str| -> Vec<Option<Line<'a>>> {
            let line = |text: &str| Line {
                text: Cow::Owned(text.to_owned()),
                seen,
                edited: Some(seen.step),
            };
            lines_of(&secrets::mask(text)).map(line).map(Some).collect()
        };
        let mut from = 0;
        while let Some((at, before, after)) =
            (from..self.lines.len()).find_map(|at| self.matches(at, &old))
        {
            let lines = written(&format!("{before}{new}{after}"));
            if at < self.numbered {
                self.numbered = (self.numbered + lines.len()).saturating_sub(old.len());
            }
            from = at + lines.len();
            self.lines.splice(at..at + old.len(), lines);
            if !everywhere {
                break;
            }
        }
        if from == 0 {
            self.is_whole = false;
            self.lines.push(None);
            self.lines.extend(written(new));
        }
    }

    /// If `old` starts on line `at`: what stands before it on its first line, and after it on its last.
    fn matches(&self, at: usize, old: &[&str]) -> Option<(usize, String, String)> {
        let line = |offset: usize| Some(&*self.lines.get(at + offset)?.as_ref()?.text);
        let (before, after) = match old {
            [] | [""] => return None,
            [only] => line(0)?.split_once(only)?,
            [first, middle @ .., last] => {
                let before = line(0)?.strip_suffix(first)?;
                (1..)
                    .zip(middle)
                    .all(|(offset, text)| line(offset) == Some(text))
                    .then_some(())?;
                (before, line(old.len() - 1)?.strip_prefix(last)?)
            }
        };
        Some((at, before.to_owned(), after.to_owned()))
    }
}

/// Unlike `str::lines`, keeps the empty line after a final line end, which an edit may match.
fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(|line| line.trim_end_matches('\r'))
}

/// The lines of `text`, masked as a whole: single lines of a private key would not be recognised.
pub fn masked_lines(text: &str) -> Vec<Cow<'_, str>> {
    match secrets::mask(text) {
        Cow::Borrowed(text) => text.lines().map(Cow::Borrowed).collect(),
        Cow::Owned(text) => text
            .lines()
            .map(|line| Cow::Owned(line.to_owned()))
            .collect(),
    }
}

/// A read's masked lines without their numbers, and the first number, if the tool numbered them.
pub fn unnumbered(output: &str, is_numbered: bool) -> (Option<usize>, Vec<Cow<'_, str>>) {
    let (first, lines) = without_numbers(output, is_numbered);
    let joined = lines.join("\n");
    match secrets::mask(&joined) {
        Cow::Borrowed(_) => (first, lines.into_iter().map(Cow::Borrowed).collect()),
        Cow::Owned(text) => (
            first,
            text.lines()
                .map(|line| Cow::Owned(line.to_owned()))
                .collect(),
        ),
    }
}

fn without_numbers(output: &str, is_numbered: bool) -> (Option<usize>, Vec<&str>) {
    fn split(line: &str) -> Option<(usize, &str)> {
        let line = line.trim_start_matches(' ');
        let (digits, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
        let text = [": ", "\t", "→", ":"]
            .iter()
            .find_map(|mark| rest.strip_prefix(mark))?;
        Some((digits.parse().ok()?, text))
    }
    let all: Vec<&str> = output.lines().collect();
    // The tool's own heading comes first.
    let start = all
        .iter()
        .take(5)
        .position(|line| split(line).is_some())
        .unwrap_or(0);
    let first = all
        .get(start)
        .and_then(|line| split(line))
        .map(|(number, _)| number);
    let run: Vec<&str> = (0..)
        .zip(&all[start..])
        .map_while(|(offset, line)| {
            split(line).filter(|(number, _)| number.checked_sub(offset) == first)
        })
        .map(|(_, text)| text)
        .collect();
    if !run.is_empty() && (run.len() * 2 > all.len() || is_numbered) {
        (first, run)
    } else {
        (None, all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(document: &Document) -> Vec<String> {
        document
            .lines
            .iter()
            .map(|line| {
                line.as_ref()
                    .map_or("?".into(), |line| line.text.to_string())
            })
            .collect()
    }

    #[test]
    fn edits_apply_to_what_was_read() {
        let seen = Seen {
            node: NodeId::FIRST,
            step: 1,
        };
        let (first, lines) = unnumbered(
            "<path>a</path>\r\n<content>\r\n2: let a = 1;\r\n3: use(a);\r\n\r\n(more)",
            true,
        );
        let mut document = Document::default();
        document.show(first.unwrap(), lines, seen, false);
        document.edit("1;\nuse(", "2;\nlog();\nuse(", false, seen);
        document.edit("unseen", "loose", false, seen);
        assert_eq!(
            text(&document),
            ["?", "let a = 2;", "log();", "use(a);", "?", "loose"]
        );
        assert_eq!(document.numbered, 4);
    }
}
