//! Figures for the status command, the web interface and the CLI. Sizes are as the provider counts them.

mod audit;
mod bill;
mod comparison;
mod handover;
mod largest;
mod ledger;
mod means;
mod shelf;
mod status;
mod turns;

use serde::Serialize;
use ts_rs::TS;

pub use audit::{Audit, AuditedCompaction, Discarded, Leak, Totals, audit, find_leaks, may_leak};
pub use bill::{Bill, Spend, bill};
pub use comparison::{Comparison, Course, compare, saving};
pub use handover::handover;
pub use largest::{Item, largest};
pub use ledger::{Ledger, Overview, Presence};
pub use means::Means;
pub use shelf::Shelf;
pub use status::{describe_pins, describe_receipt, describe_status};
pub use turns::{TurnList, TurnRow, TurnState, TurnSteps, turn_list, turn_steps};

use crate::checkpoint::notes;
use crate::cost::share;
use crate::engine::Conversation;
use crate::log::{Part, Receipt, Role, Seq, Usage};
use crate::marks::Mark;
use crate::scene::Scene;
use crate::text;
use crate::tokens::Tokens;

const NEAR_TRIGGER: f64 = 0.85;
const MOST_POINTS: usize = 600;
const MOST_COMPACTIONS: usize = 200;
/// `observeCache` shows this many requests on each side of a compaction.
const OBSERVED_REQUESTS: usize = 3;

/// What the engine is doing, and what it has to say.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// A compaction that the user asked for is pending.
    pub is_compacting: bool,
    /// Notes are being written.
    pub is_summarizing: bool,
    /// What is wrong.
    pub warnings: Vec<String>,
}

/// How full the window is.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Gauge {
    /// The size of the next request.
    pub used: Tokens,
    /// The window, as far as it is known.
    pub window: Tokens,
    /// The real trigger.
    pub trigger: Tokens,
    /// Whether the trigger is near.
    pub is_near: bool,
    /// The setting `engine`.
    pub engine: bool,
    /// The setting `auto`.
    pub auto: bool,
    /// What the engine is doing.
    pub activity: Activity,
}

/// The state of a conversation's window.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// How full it is.
    pub gauge: Gauge,
    /// What fills it, largest first.
    pub fill: Vec<Fill>,
    /// How many requests there have been.
    pub requests: usize,
    /// Their sizes, thinned out to the peaks and troughs of a long conversation.
    pub timeline: Vec<Point>,
    /// The latest compactions, oldest first.
    pub compactions: Vec<CompactionRow>,
    /// What it has cost.
    pub bill: Bill,
    /// The pins, in the order that `/unpin` counts them.
    pub pins: Vec<PinRow>,
    /// Whether it folds.
    pub fold: bool,
    /// The checkpoint in view.
    pub checkpoint: Option<CheckpointView>,
}

/// One kind of content in the window.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Fill {
    /// Which kind.
    pub kind: FillKind,
    /// For results, the tool.
    pub tool: Option<String>,
    /// Its size.
    pub tokens: Tokens,
}

/// The kinds of content in a window.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum FillKind {
    SystemPrompt,
    Tools,
    HostContext,
    Checkpoint,
    Digests,
    WorkingSet,
    Pins,
    User,
    Replies,
    Reasoning,
    Results,
}

/// One request.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Point {
    /// Counts from 1.
    pub request: usize,
    /// Its size.
    pub tokens: Tokens,
    /// What the provider reported.
    pub usage: Option<Usage>,
}

/// One compaction.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionRow {
    /// The handle of its first message.
    pub handle: Seq,
    /// When.
    pub time: u64,
    /// In which turn.
    pub turn: u32,
    /// How many requests came before it.
    pub after_request: usize,
    /// What it did.
    pub receipt: Receipt,
    /// With `observeCache`, the requests around it.
    pub readings: Vec<Point>,
}

/// A pinned rule or turn.
#[derive(Clone, Debug, Serialize, TS)]
pub struct PinRow {
    /// The rule, or how the turn opens.
    pub text: String,
    /// The turn, if it is one.
    pub turn: Option<u32>,
}

/// A checkpoint.
#[derive(Clone, Debug, Serialize, TS)]
pub struct CheckpointView {
    /// Its handle.
    pub handle: Seq,
    /// All of it, as the model sees it.
    pub text: String,
    /// The part that the user may correct.
    pub notes: Option<String>,
}

/// How full the window is.
pub fn gauge(scene: &Scene, activity: Activity) -> Gauge {
    let (used, trigger) = (
        scene.habits().theirs(scene.size()),
        scene.habits().theirs(scene.limits.trigger),
    );
    let (engine, auto) = (scene.policy.engine, scene.policy.auto);
    Gauge {
        used,
        window: scene.limits.window,
        trigger,
        is_near: used >= share(trigger, NEAR_TRIGGER),
        engine,
        auto,
        activity,
    }
}

