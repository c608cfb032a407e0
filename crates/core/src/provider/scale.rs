use std::ops::RangeInclusive;

use crate::model::{ProviderTokens, Tokens};

/// No tokenizer is further than this from ours. A report outside it is a gateway's error.
const PLAUSIBLE_RATIO: RangeInclusive<f64> = 0.5..=2.5;

/// Converts between our count and a provider's, by the size of the last request in both.
#[derive(Clone, Copy, Debug)]
pub struct TokenScale {
    ours: f64,
    theirs: f64,
}

impl Default for TokenScale {
    fn default() -> Self {
        Self {
            ours: 1.0,
            theirs: 1.0,
        }
    }
}

impl TokenScale {
    fn ratio(self) -> f64 {
        self.theirs / self.ours
    }

    /// Growth beyond the last request is never taken for less than our own count.
    pub fn theirs(self, ours: Tokens) -> ProviderTokens {
        let known = ours.as_f64().min(self.ours);
        let beyond = ours.as_f64() - known;
        ProviderTokens((known * self.ratio() + beyond * self.ratio().max(1.0)).round() as u64)
    }

    /// The inverse of [`TokenScale::theirs`].
    pub fn ours(self, theirs: ProviderTokens) -> Tokens {
        let known = theirs.as_f64().min(self.theirs);
        let beyond = theirs.as_f64() - known;
        Tokens((known / self.ratio() + beyond / self.ratio().max(1.0)).round() as u64)
    }

    /// Returns whether the report was plausible, and so taken.
    pub(crate) fn calibrate(&mut self, ours: Tokens, theirs: ProviderTokens) -> bool {
        let reported = Self {
            ours: ours.as_f64(),
            theirs: theirs.as_f64(),
        };
        let is_plausible = PLAUSIBLE_RATIO.contains(&reported.ratio());
        if is_plausible {
            *self = reported;
        }
        is_plausible
    }

    /// Some wordings give the input and the output cap as one figure, which says nothing of the tokenizer.
    pub(super) fn calibrate_by_refusal(
        &mut self,
        ours: Tokens,
        cap: ProviderTokens,
        stated: ProviderTokens,
    ) {
        if stated.0.abs_diff(ours.0) < stated.0.abs_diff(ours.0 + cap.0) {
            self.calibrate(ours, stated);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thrifty_tokenizer_is_trusted_only_for_what_it_has_counted() {
        let mut scale = TokenScale::default();
        assert!(scale.calibrate(Tokens(1000), ProviderTokens(800)));
        assert_eq!(scale.theirs(Tokens(1500)), ProviderTokens(1300));
        assert_eq!(scale.ours(ProviderTokens(1300)), Tokens(1500));
    }

    #[test]
    fn an_impossible_report_changes_nothing() {
        let mut scale = TokenScale::default();
        for (ours, theirs) in [(1000, 900_000), (1000, 0), (0, 0)] {
            assert!(!scale.calibrate(Tokens(ours), ProviderTokens(theirs)));
        }
        assert_eq!(scale.theirs(Tokens(700)), ProviderTokens(700));
    }
}
