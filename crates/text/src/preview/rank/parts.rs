//! Output made of parts, such as failed tests or commits: each is named before any is explained.

use std::{mem::replace, sync::LazyLock};

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::{ESSENTIAL, records};
use crate::preview::{
    Content, Output,
    clean::message,
    hash, pattern,
    rows::Row,
    rules::{COMPLAINT, Kind},
    units,
};

/// About what the note for a gap takes.
const NOTE_UNITS: usize = 22;
/// The best matches for the request come even before the names, in this part of the room.
const ASKED_PERCENT: usize = 5;
const ASKED: f32 = 0.5;
/// This part of the room goes to the rows that score best, so that lists do not crowd out the cause.
const STRIKING_PERCENT: usize = 30;
const STRIKING: f32 = 0.4;
/// A few failures can be named in each of their lists at little cost.
const FEW_NAMES: usize = 3;
/// A run reports its failure within this many rows of its end.
const REPORT_ROWS: usize = 40;

/// What a runner puts around a test's name, which differs from one of its lists to the next.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(FAIL|FAILED|ERROR)\b|^test | stdout -+$|\([\d.]+ ?m?s\)$|\[ *\d+%\]$")
});
/// Some runners print a test's log under its start, and its result after that.
static TEST_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(=== (RUN|CONT|NAME)|\[ RUN +\]) "));

/// Rows by their indices.
pub(super) struct Parts {
    /// The rows that name the parts, in the order in which they get room.
    pub names: Vec<usize>,
    /// The row that says why, for each failure that has a reason of its own.
    pub reasons: Vec<usize>,
    /// For each row, the row without which the reader cannot tell what it is about.
    pub owners: Vec<Option<usize>>,
    /// Names that another list gives too.
    pub repeats: FxHashSet<usize>,
}

impl Parts {
    pub fn of(output: &Output, ranking: &[usize], failed: bool) -> Option<Parts> {
        let rows = &output.rows;
        let mut end = rows.iter().rev().take(REPORT_ROWS);
        let has_failed = failed || end.any(|row| row.kind == Kind::FailedTotal);
        // A log of commits with long messages reads as prose.
        let may_have_records = output.is_bulk() || output.content == Content::Prose;
        (may_have_records && !has_failed)
            .then(|| records::find(rows))
            .flatten()
            .or_else(|| output.is_bulk().then(|| failures(rows, ranking)))
    }

    /// `ranking` with the names moved up, and each row after its owners.
    pub fn order(
        &self,
        output: &Output,
        ranking: &[usize],
        scores: &[f32],
        room: usize,
    ) -> Vec<usize> {
        let ranked = || ranking.iter().copied();
        let fresh = || ranked().filter(|row| !self.repeats.contains(row));
        let striking = || fresh().take_while(|&row| scores[row] >= STRIKING);
        let share = |percent: usize| room * percent / 100;
        let mut start = Order::new(&output.rows, &self.owners);
        start.extend(ranked().take_while(|&row| scores[row] >= ESSENTIAL));
        let asked = || striking().filter(|&row| output.relevance[row] >= ASKED);
        start.extend_by(share(ASKED_PERCENT), asked());

        let mut order = start.clone();
        order.extend(self.names.iter().copied());
        // A list that is cut short anyway can wait.
        if order.units > room {
            order = start;
            order.extend_by(share(STRIKING_PERCENT), asked());
        }
        order.extend(self.reasons.first().copied());
        order.extend_by(share(STRIKING_PERCENT), striking());
        order.extend(self.names.iter().chain(&self.reasons).copied());
        order.extend(fresh().chain(ranked()));
        order.indices
    }
}

/// Rows in the order in which they get room, and about how much they take.
#[derive(Clone)]
struct Order<'a> {
    rows: &'a [Row<'a>],
    owners: &'a [Option<usize>],
    is_taken: Vec<bool>,
    indices: Vec<usize>,
    units: usize,
}

impl<'a> Order<'a> {
    fn new(rows: &'a [Row], owners: &'a [Option<usize>]) -> Self {
        Order {
            rows,
            owners,
            is_taken: vec![false; rows.len()],
            indices: Vec::new(),
            units: 0,
        }
    }

    fn extend(&mut self, indices: impl IntoIterator<Item = usize>) {
        indices.into_iter().for_each(|index| self.push(index));
    }

