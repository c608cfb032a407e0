//! The places in a text that may answer a query.
//!
//! Which is best depends on how rare each term is in all documents, which is known only at the end.
//! So the best few are kept for each set of terms that occur together.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memrchr;

use super::excerpt::{self, LINE_BYTES};
use super::term::{Haystack, TermSet};
use super::{MAX_COUNTED_MATCHES, Query};
use crate::page::line_ends;

/// A hit shows no more passages than this, so no more are kept for one set of terms.
pub(super) const PASSAGES_PER_HIT: usize = 4;
/// After this many places with the same terms, a further one is unlikely to be better.
const PLACES_COMPARED: usize = 200;
/// Enough for every combination of six terms.
const MAX_GROUPS: usize = 64;
/// Terms this close on one line count as together. It leaves room in an excerpt for the rest of the sentence.
const TOGETHER_BYTES: usize = LINE_BYTES * 3 / 4;

/// A matching line with its context.
#[derive(Clone)]
pub(super) struct Passage<'a> {
    pub text: Cow<'a, str>,
    /// Where `text` starts in its document.
    pub offset: usize,
    /// The number of its first line, from 1.
    pub first_line: usize,
    /// The matching line inside `text`.
    pub focus: Range<usize>,
    pub starts_line: bool,
    pub ends_line: bool,
    pub fit: Fit,
}

/// How well a passage fits the query.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The terms on the matching line.
    pub on_line: TermSet,
    /// Those, and the terms in its context.
    pub nearby: TermSet,
    /// Whether the line has the words as they were typed.
    pub is_verbatim: bool,
    /// The share of the text from the first term to the last that is terms, up to 1.
    pub density: f32,
}

/// The passages of one text.
#[derive(Clone)]
pub(super) struct Passages<'a> {
    pub matches: usize,
    /// In the order of the text.
    pub list: Vec<Passage<'a>>,
}

/// A passage that is still in the running.
struct Place {
    focus: Range<usize>,
    range: Range<usize>,
    fit: Fit,
}

/// The places that have the same terms on their line.
#[derive(Default)]
struct Group {
    seen: usize,
    /// Best first.
    best: Vec<Place>,
}

impl<'a> Passages<'a> {
    /// Looks only for the terms that the text is known to hold.
    pub fn find(query: &Query, haystack: &Haystack<'a>, held: TermSet) -> Self {
        let (matches, groups) = group_places(query, haystack, held);
        let mut places: Vec<&Place> = groups.iter().flat_map(|group| &group.best).collect();
        places.sort_by_key(|place| place.range.start);

        let text = haystack.text;
        let (mut counted, mut first_line) = (0, 1);
        let mut list = Vec::with_capacity(places.len());
        for Place { focus, range, fit } in places {
            first_line += line_ends(&text[counted..range.start]);
            counted = range.start;
            list.push(Passage {
                text: Cow::Borrowed(&text[range.clone()]),
                offset: range.start,
                first_line,
                focus: focus.start - range.start..focus.end - range.start,
                starts_line: excerpt::starts_line(text, range.start),
                ends_line: excerpt::ends_line(text, range.end),
                fit: *fit,
            });
        }
        Passages { matches, list }
    }

    /// A copy that outlives the text.
    pub fn into_owned(self) -> Passages<'static> {
        let own = |passage: Passage| Passage {
            text: Cow::Owned(passage.text.into_owned()),
            ..passage
        };
        Passages {
            matches: self.matches,
            list: self.list.into_iter().map(own).collect(),
        }
    }
}

