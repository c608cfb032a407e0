//! A refused request: change it and send it again, a bounded number of times.

use super::messages::OwnRefusal;
use crate::model::{Failure, FailureClass, ProviderTokens, Tokens};
use crate::plan::{Edit, NextRequest, images};
use crate::policy::{Limits, budgets};
use crate::provider::{Cause, Verdict};

/// A reply that stops for length this early had no room, whatever its cap.
const STIFLED_REPLY: ProviderTokens = ProviderTokens(2);
/// What a refusal that the known limits do not explain leaves of the history.
const SHRINK: f64 = 0.7;
/// A limit on bytes first costs this share of the pictures, and then all.
const IMAGES_DROPPED_FIRST: f64 = 0.75;
/// The declared output cap is sent while it and the input take no more than this share of the window.
const MOST_WINDOW_SHARE: f64 = 0.95;

pub(super) enum Remedy {
    /// The failure is left to the host.
    None,
    /// The history stays as it is: what was in the way is avoided now, or may have been chance.
    Resend,
    DropImages(Vec<Edit>),
    /// Run the ladder under [`Recovery::limits`].
    Shrink,
}

/// The refusals of one step.
#[derive(Debug, Default)]
pub(super) struct Recovery {
    step: (u32, u32),
    /// These count against `maxOverflowRetries`.
    attempts: u32,
    resent_for: Vec<Cause>,
    has_had_trial: bool,
    refused_size: Tokens,
    /// Limits for this step alone.
    most_history: Option<Tokens>,
    most_output: Option<ProviderTokens>,
    /// Whether another attempt may work even if it is no smaller.
    may_differ: bool,
}

fn step(next: &NextRequest) -> (u32, u32) {
    (next.history().last_turn(), next.history().steps())
}

impl Recovery {
    fn has_attempts_left(&self, next: &NextRequest) -> bool {
        let used = if self.step == step(next) {
            self.attempts
        } else {
            0
        };
        next.policy.is_automatic() && used < next.policy.max_overflow_retries
    }

    pub fn begin(&mut self, next: &NextRequest, failure: &Failure) -> Remedy {
        if self.step != step(next) {
            *self = Self {
                step: step(next),
                ..Self::default()
            };
        }
        let cause = next.log.cause_of(failure);
        // Our own edits and calls bring these on, so they are mended whatever the settings say.
        if matches!(cause, Cause::StaleThinking | Cause::Contention)
            && !self.resent_for.contains(&cause)
        {
            self.resent_for.push(cause);
            return Remedy::Resend;
        }
        if !self.has_attempts_left(next) || failure.class == FailureClass::ImageBudget {
            return Remedy::None;
        }
        let remedy = self.remedy(next, failure, cause);
        if !matches!(remedy, Remedy::None) {
            self.attempts += 1;
            self.refused_size = next.size();
        }
        remedy
    }

    fn remedy(&mut self, next: &NextRequest, failure: &Failure, cause: Cause) -> Remedy {
        if matches!(cause, Cause::TooManyBytes | Cause::Image) {
            let share = if cause == Cause::TooManyBytes && self.attempts == 0 {
                IMAGES_DROPPED_FIRST
            } else {
                1.0
            };
            let edits = images::drop_oldest(next.history(), share);
            if !edits.is_empty() {
                return Remedy::DropImages(edits);
            }
        }
        self.may_differ = self.lowers_cap(next);
        match cause {
            Cause::Overflow { window, .. } => self.overflow(next, window),
            Cause::OutputCap { .. } if self.may_differ => Remedy::Shrink,
            Cause::Unsent => {
                // A learned limit may be wrong, so the provider has the last word.
                self.may_differ |= next.limits.learned.is_some();
                Remedy::Shrink
            }
            Cause::Unexplained => match next.profile().verdict(failure) {
                Verdict::Overflow => self.overflow(next, None),
                Verdict::Untried if !self.has_had_trial => self.trial(next),
                Verdict::Untried | Verdict::Unrelated => Remedy::None,
            },
            _ => Remedy::None,
        }
    }

    fn overflow(&mut self, next: &NextRequest, stated: Option<ProviderTokens>) -> Remedy {
        let (limits, answered) = (next.limits, next.profile().limits.largest_answered());
        let is_explained = self.may_differ || next.size() > limits.ceiling;
        let has_fitted = next.theirs(next.size()) <= answered;
        // Nothing is given up for a refusal that is likely a stray one, while another attempt remains.
        if !is_explained && has_fitted && self.attempts == 0 && next.policy.max_overflow_retries > 1
        {
            return Remedy::Resend;
        }
        if !is_explained {
            self.most_history = Some(next.size().saturating_sub(limits.fixed).share(SHRINK));
        }
        let is_last_attempt =
            self.attempts > 0 && self.attempts + 1 == next.policy.max_overflow_retries;
        match stated {
            // The setting `contextWindow` keeps this from being learned, but the request must still get through.
            Some(window) if window < limits.window && (window >= answered || self.attempts > 0) => {
                let room = next
                    .profile()
                    .scale
                    .ours(window)
                    .share(SHRINK)
                    .saturating_sub(limits.fixed);
                self.most_history = Some(self.most_history.map_or(room, |most| most.min(room)));
                self.most_output = Some(window / 4);
            }
            None if is_last_attempt && answered == ProviderTokens::ZERO => {
                self.assume_a_small_window(next)
            }
            _ => {}
        }
        // A first refusal that nothing bears out may be a stray one.
        let is_doubtful = !is_explained || next.profile().limits.is_provisional();
        self.may_differ |= self.lowers_cap(next) || self.attempts == 0 && is_doubtful;
        Remedy::Shrink
    }

