//! Which declarations of the files in use get the room.

use tideline_text::source::{self, Block};

use super::disk::{Check, Stretch};
use super::worth::Focus;
use super::{MOST_LINE_BYTES, Shown, WorkingSet};
use crate::model::Tokens;
use crate::render::frame;

/// For a file's heading, or the line before a block.
const LABEL: Tokens = Tokens(15);
/// A gap of so few tokens is filled, since a label would take as many.
const SMALL_GAP: Tokens = Tokens(25);

/// Below this, a block costs more to carry than the look-ups that it saves. So the note is large only while much is
/// in use.
const LEAST_WORTH: f64 = 0.8;

/// A block of one stretch of one file.
struct Candidate {
    file: usize,
    stretch: usize,
    block: Block,
    tokens: Tokens,
    worth: f64,
}

/// Marks the lines to show, within `budget`, of what is out of view after the fold.
pub fn choose(set: WorkingSet, files: &mut [Shown], budget: Tokens) {
    let focus = Focus::new(set);
    let candidates: Vec<Candidate> = files
        .iter()
        .enumerate()
        .flat_map(|(index, file)| candidates(&focus, index, file))
        .collect();
    let least = LEAST_WORTH / set.fetches.caution();
    let mut best_first: Vec<&Candidate> = candidates
        .iter()
        .filter(|candidate| candidate.worth >= least)
        .collect();
    best_first.sort_by(|a, b| b.worth.total_cmp(&a.worth));

    let mut room = budget;
    let mut take = |candidate: &Candidate, files: &mut [Shown]| {
        let chosen = &mut files[candidate.file].chosen[candidate.stretch];
        let lines = candidate.block.lines.clone();
        let has_neighbour = lines
            .start
            .checked_sub(1)
            .is_some_and(|before| chosen[before])
            || chosen.get(lines.end) == Some(&true);
        let cost = candidate.tokens
            + if has_neighbour {
                Tokens::ZERO
            } else {
                LABEL * 2
            };
        if cost <= room {
            room -= cost;
            chosen[lines].fill(true);
            candidate
                .block
                .within
                .iter()
                .for_each(|&opening| chosen[opening] = true);
        }
    };
    best_first
        .into_iter()
        .for_each(|candidate| take(candidate, files));
    for candidate in candidates
        .iter()
        .filter(|candidate| candidate.tokens <= SMALL_GAP)
    {
        let (chosen, lines) = (
            &files[candidate.file].chosen[candidate.stretch],
            &candidate.block.lines,
        );
        let follows_a_choice = lines
            .start
            .checked_sub(1)
            .map_or(chosen.get(lines.end) == Some(&true), |before| {
                chosen[before]
            });
        if follows_a_choice
            && !chosen[lines.clone()].iter().all(|&is_chosen| is_chosen)
            && chosen.get(lines.end) != Some(&false)
        {
            take(candidate, files);
        }
    }
}

fn candidates(focus: &Focus, index: usize, shown: &Shown) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (number, stretch) in shown.stretches.iter().enumerate() {
        let Some(weights) = focus.weights(shown, stretch) else {
            break;
        };
        let blocks = source::blocks(&stretch.lines)
            .into_iter()
            .flat_map(|block| showable(shown.check, stretch, block));
        for block in blocks.filter(|block| focus.has_left_view(stretch, block)) {
            let lines = &stretch.lines[block.lines.clone()];
            candidates.push(Candidate {
                file: index,
                stretch: number,
                tokens: lines
                    .iter()
                    .map(|line| Tokens::estimate(line) + Tokens(1))
                    .sum(),
                worth: focus.worth(&weights, stretch, &block),
                block,
            });
        }
    }
    candidates
}

/// The block, if the model has seen all of it and it can be shown as it is. Where a read ended inside a block that the
/// model then edited, the part that it knows.
fn showable(check: Check, stretch: &Stretch, mut block: Block) -> Vec<Block> {
    let is_known = |&at: &usize| stretch.seen[at].is_some() || stretch.lines[at].trim().is_empty();
    let is_exact = |&at: &usize| {
        let line = stretch.lines[at];
        line.len() <= MOST_LINE_BYTES && frame::defused(line) == line
    };
    let may_be_shown = |at: &usize| is_known(at) && is_exact(at);
    block.within.retain(may_be_shown);
    let lines: Vec<usize> = block.lines.clone().collect();
    if lines.iter().all(may_be_shown) {
        return vec![block];
    }
    if check == Check::Differs {
        return Vec::new();
    }
    let is_own = |&at: &usize| stretch.seen[at].is_some_and(|seen| seen.written.is_some());
    let edited = lines
        .split(|at| !may_be_shown(at))
        .filter(|run| run.iter().any(is_own));
    edited
        .map(|run| Block {
            lines: run[0]..run[0] + run.len(),
            within: block.within.clone(),
        })
        .collect()
}
