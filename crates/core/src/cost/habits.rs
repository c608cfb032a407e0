//! What a model's provider has shown about itself: how it counts, how it caches, where it refuses.

use crate::failure::Cause;
use crate::log::Usage;
use crate::tokens::Tokens;

/// No tokenizer is further than this from DeepSeek's. A report outside it is a gateway's error.
const PLAUSIBLE_RATIO: std::ops::RangeInclusive<f64> = 0.5..=2.5;
/// Providers do not cache shorter prefixes, so a miss on one says nothing.
const TELLING_PREFIX: Tokens = 4096;
/// How fast the hit rate follows the reports.
const LEARNING_RATE: f64 = 0.15;
/// A refusal that names no limit puts it at no less than this share of the refused size.
const UNSTATED_LIMIT: f64 = 0.7;
const SMALLEST_LIMIT: Tokens = 8000;

/// Learned from the log, so it survives a restart.
#[derive(Clone, Debug)]
pub struct Habits {
    /// The last request's size: by our count, and by the provider's.
    sample: (f64, f64),
    /// The window that DSH declared while the limits below were learned.
    pub(super) declared: Option<Tokens>,
    /// The real window.
    pub window: Option<Tokens>,
    /// The largest input that is safe.
    pub max_input: Option<Tokens>,
    /// The largest output cap that it accepts.
    pub max_output: Option<Tokens>,
    largest_answered: Tokens,
    /// The share of the predicted cache hits that it reports.
    pub hit_rate: f64,
    /// Whether it finds any prefix in its cache, not only stops.
    pub caches_any_prefix: bool,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            sample: (1.0, 1.0),
            declared: None,
            window: None,
            max_input: None,
            max_output: None,
            largest_answered: 0,
            hit_rate: 1.0,
            caches_any_prefix: false,
        }
    }
}

impl Habits {
    fn ratio(&self) -> f64 {
        self.sample.1 / self.sample.0
    }

    /// Our count as the provider would count it. Growth is never taken for less than our own count.
    pub fn theirs(&self, ours: Tokens) -> Tokens {
        let (known, beyond) = (
            (ours as f64).min(self.sample.0),
            (ours as f64 - self.sample.0).max(0.0),
        );
        (known * self.ratio() + beyond * self.ratio().max(1.0)).round() as Tokens
    }

    /// The inverse of [`Habits::theirs`].
    pub fn ours(&self, theirs: Tokens) -> Tokens {
        let (known, beyond) = (
            (theirs as f64).min(self.sample.1),
            (theirs as f64 - self.sample.1).max(0.0),
        );
        (known / self.ratio() + beyond / self.ratio().max(1.0)).round() as Tokens
    }

    fn calibrate(&mut self, ours: Tokens, theirs: Tokens) -> bool {
        let is_plausible = PLAUSIBLE_RATIO.contains(&(theirs as f64 / ours as f64));
        if is_plausible {
            self.sample = (ours as f64, theirs as f64);
        }
        is_plausible
    }

    /// A request of `size` was answered. `expected` of it was cached by our model, and `unchanged` was sent before.
    pub(super) fn answered(
        &mut self,
        size: Tokens,
        expected: Tokens,
        unchanged: Tokens,
        usage: Option<Usage>,
    ) {
        if let Some(usage) = usage.filter(|usage| self.calibrate(size, usage.input())) {
            let hit = usage.hit as f64 / self.ratio();
            if expected >= TELLING_PREFIX {
                self.hit_rate +=
                    ((hit / expected as f64 / 0.95).min(1.0) - self.hit_rate) * LEARNING_RATE;
            }
            if unchanged >= expected + TELLING_PREFIX {
                self.caches_any_prefix = hit > (expected + unchanged) as f64 / 2.0;
            }
        }
        self.largest_answered = self.largest_answered.max(self.theirs(size));
    }

    /// A request of `size`, with an output cap of `cap`, was refused.
    pub(super) fn refused(&mut self, size: Tokens, cap: Tokens, cause: Cause) {
        let lower = |limit: &mut Option<Tokens>, to: Tokens| {
            *limit = Some(limit.map_or(to, |known| known.min(to)))
        };
        match cause {
            Cause::Overflow {
                window: Some(window),
                input,
            } => {
                // Some wordings give the input and the cap as one figure.
                if let Some(input) =
                    input.filter(|&input| input.abs_diff(size) < input.abs_diff(size + cap))
                {
                    self.calibrate(size, input);
                }
                self.window = Some(window);
            }
            // A size that has been answered before is not the limit.
            Cause::Overflow { .. } if self.theirs(size) > self.largest_answered => {
                let refused = self.theirs(size);
                let least = (refused as f64 * UNSTATED_LIMIT) as Tokens;
                if cap > refused && self.largest_answered < least {
                    lower(
                        &mut self.window,
                        ((refused + cap) as f64 * UNSTATED_LIMIT) as Tokens,
                    );
                } else {
                    lower(
                        &mut self.max_input,
                        self.largest_answered.max(least).max(SMALLEST_LIMIT),
                    );
                }
            }
            Cause::OutputCap { max: Some(max) } => lower(&mut self.max_output, max),
            _ => {}
        }
    }

    /// A changed declaration means that the user has looked at the limits, so ours are forgotten.
    pub(super) fn declare(&mut self, window: Option<Tokens>) {
        if std::mem::replace(&mut self.declared, window) != window {
            (self.window, self.max_input, self.max_output) = (None, None, None);
        }
    }
}
