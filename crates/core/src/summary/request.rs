//! What the summarizer is shown.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::ignore;
use crate::checkpoint::notes;
use crate::cost::{Route, share};
use crate::digest::{self, Detail};
use crate::frame;
use crate::history::{Ix, Unit, message_tokens};
use crate::log::{Model, Notes, Seq, Turns};
use crate::scene::Scene;
use crate::tokens::Tokens;

/// Room for the instruction and for error in our count.
const INSTRUCTION_TOKENS: Tokens = 900;
/// The output cap gives way to the input, down to this.
const LEAST_OUTPUT: Tokens = 4096;
/// What follows an excluded turn is resent as it is only while it is this small.
const SMALL_REMAINDER: Tokens = 3000;
/// Otherwise its digest may take this share of it.
const REMAINDER_SHARE: f64 = 0.18;
const MOST_TRANSCRIPT: Tokens = 100_000;

/// A model call for the host to make.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Ask {
    /// Names its answer.
    pub id: String,
    /// Where it goes.
    pub model: Model,
    /// The reasoning effort; none for the model's default.
    pub effort: Option<String>,
    /// The output cap.
    pub max_tokens: Tokens,
    /// Whether it carries the conversation's tools, as the cache requires.
    pub with_tools: bool,
    /// Whether DSH should mark it as a compaction call.
    pub is_summary: bool,
    /// Its messages.
    pub messages: Vec<Said>,
    /// How long to wait before sending it.
    pub delay_ms: u64,
    /// When to give up on it, counted from now.
    pub deadline_ms: u64,
}

/// A message of a model call.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum Said {
    /// The logged message with this number.
    Logged(Seq),
    /// A user message with this text.
    Text(String),
}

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
    pub end: Ix,
    /// Whether to start from the originals rather than merge the earlier notes.
    pub afresh: bool,
    /// The share of the usual input that is tried, after a refusal.
    pub squeeze: f64,
}

/// Where the last request that the provider has answered ends, between units.
pub fn last_cached(scene: &Scene, units: &[Unit], before: usize) -> usize {
    let ends = units
        .iter()
        .rev()
        .map(|unit| unit.positions.end)
        .filter(|&end| end <= before);
    let is_cached = |&end: &usize| scene.meter.cache.stop_before(end) == end;
    ends.into_iter()
        .find(is_cached)
        .unwrap_or(scene.history.head())
}

/// The call for a brief, without its id and timing.
pub fn compose(scene: &Scene, brief: &Brief) -> Ask {
    let scene = &Scene {
        excluded: brief.withheld.clone(),
        ..scene.clone()
    };
    let (route, habits) = (&brief.route, scene.meter.habits(&brief.route.model));
    let is_own = route.model == scene.route.model;
    let window = route
        .window
        .into_iter()
        .chain(is_own.then_some(scene.limits.window))
        .min()
        .unwrap_or(32_768);
    let window = share(window, 0.98);
    let cap = [
        Some(scene.policy.max_tokens),
        route.max_tokens,
        habits.max_output,
    ]
    .into_iter()
    .flatten()
    .min()
    .unwrap_or(0);
    let guidance = message_tokens(&brief.focus)
        + scene
            .policy
            .instructions
            .as_deref()
            .map_or(0, message_tokens);
    let room = habits.ours(window.saturating_sub(cap.min(LEAST_OUTPUT).min(window / 6)));
    let room = room
        .min(if is_own { scene.limits.ceiling } else { room })
        .saturating_sub(INSTRUCTION_TOKENS + guidance);

    let mut messages = match brief.form {
        Form::Plain => retell(
            scene,
            brief,
            0,
            Detail::Rich,
            share(room.min(MOST_TRANSCRIPT), 0.8 * brief.squeeze),
        ),
        Form::Cached | Form::Instructed => on_prefix(scene, brief, room),
    };
    let with_tools = brief.form != Form::Plain;
    let input = size(scene, &messages, with_tools) + INSTRUCTION_TOKENS + guidance;
    let max_tokens = cap
        .min(window.saturating_sub(habits.theirs(input)))
        .max(256.min(cap));
    messages.push(Said::Text(notes::instruction(
        scene,
        &brief.focus,
        max_tokens,
    )));
    let effort = if with_tools {
        scene.meter.header.effort.clone()
    } else {
        route.efforts.first().cloned()
    };
    Ask {
        model: route.model.clone(),
        effort,
        max_tokens,
        with_tools,
        is_summary: true,
        messages,
        ..Ask::default()
    }
}

/// The size of a call's input, by our count.
pub fn size(scene: &Scene, messages: &[Said], with_tools: bool) -> Tokens {
    let tokens = messages.iter().map(|said| match said {
        Said::Logged(seq) => scene
            .history
            .by_seq(*seq)
            .map_or(0, |ix| scene.history[ix].tokens()),
        Said::Text(text) => message_tokens(text),
    });
    tokens.sum::<Tokens>()
        + if with_tools {
            scene.meter.tools_tokens()
        } else {
            0
        }
}

