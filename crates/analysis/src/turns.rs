//! The turns, and what has become of each.

use serde::Serialize;
use tideline_core::lookup::{Original, OutputStore};
use tideline_core::marks::Mark;
use tideline_core::model::{
    Entry, Handle, History, Kind, Node, ProviderTokens, Receipt, Role, Turn, Turns,
};
use tideline_core::plan::NextRequest;
use tideline_core::render::call_title;
use tideline_text::cut;
use ts_rs::TS;

const OPENING_CHARS: usize = 140;
const PAGE_MESSAGES: usize = 50;
/// Of an original, whose rest can be paged. What the model sees of it is shown whole.
const SHOWN_CHARS: usize = 6000;

/// Every turn, and what a compaction would do now.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnList {
    pub rows: Vec<TurnRow>,
    /// What `/compact` would do.
    pub next: Forecast,
    /// What the last compaction did.
    pub last_receipt: Option<Receipt<String>>,
    /// How many finished turns `unmarkedPolicy: invalid` would exclude.
    pub unmarked: usize,
}

/// One turn.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnRow {
    /// Counts from 1.
    pub number: u32,
    /// How its request opens.
    pub opening: String,
    /// The size of its originals.
    pub tokens: ProviderTokens,
    /// How many replies it has.
    pub steps: usize,
    /// How the model sees it.
    pub state: TurnState,
    /// The user's mark.
    pub mark: Option<Mark>,
    /// Whether it is running.
    pub is_running: bool,
    /// The message id of its last reply with text, under which the host draws the actions of a turn.
    pub reply_id: Option<String>,
}

/// How the model sees a turn or a message.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TurnState {
    /// As it was.
    InView,
    /// A result that is cut. A turn with such results is still in view.
    Previewed,
    /// As a digest, wholly or in part.
    Folded,
    /// Through a checkpoint, wholly or in part.
    Summarized,
    /// Not at all.
    Removed,
}

/// What a compaction on request would replace and keep.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// The size of what the checkpoint would stand for.
    pub replaced_tokens: ProviderTokens,
    /// The size of the tail that would stay.
    pub kept_tokens: ProviderTokens,
    /// The turn in which that tail starts.
    pub kept_from_turn: Option<u32>,
    /// The turns that would be left out.
    pub excluded: Turns,
    /// The turns that would be kept word for word.
    pub pinned: Turns,
}

/// A page of one turn's messages.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TurnSteps {
    /// How many messages the turn has.
    pub total: usize,
    pub messages: Vec<MessageRow>,
}

/// An original beside what the model sees of it.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MessageRow {
    pub handle: Handle,
    pub role: Speaker,
    /// For a result, its call.
    pub call: Option<String>,
    pub tokens: ProviderTokens,
    /// Its start.
    pub original: String,
    /// Whether there is more of it.
    pub is_longer: bool,
    /// How the model sees it.
    pub state: TurnState,
    /// Its preview, or its lines in a digest or checkpoint.
    pub seen: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Speaker {
    User,
    Assistant,
    Tool,
    Host,
}

fn state(history: &History, node: &Node) -> TurnState {
    let stand_in = history.stand_in(node.id);
    let is_withheld = stand_in
        .stamp()
        .is_some_and(|stamp| stamp.withheld.contains(&node.turn));
    if stand_in.is_original() {
        TurnState::InView
    } else if is_withheld || stand_in.is(Kind::Tombstone) {
        TurnState::Removed
    } else if stand_in.is_checkpoint() {
        TurnState::Summarized
    } else if stand_in.is(Kind::Digest) || stand_in.is(Kind::WorkingSet) {
        TurnState::Folded
    } else {
        TurnState::Previewed
    }
}

