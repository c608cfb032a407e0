//! Limits learned from refusals.
//!
//! A wrong limit starves a conversation, and a missing one costs only a refused request. So a refusal is believed at
//! once only if it names a window that agrees with what was answered. Any other is a suspicion until a second one
//! follows, at once if it contradicts an answer. Every limit lapses after a while, and the conversation grows until it is refused again.

use serde::Serialize;
use ts_rs::TS;

use crate::model::ProviderTokens;

/// A refusal that names no limit puts it at no less than this share of the refused size.
const UNSTATED_SHARE: f64 = 0.7;
/// No model for agents has less room for input.
const SMALLEST_INPUT: ProviderTokens = ProviderTokens(8000);
/// For how many answered requests a limit holds. Each time that it is learned again, this doubles.
const GUESSED_LIFE: u32 = 32;
const STATED_LIFE: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RequestSize {
    pub input: ProviderTokens,
    pub cap: ProviderTokens,
}

impl RequestSize {
    fn total(self) -> ProviderTokens {
        self.input + self.cap
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LearnedLimit {
    /// For input and output together.
    pub window: Option<ProviderTokens>,
    pub max_input: Option<ProviderTokens>,
}

impl LearnedLimit {
    fn and(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or_default();
        Self {
            window: self.window.into_iter().chain(other.window).min(),
            max_input: self.max_input.into_iter().chain(other.max_input).min(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Confirmed {
    limit: LearnedLimit,
    refused: RequestSize,
    requests_left: u32,
}

#[derive(Clone, Debug, Default)]
pub struct LearnedLimits {
    /// The window that the host declared while these were learned.
    declared: Option<ProviderTokens>,
    largest_input: ProviderTokens,
    largest_total: ProviderTokens,
    largest_cap: ProviderTokens,
    /// With the number of requests for which it still holds.
    max_output: Option<(ProviderTokens, u32)>,
    /// A refused request, while none as large has been answered since.
    suspected: Option<RequestSize>,
    /// What that refusal suggests. It serves only to get the refused request through.
    provisional: Option<LearnedLimit>,
    confirmed: Option<Confirmed>,
    lapses: u32,
    was_just_refused: bool,
}

impl LearnedLimits {
    /// The limit in force, for a model whose declared window is this.
    pub fn limit(&self, declared: Option<ProviderTokens>) -> Option<LearnedLimit> {
        if declared != self.declared {
            return None;
        }
        let confirmed = self.confirmed.map(|confirmed| confirmed.limit);
        self.provisional
            .map(|limit| limit.and(confirmed))
            .or(confirmed)
    }

    /// Whether the newest request was refused, and has not been answered since.
    pub(crate) fn is_provisional(&self) -> bool {
        self.provisional.is_some()
    }

    /// The largest output cap that it accepts.
    pub(crate) fn max_output(&self) -> Option<ProviderTokens> {
        self.max_output.map(|(max, _)| max)
    }

    pub(crate) fn largest_answered(&self) -> ProviderTokens {
        self.largest_input
    }

    /// A changed declaration means that the user has looked at the limits, so ours are forgotten.
    pub(crate) fn declare(&mut self, declared: Option<ProviderTokens>) {
        if declared != self.declared {
            *self = Self {
                declared,
                ..Self::default()
            };
        }
    }

    pub(super) fn cap_refused(&mut self, max: ProviderTokens) {
        self.max_output = Some((max, STATED_LIFE));
    }

    pub(super) fn answered(&mut self, request: RequestSize) {
        self.largest_input = self.largest_input.max(request.input);
        self.largest_cap = self.largest_cap.max(request.cap);
        self.largest_total = self.largest_total.max(request.total());
        self.provisional = None;
        self.was_just_refused = false;
        self.max_output = self
            .max_output
            .filter(|&(_, left)| left > 1)
            .map(|(max, left)| (max, left - 1));
        self.suspected
            .take_if(|refused| request.total() >= refused.total());
        let Some(confirmed) = &mut self.confirmed else {
            return;
        };
        confirmed.requests_left -= 1;
        if confirmed
            .limit
            .window
            .is_some_and(|window| request.input > window)
        {
            self.confirmed = None;
        } else if confirmed.requests_left == 0 {
            // One more refusal is now enough to learn it again.
            self.suspected = Some(confirmed.refused);
            self.confirmed = None;
            self.lapses += 1;
        }
    }

    /// For words that are only known to go away with a smaller request. A cap that was never accepted is blamed first.
    pub(super) fn too_large(&mut self, refused: RequestSize) {
        if self.largest_cap > ProviderTokens::ZERO && refused.cap > self.largest_cap {
            self.cap_refused(self.largest_cap);
        } else {
            self.overflowed(refused, None);
        }
    }

    /// `stated` is the window that the refusal names.
    pub(super) fn overflowed(&mut self, refused: RequestSize, stated: Option<ProviderTokens>) {
        let contradicts_an_answer = match stated {
            Some(window) => window < self.largest_input,
            None => refused.input <= self.largest_input && refused.total() <= self.largest_total,
        };
        let follows_a_refusal = std::mem::replace(&mut self.was_just_refused, true);
        let is_believed = if contradicts_an_answer {
            follows_a_refusal
        } else {
            stated.is_some() || self.suspected.is_some()
        };
        if !is_believed {
            self.suspected = Some(refused);
            self.provisional = Some(self.guess(refused)).filter(|_| !contradicts_an_answer);
            return;
        }
        if contradicts_an_answer {
            // The server has changed, so what it once answered says nothing.
            (self.largest_input, self.largest_total) = Default::default();
        }
        let (limit, life) = match stated {
            Some(window) => (
                LearnedLimit {
                    window: Some(window),
                    max_input: None,
                },
                STATED_LIFE,
            ),
            None => (
                self.guess(refused).and(self.limit(self.declared)),
                GUESSED_LIFE,
            ),
        };
        self.confirmed = Some(Confirmed {
            limit,
            refused,
            requests_left: life << self.lapses.min(10),
        });
        // Until a request is answered, each further refusal lowers the limit again.
        self.suspected = Some(refused).filter(|_| stated.is_none());
        self.provisional = None;
    }

    fn guess(&self, refused: RequestSize) -> LearnedLimit {
        let window = refused.total().share(UNSTATED_SHARE);
        if refused.cap > refused.input && self.largest_total < window {
            // The output cap is the larger part, and nothing with such a cap was ever answered.
            return LearnedLimit {
                window: Some(window),
                max_input: None,
            };
        }
        let least = refused.input.share(UNSTATED_SHARE).max(SMALLEST_INPUT);
        LearnedLimit {
            window: None,
            max_input: Some(least.max(self.largest_input.min(refused.input))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(input: u64) -> RequestSize {
        RequestSize {
            input: ProviderTokens(input),
            cap: ProviderTokens(4000),
        }
    }

    fn after_answering(input: u64) -> LearnedLimits {
        let mut limits = LearnedLimits::default();
        limits.answered(request(input));
        limits
    }

    fn max_input(limits: &LearnedLimits) -> Option<u64> {
        Some(limits.limit(None)?.max_input?.0)
    }

    #[test]
    fn one_refusal_without_figures_lasts_only_until_the_next_answer() {
        let mut limits = after_answering(40_000);
        limits.overflowed(request(43_000), None);
        assert_eq!(max_input(&limits), Some(40_000));
        limits.answered(request(20_000));
        assert_eq!(limits.limit(None), None);
    }

    #[test]
    fn a_larger_answer_clears_the_suspicion() {
        let mut limits = after_answering(40_000);
        limits.overflowed(request(43_000), None);
        limits.answered(request(50_000));
        limits.overflowed(request(52_000), None);
        limits.answered(request(20_000));
        assert_eq!(limits.limit(None), None);
    }

    #[test]
    fn a_second_refusal_teaches_a_limit_that_is_probed_ever_more_rarely() {
        let mut limits = after_answering(40_000);
        limits.overflowed(request(43_000), None);
        limits.answered(request(20_000));
        for life in [GUESSED_LIFE, 2 * GUESSED_LIFE] {
            limits.overflowed(request(43_000), None);
            for _ in 0..life {
                assert_eq!(max_input(&limits), Some(40_000));
                limits.answered(request(20_000));
            }
            assert_eq!(limits.limit(None), None);
        }
    }

    #[test]
    fn a_window_below_an_answered_request_is_believed_only_when_it_is_repeated() {
        let mut limits = after_answering(16_000);
        let stated = Some(ProviderTokens(8192));
        limits.overflowed(request(17_000), stated);
        assert_eq!(limits.limit(None), None);
        limits.overflowed(request(12_000), stated);
        assert_eq!(limits.limit(None).unwrap().window, stated);
    }

    #[test]
    fn stray_refusals_of_small_requests_never_add_up() {
        let mut limits = after_answering(290_000);
        limits.overflowed(request(300_000), None);
        for stated in [None, Some(ProviderTokens(8192))] {
            limits.answered(request(20_000));
            limits.overflowed(request(21_000), stated);
            assert_eq!(limits.limit(None), None);
        }
    }

    #[test]
    fn a_refused_output_cap_is_tried_again_later() {
        let mut limits = LearnedLimits::default();
        limits.cap_refused(ProviderTokens(137));
        for _ in 0..STATED_LIFE {
            assert_eq!(limits.max_output(), Some(ProviderTokens(137)));
            limits.answered(request(1000));
        }
        assert_eq!(limits.max_output(), None);
    }

    #[test]
    fn a_stated_window_is_believed_until_an_answer_or_the_host_says_otherwise() {
        let mut limits = after_answering(16_000);
        limits.overflowed(request(30_000), Some(ProviderTokens(32_000)));
        limits.answered(request(10_000));
        assert_eq!(
            limits.limit(None).unwrap().window,
            Some(ProviderTokens(32_000))
        );
        assert_eq!(limits.limit(Some(ProviderTokens(64_000))), None);
        limits.answered(request(33_000));
        assert_eq!(limits.limit(None), None);
    }

    #[test]
    fn a_huge_output_cap_that_was_never_accepted_is_blamed_first() {
        let mut limits = LearnedLimits::default();
        limits.overflowed(
            RequestSize {
                input: ProviderTokens(10_000),
                cap: ProviderTokens(240_000),
            },
            None,
        );
        assert_eq!(
            limits.limit(None),
            Some(LearnedLimit {
                window: Some(ProviderTokens(175_000)),
                max_input: None
            })
        );
    }
}
