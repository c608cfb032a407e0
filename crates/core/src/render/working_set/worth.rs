//! How likely the next steps are to use a block.
//!
//! They mostly edit or call what the agent wrote itself, then what stands near that, then what it read last. The
//! weights were fitted, coarsely, on recorded coding sessions.

use rustc_hash::FxHashSet;
use tideline_text::source::{self, Block};

use super::disk::Stretch;
use super::{Shown, WorkingSet};
use crate::model::path;

/// The steps after which a file, or a line that the agent wrote, counts half.
const HALF_LIFE_STEPS: f64 = 50.0;
/// After this many turns without a file, the work has moved on to another task.
const MOST_IDLE_TURNS: u32 = 3;
/// The heat of a file that the request names or that the model had to read again, at the least and as a factor.
const LEAST_HEAT_IF_WANTED: f64 = 0.5;
const WANTED: f64 = 3.0;
/// The worth of any line in a file of [`USUAL_FILE_LINES`]. A line of a smaller file is likelier to matter.
const EDITED_FILE: f64 = 1.0;
const READ_FILE: f64 = 0.6;
const USUAL_FILE_LINES: usize = 200;
/// Imports stand here, and most edits need one.
const TOP_LINES: usize = 30;
const TOP: f64 = 1.5;
/// What a block gains by holding the agent's own line, or an open item of a checklist that it keeps in a file.
const OWN_LINE: f64 = 2.0;
const OPEN_TASK: f64 = 4.0;
/// At this many lines from one, it gains half as much, and past [`NEAR_LINES`] nothing.
const HALF_NEAR_LINES: f64 = 10.0;
const NEAR_LINES: usize = 60;
/// What a declaration gains if the request or the last steps name it.
const NAMED: f64 = 1.0;

/// Falls to a half at `half`, and slowly after that.
fn decay(distance: f64, half: f64) -> f64 {
    1.0 / (1.0 + distance / half)
}

/// What the work is about now.
pub struct Focus<'a> {
    set: WorkingSet<'a>,
    request: &'a str,
    /// The words of the latest request, and of the replies that stay.
    words: FxHashSet<&'a str>,
}

/// The weights of one stretch.
pub struct Weights {
    heat: f64,
    any_line: f64,
    /// The lines that lend worth to their neighbours, in order.
    anchors: Vec<(usize, f64)>,
}

impl<'a> Focus<'a> {
    pub fn new(set: WorkingSet<'a>) -> Self {
        let newest_first = set
            .view
            .history
            .all_originals()
            .rev()
            .filter(|node| !set.view.hides(node));
        let request = set.view.latest_request();
        let tail = newest_first
            .take_while(|node| node.id >= set.tail)
            .filter(|node| node.is_reply());
        let texts = tail.map(|node| node.text()).chain([request]);
        let words =
            texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Self {
            set,
            request,
            words: words.filter(|word| word.len() > 3).collect(),
        }
    }

    /// Whether the request has the file's name, and not as part of another path.
    fn is_named(&self, file: &str) -> bool {
        let in_path = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
        self.request
            .match_indices(path::file_name(file))
            .any(|(at, name)| {
                let start = self.request[..at].trim_end_matches(in_path).len();
                file.ends_with(self.request[start..at + name.len()].trim_start_matches("./"))
            })
    }

    /// None for a file that is no longer in use.
    pub(super) fn weights(&self, shown: &Shown, stretch: &Stretch) -> Option<Weights> {
        let (history, file) = (self.set.view.history, shown.file);
        let recency = |step: u32| decay(f64::from(history.steps() - step), HALF_LIFE_STEPS);
        let is_named = self.is_named(file.path);
        if !is_named && history.last_turn() - file.last_turn > MOST_IDLE_TURNS {
            return None;
        }
        let mut heat = recency(file.last_step);
        if is_named || self.set.fetches.was_read_again(file.path) {
            heat = WANTED * heat.max(LEAST_HEAT_IF_WANTED);
        }
        let smallness =
            USUAL_FILE_LINES as f64 / shown.known_lines.max(USUAL_FILE_LINES / 2) as f64;
        let anchor = |(at, line): (usize, &&str)| {
            if file.is_edited && line.trim_start().starts_with("- [ ]") {
                return Some((at, OPEN_TASK));
            }
            Some((at, OWN_LINE * recency(stretch.seen[at]?.written?)))
        };
        Some(Weights {
            heat,
            any_line: smallness.sqrt()
                * if file.is_edited {
                    EDITED_FILE
                } else {
                    READ_FILE
                },
            anchors: stretch
                .lines
                .iter()
                .enumerate()
                .filter_map(anchor)
                .collect(),
        })
    }

    /// Whether any of a block will be out of view after the fold.
    pub fn has_left_view(&self, stretch: &Stretch, block: &Block) -> bool {
        let mut seen = stretch.seen[block.lines.clone()].iter().flatten();
        seen.any(|seen| !self.set.staying.contains(&seen.node))
    }

    pub fn worth(&self, weights: &Weights, stretch: &Stretch, block: &Block) -> f64 {
        let (start, end) = (block.lines.start, block.lines.end);
        let lines = &stretch.lines[start..end];
        if !lines
            .iter()
            .any(|line| line.contains(char::is_alphanumeric))
        {
            return 0.0;
        }
        let reach = |line: usize| weights.anchors.partition_point(|&(at, _)| at < line);
        let nearby =
            &weights.anchors[reach(start.saturating_sub(NEAR_LINES))..reach(end + NEAR_LINES)];
        let lent = nearby.iter().map(|&(at, worth)| {
            let distance = start.saturating_sub(at).max((at + 1).saturating_sub(end));
            worth * decay(distance as f64, HALF_NEAR_LINES)
        });
        let mut worth = weights.any_line;
        if stretch.skipped == Some(0) && start < TOP_LINES {
            worth *= TOP;
        }
        if lines
            .iter()
            .find_map(|line| source::declaration(line))
            .is_some_and(|found| self.words.contains(found.name))
        {
            worth += NAMED;
        }
        weights.heat * (worth + lent.fold(0.0, f64::max))
    }
}
