//! Masks credentials, so that a key which a tool printed once is not copied into digests and checkpoints.
//!
//! This goes by shape. A password that looks like a word or an identifier is left alone wherever code could stand.

mod rules;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use rules::RULES;

/// What stands in place of a credential.
pub const MASK: &str = "[masked]";

/// Finds the hints of all rules in one pass, with the rule that each belongs to.
static HINTS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let (hints, rules): (Vec<&str>, Vec<usize>) = RULES
        .iter()
        .enumerate()
        .flat_map(|(index, rule)| rule.hints.split('|').map(move |hint| (hint, index)))
        .unzip();
    let finder = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(hints)
        .expect("the hints are few and short");
    (finder, rules)
});

static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// A terminal's colour code, raw or as JSON, a shell or a CI log spells it.
static COLOUR_CODE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e|\^\[)\[[0-9;]*[mK]"));

/// `text` with each credential replaced by `[masked]`. Names stay, and masking again changes nothing.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // A match can hide a credential that starts inside it, which the next pass then sees.
    while let Some(masked) = mask_once(&text) {
        text = Cow::Owned(masked);
    }
    text
}

fn mask_once(text: &str) -> Option<String> {
    let mut secrets = find_among_colours(text);
    if secrets.is_empty() {
        return None;
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            masked.push_str(&text[copied..secret.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(secret.end);
    }
    Some(masked + &text[copied..])
}

/// Colour codes can stand before a key, inside it, or between it and its name, so the rules see the text without them.
fn find_among_colours(text: &str) -> Vec<Range<usize>> {
    let mut plain = String::new();
    // For each code, its place in `plain` and how many bytes were removed up to its end.
    let mut codes: Vec<(usize, usize)> = Vec::new();
    let mut copied = 0;
    for code in COLOUR_CODE.find_iter(text.as_bytes()) {
        plain.push_str(&text[copied..code.start()]);
        copied = code.end();
        codes.push((plain.len(), copied - plain.len()));
    }
    if codes.is_empty() {
        return find(text);
    }
    plain.push_str(&text[copied..]);
    let in_text = |at: usize| {
        let earlier = &codes[..codes.partition_point(|&(place, _)| place <= at)];
        at + earlier.last().map_or(0, |&(_, removed)| removed)
    };
    let secrets = find(&plain).into_iter();
    secrets
        .map(|at| in_text(at.start)..in_text(at.end - 1) + 1)
        .collect()
}

fn find(text: &str) -> Vec<Range<usize>> {
    let (hints, rule_of_hint) = &*HINTS;
    let mut hinted = [false; RULES.len()];
    for hint in hints.find_overlapping_iter(text) {
        hinted[rule_of_hint[hint.pattern().as_usize()]] = true;
    }
    let mut secrets = Vec::new();
    for (index, rule) in RULES.iter().enumerate().filter(|(index, _)| hinted[*index]) {
        let pattern = PATTERNS[index].get_or_init(|| compile(&rule.pattern.concat()));
        let matches = pattern.captures_iter(text.as_bytes());
        let candidates =
            matches.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
        secrets.extend(candidates.filter(|at| {
            text.get(at.clone())
                .is_some_and(|it| !it.contains(MASK) && (rule.is_secret)(it))
        }));
    }
    secrets
}

/// Without Unicode classes the patterns are much quicker to build, and credentials are ASCII.
fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the patterns are valid")
}
