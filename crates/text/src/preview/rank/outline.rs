//! The rows that give a picture of the whole.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{ESSENTIAL, FILLER, FailedSteps};
use crate::preview::{Output, columns::path, pattern, rules::Kind};

/// The score of the two ends, which halves with each `END_BYTES` from them, or `READING_BYTES` into reading matter.
const END: f32 = 0.65;
const END_BYTES: f32 = 300.0;
const READING_BYTES: f32 = 5_000.0;
/// The first row about each file or folder comes before more rows about one.
const NEW_PATH: f32 = 0.15;
/// The parts of a document, patch or source file.
const SECTION: f32 = 0.3;

static SECTION_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(#{1,3} |diff --|commit \w{40}|(export|pub|def|class|fn|func|function|impl|interface|struct|type) )",
    )
});

/// Raises both ends, the totals and exit status, sections, and each path.
pub(super) fn raise_outline(output: &Output, scores: &mut [f32], steps: &FailedSteps) {
    let rows = &output.rows;
    let (start, end) = steps.work(rows);
    let mut last_path = None;
    let mut offsets = vec![0];
    for row in rows {
        offsets.push(offsets[offsets.len() - 1] + row.text.len() + 1);
    }
    // Reading matter is read from its start.
    let head_bytes = if output.is_bulk() {
        END_BYTES
    } else {
        READING_BYTES
    };
    for (index, row) in rows.iter().enumerate() {
        let distance = |other: usize| offsets[index].abs_diff(offsets[other]) as f32;
        let (from_start, from_end) = (distance(start), distance(end));
        let mut score = if index <= end {
            FILLER / (1.0 + from_start.min(2.0 * from_end))
        } else {
            0.0
        };
        if (start..=end).contains(&index) {
            score = score
                .max(END * (-from_start / head_bytes).exp2())
                .max(END * (-from_end / END_BYTES).exp2());
        }
        if index < start && row.text.starts_with("Complete job name:") {
            score = END;
        }
        if !output.is_bulk() && SECTION_START.is_match(row.text.as_bytes()) {
            score = score.max(SECTION);
        }
        if output.is_bulk()
            && row.starts_line
            && row.kind != Kind::LibraryFrame
            && let Some(path) = path(&row.text)
            && last_path.replace(path) != Some(path)
        {
            let depth = path.matches(['/', '\\']).count() as f32;
            score = score.max(NEW_PATH * 0.95_f32.powf(depth) * steps.weight(index).powi(2));
        }
        // The start of a line says more than the rest of a long one.
        scores[index] = scores[index].max(if row.starts_line { score } else { score / 2.0 });
    }
    let last_of = |kind| rows.iter().take(end + 1).rposition(|row| row.kind == kind);
    let totals = last_of(Kind::FailedTotal).or(last_of(Kind::Total).max(last_of(Kind::Success)));
    let verdict = [last_of(Kind::Exit), totals]
        .into_iter()
        .flatten()
        .filter(|_| output.is_bulk());
    for index in verdict.chain([start, end]) {
        if let Some(score) = scores.get_mut(index) {
            *score = ESSENTIAL;
        }
    }
}
