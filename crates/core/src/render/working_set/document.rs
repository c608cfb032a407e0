//! What the model knows of one file: the runs of lines that it read or wrote, with its edits applied.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::NodeId;

/// Where the model knows a line from.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// The message that holds it.
    pub node: NodeId,
    /// The step at which the model wrote it, if it did.
    pub written: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    pub seen: Seen,
}

/// Lines that follow each other in the file.
#[derive(Debug)]
pub struct Run<'a> {
    /// How many lines come before it, where that is known.
    pub skipped: Option<usize>,
    pub lines: Vec<Line<'a>>,
}

#[derive(Debug, Default)]
pub struct Document<'a> {
    pub runs: Vec<Run<'a>>,
    /// Whether the model has known all of the file.
    pub was_whole: bool,
}

impl<'a> Document<'a> {
    /// Takes lines that stand after the first `skipped`. If they are the whole file, nothing else is left.
    pub fn show(&mut self, skipped: usize, texts: &[&'a str], seen: Seen, is_whole: bool) {
        // Reading its own lines again leaves them the model's own.
        let known = self.runs.iter().flat_map(|run| &run.lines);
        let own: FxHashMap<&str, u32> = known
            .filter_map(|line| Some((&*line.text, line.seen.written?)))
            .filter(|(text, _)| tells(text))
            .collect();
        let line = |&text: &&'a str| Line {
            text: text.into(),
            seen: Seen {
                written: seen.written.or(own.get(text).copied()),
                ..seen
            },
        };
        let mut lines: Vec<Line> = texts.iter().map(line).collect();
        if is_whole {
            self.runs.clear();
            self.was_whole = true;
        }

        let (mut start, end) = (skipped, skipped + lines.len());
        self.forget_lines(texts, |run| run.skipped.is_none());
        let touches = |run: &mut Run| {
            run.skipped
                .is_some_and(|own| own <= end && skipped <= own + run.lines.len())
        };
        let mut displaced = Vec::new();
        for mut run in self.runs.extract_if(.., touches) {
            let own = run.skipped.unwrap_or(skipped);
            let after = run.lines.split_off((end - own).min(run.lines.len()));
            let shared = run.lines.split_off(skipped.saturating_sub(own));
            let again = &texts[own.saturating_sub(skipped)..];
            if shared
                .iter()
                .zip(again)
                .all(|(line, text)| line.text == *text)
            {
                start -= run.lines.len();
                lines.splice(..0, run.lines);
                lines.extend(after);
            } else {
                // The file has changed in between, so the older lines may stand anywhere now.
                displaced.extend([run.lines, after]);
            }
        }
        self.runs.extend(
            displaced
                .into_iter()
                .filter(|lines| !lines.is_empty())
                .map(|lines| Run {
                    skipped: None,
                    lines,
                }),
        );
        self.runs.push(Run {
            skipped: Some(start),
            lines,
        });
        self.runs
            .sort_by_key(|run| run.skipped.unwrap_or(usize::MAX));
    }

    /// Puts `new` in place of `old`. Where `old` is not among the known lines, `new` becomes a run of its own.
    pub fn edit(&mut self, old: &str, new: &str, everywhere: bool, seen: Seen) {
        let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
        let changes_length =
            old.is_empty() || old.matches('\n').count() != new.matches('\n').count();
        let (mut shift, mut is_placed, mut is_found) = (0, false, false);
        for run in &mut self.runs {
            run.skipped = run
                .skipped
                .map(|skipped| skipped.saturating_add_signed(shift));
            let before = run.lines.len();
            if (everywhere || !is_placed || run.skipped.is_none())
                && run.replace(&old, &new, everywhere, seen)
            {
                shift += run.lines.len() as isize - before as isize;
                is_found = true;
                is_placed |= run.skipped.is_some();
            }
        }
        // Lines came or went at a place that we do not know.
        if changes_length && (everywhere || !is_placed) {
            self.runs.iter_mut().for_each(|run| run.skipped = None);
        }
        if !is_found {
            // Some of what it replaced may be known, and is no longer there.
            self.forget_lines(&old.lines().collect::<Vec<_>>(), |_| true);
            self.runs.push(Run {
                skipped: None,
                lines: written(&new, seen),
            });
        }
    }

