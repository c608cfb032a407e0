//! Checks what the model knows of a file against the file itself.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use tideline_text::secrets;
use ts_rs::TS;

use super::MOST_LINE_BYTES;
use super::document::{Line, Run, Seen, tells};
use super::files::File;

/// By path, what the host found. It is empty where the host cannot read files.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Disk(pub BTreeMap<String, OnDisk>);

#[derive(Clone, Debug, Deserialize, PartialEq, TS)]
#[serde(rename_all = "camelCase")]
pub enum OnDisk {
    Text(String),
    Missing,
    /// Too large, not text, or not permitted.
    Unreadable,
    /// A file of which only that was asked.
    Present,
    Folder,
}

/// How far a file's text can be relied on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Agrees,
    /// The file is not as the model knows it.
    Differs,
    Impossible,
}

/// Lines that follow each other in a file.
pub struct Stretch<'a> {
    /// How many lines come before it, where that is known.
    pub skipped: Option<usize>,
    pub lines: Vec<&'a str>,
    /// None for a line that may not be shown.
    pub seen: Vec<Option<Seen>>,
}

impl Disk {
    /// Where not one file is found, the agent's tools work somewhere else, such as on a remote machine.
    fn has_the_files(&self) -> bool {
        self.0
            .values()
            .any(|found| matches!(found, OnDisk::Text(_) | OnDisk::Unreadable))
    }

    /// What is at a path, where the host can tell.
    pub(crate) fn find(&self, path: &str) -> Option<&OnDisk> {
        // Only a shell knows what these stand for.
        let is_literal = !path.starts_with('~') && !path.contains('$');
        self.0
            .get(path)
            .filter(|_| is_literal && self.has_the_files())
    }

    /// The text of a file that may be shown.
    pub(super) fn check<'a>(&'a self, file: &'a File) -> (Check, Vec<Stretch<'a>>) {
        let runs = &file.document.runs;
        match self.0.get(file.path) {
            Some(OnDisk::Text(text)) => compare(file, text),
            _ if self.has_the_files() || file.was_changed => (Check::Impossible, Vec::new()),
            _ => {
                let stretches = runs.iter().map(|run| {
                    let lines = run.lines.iter().map(|line| &*line.text).collect();
                    Stretch::new(
                        run.skipped,
                        lines,
                        run.lines.iter().map(|line| Some(line.seen)).collect(),
                    )
                });
                (Check::Impossible, stretches.collect())
            }
        }
    }
}

/// The text comes from the disk, so it is true. A line that the model has not seen stays out of view.
fn compare<'a>(file: &File, text: &'a str) -> (Check, Vec<Stretch<'a>>) {
    let runs = &file.document.runs;
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut known: FxHashMap<&str, Seen> = FxHashMap::default();
    for line in runs.iter().flat_map(|run| &run.lines) {
        let seen = known
            .entry(line.text.trim_start_matches('\u{feff}'))
            .or_insert(line.seen);
        // A short line stands in many places, and must not lend them its author.
        seen.written = seen
            .written
            .max(line.seen.written)
            .filter(|_| tells(&line.text));
    }
    let is_in_place = |run: &Run| {
        let Some(skipped) = run.skipped else {
            return true;
        };
        let is_there = |(line, at): (&Line, usize)| {
            // A tool may have cut a long line.
            line.text.len() > MOST_LINE_BYTES
                || line.text.trim_start_matches('\u{feff}')
                    == lines.get(at).copied().unwrap_or_default()
        };
        run.lines.iter().zip(skipped..).all(is_there)
    };
    let has_grown = matches!(&runs[..], [only] if file.document.was_whole && only.skipped == Some(0) && only.lines.len() < lines.len());
    let agrees = runs.iter().all(is_in_place) && !has_grown;
    let seen = lines.iter().map(|line| known.get(line).copied()).collect();
    (
        if agrees {
            Check::Agrees
        } else {
            Check::Differs
        },
        vec![Stretch::new(Some(0), lines, seen)],
    )
}

impl<'a> Stretch<'a> {
    fn new(skipped: Option<usize>, lines: Vec<&'a str>, mut seen: Vec<Option<Seen>>) -> Self {
        // Masked as a whole, since single lines of a private key would not be recognised.
        let text = lines.join("\n");
        let masked = secrets::mask(&text);
        if masked != text {
            let clean: FxHashSet<&str> = masked.split('\n').collect();
            for (line, seen) in lines.iter().zip(&mut seen) {
                seen.take_if(|_| !clean.contains(line));
            }
        }
        Self {
            skipped,
            lines,
            seen,
        }
    }
}
