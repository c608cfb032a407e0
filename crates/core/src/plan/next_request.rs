use super::Planner;
use crate::follower::Follower;
use crate::marks::{Marks, View};
use crate::model::{History, NodeId, Notes, Position, ProviderTokens, Tokens, Turns};
use crate::policy::{Limits, Policy, budgets};
use crate::provider::{ProviderProfile, Route};
use crate::render::checkpoint::{Allowance, Checkpoint, notes, pins};
use crate::render::{Disk, Language, Running};

/// The request that would be sent now: what it holds, where it goes, and under which policy.
#[derive(Clone)]
pub struct NextRequest<'a> {
    pub log: &'a Follower,
    pub route: Route,
    pub policy: Policy,
    pub limits: Limits,
    pub marks: Marks,
    pub excluded: Turns,
    pub(crate) running: &'a [Running],
    /// The files in use, if the host has read them at this boundary.
    pub(crate) disk: Option<&'a Disk>,
    /// The size of what will be added before it is sent.
    pub(crate) incoming: Tokens,
}

impl<'a> NextRequest<'a> {
    pub(crate) fn new(
        log: &'a Follower,
        route: Route,
        policy: Policy,
        marks: Marks,
        running: &'a [Running],
    ) -> Self {
        let limits = Limits::new(&route, &policy, log);
        let excluded = policy.exclusion_rule().excluded(&log.history, &marks);
        Self {
            log,
            route,
            policy,
            limits,
            marks,
            excluded,
            running,
            disk: None,
            incoming: Tokens::ZERO,
        }
    }

    pub fn history(&self) -> &'a History {
        &self.log.history
    }

    pub fn view(&self) -> View<'_> {
        View {
            history: self.history(),
            excluded: &self.excluded,
        }
    }

    pub fn size(&self) -> Tokens {
        self.log.size() + self.incoming
    }

    pub(crate) fn profile(&self) -> &'a ProviderProfile {
        self.log.profile(&self.route.model)
    }

    /// Our count as this model's provider would count it.
    pub fn theirs(&self, ours: Tokens) -> ProviderTokens {
        self.profile().scale.theirs(ours)
    }

    /// The largest output cap that the provider takes, where a refusal has named it.
    pub fn learned_output_cap(&self) -> Option<ProviderTokens> {
        self.profile().limits.max_output()
    }

    pub(crate) fn language(&self) -> Language {
        Language::of(self.policy.language.as_deref(), self.history())
    }

    /// Whether its model or effort is not the last request's, so that it cannot hit that request's cache.
    pub(crate) fn changes_route(&self) -> bool {
        let last = &self.log.header;
        last.model != self.route.model
            || self.route.effort.is_some() && last.effort != self.route.effort
    }

    /// Whether it cannot hit the cache, whatever we do.
    pub(crate) fn cache_is_cold(&self, now: u64) -> bool {
        let life = self.policy.prices.cache_life_ms;
        self.changes_route()
            || self
                .profile()
                .cache
                .has_expired(self.log.pause_until(now), life)
    }

    /// The turns that are excluded once a new checkpoint stands for everything before `until`.
    pub fn excluded_by_checkpoint(&self, until: Position) -> Turns {
        self.policy
            .exclusion_rule()
            .excluded_by_checkpoint(self.history(), &self.marks, until)
    }

    /// The tail that `/compact` leaves: a share of the request, not of the window.
    pub(crate) fn manual_retain(&self) -> Tokens {
        match self.policy.retain_tokens {
            Some(_) => self.limits.retain,
            None => self
                .size()
                .share(self.policy.retain_ratio)
                .min(self.limits.retain),
        }
    }

    /// Where the tail starts that `/compact` would leave.
    pub fn manual_tail(&self) -> Position {
        Planner::new(self).tail_start(self.manual_retain())
    }

    /// The size of a recalled page that will be shown whole, and will not bring on a compaction by itself.
    pub(crate) fn page_tokens(&self) -> Tokens {
        let least = self
            .limits
            .budget(budgets::LEAST_PAGE)
            .max(budgets::SMALLEST_PAGE);
        (self.limits.trigger.saturating_sub(self.size()) / 2).clamp(least, budgets::MOST_PAGE)
    }

    pub(crate) fn pins_size(&self) -> Tokens {
        pins::size(self.history(), &self.marks, self.language())
    }

    /// The allowance of a checkpoint's first pass.
    pub(crate) fn allowance(&self) -> Allowance {
        let notes = self
            .limits
            .budget(budgets::NOTES)
            .min(Tokens(self.policy.max_tokens.0));
        Allowance {
            limits: self.limits,
            squeeze: 1.0,
            notes,
            current_request: Tokens::MAX,
        }
    }

    pub(super) fn checkpoint<'b>(
        &'b self,
        view: View<'b>,
        end: NodeId,
        notes: Option<&'b Notes>,
    ) -> Checkpoint<'b> {
        let (language, allowance) = (self.language(), self.allowance());
        Checkpoint {
            view,
            end,
            marks: &self.marks,
            running: self.running,
            disk: self.disk,
            notes,
            language,
            allowance,
        }
    }

    /// The notes of the checkpoint in view.
    pub fn notes_in_view(&self) -> Option<Notes> {
        let history = self.history();
        notes::of(history, &history[history.checkpoint_position()?])
    }

    /// A checkpoint for the whole conversation as Markdown, to open a new one with. No model is asked: the newest notes
    /// are carried over, and a digest covers the steps after them.
    pub fn handover(&self) -> String {
        let history = self.history();
        let view = View {
            history,
            excluded: &self.excluded_by_checkpoint(history.surface_end()),
        };
        self.checkpoint(view, history.end(), notes::carried(view).as_ref())
            .handover()
    }
}
