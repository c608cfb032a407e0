//! The rows that can go without the reader knowing less.

use rustc_hash::FxHashMap;

use super::{rarity::Rarity, rows::Row, rules::Kind};

/// A few passes are a result. More are a crowd.
const MIN_ROUTINE_ROWS: usize = 12;
/// A subtotal says more than a pass, and a skipped test may be the very question, so it takes more of them.
const MIN_SUCCESS_ROWS: usize = 40;
const MIN_SKIPPED_ROWS: usize = 150;
/// A routine row stays if it is rarer than one in 16, or among the best twenty or so matches for the request.
const RARE_BITS: f32 = 4.0;
const RELEVANT: f32 = 0.45;
/// The last rows say how the run ended, however they are worded.
const LAST_ROWS: usize = 2;
/// A shorter repeat is easier to read again than to look up.
const MIN_REPEAT_BYTES: usize = 200;
const MIN_REPEAT_ROWS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Noise {
    /// One more of many that went well.
    Routine,
    /// Part of a passage that came before. `of` is the index of the same row there.
    Repeat { of: usize },
}

pub(super) fn find(rows: &[Row], rarity: &[Rarity], relevance: &[f32]) -> Vec<Option<Noise>> {
    let mut noise = vec![None; rows.len()];
    let body = &rows[..rows.len().saturating_sub(LAST_ROWS)];
    let crowds = [
        (Kind::Passed, MIN_ROUTINE_ROWS),
        (Kind::Progress, MIN_ROUTINE_ROWS),
        (Kind::Skipped, MIN_SKIPPED_ROWS),
        (Kind::Success, MIN_SUCCESS_ROWS),
    ];
    for (kind, least) in crowds {
        let is_member = |&index: &usize| body[index].kind == kind && body[index].is_line();
        let crowd: Vec<usize> = (0..body.len()).filter(is_member).collect();
        if crowd.len() < least {
            continue;
        }
        // The first stays as an example, and the last total may be the sum of the rest.
        let end = crowd.len() - usize::from(kind == Kind::Success);
        for &index in &crowd[1..end] {
            // A pass is a pass, however odd the test's name.
            let is_rare =
                rarity[index].bits >= RARE_BITS && (kind != Kind::Passed || rarity[index].has_peak);
            if !is_rare && relevance[index] < RELEVANT {
                noise[index] = Some(Noise::Routine);
            }
        }
    }
    join_runs(body, &mut noise);
    mark_repeats(body, &mut noise);
    noise
}

/// Blank rows go with the noise around them. A lone routine row stays, as its note would save little, and so does the
/// last step begun, as it says whose output follows.
fn join_runs(rows: &[Row], noise: &mut [Option<Noise>]) {
    let written: Vec<usize> = (0..rows.len())
        .filter(|&index| rows[index].kind != Kind::Blank)
        .collect();
    let runs: Vec<&[usize]> = written
        .chunk_by(|&a, &b| noise[a].is_some() && noise[b].is_some())
        .collect();
    for run in runs {
        let last = run[run.len() - 1];
        noise[run[0]..=last].fill((run.len() > 1).then_some(Noise::Routine));
        if rows[last].kind == Kind::Progress {
            noise[last] = None;
        }
    }
}

fn mark_repeats(rows: &[Row], noise: &mut [Option<Noise>]) {
    let mut first_seen: FxHashMap<&str, usize> = FxHashMap::default();
    let mut index = 0;
    while index < rows.len() {
        let source = *first_seen.entry(&rows[index].text).or_insert(index);
        let is_repeat = |&offset: &usize| {
            let (row, earlier) = (&rows[index + offset], &rows[source + offset]);
            source < index
                && noise[index + offset].is_none()
                && row.text == earlier.text
                && row.is_line()
                && earlier.is_line()
                && !row.follows_skip
                && !earlier.follows_skip
        };
        let length = (0..rows.len() - index).take_while(is_repeat).count();
        let bytes: usize = rows[index..index + length]
            .iter()
            .map(|row| row.text.len() + 1)
            .sum();
        if length < MIN_REPEAT_ROWS || bytes < MIN_REPEAT_BYTES {
            index += 1;
            continue;
        }
        for offset in 0..length {
            noise[index + offset] = Some(Noise::Repeat {
                of: source + offset,
            });
        }
        // A row between two repeats keeps their gaps, and so their notes, apart.
        index += length + 1;
    }
}
