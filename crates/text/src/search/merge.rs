//! Spends the limit on hits that differ.
//!
//! Merging two hits that differ in a value would hide an answer, so it is done only when no value differs.
//! Hits that are merely alike stay apart, but after the first few they wait behind all others.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::excerpt::without_line_number;
use super::{Hit, Query};

/// How many hits with the same decisive line, numbers aside, keep their rank. Two show that a value changed.
const ALIKE_HITS: usize = 2;

/// Numbers that say where or when, not what.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let time_stamp = r"^\[?(?:[0-9]{4}-[0-9-]{5}[T ])?[0-9]{2}:[0-9]{2}:[0-9][0-9.,]+";
    let search_result = r"^[!-9;-~]+\.[a-z]+:[0-9]+:";
    let page_of_file = r#""(?:offset|limit)": ?[0-9]+|sed -n '?[0-9]+,[0-9]+p"#;
    let any = format!("{time_stamp}|{search_result}|{page_of_file}");
    Regex::new(&any).expect("the pattern is valid")
});

/// The hits so far.
pub(super) struct Merger<'q> {
    query: &'q Query,
    limit: usize,
    ranked: Vec<Entry>,
    waiting: Vec<Entry>,
    alike: HashMap<String, usize>,
}

struct Entry {
    hit: Hit,
    /// The essence of each of its lines.
    lines: Vec<String>,
}

impl<'q> Merger<'q> {
    pub fn new(query: &'q Query, limit: usize) -> Self {
        Merger {
            query,
            limit,
            ranked: Vec::new(),
            waiting: Vec::new(),
            alike: HashMap::new(),
        }
    }

    /// The rank that the next distinct hit would get, from 0.
    pub fn next_rank(&self) -> usize {
        self.ranked.len()
    }

    /// Takes the next best hit, whose first line is its decisive one.
    pub fn add(&mut self, hit: Hit) {
        let lines: Vec<String> = hit
            .lines
            .iter()
            .map(|line| self.essence(&line.text))
            .collect();
        let shows_the_same = |entry: &&mut Entry| {
            entry.lines.first() == lines.first()
                && lines.iter().all(|line| entry.lines.contains(line))
        };
        if let Some(entry) = self
            .ranked
            .iter_mut()
            .chain(&mut self.waiting)
            .find(shows_the_same)
        {
            entry.hit.also.push(hit.index);
            return;
        }
        let shape = lines
            .first()
            .map(|line| line.replace(|c: char| c.is_ascii_digit(), ""));
        let alike = self.alike.entry(shape.unwrap_or_default()).or_default();
        *alike += 1;
        let queue = if *alike <= ALIKE_HITS {
            &mut self.ranked
        } else {
            &mut self.waiting
        };
        if queue.len() < self.limit {
            queue.push(Entry { hit, lines });
        }
    }

    pub fn finish(self) -> Vec<Hit> {
        let entries = self.ranked.into_iter().chain(self.waiting).take(self.limit);
        let mut hits: Vec<Hit> = entries.map(|entry| entry.hit).collect();
        for hit in &mut hits {
            hit.lines.sort_by_key(|line| line.number);
            hit.also.sort_unstable();
        }
        hits
    }

    /// `line` without white space and, unless the query names a number in it, without its incidental numbers.
    fn essence(&self, line: &str) -> String {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut matches = self
            .query
            .terms
            .iter()
            .filter_map(|term| term.find_in(line));
        let names_a_number = matches.any(|matched| matched.contains(is_digit));
        let mut line = Cow::Borrowed(without_line_number(line).trim_start());
        if !names_a_number {
            let without_digits = |found: &Captures| found[0].replace(is_digit, "");
            line = INCIDENTAL
                .replace_all(&line, without_digits)
                .into_owned()
                .into();
        }
        line.split_whitespace().collect()
    }
}
