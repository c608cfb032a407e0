//! A model's window, divided up.

use super::Policy;
use super::budgets::{self, Budget};
use crate::follower::Follower;
use crate::model::{Node, Position, ProviderTokens, Tokens};
use crate::provider::{LearnedLimit, Route};

/// An output cap that takes more of the window would leave no room to work in, and is lowered to a quarter.
const MOST_RESERVE_SHARE: f64 = 0.4;
/// For error in our count.
const CEILING_MARGIN: f64 = 0.015;
/// For the steps that pass while notes are written.
const TRIGGER_MARGIN: f64 = 0.06;

/// An answer that an adapter cuts short keeps at least this share of the window.
const LEAST_ANSWER_SHARE: f64 = 0.08;
/// Assumed for a history too short to tell.
const USUAL_CHARS_PER_TOKEN: f64 = 4.0;
const TELLING_HISTORY: Tokens = Tokens(200);

/// The sizes that decisions compare against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// As far as it is known.
    pub window: ProviderTokens,
    /// What is set aside for the answer.
    pub reserve: ProviderTokens,
    /// A larger request would be refused.
    pub ceiling: Tokens,
    /// Where a summary is due.
    pub trigger: Tokens,
    /// The same for the user to read. Converting `trigger` back could miss a set figure by a token.
    pub provider_trigger: ProviderTokens,
    /// The system prompt and the tools.
    pub fixed: Tokens,
    /// The tail that an automatic summary leaves.
    pub retain: Tokens,
    /// What refusals have taught, where that is in force.
    pub learned: Option<LearnedLimit>,
}

impl Limits {
    pub(crate) fn new(route: &Route, policy: &Policy, log: &Follower) -> Self {
        let (profile, fixed) = (log.profile(&route.model), log.fixed());
        let learned = profile
            .limits
            .limit(route.window)
            .filter(|_| policy.context_window.is_none());
        let LearnedLimit {
            window: real_window,
            max_input,
        } = learned.unwrap_or_default();
        let declared = policy.context_window.or(route.window);
        let window = declared
            .into_iter()
            .chain(real_window)
            .min()
            .unwrap_or(budgets::UNDECLARED_WINDOW);

        let max_output = profile.limits.max_output().unwrap_or(ProviderTokens::MAX);
        let cap = route.max_tokens.unwrap_or(window / 16).min(max_output);
        let reserve = if cap > window.share(MOST_RESERVE_SHARE) {
            window / 4
        } else {
            cap
        };
        let capacity = (window - reserve).min(max_input.unwrap_or(ProviderTokens::MAX));

        // Where a limit on input is far below the window, the margins follow that limit.
        let scale = window.min(capacity + reserve).min(capacity * 2);
        let ceiling = capacity - scale.share(CEILING_MARGIN);
        let headroom = policy
            .headroom_tokens
            .unwrap_or(scale.share(TRIGGER_MARGIN))
            .min(capacity / 2);
        let threshold = policy
            .threshold_tokens
            .unwrap_or(window.share(policy.threshold_ratio));
        let mut provider_trigger = threshold.min(capacity - headroom).min(ceiling);
        let mut trigger = profile.scale.ours(provider_trigger);
        let mut ceiling = profile.scale.ours(ceiling);
        if let Some(most) = most_for_adapter(route, reserve, log) {
            ceiling = ceiling.min(fixed + most);
            let most_trigger = fixed + most.share(1.0 - 2.0 * TRIGGER_MARGIN);
            if most_trigger < trigger {
                trigger = most_trigger;
                provider_trigger = profile.scale.theirs(trigger);
            }
        }
        let retain = profile.scale.ours(
            policy
                .retain_tokens
                .unwrap_or(scale.share(policy.retain_ratio)),
        );
        let retain = retain.min(
            trigger
                .saturating_sub(fixed)
                .share(budgets::MOST_TAIL_SHARE),
        );
        Self {
            window,
            reserve,
            ceiling,
            trigger,
            provider_trigger,
            fixed,
            retain,
            learned,
        }
    }

    pub(crate) fn budget(&self, budget: Budget) -> Tokens {
        let least = self
            .ceiling
            .saturating_sub(self.fixed)
            .min(budgets::LEAST_ROOM);
        self.trigger
            .saturating_sub(self.fixed)
            .max(least)
            .share(budget.share)
            .min(budget.most)
    }

    /// A compaction aims at this size or less.
    pub(crate) fn target(&self) -> Tokens {
        self.fixed + self.budget(budgets::TARGET)
    }

    /// The same limits with at most this much beside the fixed part, for a refusal that they do not explain.
    pub(crate) fn with_history_of(self, most: Tokens) -> Self {
        let ceiling = self.ceiling.min(self.fixed + most);
        let trigger = self.trigger.min(ceiling);
        Self {
            ceiling,
            trigger,
            retain: self.retain.min(trigger.saturating_sub(self.fixed) / 4),
            ..self
        }
    }
}

/// The most history that leaves a useful answer, where an adapter takes its margin out of the output cap.
fn most_for_adapter(route: &Route, reserve: ProviderTokens, log: &Follower) -> Option<Tokens> {
    let (margin, window, history) = (route.adapter_margin?, route.window?, &log.history);
    let least_answer = reserve.min(window.share(LEAST_ANSWER_SHARE));
    let most_chars =
        window.saturating_sub(margin.free + least_answer).as_f64() * margin.chars_per_token;
    let chars = |run| history.run(run).map(Node::chars).sum::<usize>() as f64;
    let fixed_chars = log.header.tools.len() as f64 + chars(Position::FIRST..history.head());

    let rest = history.head()..history.surface_end();
    let tokens = history.tokens(rest.clone());
    let chars_per_token = if tokens < TELLING_HISTORY {
        USUAL_CHARS_PER_TOKEN
    } else {
        chars(rest) / tokens.as_f64()
    };
    Some(Tokens(
        ((most_chars - fixed_chars) / chars_per_token.max(1.0)) as u64,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Settings;
    use crate::provider::AdapterMargin;
    use crate::testing::route;

    fn limits(route: &Route) -> Limits {
        Limits::new(
            route,
            &Settings::default().policy(&route.model),
            &Follower::default(),
        )
    }

    #[test]
    fn the_trigger_never_collapses() {
        assert_eq!(limits(&route(65_536, 8192)).trigger, Tokens(52_428));
        for (window, cap) in [
            (32_768, 4096),
            (131_072, 32_768),
            (131_072, 118_000),
            (1_000_000, 256_000),
        ] {
            let share = limits(&route(window, cap)).trigger.as_f64() / window as f64;
            assert!((0.65..=0.8).contains(&share), "{window}/{cap}");
        }
    }

    #[test]
    fn what_an_adapter_holds_back_leaves_room_for_an_answer() {
        let adapter_margin = Some(AdapterMargin {
            free: ProviderTokens(4096),
            chars_per_token: 3.5,
        });
        let ceiling = limits(&Route {
            adapter_margin,
            ..route(12_288, 2048)
        })
        .ceiling;
        let left = 12_288.0 - 4096.0 - ceiling.as_f64() * USUAL_CHARS_PER_TOKEN / 3.5;
        assert!((950.0..1050.0).contains(&left), "{left}");
    }
}
