//! Which pieces of the recent documents are worth their tokens.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::LINE_CHARS;
use super::document::Line;
use super::sources::{Kind, Source};
use crate::history::Ix;
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::{knob, names, text};

const HEADING_TOKENS: Tokens = 30;

/// A few neighbouring lines of one source.
#[derive(Debug)]
pub struct Piece {
    pub source: usize,
    pub lines: Range<usize>,
}

struct Candidate<'a> {
    piece: Piece,
    tokens: Tokens,
    /// The worth of its exact text.
    text_worth: f64,
    /// Each counts only while nothing else in view holds it.
    names: Vec<&'a str>,
}

fn decay(age: u32, half: f64) -> f64 {
    1.0 / (1.0 + f64::from(age) / half)
}

pub fn choose<'a>(
    scene: &Scene<'a>,
    sources: &'a [Source],
    tail: Ix,
    named: &FxHashSet<&'a str>,
    budget: Tokens,
) -> Vec<Piece> {
    let history = scene.history;
    let now = history.steps();
    // What the work is about now.
    let mut focus: FxHashSet<&str> = FxHashSet::default();
    let mut mentioned: FxHashMap<&str, u32> = FxHashMap::default();
    let live = (0..history.len()).rev().find(|&ix| history[ix].is_request() && !scene.hides(&history[ix]));
    for (_, node) in history.originals(tail..history.len()).chain(live.map(|ix| (ix, &history[ix]))) {
        if !node.is_result() && !scene.hides(node) {
            focus.extend(names::find(node.text()));
        }
    }
    let mut worth: FxHashMap<&str, f64> = FxHashMap::default();
    for (_, node) in history.originals(0..history.len()).rev().take_while(|(_, node)| node.step + 300 > now) {
        if node.reply().is_some() && !scene.hides(node) {
            for name in names::find(node.text()) {
                if *mentioned.entry(name).or_insert(node.step) == node.step && !worth.contains_key(name) {
                    worth.insert(name, knob("W_USED", 1.0) * decay(now - node.step, knob("H_USED", 30.0)));
                }
            }
        }
    }
    let mut candidates = Vec::new();
    for (at, source) in sources.iter().enumerate() {
        let lines = &source.document.lines;
        let is_needed = |line: &Option<Line>| {
            line.as_ref().is_some_and(|l| l.origin.node < tail || !history.in_view(l.origin.node))
        };
        let in_focus = source.kind == Kind::File && focus.contains(crate::tools::path::file_name(&source.name));
        let heat =
            decay(now - source.last_step, knob("H_FILE", 15.0)).max(if in_focus { knob("FOCUS", 0.5) } else { 0.0 });
        let edit_heat = source.last_edit.map_or(0.0, |step| decay(now - step, knob("H_EDIT", 20.0)));
        let kind_weight = match source.kind {
            Kind::File => 1.0 + knob("EDITED", 1.0) * edit_heat,
            Kind::Reading => knob("K_READING", 0.3),
            Kind::Failure => knob("K_FAIL", 0.5),
            Kind::Output => knob("K_OUT", 0.1),
        } * f64::from(source.touches).powf(knob("TOUCH", 0.2));
        let size_weight = (200.0 / lines.iter().flatten().count().max(100) as f64).powf(knob("SIZE", 0.5));
        let edits: Vec<(usize, u32)> =
            lines.iter().enumerate().filter_map(|(n, l)| Some((n, l.as_ref()?.edited?))).collect();
        let span = if source.kind == Kind::Output { knob("SPAN_OUT", 1.0) } else { knob("SPAN", 6.0) } as usize;
        let mut seen: FxHashSet<&str> = FxHashSet::default();
        let mut start = 0;
        while start < lines.len() {
            let end = (start..lines.len().min(start + span))
                .find(|&n| !is_needed(&lines[n]))
                .unwrap_or(lines.len().min(start + span));
            if end == start {
                start += 1;
                continue;
            }
            let texts = || lines[start..end].iter().flatten().map(|line| text::head(&line.text, LINE_CHARS));
            let tokens = texts().map(|text| tokens::estimate(text) + 1).sum::<Tokens>();
            let near = edits
                .iter()
                .map(|&(n, step)| {
                    let distance = start.saturating_sub(n).max(n.saturating_sub(end));
                    decay(distance as u32, knob("H_DIST", 10.0)) * decay(now - step, knob("H_NEAR", 40.0))
                })
                .fold(0.0, f64::max);
            let mut names: Vec<&str> = texts().flat_map(names::find).collect();
            names.sort_unstable();
            names.dedup();
            let relevant = names.iter().filter(|name| focus.contains(*name)).count().min(2) as f64;
            let step = lines[start].as_ref().map_or(0, |line| line.origin.step);
            let fresh = decay(now - step, knob("H_FRESH", 10.0));
            let text_worth = tokens as f64
                * kind_weight
                * heat
                * (size_weight * (1.0 + knob("FRESH", 1.0) * fresh)
                    + knob("NEAR", 2.0) * near
                    + knob("REL", 0.5) * relevant)
                * if start < 30 { knob("TOP", 1.5) } else { 1.0 };
            for &name in &names {
                if seen.insert(name) {
                    let declared = texts().any(|line| names::declares(line, name));
                    let weight = if names::is_file_name(name) {
                        knob("W_FILE", 1.5)
                    } else if declared {
                        knob("W_DECL", 2.0)
                    } else {
                        1.0
                    };
                    let kind = if source.kind == Kind::File { 1.0 } else { knob("W_OUT", 0.7) };
                    *worth.entry(name).or_default() += weight
                        * kind
                        * decay(now - source.last_step, knob("H_NAME", 20.0))
                        * size_weight.powf(knob("W_SIZE", 0.5));
                }
            }
            names.retain(|name| !named.contains(name));
            candidates.push(Candidate { piece: Piece { source: at, lines: start..end }, tokens, text_worth, names });
            start = end;
        }
    }
    let name_tokens = knob("NAME", 60.0);
    let mut opened = vec![false; sources.len()];
    let density = |candidate: &Candidate, worth: &FxHashMap<&str, f64>| {
        let names: f64 = candidate.names.iter().filter_map(|name| worth.get(name)).sum();
        ((candidate.text_worth + name_tokens * names) / (candidate.tokens + 4) as f64 * 1e6) as u64
    };
    let mut queue: BinaryHeap<(u64, usize)> =
        candidates.iter().enumerate().map(|(at, c)| (density(c, &worth), at)).collect();
    let (mut chosen, mut spent) = (vec![false; candidates.len()], 0);
    while let Some((promised, at)) = queue.pop() {
        let candidate = &candidates[at];
        let actual = density(candidate, &worth);
        if actual < promised {
            queue.push((actual, at));
            continue;
        }
        let cost = candidate.tokens + 2 + if opened[candidate.piece.source] { 0 } else { HEADING_TOKENS };
        if (actual as f64) < knob("FLOOR", 0.0) * 1e6 || spent + cost > budget {
            break;
        }
        spent += cost;
        (chosen[at], opened[candidate.piece.source]) = (true, true);
        for name in &candidate.names {
            worth.remove(name);
        }
    }
    candidates.into_iter().zip(chosen).filter(|(_, chosen)| *chosen).map(|(candidate, _)| candidate.piece).collect()
}
