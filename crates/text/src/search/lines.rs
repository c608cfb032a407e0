//! The lines that a hit shows.

use std::ops::Range;

use super::excerpt::{is_blank, without_line_number};
use super::passage::{PASSAGES_PER_HIT, Passage};
use super::score::Scorer;
use super::{Line, Query};
use crate::page::line_ends;
use crate::preview::printable;

/// The room for the lines of the first hits, in bytes, and last for each later one.
/// Eight hits come to about 1,500 tokens with their headings.
const HIT_BYTES: [usize; 5] = [1300, 950, 700, 550, 450];
/// What printing a line's number costs.
const NUMBER_BYTES: usize = 12;
/// A passage worth less than this share of the best is not worth its room.
const MIN_SHARE_OF_BEST: f32 = 0.4;

/// The lines chosen so far, each with its place in the document.
struct Choice {
    lines: Vec<(Range<usize>, Line)>,
    room: usize,
}

/// What the hit at `rank` shows of its `passages`, which are best first. The first line is the decisive one.
pub(super) fn choose(
    query: &Query,
    scorer: &Scorer,
    passages: &[Passage],
    rank: usize,
) -> Vec<Line> {
    let mut choice = Choice {
        lines: Vec::new(),
        room: HIT_BYTES[rank.min(HIT_BYTES.len() - 1)],
    };
    let least = passages
        .first()
        .map_or(0.0, |best| MIN_SHARE_OF_BEST * scorer.passage(best.fit));
    let mut shown = 0;
    for passage in passages {
        if shown == PASSAGES_PER_HIT || scorer.passage(passage.fit) < least {
            break;
        }
        let (at, line) = line_of(query, passage, passage.focus.clone());
        let body = without_line_number(&line.text);
        let is_repeat = choice
            .lines
            .iter()
            .any(|(_, other)| without_line_number(&other.text) == body);
        if is_repeat
            || !choice.add(
                at,
                Line {
                    is_match: true,
                    ..line
                },
            )
        {
            continue;
        }
        shown += 1;
        for range in context_of(passage) {
            let (at, line) = line_of(query, passage, range);
            // What the best passage was ranked for must be seen, whatever it costs.
            if shown == 1 && line.is_match && passage.fit.nearby != passage.fit.on_line {
                choice.room = choice.room.max(cost(&line));
            }
            choice.add(at, line);
        }
    }
    choice.lines.into_iter().map(|(_, line)| line).collect()
}

impl Choice {
    /// Adds `line` if it is new and fits. The first always fits.
    fn add(&mut self, at: Range<usize>, line: Line) -> bool {
        let overlaps = self
            .lines
            .iter()
            .any(|(other, _)| at.start < other.end && other.start < at.end);
        if overlaps || (cost(&line) > self.room && !self.lines.is_empty()) {
            return false;
        }
        self.room = self.room.saturating_sub(cost(&line));
        self.lines.push((at, line));
        true
    }
}

fn cost(line: &Line) -> usize {
    line.text.len() + NUMBER_BYTES
}

/// The other lines of a passage, the most useful first: the next one, the one before, then the rest.
fn context_of(passage: &Passage) -> Vec<Range<usize>> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut start = 0;
    for line in passage.text.split('\n') {
        let range = start..start + line.len();
        start = range.end + 1;
        if is_blank(line) {
            continue;
        }
        if range.end < passage.focus.start {
            before.push(range);
        } else if range.start > passage.focus.end {
            after.push(range);
        }
    }
    let later = after.split_off(after.len().min(1));
    [after, before, later].concat()
}

fn line_of(query: &Query, passage: &Passage, range: Range<usize>) -> (Range<usize>, Line) {
    let text = &passage.text[range.clone()];
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    let opening = mark(range.start == 0 && !passage.starts_line);
    let closing = mark(range.end == passage.text.len() && !passage.ends_line);
    let line = Line {
        number: passage.first_line + line_ends(&passage.text[..range.start]),
        text: format!("{opening}{}{closing}", printable(text).trim()),
        is_match: query.terms.iter().any(|term| term.find_in(text).is_some()),
    };
    (
        passage.offset + range.start..passage.offset + range.end,
        line,
    )
}