/// Walks through the matches of all terms in order. Each ends a place, with the terms shortly before it on its line.
fn group_places(query: &Query, haystack: &Haystack, held: TermSet) -> (usize, Vec<Group>) {
    let text = haystack.text;
    let find = |term: usize, start: usize| haystack.find(&query.terms[term], start..text.len());
    let mut upcoming: Vec<(usize, Range<usize>)> = held
        .positions()
        .filter_map(|term| Some((term, find(term, 0)?)))
        .collect();
    let mut counts = vec![0; query.terms.len()];
    let mut recent: Vec<(usize, Range<usize>)> = Vec::new();
    let mut groups: BTreeMap<TermSet, Group> = BTreeMap::new();
    let mut has_enough = false;

    while let Some(next) = (0..upcoming.len()).min_by_key(|&next| upcoming[next].1.start) {
        let (term, found) = upcoming.swap_remove(next);
        counts[term] += 1;
        if counts[term] < MAX_COUNTED_MATCHES || !has_enough {
            upcoming.extend(find(term, found.end).map(|later| (term, later)));
        }
        let found = past_line_ends(text, found);
        let reach = found.start.saturating_sub(TOGETHER_BYTES);
        let line_start =
            memrchr(b'\n', &text.as_bytes()[reach..found.start]).map_or(reach, |at| reach + at);
        recent.retain(|(other, at)| *other != term && at.start >= line_start);
        recent.push((term, found));

        let on_line: TermSet = recent.iter().map(|(term, _)| *term).collect();
        let group = groups.entry(on_line).or_default();
        group.seen += 1;
        if group.seen <= PLACES_COMPARED {
            group.offer(Place::new(query, haystack, held, &recent), text);
        }
        has_enough |= on_line == held;
    }
    let matches = counts.iter().map(|&count| MAX_COUNTED_MATCHES.min(count));
    (matches.sum(), most_telling(groups, &counts))
}

/// A long query can occur in thousands of combinations. Those whose terms are scarcest in this text are kept.
fn most_telling(groups: BTreeMap<TermSet, Group>, counts: &[usize]) -> Vec<Group> {
    let total: usize = counts.iter().sum();
    let scarcity = |terms: TermSet| -> f32 {
        terms
            .positions()
            .map(|term| (total as f32 / counts[term] as f32).ln())
            .sum()
    };
    let mut groups: Vec<(TermSet, Group)> = groups.into_iter().collect();
    if groups.len() > MAX_GROUPS {
        groups.sort_by(|(a, _), (b, _)| scarcity(*b).total_cmp(&scarcity(*a)));
        groups.truncate(MAX_GROUPS);
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// A match that opens with a line end is about the line after it.
fn past_line_ends(text: &str, found: Range<usize>) -> Range<usize> {
    match text[found.clone()].trim_start_matches(['\r', '\n']).len() {
        0 => found,
        rest => found.end - rest..found.end,
    }
}

impl Place {
    fn new(
        query: &Query,
        haystack: &Haystack,
        held: TermSet,
        matches: &[(usize, Range<usize>)],
    ) -> Place {
        let start = matches.iter().map(|(_, at)| at.start).min().unwrap_or(0);
        let end = matches.iter().map(|(_, at)| at.end).max().unwrap_or(0);
        let matched_bytes: usize = matches.iter().map(|(_, at)| at.len()).sum();
        let on_line: TermSet = matches.iter().map(|(term, _)| *term).collect();
        let focus = excerpt::focus(haystack.text, start..end);
        let range = excerpt::with_context(haystack.text, focus.clone());
        let in_context = haystack.terms_in(&query.terms, held.without(on_line), range.clone());
        let is_verbatim = on_line.len() == query.terms.len()
            && query
                .verbatim
                .as_ref()
                .is_some_and(|words| words.is_match(&haystack.text[focus.clone()]));
        let fit = Fit {
            on_line,
            nearby: on_line.union(in_context),
            is_verbatim,
            density: (matched_bytes as f32 / (end - start) as f32).min(1.0),
        };
        Place { focus, range, fit }
    }

    fn is_better_than(&self, other: &Place) -> bool {
        let merit = |fit: Fit| (fit.is_verbatim, fit.nearby.len(), fit.density);
        merit(self.fit) > merit(other.fit)
    }

    fn repeats(&self, other: &Place, text: &str) -> bool {
        let body = |place: &Place| excerpt::without_line_number(&text[place.focus.clone()]);
        let overlaps = self.focus.start < other.focus.end && other.focus.start < self.focus.end;
        overlaps || body(self) == body(other)
    }
}

impl Group {
    fn offer(&mut self, place: Place, text: &str) {
        let rank = self
            .best
            .partition_point(|kept| !place.is_better_than(kept));
        if rank == PASSAGES_PER_HIT
            || self.best[..rank]
                .iter()
                .any(|kept| kept.repeats(&place, text))
        {
            return;
        }
        self.best.retain(|kept| !kept.repeats(&place, text));
        self.best.insert(rank, place);
        self.best.truncate(PASSAGES_PER_HIT);
    }
}