pub fn turn_list(next: &NextRequest) -> TurnList {
    let rows: Vec<TurnRow> = next
        .history()
        .turns()
        .iter()
        .map(|turn| turn_row(next, turn))
        .collect();
    let last_receipt = next.log.compactions.last().map(|done| done.receipt.clone());
    TurnList {
        unmarked: rows
            .iter()
            .filter(|row| row.mark.is_none() && !row.is_running)
            .count(),
        rows,
        next: forecast(next),
        last_receipt: last_receipt.map(|receipt| receipt.map_fault(|fault| fault.to_string())),
    }
}

fn turn_row(next: &NextRequest, turn: &Turn) -> TurnRow {
    let history = next.history();
    let spoken = || history.spoken(turn.nodes);
    let replies = || spoken().filter(|node| node.is_reply());
    let furthest = spoken()
        .map(|node| state(history, node))
        .filter(|state| *state != TurnState::Previewed)
        .max();
    TurnRow {
        number: turn.number,
        opening: cut::opening(history.opening_of(turn), OPENING_CHARS),
        tokens: next.theirs(spoken().map(Node::tokens).sum()),
        steps: replies().count(),
        state: furthest.unwrap_or(TurnState::InView),
        mark: next.marks.turns.get(&turn.number).copied(),
        is_running: history.open_turn() == Some(turn.number),
        reply_id: replies()
            .rfind(|node| !node.text().trim().is_empty())
            .map(|node| node.message.id.clone()),
    }
}

fn forecast(next: &NextRequest) -> Forecast {
    let (history, tail) = (next.history(), next.manual_tail());
    let kept = || {
        history
            .run(tail..history.surface_end())
            .filter(|node| !next.view().hides(node))
    };
    let kept_tokens = kept().map(Node::tokens).sum();
    Forecast {
        replaced_tokens: next
            .theirs(history.tokens(history.head()..history.surface_end()) - kept_tokens),
        kept_tokens: next.theirs(kept_tokens),
        kept_from_turn: kept().next().map(|node| history.turn_of(node)),
        excluded: next.excluded_by_checkpoint(tail),
        pinned: next.marks.with(Mark::Pinned),
    }
}

/// A page of one turn's messages.
pub fn turn_steps(
    next: &NextRequest,
    outputs: &dyn OutputStore,
    turn: &Turn,
    skip: usize,
) -> TurnSteps {
    let history = next.history();
    let row = |node: &Node| {
        let (stand_in, state) = (history.stand_in(node.id), state(history, node));
        let seen = match state {
            TurnState::InView | TurnState::Removed => None,
            TurnState::Previewed => Some(stand_in.text().to_owned()),
            TurnState::Folded | TurnState::Summarized => entries_about(node.handle, stand_in),
        };
        let original = Original::of(node, outputs).text;
        MessageRow {
            handle: node.handle,
            role: match node.role() {
                Role::Request => Speaker::User,
                Role::Reply(_) => Speaker::Assistant,
                Role::Result(_) => Speaker::Tool,
                _ => Speaker::Host,
            },
            call: history
                .invocation_of(node)
                .map(|made| call_title(history, made.call)),
            tokens: next.theirs(node.tokens()),
            original: cut::head(&original, SHOWN_CHARS).to_owned(),
            is_longer: cut::longer_than(&original, SHOWN_CHARS),
            state,
            seen,
        }
    };
    let spoken = history.spoken(turn.nodes);
    TurnSteps {
        total: spoken.clone().count(),
        messages: spoken.skip(skip).take(PAGE_MESSAGES).map(row).collect(),
    }
}

/// What a digest or checkpoint tells of the original with this handle.
fn entries_about(handle: Handle, stand_in: &Node) -> Option<String> {
    let entries = stand_in
        .stamp()?
        .entries
        .iter()
        .filter(|Entry(about, ..)| *about == handle);
    let told: Vec<&str> = entries
        .filter_map(|&Entry(_, from, to)| stand_in.text().get(from..to))
        .collect();
    Some(told.join("\n")).filter(|told| !told.is_empty())
}
