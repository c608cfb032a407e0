//! The state of a conversation's window, for the status command, the web interface and the CLI.

use std::cmp::Reverse;

use serde::Serialize;
use tideline_core::follower::Follower;
use tideline_core::model::{Handle, Kind, Node, ProviderTokens, Receipt, Role, Tokens, Usage};
use tideline_core::plan::NextRequest;
use tideline_core::provider::LearnedLimit;
use tideline_core::session::{self, Conversation, Pin};
use ts_rs::TS;

use crate::baseline::{Baseline, Bill, bill};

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
    pub used: ProviderTokens,
    /// The window, as far as it is known.
    pub window: ProviderTokens,
    /// The real trigger.
    pub trigger: ProviderTokens,
    /// What refusals have taught, where that is in force.
    pub learned_limit: Option<LearnedLimit>,
    pub learned_output_cap: Option<ProviderTokens>,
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
    pub kind: FillKind,
    /// For results, the tool.
    pub tool: Option<String>,
    pub tokens: ProviderTokens,
}

/// The kinds of content in a window.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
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
    pub tokens: ProviderTokens,
    /// What the provider reported.
    pub usage: Option<Usage>,
}

/// One compaction.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionRow {
    /// The handle of the message with its receipt.
    pub handle: Handle,
    pub time: u64,
    pub turn: u32,
    /// How many requests came before it.
    pub after_request: usize,
    pub receipt: Receipt<String>,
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
    pub handle: Handle,
    /// All of it, as the model sees it.
    pub text: String,
    /// The part that the user may correct.
    pub notes: Option<String>,
}

pub fn gauge(next: &NextRequest, activity: Activity) -> Gauge {
    let (used, trigger) = (next.theirs(next.size()), next.limits.provider_trigger);
    Gauge {
        used,
        window: next.limits.window,
        trigger,
        learned_limit: next.limits.learned,
        learned_output_cap: next.learned_output_cap(),
        is_near: used >= trigger.share(NEAR_TRIGGER),
        engine: next.policy.engine,
        auto: next.policy.auto,
        activity,
    }
}

pub fn report(conversation: &Conversation, baseline: Baseline, activity: Activity) -> Report {
    let next = &conversation.next_request();
    let history = next.history();
    let checkpoint = history
        .checkpoint_position()
        .map(|position| CheckpointView {
            handle: history[position].handle,
            text: history[position].text().to_owned(),
            notes: next.notes_in_view().map(|notes| notes.text),
        });
    Report {
        gauge: gauge(next, activity),
        fill: fill(next),
        requests: next.log.steps.len(),
        timeline: timeline(next.log),
        compactions: compactions(next.log, next.policy.observe_cache),
        bill: bill(conversation, baseline),
        pins: pins(next),
        fold: next.policy.fold,
        checkpoint,
    }
}

fn fill_kind(node: &Node) -> FillKind {
    match (node.role(), node.kind()) {
        _ if node.is_checkpoint() => FillKind::Checkpoint,
        (Role::System, _) => FillKind::SystemPrompt,
        (Role::Reply(_), _) => FillKind::Replies,
        (Role::Result(_), _) => FillKind::Results,
        (Role::Request, _) | (_, Some(Kind::Caption)) => FillKind::User,
        (_, Some(Kind::WorkingSet)) => FillKind::WorkingSet,
        (_, Some(Kind::Pins)) => FillKind::Pins,
        (_, Some(_)) => FillKind::Digests,
        (_, None) => FillKind::HostContext,
    }
}

fn fill(next: &NextRequest) -> Vec<Fill> {
    let history = next.history();
    let mut parts = vec![((FillKind::Tools, None), next.log.tools_tokens())];
    let mut add = |key, tokens: Tokens| match parts.iter_mut().find(|(other, _)| *other == key) {
        Some((_, sum)) => *sum += tokens,
        None => parts.push((key, tokens)),
    };
    for node in history.surface() {
        let tool = history.invocation_of(node).map(|made| &made.call.name);
        let reasoning = node.tokens_in(node.reply().map_or(0, |reply| reply.reasoning.len()));
        add((fill_kind(node), tool), node.tokens() - reasoning);
        add((FillKind::Reasoning, None), reasoning);
    }
    let scale = next.theirs(next.size()).as_f64() / next.size().as_f64().max(1.0);
    let scaled = |((kind, tool), tokens): ((_, Option<&String>), Tokens)| Fill {
        kind,
        tool: tool.cloned(),
        tokens: ProviderTokens(tokens.share(scale).0),
    };
    let mut fill: Vec<Fill> = parts
        .into_iter()
        .map(scaled)
        .filter(|part| part.tokens > ProviderTokens::ZERO)
        .collect();
    fill.sort_by_key(|part| Reverse(part.tokens));
    fill
}

fn point(log: &Follower, index: usize) -> Point {
    let step = &log.steps[index];
    Point {
        request: index + 1,
        tokens: step.provider_size,
        usage: step.usage,
    }
}

/// The size of each request, or of the smallest and largest of each stretch where there are many.
pub(crate) fn timeline(log: &Follower) -> Vec<Point> {
    let all: Vec<Point> = (0..log.steps.len())
        .map(|index| point(log, index))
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

fn compactions(log: &Follower, with_readings: bool) -> Vec<CompactionRow> {
    let observed = if with_readings { OBSERVED_REQUESTS } else { 0 };
    let latest = &log.compactions[log.compactions.len().saturating_sub(MOST_COMPACTIONS)..];
    let rows = latest.iter().map(|done| {
        let node = &log.history[done.node];
        let before = log.steps.partition_point(|step| step.reply < done.node);
        let around = before.saturating_sub(observed)..log.steps.len().min(before + observed);
        CompactionRow {
            handle: node.handle,
            time: node.time,
            turn: node.turn,
            after_request: before,
            receipt: done.receipt.clone().map_fault(|fault| fault.to_string()),
            readings: around.map(|index| point(log, index)).collect(),
        }
    });
    rows.collect()
}

pub fn pins(next: &NextRequest) -> Vec<PinRow> {
    let row = |pin: Pin| PinRow {
        text: pin.text(next.history()),
        turn: match pin {
            Pin::Rule(_) => None,
            Pin::Turn(turn) => Some(turn.number),
        },
    };
    session::pins(next.history(), &next.marks)
        .into_iter()
        .map(row)
        .collect()
}
