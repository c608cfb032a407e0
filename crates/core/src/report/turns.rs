//! The turns, and what has become of each.

use serde::Serialize;
use ts_rs::TS;

use crate::history::{History, Ix, Turn};
use crate::log::{Part, Receipt, Seq, Turns};
use crate::lookup::attribution;
use crate::marks::Mark;
use crate::plan::fit;
use crate::scene::Scene;
use crate::text;
use crate::tokens::Tokens;

const OPENING_CHARS: usize = 140;
const PAGE_MESSAGES: usize = 50;
const SHOWN_CHARS: usize = 6000;

/// Every turn, and what a compaction would do now.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnList {
    /// In order.
    pub rows: Vec<TurnRow>,
    /// What `/compact` would do.
    pub next: Forecast,
    /// What the last compaction did.
    pub last_receipt: Option<Receipt>,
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
    pub tokens: Tokens,
    /// How many replies it has.
    pub steps: usize,
    /// How the model sees it.
    pub state: TurnState,
    /// The user's mark.
    pub mark: Option<Mark>,
    /// Whether it is running.
    pub is_running: bool,
    /// The message id of its last reply with text, under which DSH draws the actions of a turn.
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
    pub replaced_tokens: Tokens,
    /// The size of the tail that would stay.
    pub kept_tokens: Tokens,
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
    /// In order.
    pub messages: Vec<MessageRow>,
}

/// An original beside what the model sees of it.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MessageRow {
    /// Its handle.
    pub handle: Seq,
    /// `user`, `assistant`, `tool` or `host`.
    #[ts(type = "'user' | 'assistant' | 'tool' | 'host'")]
    pub role: &'static str,
    /// For a result, its call.
    pub call: Option<String>,
    /// Its size.
    pub tokens: Tokens,
    /// Its start.
    pub original: String,
    /// Whether there is more of it.
    pub is_longer: bool,
    /// How the model sees it.
    pub state: TurnState,
    /// Its preview, or its lines in a digest or checkpoint.
    pub seen: Option<String>,
}

pub(super) fn request<'a>(history: &'a History, turn: &Turn) -> &'a str {
    let mut spoken = history
        .originals(turn.nodes.clone())
        .map(|(_, node)| node)
        .filter(|node| !node.is_standing());
    let first = history
        .originals(turn.nodes.clone())
        .map(|(_, node)| node)
        .find(|node| node.is_request());
    first
        .or_else(|| spoken.next())
        .map_or("", |node| node.text())
}

fn state(history: &History, ix: Ix) -> TurnState {
    let stand_in = history.stand_in(ix);
    match stand_in.stamp() {
        _ if stand_in.is_original() => TurnState::InView,
        Some(stamp)
            if stamp.part == Part::Tombstone || stamp.withheld.contains(&history[ix].turn) =>
        {
            TurnState::Removed
        }
        _ if stand_in.is_checkpoint() => TurnState::Summarized,
        Some(stamp) if stamp.part != Part::Caption => TurnState::Folded,
        _ => TurnState::Previewed,
    }
}

fn spoken<'a>(history: &'a History, turn: &Turn) -> impl Iterator<Item = Ix> + 'a {
    history
        .originals(turn.nodes.clone())
        .filter(|(_, node)| !node.is_standing() && node.part().is_none())
        .map(|(ix, _)| ix)
}

