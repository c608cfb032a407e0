//! Which pieces of the recent documents are worth their tokens.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::LINE_CHARS;
use super::document::Line;
use super::sources::{Kind, Source};
use super::worth::Attention;
use crate::history::Ix;
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::{names, text};

/// Enough to read as code. A search hit or a line of a listing stands on its own.
const PIECE_LINES: usize = 10;
const OUTPUT_PIECE_LINES: usize = 3;
const HEADING_TOKENS: Tokens = 30;
/// Charged to every piece, so that a few whole passages win over many scraps.
const GAP_TOKENS: Tokens = 12;
/// A name that nothing else in view holds is worth this many tokens of text.
const NAME_WORTH: f64 = 120.0;
/// A piece with more names is a table of them, and few will be needed.
const USUAL_NAMES: f64 = 4.0;
/// Below this worth per token, a piece costs more rent than the look-ups that it saves. So the note is large only
/// while much is in use.
const LEAST_WORTH: f64 = 2.2;

/// A few neighbouring lines of one source.
#[derive(Debug)]
pub struct Piece {
    pub source: usize,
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
    fn rank(&self, attention: &Attention) -> u64 {
        let names: f64 = self
            .names
            .iter()
            .filter_map(|name| attention.names.get(name))
            .sum();
        let names = names * (USUAL_NAMES / self.names.len() as f64).min(1.0);
        ((self.text_worth + NAME_WORTH * names) / (self.tokens + GAP_TOKENS) as f64).to_bits()
    }
}

/// The best pieces, within `budget`, of what is out of view once everything before `tail` is folded.
pub fn choose<'a>(
    scene: &Scene<'a>,
    sources: &'a [Source],
    tail: Ix,
    told: &FxHashSet<&str>,
    budget: Tokens,
) -> Vec<Piece> {
    let mut attention = Attention::new(scene, tail);
    let has_left =
        |line: &Line| line.origin.node < tail || !scene.history.in_view(line.origin.node);
    let mut candidates = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let weights = attention.weights(source);
        let mut credited = FxHashSet::default();
        for range in passages(source, has_left) {
            let known = source.document.lines[range.clone()].iter().flatten();
            let lines: Vec<&str> = known
                .map(|line| text::head(&line.text, LINE_CHARS))
                .collect();
            let mut names: Vec<&str> = lines.iter().flat_map(|line| names::find(line)).collect();
            names.sort_unstable();
            names.dedup();
            let tokens: Tokens = lines.iter().map(|line| tokens::estimate(line) + 1).sum();
            let text_worth =
                tokens as f64 * attention.of_text(&weights, range.start, &lines, &names);
            names.retain(|name| !told.contains(name));
            names
                .iter()
                .filter(|name| credited.insert(**name))
                .for_each(|name| attention.credit(&weights, name, &lines));
            candidates.push(Candidate {
                piece: Piece {
                    source: index,
                    lines: range,
                },
                tokens,
                text_worth,
                names,
            });
        }
    }
    take_best(&candidates, attention, budget)
}

fn passages(source: &Source, has_left: impl Fn(&Line) -> bool) -> Vec<Range<usize>> {
    let most = if source.kind == Kind::Output {
        OUTPUT_PIECE_LINES
    } else {
        PIECE_LINES
    };
    let mut passages: Vec<Range<usize>> = Vec::new();
    for (at, _) in source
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
    mut attention: Attention<'a>,
    budget: Tokens,
) -> Vec<Piece> {
    let mut queue: BinaryHeap<(u64, usize)> = candidates
        .iter()
        .map(|c| c.rank(&attention))
        .zip(0..)
        .collect();
    let (mut chosen, mut opened, mut spent) = (Vec::new(), FxHashSet::default(), 0);
    while let Some((promised, at)) = queue
        .pop()
        .filter(|(rank, _)| *rank >= LEAST_WORTH.to_bits())
    {
        let candidate @ Candidate { piece, .. } = &candidates[at];
        let rank = candidate.rank(&attention);
        if rank < promised {
            queue.push((rank, at));
            continue;
        }
        spent += candidate.tokens
            + 2
            + if opened.insert(piece.source) {
                HEADING_TOKENS
            } else {
                0
            };
        if spent > budget {
            break;
        }
        attention.forget(&candidate.names);
        chosen.push(Piece {
            source: piece.source,
            lines: piece.lines.clone(),
        });
    }
    chosen
}
