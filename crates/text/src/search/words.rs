//! The parts of a question in plain language that are worth looking for.

use crate::cut;

/// English words that shape a question but say nothing of its subject.
const FILLERS: &[&str] = &[
    "a", "about", "an", "and", "are", "as", "at", "be", "by", "can", "did", "do", "does", "for",
    "from", "has", "have", "how", "i", "in", "is", "it", "many", "much", "my", "of", "on", "or",
    "our", "should", "that", "the", "there", "this", "to", "was", "we", "were", "what", "when",
    "where", "which", "who", "why", "with", "you",
];
/// The same for Chinese, in both scripts. A word comes before the shorter ones inside it.
const CHINESE_FILLERS: &[&str] = &[
    "为什么",
    "為什麼",
    "是什么",
    "是什麼",
    "是多少",
    "什么",
    "什麼",
    "怎么",
    "怎麼",
    "如何",
    "哪个",
    "哪個",
    "哪些",
    "哪里",
    "哪裡",
    "多少",
    "我们",
    "我們",
    "的",
    "了",
    "吗",
    "嗎",
    "呢",
];
/// Up to this length, unspaced text is taken for one word, of which a filler may be a part, as in 目的地.
const UNSPACED_WORD_CHARS: usize = 3;
const ENDINGS: [&str; 5] = ["ing", "ies", "ed", "es", "s"];
/// A shorter stem would be found in too many other words.
const MIN_STEM_LETTERS: usize = 4;

pub(super) fn is_filler(word: &str) -> bool {
    // In capitals it may be a keyword or an abbreviation, such as WHERE or IT.
    let is_capitals = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_english = FILLERS.iter().any(|it| it.eq_ignore_ascii_case(word));
    (is_english && !is_capitals) || CHINESE_FILLERS.contains(&word)
}

/// Whether `word` is a name from code, such as `max_size`, `readAll` or `main.rs`.
pub(super) fn is_identifier(word: &str) -> bool {
    word.as_bytes().windows(2).any(|pair| {
        let is_hump = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        is_hump || (b"_./:".contains(&pair[0]) && pair[1].is_ascii_alphanumeric())
    })
}

/// A plain word without its ending, so that "failing" finds "failed". Identifiers stay whole.
pub(super) fn stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) || word.ends_with("ss") {
        return word;
    }
    ENDINGS
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|stem| stem.len() >= MIN_STEM_LETTERS)
        .unwrap_or(word)
}

/// Whether `c` is of a script that has no spaces between words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// The stretches of unspaced text in `word` and the words in other scripts between them, without fillers.
pub(super) fn runs(word: &str) -> Vec<&str> {
    let mut runs = Vec::new();
    let mut rest = word;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|c| is_unspaced(c) != is_unspaced(first));
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        runs.push(run.trim_matches(|c: char| !c.is_ascii() && !c.is_alphanumeric()));
        rest = after;
    }
    if cut::longer_than(word, UNSPACED_WORD_CHARS) {
        for filler in CHINESE_FILLERS {
            runs = runs.iter().flat_map(|run| run.split(filler)).collect();
        }
    }
    // One character that is left over would be found nearly everywhere.
    runs.retain(|run| cut::longer_than(run, 1) && run.contains(char::is_alphanumeric));
    if runs.is_empty() { vec![word] } else { runs }
}

/// Each pair of neighbouring characters, or the only character.
pub(super) fn pairs(run: &str) -> Vec<String> {
    let chars: Vec<char> = run.chars().collect();
    chars
        .windows(chars.len().clamp(1, 2))
        .map(String::from_iter)
        .collect()
}
