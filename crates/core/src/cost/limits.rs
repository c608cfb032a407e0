//! A model's window, divided up. Every budget scales with it, so any window from 32k to 1M works.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Habits;
use crate::config::Policy;
use crate::log::Model;
use crate::tokens::Tokens;

/// For a model whose adapter declares no window. A refusal corrects it.
const ASSUMED_WINDOW: Tokens = 131_072;

/// The model that a request goes to, as DSH describes it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Route {
    /// Which model.
    pub model: Model,
    /// The chosen reasoning effort.
    pub effort: Option<String>,
    /// The efforts that it offers, least first.
    pub efforts: Vec<String>,
    /// The output cap.
    pub max_tokens: Option<Tokens>,
    /// The declared window.
    pub window: Option<Tokens>,
}

/// The sizes that decisions compare against. All but `window` and `reserve` are by our own count.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The window, as far as it is known.
    pub window: Tokens,
    /// What is set aside for the answer.
    pub reserve: Tokens,
    /// A larger request would be refused.
    pub ceiling: Tokens,
    /// Where a summary is due.
    pub trigger: Tokens,
    /// The system prompt and the tools.
    pub fixed: Tokens,
    /// The tail that an automatic summary leaves.
    pub retain: Tokens,
}

impl Limits {
    /// The limits of `route`.
    pub fn new(route: &Route, policy: &Policy, habits: &Habits, fixed: Tokens) -> Self {
        let unlearned = Habits::default();
        let learned = if habits.declared == route.window {
            habits
        } else {
            &unlearned
        };
        let declared = policy.context_window.or(route.window);
        let window = declared
            .into_iter()
            .chain(learned.window)
            .min()
            .unwrap_or(ASSUMED_WINDOW);
        let cap = route
            .max_tokens
            .unwrap_or(window / 16)
            .min(learned.max_output.unwrap_or(Tokens::MAX));
        // A cap that takes most of the window would leave no room to work in.
        let reserve = if cap > share(window, 0.4) {
            window / 4
        } else {
            cap
        };
        let capacity = (window - reserve).min(learned.max_input.unwrap_or(Tokens::MAX));
        let scale = window.min(capacity + reserve).min(capacity * 2);
        let ceiling = capacity - share(scale, 0.015);
        let headroom = policy
            .headroom_tokens
            .unwrap_or(share(scale, 0.06))
            .min(capacity / 2);
        let threshold = policy
            .threshold_tokens
            .unwrap_or(share(window, policy.threshold_ratio));
        let trigger = habits.ours(threshold.min(capacity - headroom).min(ceiling));
        let retain = habits.ours(
            policy
                .retain_tokens
                .unwrap_or(share(scale, policy.retain_ratio)),
        );
        let retain = retain.min(trigger.saturating_sub(fixed) / 2);
        Self {
            window,
            reserve,
            ceiling: habits.ours(ceiling),
            trigger,
            fixed,
            retain,
        }
    }

    /// A share of the room that the conversation has below the trigger, up to `most`.
    pub fn budget(&self, fraction: f64, most: Tokens) -> Tokens {
        // A trigger set below the fixed part must not shrink every budget to nothing.
        let room = self
            .trigger
            .saturating_sub(self.fixed)
            .max(self.ceiling.saturating_sub(self.fixed).min(8000));
        share(room, fraction).min(most)
    }

    /// A compaction aims at this size or less, well under the trigger.
    pub fn target(&self) -> Tokens {
        self.fixed + self.budget(0.7, Tokens::MAX)
    }

    /// The same limits after a refusal of a request of `size` that they do not explain.
    pub fn below(self, size: Tokens) -> Self {
        let ceiling = self
            .ceiling
            .min(self.fixed + share(size.saturating_sub(self.fixed), 0.7));
        let trigger = self.trigger.min(ceiling);
        Self {
            ceiling,
            trigger,
            retain: self.retain.min(trigger.saturating_sub(self.fixed) / 4),
            ..self
        }
    }
}

/// `fraction` of `tokens`.
pub fn share(tokens: Tokens, fraction: f64) -> Tokens {
    (tokens as f64 * fraction) as Tokens
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Settings;

    fn trigger(window: Tokens, max_tokens: Tokens) -> Tokens {
        let route = Route {
            window: Some(window),
            max_tokens: Some(max_tokens),
            ..Route::default()
        };
        Limits::new(
            &route,
            &Settings::default().policy("", ""),
            &Habits::default(),
            5000,
        )
        .trigger
    }

    #[test]
    fn the_trigger_never_collapses() {
        assert_eq!(trigger(65_536, 8192), 52_428);
        for (window, cap) in [
            (32_768, 4096),
            (131_072, 32_768),
            (131_072, 118_000),
            (1_000_000, 256_000),
        ] {
            assert!(
                (share(window, 0.65)..=share(window, 0.8)).contains(&trigger(window, cap)),
                "{window}/{cap}"
            );
        }
    }
}
