//! One pass over a log that finds the lines that report trouble, and weighs them by where they stand.

use rustc_hash::FxHashMap;

use super::{
    clean::{clean, fingerprint, wording},
    rows::Row,
    rules::{self, Kind, TROUBLE},
};

/// Of lines that differ only in their numbers, this many are kept: the first ones and the last.
const KEPT_PER_FAMILY: usize = 12;
/// Of each wording, and then of each kind, this many of the weightiest lines are kept.
const KEPT_PER_WORDING: usize = 60;
const KEPT_PER_KIND: usize = 300;
/// At this distance from a sign of failure, a line has lost half of the weight that nearness gives.
const NEAR_BYTES: f32 = 10_000.0;

/// Lines of one kind that are closer than this form a run.
const RUN_GAP_BYTES: usize = 2_000;
/// How much of each end of a text a bounded scan reads.
const END_BYTES: usize = 1 << 20;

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
    /// The first line of each CI step that failed, and where its last error ends.
    pub failed_steps: Vec<(Row, usize)>,
}

struct Family {
    kind: Kind,
    count: usize,
    latest: usize,
    fails_step: bool,
    wording: u64,
}

/// The parts of `text` to scan where time is bounded: its end, then its start.
pub(super) fn ends(text: &str) -> [&str; 2] {
    let (start, end) =
        text.split_at(text.floor_char_boundary(text.len().saturating_sub(END_BYTES)));
    [end, &start[..start.floor_char_boundary(END_BYTES)]]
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
            Family {
                kind: rules::kind(&line),
                count: 0,
                latest: 0,
                wording: wording(&line),
                fails_step: line.starts_with("##[error]"),
            }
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
            lines.push(Signal {
                row,
                kind: family.kind,
                weight,
                family: id,
                repeats: 0,
            });
        } else if weight > 0.0 {
            lines[family.latest].row = row;
        }
    }
    lines.sort_by_key(|signal| signal.row);
    let failed: Vec<(Row, usize)> = steps
        .into_iter()
        .filter_map(|(row, failure)| Some((row, failure?)))
        .collect();
    weigh(&mut lines, &failed, text.len());
    let mut lines = weightiest(lines, |signal| families[&signal.family].wording);
    for signal in &mut lines {
        signal.repeats = families[&signal.family].count;
    }
    Signals {
        lines,
        failed_steps: failed,
    }
}

/// Healthy runs print errors too. The ones that matter are in a failed step, and near a failed test or the end.
fn weigh(lines: &mut [Signal], failed_steps: &[(Row, usize)], length: usize) {
    let is_landmark =
        |signal: &&Signal| matches!(signal.kind, Kind::Exit | Kind::Summary | Kind::FailedTest);
    let landmarks: Vec<usize> = lines
        .iter()
        .filter(is_landmark)
        .map(|signal| signal.row.start)
        .collect();
    let end = failed_steps.last().map_or(length, |&(_, end)| end);
    let nearness = |distance: usize| NEAR_BYTES / (NEAR_BYTES + distance as f32);
    let place = |at: usize| {
        let next = landmarks.partition_point(|&landmark| landmark < at);
        let neighbours = landmarks[next.saturating_sub(1)..].iter().take(2);
        let to_landmark = neighbours.fold(end.abs_diff(at), |least, landmark| {
            least.min(landmark.abs_diff(at))
        });
        0.55 + 0.25 * nearness(to_landmark) + 0.2 * nearness(end.abs_diff(at))
    };
    lines.sort_by_key(|signal| signal.kind);
    for run in
        lines.chunk_by_mut(|a, b| a.kind == b.kind && b.row.start - a.row.start < RUN_GAP_BYTES)
    {
        // The first of a run of errors is often the cause of the rest, however far the run has pushed it from the end.
        let (last, is_verdict) = (
            place(run[run.len() - 1].row.start),
            run[0].kind.is_verdict(),
        );
        for (rank, signal) in run.iter_mut().enumerate() {
            let own = place(signal.row.start);
            let place = if is_verdict && rank < 10 {
                own.max(last)
            } else {
                own
            };
            signal.weight *= place * (0.75 + 0.35 / (1.0 + rank as f32).sqrt());
        }
    }
    for signal in lines {
        let at = signal.row.start;
        let step = failed_steps.get(failed_steps.partition_point(|&(_, end)| end < at));
        let in_failed_step = step.is_some_and(|(first, _)| first.start <= at);
        if !failed_steps.is_empty() && !in_failed_step {
            signal.weight *= if signal.kind.is_verdict() { 0.6 } else { 0.35 };
        }
    }
}

fn weightiest(mut lines: Vec<Signal>, wording: impl Fn(&Signal) -> u64) -> Vec<Signal> {
    lines.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut per_kind = [0; Kind::Plain as usize];
    let mut per_wording: FxHashMap<u64, usize> = FxHashMap::default();
    lines.retain(|signal| {
        let of_kind = &mut per_kind[signal.kind as usize];
        *of_kind < KEPT_PER_KIND && {
            let of_wording = per_wording.entry(wording(signal)).or_default();
            *of_wording += 1;
            *of_kind += usize::from(*of_wording <= KEPT_PER_WORDING);
            *of_wording <= KEPT_PER_WORDING
        }
    });
    lines.sort_by_key(|signal| signal.row);
    lines
}
