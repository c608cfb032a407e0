//! Chosen lines of a text under their original numbers, within a budget.

use std::{collections::BTreeMap, fmt::Write, sync::LazyLock};

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{
    clean::{clean, shortened},
    head, pattern,
    picker::Picker,
    rows::Row,
    rules::{self, Kind},
    signals::Signal,
    units,
};
use crate::{cut::grouped, page::line_ends};

/// The longest a line is shown: one that reports or explains trouble, and any other.
const SIGNAL_CHARS: usize = 360;
const CONTEXT_CHARS: usize = 200;
/// Lines worth less are left out even where there is room.
const FLOOR: f32 = 0.06;

/// A wrapper's own bookkeeping, such as `Wall time: 0.2 seconds`.
static HEADER_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[A-Z][A-Za-z ]+:( [\w.]+( [a-z]+)?)?$"));

struct Candidate {
    row: Row,
    line: String,
    signal: Option<Signal>,
}

pub(super) struct Excerpt<'a> {
    text: &'a str,
    room: usize,
    longest_line: usize,
    /// What a line costs beyond its text: its number, the bar and the line end.
    overhead: usize,
    picker: Picker<Candidate>,
    kept: BTreeMap<usize, String>,
    counted_families: FxHashSet<u64>,
}

impl<'a> Excerpt<'a> {
    pub fn new(text: &'a str, room: usize) -> Self {
        Excerpt {
            text,
            room,
            longest_line: (room / 3).max(60),
            overhead: (line_ends(text) + 1).to_string().len() + 3,
            picker: Picker::new(),
            kept: BTreeMap::new(),
            counted_families: FxHashSet::default(),
        }
    }

    /// Offers a line that reports trouble.
    pub fn offer_signal(&mut self, signal: Signal) {
        let line = self.shown(signal.row, &clean(signal.row.text(self.text)), SIGNAL_CHARS);
        let candidate = Candidate {
            row: signal.row,
            line: line.clone(),
            signal: Some(signal),
        };
        self.picker
            .offer(candidate, &line, signal.weight, Some(signal.kind as usize));
    }

    /// Offers any line at the weight that `weigh` gives to its kind, and returns the kind, unless it has no words.
    pub fn offer(&mut self, row: Row, weigh: impl FnOnce(Kind) -> f32) -> Option<Kind> {
        let line = clean(row.text(self.text));
        let kind = line
            .contains(char::is_alphanumeric)
            .then(|| rules::kind(&line))?;
        let weight = weigh(kind);
        if weight >= FLOOR {
            let line = self.shown(
                row,
                &line,
                if weight > 0.7 {
                    SIGNAL_CHARS
                } else {
                    CONTEXT_CHARS
                },
            );
            self.picker.offer(
                Candidate {
                    row,
                    line: line.clone(),
                    signal: None,
                },
                &line,
                weight,
                None,
            );
        }
        Some(kind)
    }

    /// Keeps the best lines that fit. `on_signal` may offer more for each signal that is kept, given its worth.
    pub fn fill(&mut self, mut on_signal: impl FnMut(&mut Self, Signal, f32)) {
        while let Some((
            Candidate {
                row,
                mut line,
                signal,
            },
            worth,
        )) = self.picker.choose(FLOOR, |candidate| {
            units(&candidate.line) + self.overhead <= self.room
                && !self.kept.contains_key(&candidate.row.start)
        }) {
            if let Some(signal) = signal.filter(|signal| signal.repeats > 2) {
                let note = format!(" [{} like this]", grouped(signal.repeats));
                let fits = units(&line) + note.len() + self.overhead <= self.room;
                if fits && self.counted_families.insert(signal.family) {
                    line.push_str(&note);
                }
            }
            self.room -= units(&line) + self.overhead;
            self.kept.insert(row.start, line);
            if let Some(signal) = signal {
                on_signal(self, signal, worth);
            }
        }
    }

    /// The rendered lines, unless there were none to choose from.
    pub fn into_preview(self) -> Option<String> {
        (!self.kept.is_empty()).then(|| self.render())
    }

    /// The kept lines in order, each as `number| text`.
    pub fn render(&self) -> String {
        let mut output = String::new();
        let (mut number, mut counted_to) = (1, 0);
        for (&start, line) in &self.kept {
            number += line_ends(&self.text[counted_to..start]);
            counted_to = start;
            let _ = writeln!(output, "{number}| {line}");
        }
        output
    }

    fn shown(&self, row: Row, line: &str, room: usize) -> String {
        let room = room.min(self.longest_line);
        if row.starts_line(self.text) && row.ends_line(self.text) {
            return shortened(line, room);
        }
        // A piece of a huge line was cut around its first keyword, so its two ends say nothing.
        let part = rules::from_keyword(line, room / 4);
        let mark = if part.len() == line.len() && row.starts_line(self.text) {
            ""
        } else {
            "…"
        };
        format!("{mark}{}…", head(part, room - 2))
    }
}

/// The best of the `lines` around a payload (a wrapper's header, errors, the exit status), within a share
/// of `room` that grows with their share of the text.
pub(super) fn surroundings(text: &str, lines: &[&str], room: usize) -> String {
    const OFFERED_PER_END: usize = 100;
    let percent =
        lines.iter().map(|line| line.len()).sum::<usize>() / text.len().div_ceil(100).max(1);
    let room = (room / 100 * percent.clamp(10, 50)).max(80);
    let mut excerpt = Excerpt::new(text, room);
    excerpt.longest_line = room.saturating_sub(excerpt.overhead).max(60);
    for (index, line) in lines.iter().enumerate() {
        let from_end = lines.len() - 1 - index;
        if index.min(from_end) < OFFERED_PER_END {
            let place = if from_end == 0 {
                0.8
            } else {
                0.3 + 0.2 / (1 + index.min(from_end)) as f32
            };
            excerpt.offer(Row::of(text, line), |kind| match kind {
                Kind::Exit => 3.0,
                Kind::Plain if index < 8 && HEADER_FIELD.is_match(line.as_bytes()) => 0.0,
                _ => kind.weight().max(place),
            });
        }
    }
    excerpt.fill(|_, _, _| {});
    excerpt.render()
}