/// The state of the window.
pub fn report(conversation: &Conversation, activity: Activity) -> Report {
    let scene = &conversation.scene();
    let history = scene.history;
    let checkpoint = history
        .checkpoint_position()
        .map(|at| history.at(at))
        .map(|node| CheckpointView {
            handle: node.seq,
            text: node.text().to_owned(),
            notes: notes::of(history, node).map(|notes| notes.text),
        });
    Report {
        gauge: gauge(scene, activity),
        fill: fill(scene),
        requests: scene.meter.readings.len(),
        timeline: timeline(scene),
        compactions: compactions(scene, MOST_COMPACTIONS),
        bill: bill(conversation),
        pins: pins(scene),
        fold: scene.policy.fold,
        checkpoint,
    }
}

/// What fills the window, largest first.
pub fn fill(scene: &Scene) -> Vec<Fill> {
    let history = scene.history;
    let mut parts = vec![Fill {
        kind: FillKind::Tools,
        tool: None,
        tokens: scene.meter.tools_tokens(),
    }];
    let mut add = |kind, tool: Option<&str>, tokens| match parts
        .iter_mut()
        .find(|p| p.kind == kind && p.tool.as_deref() == tool)
    {
        Some(part) => part.tokens += tokens,
        None => parts.push(Fill {
            kind,
            tool: tool.map(str::to_owned),
            tokens,
        }),
    };
    for node in history.surface().iter().map(|&ix| &history[ix]) {
        let kind = match (node.role(), node.part()) {
            _ if node.is_checkpoint() => FillKind::Checkpoint,
            (Role::System, _) => FillKind::SystemPrompt,
            (Role::Request, _) | (_, Some(Part::Caption)) => FillKind::User,
            (Role::Reply(_), _) => FillKind::Replies,
            (Role::Result { .. }, _) => FillKind::Results,
            (_, Some(Part::WorkingSet)) => FillKind::WorkingSet,
            (_, Some(Part::Pins)) => FillKind::Pins,
            (_, Some(_)) => FillKind::Digests,
            (_, None) => FillKind::HostContext,
        };
        add(
            kind,
            history.deed_of(node).map(|deed| deed.call.name.as_str()),
            node.tokens() - node.reasoning_tokens(),
        );
        add(FillKind::Reasoning, None, node.reasoning_tokens());
    }
    let scale = scene.habits().theirs(scene.size()) as f64 / scene.size().max(1) as f64;
    parts
        .iter_mut()
        .for_each(|part| part.tokens = share(part.tokens, scale));
    parts.retain(|part| part.tokens > 0);
    parts.sort_by_key(|part| std::cmp::Reverse(part.tokens));
    parts
}

fn point(scene: &Scene, index: usize) -> Point {
    let reading = scene.meter.readings[index];
    let usage = scene.history[reading.reply]
        .reply()
        .and_then(|reply| reply.usage);
    Point {
        request: index + 1,
        tokens: reading.tokens,
        usage,
    }
}

/// The size of each request, or of the smallest and largest of each stretch where there are many.
pub fn timeline(scene: &Scene) -> Vec<Point> {
    let all: Vec<Point> = (0..scene.meter.readings.len())
        .map(|index| point(scene, index))
        .collect();
    let stretches = all.chunks((2 * all.len()).div_ceil(MOST_POINTS).max(1));
    let ends = stretches.flat_map(|points| {
        [
            points.iter().min_by_key(|p| p.tokens),
            points.iter().max_by_key(|p| p.tokens),
        ]
    });
    let mut points: Vec<Point> = ends.flatten().copied().collect();
    points.sort_by_key(|point| point.request);
    points.dedup_by_key(|point| point.request);
    points
}

/// The latest compactions, oldest first.
pub fn compactions(scene: &Scene, most: usize) -> Vec<CompactionRow> {
    let (all, readings) = (&scene.meter.compactions, &scene.meter.readings);
    let rows = all[all.len().saturating_sub(most)..].iter().map(|done| {
        let (node, before) = (
            &scene.history[done.node],
            readings.partition_point(|reading| reading.reply < done.node),
        );
        let around = before.saturating_sub(OBSERVED_REQUESTS)
            ..readings.len().min(before + OBSERVED_REQUESTS);
        let readings = around
            .filter(|_| scene.policy.observe_cache)
            .map(|index| point(scene, index))
            .collect();
        CompactionRow {
            handle: node.seq,
            time: node.time,
            turn: node.turn,
            after_request: before,
            receipt: done.receipt.clone(),
            readings,
        }
    });
    rows.collect()
}

/// The pins: rules, then turns.
pub fn pins(scene: &Scene) -> Vec<PinRow> {
    let rules = scene.marks.rules.iter().map(|rule| PinRow {
        text: rule.text.clone(),
        turn: None,
    });
    let turns = scene
        .marks
        .with(Mark::Pinned)
        .into_iter()
        .filter_map(|number| scene.history.turn(number));
    rules
        .chain(turns.map(|turn| PinRow {
            text: text::opening(turns::request(scene.history, turn), 120),
            turn: Some(turn.number),
        }))
        .collect()
}
