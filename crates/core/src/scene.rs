//! Everything that a decision depends on, gathered once.

use serde::Deserialize;
use ts_rs::TS;

use crate::config::{Policy, UnmarkedPolicy};
use crate::cost::{Habits, Limits, Meter, Route, share};
use crate::history::{History, Node};
use crate::language::Language;
use crate::log::Turns;
use crate::marks::{self, Mark, Marks};
use crate::tokens::Tokens;

/// A background job or a subagent that the host says is running.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Running {
    /// The id by which the model reaches it.
    pub id: String,
    /// Such as `bash` or `subagent`.
    pub kind: String,
    /// What it is doing.
    pub label: String,
}

/// A conversation at one moment, under one model's policy.
#[derive(Clone)]
pub struct Scene<'a> {
    /// The conversation.
    pub history: &'a History,
    /// Its measurements.
    pub meter: &'a Meter,
    /// Where the next request goes.
    pub route: Route,
    /// The settings for that model.
    pub policy: Policy,
    /// Its window.
    pub limits: Limits,
    /// The user's marks and pins.
    pub marks: Marks,
    /// The turns that the model must not be shown.
    pub excluded: Turns,
    /// What is running.
    pub running: &'a [Running],
    /// The size of what will be added before the next request.
    pub incoming: Tokens,
}

impl<'a> Scene<'a> {
    /// A scene with nothing running or incoming.
    pub fn new(
        history: &'a History,
        meter: &'a Meter,
        route: Route,
        policy: Policy,
        marks: Marks,
    ) -> Self {
        let limits = Limits::new(
            &route,
            &policy,
            meter.habits(&route.model),
            meter.fixed(history),
        );
        let excluded = Turns::new();
        let mut scene = Self {
            history,
            meter,
            route,
            policy,
            limits,
            marks,
            excluded,
            running: &[],
            incoming: 0,
        };
        scene.excluded =
            scene.excluded_before(history.checkpoint_position().map_or(0, |at| at + 1), false);
        scene
    }

    /// The turns to leave out once a checkpoint stands for everything before `position`.
    ///
    /// Under `unmarkedPolicy: invalid`, an unmarked turn is excluded by the summary that absorbs all of it.
    pub fn excluded_before(&self, position: usize, is_new: bool) -> Turns {
        if !self.policy.apply_marks {
            return Turns::new();
        }
        let mut excluded = self.marks.with(Mark::Invalid);
        if self.policy.unmarked_policy == UnmarkedPolicy::Invalid && position > 0 {
            let last = self.history.at(position - 1);
            let is_absorbed = |turn: &u32| {
                is_new
                    || last
                        .stamp()
                        .is_some_and(|stamp| stamp.withheld.contains(turn))
            };
            let kept = self
                .history
                .surface()
                .get(position)
                .map(|&ix| self.history.turn_of(&self.history[ix]));
            let first_kept = kept
                .or(self.history.open_turn())
                .unwrap_or(self.history.last_turn() + 1);
            excluded.extend(
                (1..first_kept)
                    .filter(|turn| !self.marks.turns.contains_key(turn))
                    .filter(is_absorbed),
            );
        }
        excluded.retain(|&turn| Some(turn) != self.history.open_turn());
        excluded
    }

    /// The size of the next request, by our count.
    pub fn size(&self) -> Tokens {
        self.meter.size(self.history) + self.incoming
    }

    /// The tail that `/compact` leaves: a share of the request, not of the window.
    pub fn manual_retain(&self) -> Tokens {
        self.policy
            .retain_tokens
            .unwrap_or(share(self.size(), self.policy.retain_ratio))
            .min(self.limits.retain)
    }

    /// What is known of the model's provider.
    pub fn habits(&self) -> &'a Habits {
        self.meter.habits(&self.route.model)
    }

    /// Whether the next request cannot hit the cache, whatever we do.
    pub fn cache_is_cold(&self) -> bool {
        let last = &self.meter.header;
        last.model != self.route.model
            || self.route.effort.is_some() && last.effort != self.route.effort
    }

    /// Whether `node` must be kept from the model.
    pub fn hides(&self, node: &Node) -> bool {
        marks::exposes(self.history, node, &self.excluded)
    }

    /// Whether the user pinned this turn.
    pub fn is_pinned(&self, turn: u32) -> bool {
        self.marks.turns.get(&turn) == Some(&Mark::Pinned)
    }

    /// The language of our own words.
    pub fn language(&self) -> Language {
        Language::of(self.policy.language.as_deref(), self.history)
    }
}