    /// Takes these lines out of some runs. What is left of such a run has no known place.
    fn forget_lines(&mut self, texts: &[&str], among: fn(&Run) -> bool) {
        let texts: FxHashSet<&str> = texts.iter().copied().filter(|text| tells(text)).collect();
        let is_gone = |line: &Line| texts.contains(&*line.text);
        let affected: Vec<Run> = self
            .runs
            .extract_if(.., |run| among(run) && run.lines.iter().any(is_gone))
            .collect();
        for lines in affected.iter().flat_map(|run| run.lines.split(is_gone)) {
            if lines.iter().any(|line| tells(&line.text)) {
                self.runs.push(Run {
                    skipped: None,
                    lines: lines.to_vec(),
                });
            }
        }
    }
}

impl Run<'_> {
    /// Returns whether `old` was there.
    fn replace(&mut self, old: &str, new: &str, everywhere: bool, seen: Seen) -> bool {
        let joined = |lines: &[Line]| -> String {
            lines.iter().flat_map(|line| [&*line.text, "\n"]).collect()
        };
        let text = joined(&self.lines);
        let most = if old.is_empty() {
            0
        } else if everywhere {
            usize::MAX
        } else {
            1
        };
        let found: Vec<usize> = text
            .match_indices(old)
            .map(|(at, _)| at)
            .take(most)
            .collect();
        let starts: Vec<usize> = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        // From the last to the first, so that the places of the others stay right.
        for &at in found.iter().rev() {
            let first = starts.partition_point(|&start| start <= at) - 1;
            let end = starts
                .partition_point(|&start| start <= at + old.len())
                .min(self.lines.len());
            let mut passage = joined(&self.lines[first..end]);
            let column = at - starts[first];
            passage.replace_range(column..(column + old.len()).min(passage.len()), new);
            self.lines.splice(first..end, written(&passage, seen));
        }
        !found.is_empty()
    }
}

fn written(text: &str, seen: Seen) -> Vec<Line<'static>> {
    text.lines()
        .map(|line| Line {
            text: line.to_owned().into(),
            seen,
        })
        .collect()
}

/// Whether a line is long enough to be known again by its text. `}` stands anywhere.
pub fn tells(line: &str) -> bool {
    line.trim().len() >= 12
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEEN: Seen = Seen {
        node: NodeId::FIRST,
        written: None,
    };

    fn runs(document: &Document) -> Vec<(Option<usize>, String)> {
        let text = |run: &Run| {
            run.lines
                .iter()
                .map(|line| &*line.text)
                .collect::<Vec<_>>()
                .join("|")
        };
        document
            .runs
            .iter()
            .map(|run| (run.skipped, text(run)))
            .collect()
    }

    #[test]
    fn reads_join_up_and_an_edit_moves_what_follows_it() {
        let mut document = Document::default();
        document.show(1, &["b", "c"], SEEN, false);
        document.show(8, &["i"], SEEN, false);
        document.show(0, &["a", "b"], SEEN, false);
        document.show(3, &["d"], SEEN, false);
        document.edit("b\r\nc\r\n", "", false, SEEN);
        assert_eq!(
            runs(&document),
            [(Some(0), "a|d".into()), (Some(6), "i".into())]
        );
    }

    #[test]
    fn every_match_on_a_line_is_replaced() {
        let mut document = Document::default();
        document.show(0, &["f(size) {", "size * size", "}"], SEEN, true);
        document.edit("size", "side", true, SEEN);
        assert_eq!(
            runs(&document),
            [(Some(0), "f(side) {|side * side|}".into())]
        );
    }

    #[test]
    fn after_an_edit_at_an_unknown_place_nothing_is_joined_by_number() {
        let mut document = Document::default();
        document.show(29, &["x"], SEEN, false);
        document.edit("import a\nimport b", "import all", false, SEEN);
        document.show(30, &["z"], SEEN, false);
        assert_eq!(
            runs(&document),
            [
                (Some(30), "z".into()),
                (None, "x".into()),
                (None, "import all".into())
            ]
        );
    }
}