    /// Adds rows until they have taken `room` more.
    fn extend_by(&mut self, room: usize, mut indices: impl Iterator<Item = usize>) {
        let limit = self.units + room;
        while self.units < limit
            && let Some(index) = indices.next()
        {
            self.push(index);
        }
    }

    fn push(&mut self, index: usize) {
        if replace(&mut self.is_taken[index], true) {
            return;
        }
        if let Some(owner) = self.owners[index] {
            self.push(owner);
        }
        let neighbours = [index.wrapping_sub(1), index + 1];
        let is_taken = |row: &usize| self.is_taken.get(*row) == Some(&true);
        let gap = usize::from(!neighbours.iter().any(is_taken)) * NOTE_UNITS;
        self.units += units(&self.rows[index].text) + 1 + gap;
        self.indices.push(index);
    }
}

fn failures(rows: &[Row], ranking: &[usize]) -> Parts {
    let (mut owner, mut section) = (None, None);
    let owner_of = |(index, row): (usize, &Row)| {
        let ends_report = matches!(
            row.kind,
            Kind::Passed | Kind::FailedTotal | Kind::Total | Kind::Exit | Kind::Step
        );
        if ends_report || row.follows_skip {
            (owner, section) = (None, None);
        }
        if row.kind == Kind::Heading && message(&row.text).starts_with('=') {
            (owner, section) = (None, Some(index));
        }
        if is_name(row) || TEST_START.is_match(message(&row.text).as_bytes()) {
            // Bun names a test after its error.
            owner = (!row.text.contains("(fail)")).then_some(index);
            return section;
        }
        owner
    };
    let owners: Vec<_> = rows.iter().enumerate().map(owner_of).collect();

    // Of several lists the last is the fullest: the first is only the run's progress.
    let (mut seen, mut repeats) = (FxHashSet::default(), FxHashSet::default());
    for index in (0..rows.len()).rev().filter(|&index| is_name(&rows[index])) {
        let (with_file, without_file) = identities(&rows[index]);
        if !seen.insert(with_file) {
            repeats.insert(index);
        }
        seen.insert(without_file);
    }
    if repeats.len() <= FEW_NAMES {
        repeats.clear();
    }
    let is_listed = |index: &usize| is_name(&rows[*index]) && !repeats.contains(index);
    Parts {
        names: ranking.iter().copied().filter(is_listed).collect(),
        reasons: reasons(rows, &owners),
        owners,
        repeats,
    }
}

/// The first error under each name, or else the first complaint in the test's own log. Each wording comes once.
fn reasons(rows: &[Row], owners: &[Option<usize>]) -> Vec<usize> {
    let owned: Vec<usize> = (0..rows.len())
        .filter(|&index| owners[index].is_some() && !is_name(&rows[index]))
        .collect();
    let reason = |report: &[usize]| {
        let first = |is_reason: fn(&Row) -> bool| {
            report
                .iter()
                .copied()
                .find(|&index| is_reason(&rows[index]))
        };
        first(|row| row.kind == Kind::Diagnostic).or_else(|| {
            first(|row| row.kind == Kind::Location && COMPLAINT.is_match(row.text.as_bytes()))
        })
    };
    // A test that only started may have passed, whatever it logged.
    let has_failed = |report: &&[usize]| {
        let ends = [owners[report[0]], Some(report[report.len() - 1] + 1)];
        ends.into_iter()
            .filter_map(|end| rows.get(end?))
            .any(is_name)
    };
    let mut seen = FxHashSet::default();
    owned
        .chunk_by(|&a, &b| owners[a] == owners[b])
        .filter(has_failed)
        .filter_map(reason)
        .filter(|&index| seen.insert(message(&rows[index].text)))
        .collect()
}

fn is_name(row: &Row) -> bool {
    let is_title = row.kind == Kind::Heading && message(&row.text).starts_with(['_', '-']);
    row.starts_line && (row.kind == Kind::FailedTest || is_title)
}

/// Hashes of a test's name, with and without the file that may come before it.
fn identities(row: &Row) -> (u64, u64) {
    let bare = DECORATION.replace_all(message(&row.text).as_bytes(), &b""[..]);
    let bare = String::from_utf8_lossy(&bare);
    let of = |name: &str| {
        let words = name.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty());
        words.fold(0, |sum, word| hash((sum, word)))
    };
    match bare.split_once(".py::") {
        Some((file, rest)) => {
            let name = of(rest.split_once(" - ").map_or(rest, |(name, _)| name));
            (hash((of(file), name)), name)
        }
        None => (of(&bare), of(&bare)),
    }
}
