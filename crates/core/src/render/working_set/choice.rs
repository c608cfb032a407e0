//! Which pieces of the recent documents are worth their tokens.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::LINE_CHARS;
use super::document::Line;
use super::materials::{Material, MaterialKind};
use super::worth::Relevance;
use crate::marks::View;
use crate::model::NodeId;
use crate::model::Tokens;
use tideline_text::{cut, names};

/// Enough to read as code. A search hit or a line of a listing stands on its own.
const PIECE_LINES: usize = 10;
const OUTPUT_PIECE_LINES: usize = 3;
const HEADING_TOKENS: Tokens = Tokens(30);
/// Charged to every piece, so that a few whole passages win over many scraps.
const GAP_TOKENS: Tokens = Tokens(12);
/// A name that nothing else in view holds is worth this many tokens of text.
const NAME_WORTH: f64 = 120.0;
/// A piece with more names is a table of them, and few will be needed.
const USUAL_NAMES: f64 = 4.0;
/// Below this worth per token, a piece costs more to carry than the look-ups that it saves. So the note is large only
/// while much is in use.
const LEAST_WORTH: f64 = 2.2;

/// A few neighbouring lines of one material.
#[derive(Debug)]
pub struct Piece {
    pub material: usize,
    pub lines: Range<usize>,
}

struct Candidate<'a> {
    piece: Piece,
    tokens: Tokens,
    text_worth: f64,
    /// Those that the digests do not tell.
    names: Vec<&'a str>,
}

impl Candidate<'_> {
    /// Worth per token, as bits: they sort as the positive number does.
    fn rank(&self, relevance: &Relevance) -> u64 {
        let names: f64 = self
            .names
            .iter()
            .filter_map(|name| relevance.names.get(name))
            .sum();
        let names = names * (USUAL_NAMES / self.names.len() as f64).min(1.0);
        ((self.text_worth + NAME_WORTH * names) / (self.tokens + GAP_TOKENS).as_f64()).to_bits()
    }
}

/// The best pieces, within `budget`, of what is out of view once everything before `tail` is folded.
pub fn choose<'a>(
    view: View<'a>,
    materials: &'a [Material],
    tail: NodeId,
    told: &FxHashSet<&str>,
    budget: Tokens,
) -> Vec<Piece> {
    let mut relevance = Relevance::new(view, tail);
    let has_left = |line: &Line| line.seen.node < tail || !view.history.in_view(line.seen.node);
    let mut candidates = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        let weights = relevance.weights(material);
        let mut credited = FxHashSet::default();
        for range in passages(material, has_left) {
            let known = material.document.lines[range.clone()].iter().flatten();
            let lines: Vec<&str> = known
                .map(|line| cut::head(&line.text, LINE_CHARS))
                .collect();
            let mut names: Vec<&str> = lines.iter().flat_map(|line| names::find(line)).collect();
            names.sort_unstable();
            names.dedup();
            let tokens: Tokens = lines
                .iter()
                .map(|line| Tokens::estimate(line) + Tokens(1))
                .sum();
            let text_worth =
                tokens.as_f64() * relevance.of_text(&weights, range.start, &lines, &names);
            names.retain(|name| !told.contains(name));
            for name in names.iter().filter(|name| credited.insert(**name)) {
                relevance.credit(&weights, name, &lines);
            }
            candidates.push(Candidate {
                piece: Piece {
                    material: index,
                    lines: range,
                },
                tokens,
                text_worth,
                names,
            });
        }
    }
    take_best(&candidates, relevance, budget)
}

fn passages(material: &Material, has_left: impl Fn(&Line) -> bool) -> Vec<Range<usize>> {
    let most = if material.kind == MaterialKind::Output {
        OUTPUT_PIECE_LINES
    } else {
        PIECE_LINES
    };
    let mut passages: Vec<Range<usize>> = Vec::new();
    for (at, _) in material
        .document
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.as_ref().is_some_and(&has_left))
    {
        match passages
            .last_mut()
            .filter(|last| last.end == at && last.len() < most)
        {
            Some(last) => last.end += 1,
            None => passages.push(at..at + 1),
        }
    }
    passages
}

/// Greedy. A name counts once, so a piece is ranked again when its turn comes.
fn take_best<'a>(
    candidates: &[Candidate<'a>],
    mut relevance: Relevance<'a>,
    budget: Tokens,
) -> Vec<Piece> {
    let mut queue: BinaryHeap<(u64, usize)> = candidates
        .iter()
        .map(|c| c.rank(&relevance))
        .zip(0..)
        .collect();
    let (mut chosen, mut opened, mut spent) = (Vec::new(), FxHashSet::default(), Tokens::ZERO);
    while let Some((promised, at)) = queue
        .pop()
        .filter(|(rank, _)| *rank >= LEAST_WORTH.to_bits())
    {
        let candidate @ Candidate { piece, .. } = &candidates[at];
        let rank = candidate.rank(&relevance);
        if rank < promised {
            queue.push((rank, at));
            continue;
        }
        spent += candidate.tokens + Tokens(2);
        if opened.insert(piece.material) {
            spent += HEADING_TOKENS;
        }
        if spent > budget {
            break;
        }
        relevance.forget(&candidate.names);
        chosen.push(Piece {
            material: piece.material,
            lines: piece.lines.clone(),
        });
    }
    chosen
}
