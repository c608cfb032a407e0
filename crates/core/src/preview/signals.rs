//! One pass over a log that finds the lines that report trouble, and weighs them by where they stand.

use rustc_hash::FxHashMap;

use super::{
    clean::{clean, fingerprint},
    rows::Row,
    rules::{self, Kind, TROUBLE},
};

/// Of lines that differ only in their numbers, this many are kept: the first ones and the last.
const KEPT_PER_FAMILY: usize = 12;
/// Of each kind, this many of the weightiest lines are kept.
const KEPT_PER_KIND: usize = 200;
/// At this distance from a sign of failure, a line has lost half of the weight that nearness gives.
const NEAR_BYTES: f32 = 10_000.0;

/// A line that reports trouble.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signal {
    pub row: Row,
    pub kind: Kind,
    pub weight: f32,
    /// Shared by lines that differ only in their numbers.
    pub family: u64,
    /// How many lines the family has.
    pub repeats: usize,
}

/// What a log reports.
pub(super) struct Signals {
    /// In the log's order.
    pub lines: Vec<Signal>,
    /// The first line of each CI step that failed.
    pub failed_steps: Vec<Row>,
}

struct Family {
    kind: Kind,
    count: usize,
    latest: usize,
    fails_step: bool,
}

pub(super) fn scan(text: &str) -> Signals {
    let mut families: FxHashMap<u64, Family> = FxHashMap::default();
    let mut lines: Vec<Signal> = Vec::new();
    // Each CI step, with where it last reported an error to the runner.
    let mut steps: Vec<(Row, Option<usize>)> = Vec::new();
    let mut from = 0;
    while let Some(keyword) = TROUBLE.find(&text.as_bytes()[from..]) {
        let row = Row::around(text, from + keyword.end());
        from = row.end;
        let id = fingerprint(row.text(text));
        let family = families.entry(id).or_insert_with(|| {
            let line = clean(row.text(text));
            Family { kind: rules::kind(&line), count: 0, latest: 0, fails_step: line.starts_with("##[error]") }
        });
        family.count += 1;
        if family.kind == Kind::Step {
            steps.push((row, None));
        } else if let (true, Some((_, failure))) = (family.fails_step, steps.last_mut()) {
            *failure = Some(row.end);
        }
        let weight = family.kind.weight();
        if weight > 0.0 && family.count <= KEPT_PER_FAMILY {
            family.latest = lines.len();
            lines.push(Signal { row, kind: family.kind, weight, family: id, repeats: 0 });
        } else if weight > 0.0 {
            lines[family.latest].row = row;
        }
    }
    lines.sort_by_key(|signal| signal.row);
    let failed: Vec<(Row, usize)> = steps.into_iter().filter_map(|(row, failure)| Some((row, failure?))).collect();
    weigh(&mut lines, &failed, text.len());
    let mut lines = weightiest(lines);
    for signal in &mut lines {
        signal.repeats = families[&signal.family].count;
    }
    Signals { lines, failed_steps: failed.into_iter().map(|(row, _)| row).collect() }
}

/// Healthy runs print errors too. The ones that matter are in a failed step, and near a failed test or the end.
fn weigh(lines: &mut [Signal], failed_steps: &[(Row, usize)], length: usize) {
    let is_landmark = |signal: &&Signal| matches!(signal.kind, Kind::Exit | Kind::Summary | Kind::FailedTest);
    let landmarks: Vec<usize> = lines.iter().filter(is_landmark).map(|signal| signal.row.start).collect();
    let end = failed_steps.last().map_or(length, |&(_, end)| end);
    let nearness = |distance: usize| NEAR_BYTES / (NEAR_BYTES + distance as f32);
    let mut previous: [Option<usize>; Kind::Plain as usize] = Default::default();
    for signal in lines {
        let at = signal.row.start;
        let next = landmarks.partition_point(|&landmark| landmark < at);
        let neighbours = landmarks[next.saturating_sub(1)..].iter().take(2);
        let to_landmark = neighbours.fold(end.abs_diff(at), |least, landmark| least.min(landmark.abs_diff(at)));
        let place = 0.55 + 0.25 * nearness(to_landmark) + 0.2 * nearness(end.abs_diff(at));
        // The first of a run of errors is often the cause of the rest.
        let since_previous = previous[signal.kind as usize].replace(at).map_or(length, |before| at - before);
        signal.weight *= place + 0.15 * (1.0 - nearness(since_previous));

        let step = failed_steps.get(failed_steps.partition_point(|&(_, end)| end < at));
        let in_failed_step = step.is_some_and(|(first, _)| first.start <= at);
        if !failed_steps.is_empty() && !in_failed_step {
            signal.weight *= if signal.kind.is_verdict() { 0.6 } else { 0.35 };
        }
    }
}

fn weightiest(mut lines: Vec<Signal>) -> Vec<Signal> {
    lines.sort_by(|a, b| a.kind.cmp(&b.kind).then(b.weight.total_cmp(&a.weight)));
    let kinds = lines.chunk_by(|a, b| a.kind == b.kind);
    let mut kept: Vec<Signal> = kinds.flat_map(|kind| kind.iter().take(KEPT_PER_KIND)).copied().collect();
    kept.sort_by_key(|signal| signal.row);
    kept
}