fn on_prefix(scene: &Scene, brief: &Brief, room: Tokens) -> Vec<Said> {
    let history = scene.history;
    let units = history.units();
    let end = history.position_of(brief.end - 1) + 1;
    let hides = |unit: &Unit| unit.positions.clone().any(|at| scene.hides(history.at(at)));
    let mut extras = restored(scene, brief);
    if brief.form == Form::Instructed {
        extras.extend(ignore::note(scene, 0..end).map(Said::Text));
    }
    let room = room.saturating_sub(size(scene, &extras, false));

    // Part of the room is kept for the digest of whatever does not fit.
    let fitting = if scene.meter.prefix(history, end) <= room {
        room
    } else {
        share(room, 0.75)
    };
    let mut total = scene.limits.fixed;
    let stopper = units.iter().find(|unit| {
        total += unit.tokens;
        total > fitting || brief.form == Form::Cached && hides(unit)
    });
    let stop = stopper.map_or(end, |unit| unit.positions.start.min(end));
    let prefix = if stop == end {
        end
    } else {
        last_cached(scene, &units, stop)
    };

    let logged = |positions: Range<usize>| positions.map(|at| Said::Logged(history.at(at).seq));
    let mut messages: Vec<Said> = logged(0..prefix).collect();
    let rest: Vec<&Unit> = units
        .iter()
        .filter(|unit| (prefix..end).contains(&unit.positions.start))
        .collect();
    let remainder: Tokens = rest
        .iter()
        .filter(|unit| !hides(unit))
        .map(|unit| unit.tokens)
        .sum();
    let left = room.saturating_sub(scene.meter.prefix(history, prefix));
    let is_own_message = |unit: &&Unit| {
        !hides(unit)
            || scene
                .excluded
                .contains(&history.turn_of(history.at(unit.positions.start)))
                && !history.at(unit.positions.start).is_checkpoint()
    };
    if remainder <= SMALL_REMAINDER.min(left) && rest.iter().all(is_own_message) {
        let shown = rest
            .iter()
            .filter(|unit| !hides(unit) && !history.at(unit.positions.start).is_standing());
        messages.extend(shown.flat_map(|unit| logged(unit.positions.clone())));
    } else {
        // A hidden checkpoint stood for far more than its own size.
        let is_rebuilt = rest
            .iter()
            .any(|unit| hides(unit) && history.at(unit.positions.start).is_checkpoint());
        let budget = if is_rebuilt {
            scene.limits.budget(0.4, 40_000)
        } else {
            share(remainder, REMAINDER_SHARE)
        };
        let budget = budget.max(SMALL_REMAINDER).min(share(left, 0.8));
        messages.extend(retell(
            scene,
            brief,
            history.at(prefix).covers.start,
            Detail::Full,
            budget,
        ));
    }
    messages.extend(extras);
    messages
}

/// The originals from `start` on as text, after the earlier notes where those cover some of them.
fn retell(scene: &Scene, brief: &Brief, start: Ix, detail: Detail, budget: Tokens) -> Vec<Said> {
    let history = scene.history;
    let has_absorbed = history
        .checkpoints()
        .last()
        .is_some_and(|&ix| history[ix].covers.end > start);
    let is_complete = |notes: &Notes| notes.withheld.is_subset(&scene.excluded);
    let earlier =
        notes::carried(scene).filter(|notes| has_absorbed && !brief.afresh && is_complete(notes));
    let start = start
        .max(notes::first_unseen(history, earlier.as_ref()))
        .min(brief.end);
    let earlier =
        earlier.map(|notes| frame::wrap("notes", crate::tokens::head(&notes.text, budget / 2)));
    let left = budget.saturating_sub(earlier.as_deref().map_or(0, message_tokens));
    earlier
        .into_iter()
        .chain([log(scene, start..brief.end, detail, left)])
        .map(Said::Text)
        .collect()
}

/// The conversation as text, for a model that cannot be shown the messages themselves.
pub fn log(scene: &Scene, range: Range<Ix>, detail: Detail, budget: Tokens) -> String {
    let lines = digest::transcript(scene, range, detail, budget, true);
    frame::wrap(
        "digest",
        &format!("A log of the conversation between the user and you, the agent.\n{lines}"),
    )
}

/// Turns that were excluded when they left the view, and have been included again.
fn restored(scene: &Scene, brief: &Brief) -> Vec<Said> {
    let history = scene.history;
    let mut turns = Turns::new();
    for node in history
        .surface()
        .iter()
        .map(|&ix| &history[ix])
        .filter(|node| !scene.hides(node))
    {
        turns.extend(
            node.stamp()
                .and_then(|stamp| stamp.notes.as_ref())
                .into_iter()
                .flat_map(|notes| &notes.withheld),
        );
        turns.extend(
            (node.part() == Some(crate::log::Part::Tombstone)).then(|| history.turn_of(node)),
        );
    }
    let turns: Vec<_> = turns
        .difference(&brief.withheld)
        .filter_map(|&number| history.turn(number))
        .collect();
    let each = scene.limits.budget(0.15, 12_000) / turns.len().max(1) as Tokens;
    turns
        .into_iter()
        .map(|turn| Said::Text(log(scene, turn.nodes.clone(), Detail::Full, each)))
        .collect()
}
