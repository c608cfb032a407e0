//! The order in which rows get room.
//!
//! A row scores by itself, loses for being one of many alike, and then lends part of its score to the rows that explain
//! it. Scores run from 0 to about 1.

mod context;
mod outline;
mod parts;
mod records;

use rustc_hash::FxHashMap;

use super::{Output, clean::message, hash, json, noise::Noise, rows::Row, rules::Kind};
use crate::cut::is_han;
use context::{lent_to_neighbours, raise_parents};
use outline::raise_outline;
use parts::Parts;

/// Less surprise than this is chance, and more than `FULL_BITS` adds nothing.
const CHANCE_BITS: f32 = 2.5;
const FULL_BITS: f32 = 10.0;
/// Of many failures, one as rare as one row in 256 comes first.
const ODD_BITS: f32 = 8.0;
const ODD_ONE_OUT: f32 = 1.15;
/// What is left of rarity or a match in text that the tool only quotes, such as a test's name or a library's path.
const INCIDENTAL: f32 = 0.35;
/// The stronger sign counts in full, and the weaker breaks ties.
const SECOND_SIGN: f32 = 0.25;
/// At this many rows from a sign of failure, a row has lost half of what nearness gives.
const NEAR_ROWS: f32 = 100.0;
/// What is left of a score outside the CI steps that failed.
const OTHER_STEP: f32 = 0.35;
/// How fast scores fall among rows worded alike: the twentieth keeps about half.
const CROWDING: f32 = 0.25;
/// A row of this length loses 30% of its score, for the room that it takes from others.
const LONG_BYTES: f32 = 600.0;
/// What is left of a score if a better row has the same text.
const DUPLICATE: f32 = 0.4;
/// Rows that tell nothing in particular fill the room that is left, from the two ends.
const FILLER: f32 = 0.02;
/// The score of what is shown whatever else there is.
const ESSENTIAL: f32 = 2.0;

/// The indices of the rows that are worth room, best first for about `room` units.
pub(super) fn best_first(output: &Output, failed: bool, room: usize) -> Vec<usize> {
    let rows = &output.rows;
    let steps = FailedSteps::of(rows);
    let own = own_scores(output, &steps, failed);
    let mut scores = own.clone();
    discount(rows, &mut scores, wording, |rank| {
        (1.0 + rank).powf(-CROWDING)
    });
    discount_duplicates(rows, &mut scores);
    // Many failures are better named than each explained, so what a row lends is discounted twice.
    let lending: Vec<f32> = scores
        .iter()
        .zip(own)
        .map(|(score, own)| score * score / own.max(FILLER))
        .collect();
    let mut lent = lent_to_neighbours(output, &lending, &steps);
    if output.is_bulk() {
        discount_duplicates(rows, &mut lent);
    }
    for (index, score) in scores.iter_mut().enumerate() {
        *score = score.max(lent[index]) / (1.0 + rows[index].text.len() as f32 / LONG_BYTES).sqrt();
    }
    raise_outline(output, &mut scores, &steps);
    raise_parents(rows, &mut scores);

    let is_wanted = |&index: &usize| {
        let is_drawing = output.is_bulk() && rows[index].is_rule();
        rows[index].kind != Kind::Blank
            && !is_drawing
            && output.noise[index] != Some(Noise::Routine)
    };
    let mut ranking: Vec<usize> = (0..rows.len()).filter(is_wanted).collect();
    ranking.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    match Parts::of(output, &ranking, failed) {
        Some(parts) => parts.order(output, &ranking, &scores, room),
        None => ranking,
    }
}

/// The first row and the last error of each CI step that failed. Empty for anything but a CI log.
struct FailedSteps(Vec<(usize, usize)>);

impl FailedSteps {
    fn of(rows: &[Row]) -> Self {
        let mut steps: Vec<(usize, usize)> = Vec::new();
        let mut start = None;
        for (index, row) in rows.iter().enumerate() {
            if row.kind == Kind::Step {
                start = Some(index);
            } else if let Some(start) = start
                && message(&row.text).starts_with("##[error]")
            {
                steps.pop_if(|step| step.0 == start);
                steps.push((start, index));
            }
        }
        FailedSteps(steps)
    }

    fn weight(&self, index: usize) -> f32 {
        let step = self.0.get(self.0.partition_point(|&(_, end)| end < index));
        if self.0.is_empty() || step.is_some_and(|&(start, _)| start <= index) {
            1.0
        } else {
            OTHER_STEP
        }
    }

    /// The first and last row of the work itself: a CI job starts and ends with housekeeping.
    fn work(&self, rows: &[Row]) -> (usize, usize) {
        self.0
            .last()
            .copied()
            .unwrap_or((0, rows.len().saturating_sub(1)))
    }
}

