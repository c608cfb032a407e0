//! Finds text that can only have come from an excluded turn.

use aho_corasick::AhoCorasick;

use crate::history::History;
use crate::log::Turns;
use crate::names;

/// Shorter runs recur by chance.
const PHRASE_WORDS: usize = 4;
const PHRASE_HAN_CHARS: usize = 6;

/// The names and phrases of `text` that stand in an excluded turn and nowhere else. Changed paths are no leak.
pub fn leaks(history: &History, text: &str, excluded: &Turns) -> Vec<String> {
    let mut pieces: Vec<&str> = names::find(text)
        .chain(text.lines().flat_map(distinctive_pieces))
        .collect();
    pieces.sort_unstable();
    pieces.dedup();
    let Ok(matcher) = AhoCorasick::new(&pieces) else {
        return vec![crate::text::opening(text, 80)];
    };
    let (mut inside, mut outside) = (vec![false; pieces.len()], vec![false; pieces.len()]);
    let note = |seen: &mut [bool], haystack: &str| {
        matcher
            .find_overlapping_iter(haystack)
            .for_each(|found| seen[found.pattern().as_usize()] = true);
    };
    for (ix, node) in history
        .originals(0..history.len())
        .filter(|(_, node)| node.part().is_none())
    {
        let is_excluded = super::exposes(history, node, excluded);
        note(
            if is_excluded {
                &mut inside
            } else {
                &mut outside
            },
            history.full_text(ix),
        );
    }
    for turn in excluded.iter().filter_map(|&number| history.turn(number)) {
        let changed = history
            .deeds(turn.nodes.clone())
            .flat_map(|deed| deed.action.files_changed());
        changed.for_each(|path| note(&mut outside, path));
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
    for run in line.split(|c| !crate::language::is_han(c)) {
        let starts = run
            .char_indices()
            .map(|(at, _)| crate::text::head(&run[at..], PHRASE_HAN_CHARS));
        pieces.extend(starts.filter(|piece| piece.chars().count() == PHRASE_HAN_CHARS));
    }
    pieces
}
