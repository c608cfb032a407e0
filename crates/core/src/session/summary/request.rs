//! What the summarizer is shown.

use crate::follower::Follower;
use crate::marks::{Purpose, View};
use crate::model::{
    History, Kind, Node, NodeId, Notes, Position, ProviderTokens, Span, Tokens, Turns, Unit,
};
use crate::plan::NextRequest;
use crate::policy::{Limits, budgets};
use crate::provider::Route;
use crate::render::checkpoint::notes;
use crate::render::digest;
use crate::render::{frame, prompts};
use crate::session::{Ask, Said};

/// For error in our count.
const USABLE_WINDOW: f64 = 0.98;
/// A transcript is sized by estimates, so it aims below its room.
const TRANSCRIPT_SHARE: f64 = 0.8;
/// A transcript's log gets at most this much of it, and excerpts of the originals the rest.
const LOG_SHARE: f64 = 0.6;
/// Where the prefix does not fit, it gets this share of the room, and the rest is for the digest of what follows.
const PREFIX_SHARE: f64 = 0.75;
/// The digest of what follows an excluded turn may take this share of its size.
const REMAINDER_SHARE: f64 = 0.18;
/// A slow model is asked for no more than it can write in this time.
const WRITING_SECONDS: f64 = 150.0;
/// Long enough for a local server to read a full window before its first token.
const PATIENCE_MS: u64 = 300_000;

/// How the conversation is put before the summarizer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Form {
    /// The whole cached prefix, with a note that names the turns to ignore.
    Instructed,
    /// The cached prefix up to the first excluded turn, then the rest without it.
    Cached,
    /// A transcript as plain text: no tools, no images, least effort, any window, any provider.
    Plain,
}

/// What is wanted of the summarizer.
#[derive(Clone, Debug)]
pub struct Brief {
    pub form: Form,
    pub route: Route,
    pub focus: String,
    /// The turns that it must not see.
    pub withheld: Turns,
    /// The notes are to cover the originals before this.
    pub end: NodeId,
    pub merges_notes: bool,
    /// The most for excerpts of folded steps.
    pub most_evidence: Tokens,
    /// The share of the usual input that is tried, after a refusal.
    pub squeeze: f64,
}

impl Brief {
    pub fn last_covered<'a>(&self, history: &'a History) -> &'a Node {
        &history[Span::from(NodeId::FIRST..self.end).last()]
    }
}

/// Where the last request that the provider has answered ends, between units and not after `limit`.
pub fn last_cached(log: &Follower, units: &[Unit], limit: Position) -> Position {
    let mut ends = units
        .iter()
        .rev()
        .map(|unit| unit.positions.end)
        .filter(|&end| end <= limit);
    ends.find(|&end| log.cache.stop_before(end) == end)
        .unwrap_or(log.history.head())
}

/// The call for a brief, without its id.
pub fn compose(next: &NextRequest, brief: &Brief) -> Ask {
    let (log, policy, route) = (next.log, &next.policy, &brief.route);
    let profile = log.profile(&route.model);
    let is_own_model = route.model == next.route.model;
    let windows = route
        .window
        .into_iter()
        .chain(is_own_model.then_some(next.limits.window));
    let window = windows
        .min()
        .unwrap_or(budgets::UNDECLARED_SUMMARIZER_WINDOW)
        .share(USABLE_WINDOW);
    let cap = [route.max_tokens, profile.limits.max_output()]
        .into_iter()
        .flatten()
        .fold(policy.max_tokens, Ord::min);

    let guidance = Tokens::of_message(&brief.focus)
        + policy
            .instructions
            .as_deref()
            .map_or(Tokens::ZERO, Tokens::of_message);
    let instruction = budgets::SUMMARY_INSTRUCTION + guidance;
    let least_output = cap.min(budgets::LEAST_SUMMARY_OUTPUT).min(window / 6);
    let mut room = profile.scale.ours(window - least_output);
    if is_own_model {
        room = room.min(next.limits.ceiling);
    }
    let room = room.saturating_sub(instruction);

    let composer = Composer {
        log,
        view: View {
            history: &log.history,
            excluded: &brief.withheld,
        },
        limits: next.limits,
        brief,
    };
    let with_tools = brief.form != Form::Plain;
    let messages = match brief.form {
        Form::Plain => {
            let budget = room
                .min(budgets::MOST_TRANSCRIPT)
                .share(TRANSCRIPT_SHARE * brief.squeeze);
            let mut messages = composer.retell(NodeId::FIRST, budget.share(LOG_SHARE));
            let spent = messages.iter().map(|said| said.tokens(log)).sum();
            let retold = Span::from(composer.first_retold(NodeId::FIRST).1..brief.end);
            messages.extend(composer.evidence(&[retold], budget.saturating_sub(spent)));
            messages
        }
        Form::Cached => composer.on_prefix(None, room),
        Form::Instructed => {
            let shown = Span::from(Position::FIRST..composer.end());
            composer.on_prefix(
                prompts::ignore(composer.view, policy.digest_format, shown),
                room,
            )
        }
    };
    let mut ask = Ask {
        id: String::new(),
        purpose: Purpose::Summary,
        model: route.model.clone(),
        effort: if with_tools {
            log.header.effort.clone()
        } else {
            route.efforts.first().cloned()
        },
        max_tokens: cap,
        with_tools,
        messages,
        stale_thinking: if with_tools {
            log.stale_thinking(&route.model)
        } else {
            Vec::new()
        },
        delay_ms: 0,
        patience_ms: PATIENCE_MS,
    };
    let left = window.saturating_sub(profile.scale.theirs(ask.size(log) + instruction));
    ask.max_tokens = cap.min(left.max(budgets::SMALLEST_SUMMARY_CAP));
    let length = notes_length(next.allowance().notes, ask.max_tokens, profile.speed);
    ask.messages.push(Said::Text(prompts::notes(
        policy,
        next.language(),
        &brief.focus,
        length,
    )));
    ask
}

