//! What we know and learn of a model's provider. All learning comes from the log, so it survives a restart.

mod cache;
mod failure;
mod learned;
mod prices;
mod scale;
mod unexplained;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use cache::Expectation;
pub use cache::{CacheProfile, CachedPrefixes};
pub use failure::Cause;
pub(crate) use learned::RequestSize;
pub use learned::{LearnedLimit, LearnedLimits};
pub use prices::Prices;
pub use scale::TokenScale;
pub(crate) use unexplained::Verdict;

use self::unexplained::UnexplainedRefusals;
use crate::model::{Failure, Model, ProviderTokens, Tokens};

/// The time to write a shorter reply is mostly the wait for its first token.
const TELLING_OUTPUT: ProviderTokens = ProviderTokens(20);

/// The model that a request goes to, as the host describes it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Route {
    pub model: Model,
    /// The chosen reasoning effort.
    pub effort: Option<String>,
    /// The efforts that it offers, least first.
    pub efforts: Vec<String>,
    /// The output cap.
    pub max_tokens: Option<ProviderTokens>,
    /// The declared window.
    pub window: Option<ProviderTokens>,
    pub adapter_margin: Option<AdapterMargin>,
}

/// An adapter that lowers the output cap until its own estimate of the request leaves some of the window free.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AdapterMargin {
    pub free: ProviderTokens,
    pub chars_per_token: f64,
}

/// What one model's provider has shown about itself.
#[derive(Clone, Debug, Default)]
pub struct ProviderProfile {
    pub scale: TokenScale,
    pub cache: CacheProfile,
    pub limits: LearnedLimits,
    /// Whether it refuses thinking that was written before an edit of the history.
    pub binds_thinking: bool,
    /// Whether a second request takes room from the first, as on a local server with one window.
    pub shares_window: bool,
    /// The most tokens a second at which it has written a reply.
    pub speed: Option<f64>,
    unexplained: UnexplainedRefusals,
    just_collided: bool,
}

impl ProviderProfile {
    pub(crate) fn answered(&mut self, size: Tokens, cap: ProviderTokens) {
        let request = RequestSize {
            input: self.scale.theirs(size),
            cap,
        };
        if let Some(refused) = self.unexplained.answered(request) {
            self.limits.overflowed(refused, None);
        }
        self.limits.answered(request);
        self.just_collided = false;
    }

    pub(crate) fn wrote(&mut self, output: ProviderTokens, millis: u64) {
        if output >= TELLING_OUTPUT {
            let speed = output.as_f64() * 1000.0 / millis.max(1) as f64;
            self.speed = Some(self.speed.map_or(speed, |best| best.max(speed)));
        }
    }

    pub(crate) fn refused(
        &mut self,
        size: Tokens,
        cap: ProviderTokens,
        failure: &Failure,
        cause: Cause,
    ) {
        if let Cause::Overflow {
            window: Some(_),
            input: Some(input),
        } = cause
        {
            self.scale.calibrate_by_refusal(size, cap, input);
        }
        let request = RequestSize {
            input: self.scale.theirs(size),
            cap,
        };
        match cause {
            Cause::Overflow { window, .. } => {
                // Refused again on its own, so our other call was not to blame.
                if self.just_collided {
                    self.shares_window = false;
                }
                self.limits.overflowed(request, window);
            }
            Cause::Unexplained => {
                let has_fitted = request.input <= self.limits.largest_answered();
                if self
                    .unexplained
                    .refused(&failure.message, request, has_fitted)
                    == Verdict::Overflow
                {
                    self.limits.too_large(request);
                }
            }
            Cause::OutputCap { max: Some(max) } => self.limits.cap_refused(max),
            Cause::StaleThinking => self.binds_thinking = true,
            Cause::Contention => self.shares_window = true,
            _ => {}
        }
        self.just_collided = cause == Cause::Contention;
    }

    /// What to make of an unexplained refusal that has just been logged.
    pub(crate) fn verdict(&self, failure: &Failure) -> Verdict {
        self.unexplained.verdict(&failure.message)
    }
}
