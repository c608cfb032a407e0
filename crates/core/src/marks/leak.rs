//! Finds text that can only have come from an excluded turn.

use aho_corasick::AhoCorasick;

use tideline_text::{cut, names};

use super::View;
use crate::model::NodeId;

/// Shorter runs recur by chance.
const PHRASE_WORDS: usize = 4;
const PHRASE_HAN_CHARS: usize = 6;

/// The names and phrases of `text` that stand in an excluded turn and nowhere else. Changed paths are no leak.
pub fn leaks(view: View, text: &str) -> Vec<String> {
    let history = view.history;
    let mut pieces: Vec<&str> = names::find(text)
        .chain(text.lines().flat_map(distinctive_pieces))
        .collect();
    pieces.sort_unstable();
    pieces.dedup();
    let Ok(matcher) = AhoCorasick::new(&pieces) else {
        return vec![cut::opening(text, 80)];
    };
    let (mut inside, mut outside) = (vec![false; pieces.len()], vec![false; pieces.len()]);
    let note = |seen: &mut [bool], haystack: &str| {
        matcher
            .find_overlapping_iter(haystack)
            .for_each(|found| seen[found.pattern().as_usize()] = true);
    };
    // A preview may show lines that the logged original lacks.
    let shown = history
        .nodes(NodeId::FIRST..history.end())
        .filter(|node| node.is_original() || node.is_result());
    for node in shown.filter(|node| !node.is_ours()) {
        note(
            if view.hides(node) {
                &mut inside
            } else {
                &mut outside
            },
            node.text(),
        );
    }
    for turn in view
        .excluded
        .iter()
        .filter_map(|&number| history.turn(number))
    {
        for path in history
            .invocations(turn.nodes)
            .flat_map(|invocation| invocation.action().files_changed())
        {
            note(&mut outside, path);
        }
    }
    (0..pieces.len())
        .filter(|&at| inside[at] && !outside[at])
        .map(|at| pieces[at].to_owned())
        .collect()
}

/// Addresses, long numbers, and every run of a few words or Chinese characters.
fn distinctive_pieces(line: &str) -> Vec<&str> {
    let offset = |part: &str| part.as_ptr() as usize - line.as_ptr() as usize;
    let words: Vec<&str> = line
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .collect();
    let is_value = |word: &&&str| {
        word.len() >= 6 && word.is_ascii() && word.contains(|c: char| c == '/' || c.is_numeric())
    };
    let mut pieces: Vec<&str> = words.iter().filter(is_value).copied().collect();
    let phrases = words
        .windows(PHRASE_WORDS)
        .filter(|run| run.iter().all(|word| !word.is_empty()));
    pieces.extend(phrases.map(|run| {
        &line[offset(run[0])..offset(run[PHRASE_WORDS - 1]) + run[PHRASE_WORDS - 1].len()]
    }));
    for run in line.split(|c| !cut::is_han(c)) {
        let starts = run
            .char_indices()
            .map(|(at, _)| cut::head(&run[at..], PHRASE_HAN_CHARS));
        pieces.extend(starts.filter(|piece| piece.chars().count() == PHRASE_HAN_CHARS));
    }
    pieces
}