/// Half of the cap is left for reasoning, and half of the allowance for a model that writes more than it is asked to.
fn notes_length(allowance: Tokens, cap: ProviderTokens, speed: Option<f64>) -> Tokens {
    let in_time = speed.map_or(Tokens::MAX, |speed| {
        Tokens((speed * WRITING_SECONDS) as u64).max(budgets::LEAST_NOTES_ASKED)
    });
    (allowance / 2)
        .min(Tokens(cap.0 / 2))
        .min(budgets::MOST_NOTES_ASKED)
        .min(in_time)
}

struct Composer<'a> {
    log: &'a Follower,
    view: View<'a>,
    limits: Limits,
    brief: &'a Brief,
}

impl Composer<'_> {
    /// Where the originals that the notes are to cover end on the surface.
    fn end(&self) -> Position {
        let history = self.view.history;
        history
            .position_of(self.brief.last_covered(history).id)
            .next()
    }

    fn logged(&self, positions: Span<Position>) -> impl Iterator<Item = Said> {
        self.view
            .history
            .run(positions)
            .map(|node| Said::Logged(node.handle))
    }

    fn on_prefix(&self, ignore_note: Option<String>, room: Tokens) -> Vec<Said> {
        let mut extras = self.included_again();
        extras.extend(ignore_note.map(Said::Text));
        let room = room.saturating_sub(extras.iter().map(|said| said.tokens(self.log)).sum());
        let (units, end) = (self.view.history.units(), self.end());
        let prefix = self.usable_prefix(&units, end, room);
        let rest: Vec<Unit> = units
            .into_iter()
            .filter(|unit| (prefix..end).contains(&unit.positions.start))
            .collect();

        let mut messages: Vec<Said> = self.logged(Span::from(Position::FIRST..prefix)).collect();
        messages.extend(self.remainder(&rest, room.saturating_sub(self.log.prefix(prefix))));
        // The prefix shows folded steps only as digests.
        let is_folded = |node: &&Node| {
            (node.is(Kind::Digest) || node.is(Kind::WorkingSet)) && !self.view.hides(node)
        };
        let folded: Vec<Span<NodeId>> = self
            .view
            .history
            .run(Position::FIRST..end)
            .filter(is_folded)
            .map(|node| node.covers)
            .collect();
        let spent =
            self.log.tools_tokens() + messages.iter().map(|said| said.tokens(self.log)).sum();
        let left = room.saturating_sub(spent).share(TRANSCRIPT_SHARE);
        messages.extend(self.evidence(&folded, left.min(self.brief.most_evidence)));
        messages.extend(extras);
        messages
    }

    /// Where the messages end that can be sent as they are cached.
    fn usable_prefix(&self, units: &[Unit], end: Position, room: Tokens) -> Position {
        let fitting = if self.log.prefix(end) <= room {
            room
        } else {
            room.share(PREFIX_SHARE)
        };
        let stops_here = |unit: &&Unit| {
            self.log.prefix(unit.positions.end) > fitting
                || self.brief.form == Form::Cached && self.view.hides_any_of(unit)
        };
        match units
            .iter()
            .take_while(|unit| unit.positions.start < end)
            .find(stops_here)
        {
            Some(unit) => last_cached(self.log, units, unit.positions.start),
            None => end,
        }
    }

    /// The units after the prefix: as they are if they are few and can simply go without the hidden ones.
    fn remainder(&self, units: &[Unit], room: Tokens) -> Vec<Said> {
        let (view, history) = (self.view, self.view.history);
        let first = |unit: &Unit| &history[unit.positions.start];
        let (hidden, shown): (Vec<&Unit>, Vec<&Unit>) =
            units.iter().partition(|unit| view.hides_any_of(unit));
        let size: Tokens = shown.iter().map(|unit| unit.tokens).sum();
        let hides_checkpoint = hidden.iter().any(|unit| first(unit).is_checkpoint());
        let hides_only_excluded_turns = hidden
            .iter()
            .all(|unit| view.excluded.contains(&history.turn_of(first(unit))));
        if size <= budgets::SMALL_REMAINDER.min(room)
            && hides_only_excluded_turns
            && !hides_checkpoint
        {
            let kept = shown.into_iter().filter(|unit| !first(unit).is_standing());
            return kept.flat_map(|unit| self.logged(unit.positions)).collect();
        }
        // A hidden checkpoint stood for far more than its own size.
        let budget = if hides_checkpoint {
            self.limits.budget(budgets::RETOLD_CHECKPOINT)
        } else {
            size.share(REMAINDER_SHARE)
        };
        let budget = budget
            .max(budgets::SMALL_REMAINDER)
            .min(room.share(TRANSCRIPT_SHARE));
        self.retell(first(&units[0]).covers.start, budget)
    }

    fn evidence(&self, spans: &[Span<NodeId>], budget: Tokens) -> Option<Said> {
        digest::evidence(self.view, spans, budget).map(Said::Text)
    }

    /// The earlier notes, where they cover some of the originals from `start` on, and the first that they do not.
    fn first_retold(&self, start: NodeId) -> (Option<Notes>, NodeId) {
        let (view, history) = (self.view, self.view.history);
        let has_absorbed = history
            .checkpoints()
            .next_back()
            .is_some_and(|checkpoint| checkpoint.covers.end > start);
        let earlier = if has_absorbed && self.brief.merges_notes {
            notes::carried(view)
        } else {
            None
        };
        let earlier = earlier.filter(|notes| notes.withheld.is_subset(view.excluded));
        let start = start
            .max(notes::first_unseen(history, earlier.as_ref()))
            .min(self.brief.end);
        (earlier, start)
    }

    /// The originals from `start` on as text, after the earlier notes where those cover some of them.
    fn retell(&self, start: NodeId, mut budget: Tokens) -> Vec<Said> {
        let view = self.view;
        let (earlier, start) = self.first_retold(start);
        let mut messages = Vec::new();
        if let Some(notes) = earlier {
            let text = frame::wrap("notes", (budget / 2).head(&notes.text));
            budget = budget.saturating_sub(Tokens::of_message(&text));
            messages.push(Said::Text(text));
        }
        messages.push(Said::Text(digest::retell(
            view,
            Span::from(start..self.brief.end),
            budget,
        )));
        messages
    }

    /// The logs of turns that were excluded when they left the view, and have been included again.
    fn included_again(&self) -> Vec<Said> {
        let (view, history) = (self.view, self.view.history);
        let mut left_out = Turns::new();
        for node in history.surface().filter(|node| !view.hides(node)) {
            if node.is(Kind::Tombstone) {
                left_out.insert(history.turn_of(node));
            } else if let Some(notes) = node.stamp().and_then(|stamp| stamp.notes.as_ref()) {
                left_out.extend(&notes.withheld);
            }
        }
        let turns: Vec<_> = left_out
            .difference(view.excluded)
            .filter_map(|&number| history.turn(number))
            .collect();
        let each = self.limits.budget(budgets::RETOLD_TURNS) / turns.len().max(1) as u64;
        turns
            .into_iter()
            .map(|turn| Said::Text(digest::retell(view, turn.nodes, each)))
            .collect()
    }
}
