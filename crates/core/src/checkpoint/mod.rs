//! The checkpoint. Code writes four parts from the log, afresh each time; a model writes only the fifth.

pub mod notes;
pub mod pins;
mod requests;
mod state;
mod words;

use std::fmt::Write;

pub use self::state::{open_todos, running};
use self::words::Words;
use crate::cost::share;
use crate::digest::{self, Detail};
use crate::history::Ix;
use crate::log::{Notes, Part, Stamp};
use crate::scene::Scene;
use crate::tokens::Tokens;
use crate::{frame, text};

const INDEXED_TURNS: f64 = 10.0;

/// How large a checkpoint's parts may be.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// 1 at first; smaller in further passes.
    pub squeeze: f64,
    /// The most for the request in progress, where even that cannot fit.
    pub live_request: Tokens,
}

impl Allowance {
    /// The first pass.
    pub const FULL: Self = Self {
        squeeze: 1.0,
        live_request: Tokens::MAX,
    };

    fn of(self, scene: &Scene, fraction: f64, most: Tokens) -> Tokens {
        share(scene.limits.budget(fraction, most), self.squeeze)
    }

    fn count(self, full: f64) -> usize {
        (full * self.squeeze).ceil() as usize
    }
}

/// The checkpoint for the originals before `end`, with its stamp.
pub fn write(
    scene: &Scene,
    end: Ix,
    notes: Option<&Notes>,
    allowance: Allowance,
) -> (String, Stamp) {
    let words = Words::of(scene.language());
    let pinned = pins::in_force(scene, |ix| ix >= end && scene.history.in_view(ix));
    let parts = [
        (words.pins, pins::render(&pinned, words)),
        (
            words.requests,
            requests::render(scene, end, allowance, words),
        ),
        (words.state, state::render(scene, end, allowance, words)),
        (words.way_back, way_back(scene, end, allowance, words)),
        (words.notes, last_part(scene, end, notes, allowance, words)),
    ];
    let mut body = format!("{}\n", words.preface);
    for (number, (title, part)) in (1..).zip(parts) {
        let part = part.trim_end_matches('\n');
        let _ = write!(
            body,
            "\n# {number}. {title}\n{}\n",
            if part.is_empty() { words.none } else { part }
        );
    }
    let stamp = Stamp {
        withheld: scene.excluded.clone(),
        pins: pinned.into_iter().map(|pin| pin.key).collect(),
        notes: notes.cloned(),
        ..Stamp::new(Part::Checkpoint)
    };
    (frame::wrap("checkpoint", &body), stamp)
}

fn way_back(scene: &Scene, end: Ix, allowance: Allowance, words: &Words) -> String {
    let history = scene.history;
    let absorbed = history
        .turns()
        .iter()
        .rev()
        .filter(|turn| turn.nodes.end <= end);
    let closings = absorbed.filter_map(|turn| {
        let (_, last) = history
            .originals(turn.nodes.clone())
            .rfind(|(_, node)| !node.said().is_empty())?;
        let opening = text::opening(&frame::quoted(text::head(last.said(), 1000)), 140);
        (!scene.hides(last)).then(|| {
            format!(
                "- {} {}, #{}: {opening}\n",
                words.turn, turn.number, last.seq
            )
        })
    });
    let mut index: Vec<String> = closings.take(allowance.count(INDEXED_TURNS)).collect();
    index.reverse();
    if index.is_empty() {
        index.push(format!("{}\n", words.none));
    }
    let previous = history
        .checkpoints()
        .iter()
        .rev()
        .map(|&ix| &history[ix])
        .find(|node| !scene.hides(node));
    index.extend(previous.map(|node| format!("{}: #{}\n", words.earlier_checkpoint, node.seq)));
    format!("{}\n{}", words.way_back_how, index.concat())
}

fn last_part(
    scene: &Scene,
    end: Ix,
    notes: Option<&Notes>,
    allowance: Allowance,
    words: &Words,
) -> String {
    let history = scene.history;
    let mut part = String::new();
    if let Some(notes) = notes {
        let preface = if notes.corrected {
            words.notes_corrected
        } else {
            words.notes_preface
        };
        let shown = notes::trimmed(
            &notes.text,
            share(notes::allowance(scene), allowance.squeeze),
        );
        part = format!("{preface}\n{}\n", frame::wrap("notes", &shown));
    }
    let unseen = notes::first_unseen(history, notes)..end;
    if !notes::cover(history, notes, end) {
        let size: Tokens = history
            .originals(unseen.clone())
            .rev()
            .take(500)
            .map(|(_, node)| node.tokens())
            .sum();
        let budget = allowance.of(scene, 0.12, 6000).min(size / 8);
        let log = digest::transcript(scene, unseen, Detail::Full, budget, false);
        let _ = write!(
            part,
            "{}\n{log}",
            if notes.is_some() {
                words.stale_notes
            } else {
                words.no_notes
            }
        );
    }
    part
}
