//! Work outside the conversation's folder repeats one long path on every line. A digest says it once.

use std::sync::LazyLock;

use regex::{Match, Regex};
use rustc_hash::FxHashMap;

use super::Line;
use crate::model::path;

const STAND_IN: &str = "$DIR";
/// The characters that the explaining line must earn back.
const LEAST_SAVING: usize = 60;

/// Shortens the most wasteful folder in the lines of calls, and returns the line that explains it, if that pays.
pub(super) fn abbreviate(lines: &mut [Line]) -> String {
    let Some(folder) = most_wasteful_folder(lines) else {
        return String::new();
    };
    // The assistant's own words stay as they are.
    for line in lines.iter_mut().filter(|line| line.is_call) {
        let (mut shorter, mut done) = (String::new(), 0);
        for found in absolute_paths(&line.text) {
            if found
                .as_str()
                .strip_prefix(&folder)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                shorter.extend([&line.text[done..found.start()], STAND_IN]);
                done = found.start() + folder.len();
            }
        }
        line.text = shorter + &line.text[done..];
    }
    format!("{STAND_IN} is {folder}\n")
}

fn most_wasteful_folder(lines: &[Line]) -> Option<String> {
    if lines.iter().any(|line| line.text.contains(STAND_IN)) {
        return None;
    }
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    for found in lines
        .iter()
        .filter(|line| line.is_call)
        .flat_map(|line| absolute_paths(&line.text))
    {
        let found = found.as_str();
        for (end, _) in found.match_indices('/') {
            *uses.entry(&found[..end]).or_default() += 1;
        }
        if !path::file_name(found).contains('.') {
            *uses.entry(found).or_default() += 1;
        }
    }
    let savings = uses.into_iter().map(|(folder, uses)| {
        (
            (uses - 1) * folder.len().saturating_sub(STAND_IN.len()),
            folder,
        )
    });
    savings
        .max()
        .filter(|(saving, _)| *saving >= LEAST_SAVING)
        .map(|(_, folder)| folder.to_owned())
}

fn absolute_paths(text: &str) -> impl Iterator<Item = Match<'_>> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)[ `="']((?:[A-Z]:)?(?:/[\w.@+-]+){2,})"#).expect("valid")
    });
    PATH.captures_iter(text).filter_map(|found| found.get(1))
}
