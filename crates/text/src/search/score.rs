//! What a passage and a document are worth. A term is worth as much as it is rare.

use super::Query;
use super::passage::Fit;
use super::tally::Tally;
use super::term::TermSet;

/// BM25's usual `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
/// What a term counts for in the context of a line, and elsewhere in the document, against 1 on the line.
const NEARBY_SHARE: f32 = 0.6;
const SCATTERED_SHARE: f32 = 0.3;
/// What BM25 counts for. It is small, since a fact is in one place however long its document is.
const BM25_SHARE: f32 = 0.3;
/// What terms gain by standing next to each other, and by standing as they were typed.
const DENSITY_BONUS: f32 = 0.15;
const VERBATIM_BONUS: f32 = 0.3;

/// Scores within one search.
pub(super) struct Scorer {
    rarities: Vec<f32>,
    mean_bytes: f32,
}

impl Scorer {
    /// `held` has the terms of each matching document; `documents` and `bytes` count all that were searched.
    pub fn new(
        query: &Query,
        held: impl Iterator<Item = TermSet>,
        documents: usize,
        bytes: usize,
    ) -> Scorer {
        let mut frequencies = vec![0_usize; query.terms.len()];
        for term in held.flat_map(TermSet::positions) {
            frequencies[term] += 1;
        }
        let rarity = |frequency: usize| ((documents as f32 + 1.0) / (frequency as f32 + 0.5)).ln();
        let rarities = query
            .terms
            .iter()
            .zip(frequencies)
            .map(|(term, frequency)| term.weight * rarity(frequency));
        Scorer {
            rarities: rarities.collect(),
            mean_bytes: bytes.max(1) as f32 / documents.max(1) as f32,
        }
    }

    pub fn terms(&self, terms: TermSet) -> f32 {
        terms.positions().map(|term| self.rarities[term]).sum()
    }

    pub fn passage(&self, fit: Fit) -> f32 {
        let mut bonus = 1.0;
        if fit.on_line.len() > 1 {
            bonus += DENSITY_BONUS * fit.density;
        }
        if fit.is_verbatim {
            bonus += VERBATIM_BONUS;
        }
        bonus * self.terms(fit.on_line) + NEARBY_SHARE * self.terms(fit.nearby.without(fit.on_line))
    }

    /// The score of a document whose best passage has this `fit`.
    pub fn document(&self, tally: &Tally, bytes: usize, fit: Fit) -> f32 {
        let scattered = self.terms(tally.held.without(fit.nearby));
        self.passage(fit) + SCATTERED_SHARE * scattered + BM25_SHARE * self.bm25(tally, bytes)
    }

    pub fn bm25(&self, tally: &Tally, bytes: usize) -> f32 {
        let damping =
            SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * bytes as f32 / self.mean_bytes);
        let counts = tally.counts.iter().map(|&count| f32::from(count));
        counts
            .zip(&self.rarities)
            .map(|(count, rarity)| rarity * count / (count + damping))
            .sum()
    }
}
