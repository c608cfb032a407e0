//! How likely the next steps are to use a text.
//!
//! A model goes blind in two ways: it edits lines that it no longer sees, or it needs a name that it cannot guess.
//! So a piece has a worth as text, highest in files that are being edited or were read for the request at hand, and
//! each name in it has a worth of its own. The weights were fitted, coarsely, on recorded coding sessions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::LOOKBACK_STEPS;
use super::materials::{Material, MaterialKind};
use crate::marks::View;
use crate::model::NodeId;
use crate::model::path::file_name;
use tideline_text::names;

/// Imports and declarations stand here, and most edits need one.
const TOP_LINES: usize = 30;

/// Falls to a half at `half`, and slowly after that: work often returns to an old file.
fn decay(distance: u32, half: f64) -> f64 {
    1.0 / (1.0 + f64::from(distance) / half)
}

/// What the work is about now.
pub struct Relevance<'a> {
    step: u32,
    /// The names in the latest request.
    requested: FxHashSet<&'a str>,
    /// The names that the model used in the tail.
    recent: FxHashSet<&'a str>,
    /// The worth of each name.
    pub names: FxHashMap<&'a str, f64>,
}

/// The weights of one material.
pub struct Weights {
    text: f64,
    /// A line of a small file is more likely to matter than a line of a large one.
    per_line: f64,
    name: f64,
    /// Line numbers that the model wrote, each with how recently.
    edits: Vec<(usize, f64)>,
}

impl<'a> Relevance<'a> {
    /// `tail` is the first original that stays in view.
    pub fn new(view: View<'a>, tail: NodeId) -> Self {
        let (history, step) = (view.history, view.history.steps());
        let newest_first = || {
            history
                .all_originals()
                .rev()
                .filter(|node| !view.hides(node))
        };
        let request = newest_first().find(|node| node.is_request());
        let requested = request
            .into_iter()
            .flat_map(|node| names::find_loosely(node.text()))
            .collect();
        let mut relevance = Self {
            step,
            requested,
            recent: FxHashSet::default(),
            names: FxHashMap::default(),
        };
        let replies = newest_first().take_while(|node| node.step + LOOKBACK_STEPS > step);
        for node in replies.filter(|node| node.is_reply()) {
            for name in names::find(node.text()) {
                relevance
                    .names
                    .entry(name)
                    .or_insert(decay(step - node.step, 30.0));
            }
            if node.id >= tail {
                relevance.recent.extend(names::find_loosely(node.text()));
            }
        }
        relevance
    }

    pub fn weights(&self, material: &Material) -> Weights {
        let (age, name) = (self.step - material.last_step, file_name(&material.name));
        let least_heat = match material.kind {
            // It was read for the request at hand, and its edits are still to come.
            MaterialKind::File if self.requested.contains(name) && !material.is_edited => 3.0,
            MaterialKind::File if self.requested.contains(name) => 0.7,
            MaterialKind::File if self.recent.contains(name) => 0.5,
            _ => 0.0,
        };
        let (text, name) = match material.kind {
            MaterialKind::File => (if material.is_edited { 1.5 } else { 1.0 }, 1.0),
            MaterialKind::Failure => (0.5, 0.4),
            MaterialKind::Reading => (0.3, 0.4),
            MaterialKind::Output => (0.1, 0.4),
        };
        let lines = &material.document.lines;
        let per_line = (200.0 / lines.iter().flatten().count().max(100) as f64).sqrt();
        let edits = lines
            .iter()
            .enumerate()
            .filter_map(|(at, line)| Some((at, line.as_ref()?.edited?)));
        Weights {
            text: text * decay(age, 8.0).max(least_heat) * f64::from(material.touches).powf(0.2),
            per_line,
            name: name * decay(age, 20.0) * per_line.sqrt(),
            edits: edits
                .map(|(at, step)| (at, decay(self.step - step, 40.0)))
                .collect(),
        }
    }

    /// The worth of each token of the `lines` that start at line `first` and hold `names`.
    pub fn of_text(&self, weights: &Weights, first: usize, lines: &[&str], names: &[&str]) -> f64 {
        let distance = |at: usize| {
            first
                .saturating_sub(at)
                .max(at.saturating_sub(first + lines.len())) as u32
        };
        let near_edit = weights
            .edits
            .iter()
            .map(|&(at, recency)| decay(distance(at), 10.0) * recency)
            .fold(0.0, f64::max);
        let in_use = names
            .iter()
            .filter(|name| self.recent.contains(*name) || self.requested.contains(*name))
            .count();
        // A checklist that the model keeps in a file is its todo list.
        let is_open_task = !weights.edits.is_empty()
            && lines
                .iter()
                .any(|line| line.trim_start().starts_with("- [ ]"));
        let place = weights.per_line * if first < TOP_LINES { 1.5 } else { 1.0 };
        weights.text
            * (place
                + 2.0 * near_edit
                + 0.5 * in_use.min(2) as f64
                + if is_open_task { 6.0 } else { 0.0 })
    }

    /// These names are in view now, so no other piece gains by them.
    pub fn forget(&mut self, names: &[&'a str]) {
        for name in names {
            self.names.remove(name);
        }
    }

    /// Raises the worth of a name for one more material that holds it, in these `lines`.
    pub fn credit(&mut self, weights: &Weights, name: &'a str, lines: &[&str]) {
        let kind = if names::is_file_name(name) {
            1.5
        } else if lines.iter().any(|line| names::declares(line, name)) {
            2.0
        } else {
            1.0
        };
        *self.names.entry(name).or_default() += kind * weights.name;
    }
}