/// Every turn.
pub fn turn_list(scene: &Scene) -> TurnList {
    let history = scene.history;
    let row = |turn: &Turn| {
        let replies = || {
            spoken(history, turn)
                .map(|ix| &history[ix])
                .filter(|node| node.reply().is_some())
        };
        let furthest = spoken(history, turn)
            .map(|ix| state(history, ix))
            .filter(|state| *state != TurnState::Previewed)
            .max();
        TurnRow {
            number: turn.number,
            opening: text::opening(request(history, turn), OPENING_CHARS),
            tokens: spoken(history, turn).map(|ix| history[ix].tokens()).sum(),
            steps: replies().count(),
            state: furthest.unwrap_or(TurnState::InView),
            mark: scene.marks.turns.get(&turn.number).copied(),
            is_running: history.open_turn() == Some(turn.number),
            reply_id: replies()
                .filter(|node| !node.text().trim().is_empty())
                .last()
                .map(|node| node.message.id.clone()),
        }
    };
    let rows: Vec<TurnRow> = history.turns().iter().map(row).collect();
    let unmarked = rows
        .iter()
        .filter(|row| row.mark.is_none() && !row.is_running)
        .count();
    TurnList {
        rows,
        next: forecast(scene),
        last_receipt: scene
            .meter
            .compactions
            .last()
            .map(|done| done.receipt.clone()),
        unmarked,
    }
}

fn forecast(scene: &Scene) -> Forecast {
    let history = scene.history;
    let tail = fit::tail_start(scene, &history.units(), scene.manual_retain());
    let kept = (tail..history.surface().len())
        .map(|at| history.at(at))
        .filter(|node| !scene.hides(node));
    let kept_tokens = kept.clone().map(|node| node.tokens()).sum();
    Forecast {
        replaced_tokens: scene
            .habits()
            .theirs(history.tokens(history.head()..history.surface().len()) - kept_tokens),
        kept_tokens: scene.habits().theirs(kept_tokens),
        kept_from_turn: kept.map(|node| history.turn_of(node)).next(),
        excluded: scene.excluded_before(tail, true),
        pinned: scene.marks.with(Mark::Pinned),
    }
}

/// A page of one turn's messages.
pub fn turn_steps(scene: &Scene, number: u32, skip: usize) -> TurnSteps {
    let history = scene.history;
    let all: Vec<Ix> = history
        .turn(number)
        .into_iter()
        .flat_map(|turn| spoken(history, turn))
        .collect();
    let row = |&ix: &Ix| {
        let (node, stand_in, state) = (&history[ix], history.stand_in(ix), state(history, ix));
        let seen = match state {
            TurnState::InView | TurnState::Removed => None,
            TurnState::Previewed => Some(stand_in.text().to_owned()),
            TurnState::Folded | TurnState::Summarized
                if node.is_request() && stand_in.text().contains(node.text()) =>
            {
                Some(node.text().to_owned())
            }
            TurnState::Folded | TurnState::Summarized => mentions(stand_in.text(), node.seq),
        };
        let role = [
            (node.is_request(), "user"),
            (node.reply().is_some(), "assistant"),
            (node.is_result(), "tool"),
        ];
        MessageRow {
            handle: node.seq,
            role: role
                .into_iter()
                .find_map(|(is, role)| is.then_some(role))
                .unwrap_or("host"),
            call: node.is_result().then(|| {
                attribution(history, node)
                    .trim_start_matches("result of ")
                    .to_owned()
            }),
            tokens: node.tokens(),
            original: text::head(history.full_text(ix), SHOWN_CHARS).to_owned(),
            is_longer: text::longer_than(history.full_text(ix), SHOWN_CHARS),
            state,
            seen: seen.map(|seen| text::head(&seen, SHOWN_CHARS).to_owned()),
        }
    };
    TurnSteps {
        total: all.len(),
        messages: all.iter().skip(skip).take(PAGE_MESSAGES).map(row).collect(),
    }
}

/// The entries of a digest or checkpoint that carry this handle.
fn mentions(text: &str, handle: Seq) -> Option<String> {
    let handle = format!("#{handle}");
    let lines: Vec<&str> = text.lines().collect();
    let entries = lines.chunk_by(|_, next| next.starts_with("  "));
    let found = entries.filter(|entry| entry[0].split([' ', ':', ')']).any(|word| word == handle));
    Some(found.flatten().copied().collect::<Vec<_>>().join("\n")).filter(|lines| !lines.is_empty())
}