/// Each row's score by its own words, rarity and relevance.
fn own_scores(output: &Output, steps: &FailedSteps, failed: bool) -> Vec<f32> {
    let rows = &output.rows;
    let has_failed = failed || rows.iter().any(is_landmark);
    let names_failure = |row: &Row| matches!(row.kind, Kind::Diagnostic | Kind::FailedTest);
    let is_unworded = has_failed && !rows.iter().any(names_failure);
    // In a run that failed, what is merely rare or asked about gives way to the failure.
    let (rarest, most_relevant) = if has_failed { (0.5, 0.75) } else { (0.7, 1.0) };
    let places = places(rows, steps.work(rows).1);
    let score = |(index, row): (usize, &Row)| {
        let mut worded = match row.kind {
            _ if !output.is_bulk() => 0.0,
            Kind::Diagnostic | Kind::FailedTest | Kind::Exit | Kind::FailedTotal => 1.0,
            Kind::Error => 0.85,
            // Linters, and compilers in other languages, name a place without calling it an error.
            Kind::Location if is_unworded => 0.8,
            Kind::Heading => 0.65,
            Kind::Warning if !has_failed => 0.6,
            Kind::Total | Kind::Success | Kind::Mention => 0.45,
            Kind::Warning | Kind::Location => 0.2,
            _ => 0.0,
        };
        let rarity = output.rarity[index];
        if rarity.bits >= ODD_BITS {
            worded *= ODD_ONE_OUT;
        }
        let surprise = (rarity.novelty - CHANCE_BITS) / (FULL_BITS - CHANCE_BITS);
        let mut rare = surprise.clamp(0.0, 1.0).sqrt() * rarest;
        let mut asked = output.relevance[index] * most_relevant;
        if row.kind.is_routine() {
            (rare, asked) = (rare * INCIDENTAL, asked * INCIDENTAL);
        }
        let is_quoted = matches!(row.kind, Kind::LibraryFrame | Kind::Excerpt);
        // Housekeeping and source code, minified or not, are full of rare lines.
        if steps.weight(index) < 1.0 {
            rare = 0.0;
        } else if is_quoted || !row.starts_line && !json::is_member(&row.text) {
            rare *= INCIDENTAL;
        }
        let own = rare.max(worded * places[index]);
        let is_noise = output.noise[index] == Some(Noise::Routine);
        if is_noise {
            0.0
        } else {
            (own.max(asked) + SECOND_SIGN * own.min(asked)) * steps.weight(index)
        }
    };
    rows.iter().enumerate().map(score).collect()
}

fn is_landmark(row: &Row) -> bool {
    matches!(row.kind, Kind::Exit | Kind::FailedTotal | Kind::FailedTest)
}

/// Healthy runs print errors too. Those that matter are near a failed test or the `end`, and keep more of their score.
///
/// Rows worded alike share the best place among them, and so stay in order: the first is often the cause of the rest.
fn places(rows: &[Row], end: usize) -> Vec<f32> {
    let landmarks: Vec<usize> = (0..rows.len())
        .filter(|&index| is_landmark(&rows[index]))
        .collect();
    let wordings: Vec<u64> = rows.iter().map(wording).collect();
    let mut best: FxHashMap<u64, f32> = FxHashMap::default();
    for (index, &wording) in wordings.iter().enumerate() {
        let nearness = |other: &usize| NEAR_ROWS / (NEAR_ROWS + index.abs_diff(*other) as f32);
        let next = landmarks.partition_point(|&landmark| landmark < index);
        let around = landmarks[next.saturating_sub(1)..].iter().take(2);
        let to_landmark = around.map(nearness).fold(nearness(&end), f32::max);
        let place = best.entry(wording).or_default();
        *place = place.max(0.65 + 0.2 * to_landmark + 0.15 * nearness(&end));
    }
    wordings.iter().map(|wording| best[wording]).collect()
}

/// A hash of a row's plain words, which is the same for one message about different paths, numbers and quoted names.
fn wording(row: &Row) -> u64 {
    let words = row
        .text
        .split_whitespace()
        .map(|word| word.trim_end_matches([':', ',', '.']));
    let plain = words.filter(|word| word.chars().all(char::is_alphabetic));
    // Chinese has no spaces to set its words apart from the names between them.
    let han = row
        .text
        .chars()
        .filter(|&c| is_han(c))
        .fold(hash(row.kind), |sum, c| hash((sum, c)));
    plain.fold(han, |sum, word| hash((sum, word)))
}

/// Multiplies each score by the `factor` of its rank, from 0, among the rows with the same `key`.
fn discount(
    rows: &[Row],
    scores: &mut [f32],
    key: impl Fn(&Row) -> u64,
    factor: impl Fn(f32) -> f32,
) {
    let mut order: Vec<usize> = (0..rows.len())
        .filter(|&index| scores[index] > 0.0)
        .collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut ranks: FxHashMap<u64, f32> = FxHashMap::default();
    for index in order {
        let rank = ranks.entry(key(&rows[index])).or_default();
        scores[index] *= factor(*rank);
        *rank += 1.0;
    }
}

fn discount_duplicates(rows: &[Row], scores: &mut [f32]) {
    let text = |row: &Row| hash(message(&row.text));
    discount(rows, scores, text, |rank| DUPLICATE.powf(rank.min(1.0)));
}
