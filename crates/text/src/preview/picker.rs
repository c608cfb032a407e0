//! Choosing lines one at a time, each for what it adds to those already chosen.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    hash::{BuildHasher, Hash},
};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::clean::wording;

/// The share of its weight that a line keeps when all of its words have been shown.
const STALE_SHARE: f32 = 0.35;
/// How quickly lines lose worth as others of their group are chosen.
const CROWDING: f32 = 0.12;
/// The same for lines of one wording, which differ only in their paths, numbers and quoted parts.
const ECHO: f32 = 0.25;

struct Offer<T> {
    item: Option<T>,
    line: u64,
    wording: u64,
    words: Vec<u64>,
    weight: f32,
    group: Option<usize>,
}

/// Items on offer, best first. An item's worth only falls, so it is worked out afresh only when it reaches the top.
pub(super) struct Picker<T> {
    offers: Vec<Offer<T>>,
    /// The bits of a positive float sort as its value does.
    queue: BinaryHeap<(u32, Reverse<usize>)>,
    shown: FxHashSet<u64>,
    chosen_per_group: FxHashMap<usize, f32>,
    chosen_per_wording: FxHashMap<u64, f32>,
}

impl<T> Picker<T> {
    pub fn new() -> Self {
        Picker {
            offers: Vec::new(),
            queue: BinaryHeap::new(),
            shown: FxHashSet::default(),
            chosen_per_group: FxHashMap::default(),
            chosen_per_wording: FxHashMap::default(),
        }
    }

    /// Offers `item`, which shows `line`. Items of one `group` make room for other things as more of them are chosen.
    pub fn offer(&mut self, item: T, line: &str, weight: f32, group: Option<usize>) {
        let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words =
            words.filter(|word| word.len() > 2 && !word.starts_with(|c: char| c.is_ascii_digit()));
        self.queue
            .push((weight.to_bits(), Reverse(self.offers.len())));
        self.offers.push(Offer {
            item: Some(item),
            line: hash((line, 0)),
            wording: wording(line),
            words: words.map(hash).collect(),
            weight,
            group,
        });
    }

    /// The best item that `accept` takes, with its worth, unless that is under `floor`. No line is given twice.
    pub fn choose(&mut self, floor: f32, mut accept: impl FnMut(&T) -> bool) -> Option<(T, f32)> {
        while let Some((_, Reverse(index))) = self.queue.pop() {
            let worth = self.worth(&self.offers[index]);
            let offer = &mut self.offers[index];
            if worth < floor || self.shown.contains(&offer.line) {
                continue;
            }
            if self
                .queue
                .peek()
                .is_some_and(|&next| next > (worth.to_bits(), Reverse(index)))
            {
                self.queue.push((worth.to_bits(), Reverse(index)));
            } else if let Some(item) = offer.item.take().filter(&mut accept) {
                self.shown.extend(offer.words.iter().chain([&offer.line]));
                *self.chosen_per_wording.entry(offer.wording).or_default() += 1.0;
                if let Some(group) = offer.group {
                    *self.chosen_per_group.entry(group).or_default() += 1.0;
                }
                return Some((item, worth));
            }
        }
        None
    }

    fn worth(&self, offer: &Offer<T>) -> f32 {
        let new_words = offer
            .words
            .iter()
            .filter(|word| !self.shown.contains(word))
            .count();
        // One new name among familiar words is already news, hence the root.
        let novelty = (new_words as f32 / offer.words.len().max(1) as f32).sqrt();
        let crowd = offer
            .group
            .and_then(|group| self.chosen_per_group.get(&group))
            .copied()
            .unwrap_or(0.0);
        let echoes = self
            .chosen_per_wording
            .get(&offer.wording)
            .copied()
            .unwrap_or(0.0);
        // Lines that repeat a wording with no new word in it are a counter or a progress report.
        let echo = if new_words == 0 {
            echoes * echoes
        } else {
            ECHO * echoes.sqrt()
        };
        offer.weight * (STALE_SHARE + (1.0 - STALE_SHARE) * novelty)
            / (1.0 + CROWDING * crowd + echo)
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