    /// There is one trial, so it must get below any likely limit.
    fn trial(&mut self, next: &NextRequest) -> Remedy {
        let (profile, fixed) = (next.profile(), next.limits.fixed);
        let answered = profile.scale.ours(profile.limits.largest_answered());
        if answered == Tokens::ZERO {
            self.assume_a_small_window(next);
            self.may_differ = self.lowers_cap(next);
        } else {
            let below_answered = answered.saturating_sub(fixed).share(SHRINK);
            let shrunk = next.size().saturating_sub(fixed).share(SHRINK);
            self.most_history = Some(
                below_answered
                    .max(budgets::LEAST_HISTORY_ON_TRIAL)
                    .min(shrunk),
            );
        }
        if next.size().saturating_sub(fixed) < budgets::LEAST_TO_SHRINK_ON_TRIAL {
            self.most_history = None;
            if !self.may_differ {
                return Remedy::None;
            }
        }
        self.has_had_trial = true;
        Remedy::Shrink
    }

    fn assume_a_small_window(&mut self, next: &NextRequest) {
        let shrunk = next.size().saturating_sub(next.limits.fixed).share(SHRINK);
        self.most_history = Some(shrunk.min(budgets::HISTORY_FOR_AN_UNKNOWN_WINDOW));
        self.most_output = Some(budgets::CAP_FOR_AN_UNKNOWN_WINDOW);
    }

    /// The limits under which to shrink the refused request.
    pub fn limits(&self, known: Limits) -> Limits {
        self.most_history
            .map_or(known, |most| known.with_history_of(most))
    }

    /// The same request would only be refused again.
    pub fn is_worth_resending(&self, size: Tokens) -> bool {
        self.may_differ || size < self.refused_size
    }

    fn lowers_cap(&self, next: &NextRequest) -> bool {
        self.output_cap(next)
            .is_some_and(|cap| Some(cap) < next.log.header.max_tokens)
    }

    /// The output cap to send, where the declared one leaves the request no room.
    pub fn output_cap(&self, next: &NextRequest) -> Option<ProviderTokens> {
        let declared = next
            .route
            .max_tokens
            .filter(|_| next.policy.is_automatic())?;
        let unlogged = if next.log.steps.is_empty() {
            budgets::USUAL_FIXED
        } else {
            ProviderTokens::ZERO
        };
        let is_too_large = next.theirs(next.size()) + unlogged + declared
            > next.limits.window.share(MOST_WINDOW_SHARE);
        let is_refused = next
            .profile()
            .limits
            .max_output()
            .is_some_and(|most| declared > most);
        let mut cap = if is_too_large || is_refused {
            next.limits.reserve
        } else {
            declared
        };
        if let Some(most) = self.most_output.filter(|_| self.step == step(next)) {
            cap = cap.min(most);
        }
        (cap < declared).then_some(cap)
    }

    /// Some providers answer a full window with one token and no error.
    pub fn length_stop(&self, next: &NextRequest, output: ProviderTokens) -> Option<Failure> {
        let could_shrink = next.size() > next.limits.fixed + budgets::LEAST_HISTORY_TO_STIFLE;
        let had_room = next
            .log
            .header
            .max_tokens
            .is_none_or(|cap| cap > STIFLED_REPLY * 4);
        if output > STIFLED_REPLY || !could_shrink || !had_room || !self.has_attempts_left(next) {
            return None;
        }
        Some(Failure {
            class: FailureClass::Overflow,
            status: None,
            message: OwnRefusal::StoppedAtOnce.to_string(),
        })
    }
}

/// A waiting message that cannot fit can only be cut once the host has logged it. The request need not be sent for that.
pub(super) fn refusal_in_advance(next: &NextRequest) -> Option<Failure> {
    let recovers = next.policy.is_automatic() && next.policy.max_overflow_retries > 0;
    if !recovers || next.incoming == Tokens::ZERO || next.size() <= next.limits.ceiling {
        return None;
    }
    let message = OwnRefusal::TooLarge(next.limits.window).to_string();
    Some(Failure {
        class: FailureClass::Unsent,
        status: None,
        message,
    })
}
