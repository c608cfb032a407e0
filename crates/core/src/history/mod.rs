//! The conversation: every message ever logged, and the ones that the model sees now.
//!
//! A replacement always hides a run of neighbours, so the surface divides the originals into consecutive ranges.
//! That one fact answers "where is this message now?" and "what does this digest stand for?".

mod deed;
mod node;
mod units;

use std::ops::{Index, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub use deed::Deed;
pub use node::{Ix, Nested, Node, message_tokens};
pub use units::Unit;

use crate::frame;
use crate::log::{Body, Event, Lifetime, Message, Role, Seq, SessionInfo};
use crate::tokens::Tokens;
use crate::tools::Action;

/// A replacement that names messages which are not on the surface.
#[derive(Debug, thiserror::Error)]
#[error("event {seq} replaces events {first} to {last}, which are not in view")]
pub struct HistoryError {
    seq: Seq,
    first: Seq,
    last: Seq,
}

/// The user's message and all that the agent did about it.
#[derive(Clone, Debug)]
pub struct Turn {
    /// Counts from 1.
    pub number: u32,
    /// Its nodes, replacements among them.
    pub nodes: Range<Ix>,
}

/// A conversation, fed one event at a time.
#[derive(Debug, Default)]
pub struct History {
    /// The log's first line.
    pub info: SessionInfo,
    /// The latest title.
    pub title: Option<String>,
    nodes: Vec<Node>,
    surface: Vec<Ix>,
    turns: Vec<Turn>,
    turn_is_open: bool,
    steps: u32,
    inherited: Ix,
    checkpoints: Vec<Ix>,
    by_id: FxHashMap<String, Ix>,
    last_reply: Option<Ix>,
    running_nested: Vec<(String, Nested)>,
    /// The parts so far of a full text that is being logged.
    parts: String,
}

impl Index<Ix> for History {
    type Output = Node;

    fn index(&self, ix: Ix) -> &Node {
        &self.nodes[ix]
    }
}

impl History {
    /// An empty conversation.
    pub fn new(info: SessionInfo) -> Self {
        Self {
            info,
            ..Self::default()
        }
    }

    /// Takes the next event. For a message, returns its position on the surface.
    pub fn apply(&mut self, event: Event) -> Result<Option<usize>, HistoryError> {
        match event.body {
            Body::Message(message) => return self.add(event.seq, event.time, *message).map(Some),
            Body::TurnStart(number) => {
                self.turns.push(Turn {
                    number,
                    nodes: self.len()..self.len(),
                });
                self.turn_is_open = true;
            }
            Body::TurnEnd => {
                self.turn_is_open = false;
                self.running_nested.clear();
            }
            Body::Nested {
                outer,
                call,
                failed,
            } => {
                let action = Action::of(&call, self.cwd());
                self.running_nested.push((
                    outer,
                    Nested {
                        call,
                        action,
                        failed,
                    },
                ));
            }
            Body::Title(title) => self.title = Some(title),
            Body::Inherited => self.inherited = self.len(),
            Body::Header(_)
            | Body::Window(_)
            | Body::Attempt { .. }
            | Body::Summary { .. }
            | Body::Other => {}
        }
        Ok(None)
    }

    fn add(&mut self, seq: Seq, time: u64, mut message: Message) -> Result<usize, HistoryError> {
        let ix = self.len();
        let hidden = match message.replaces {
            Some((first, last)) => {
                self.positions(first, last)
                    .ok_or(HistoryError { seq, first, last })?
            }
            None => self.surface.len()..self.surface.len(),
        };
        match &message.role {
            Role::Relay(sender) if self.info.parent_session.as_ref() == Some(sender) => {
                message.role = Role::Request
            }
            Role::Context(Lifetime::Standing) => {}
            Role::Request | Role::Context(_) if !hidden.is_empty() => message.role = Role::Foreign,
            Role::Reply(_) => self.steps += 1,
            _ => {}
        }
        message.text.shrink_to_fit();
        let mut node = Node {
            seq,
            time,
            turn: self.last_turn(),
            step: self.steps,
            covers: if hidden.is_empty() {
                ix..ix + 1
            } else {
                self.covered(hidden.clone())
            },
            answers: None,
            results: Vec::new(),
            full_text: None,
            nested: Vec::new(),
            actions: OnceLock::new(),
            tokens: OnceLock::new(),
            message,
        };
        self.link(ix, &mut node);
        self.by_id.entry(node.message.id.clone()).or_insert(ix);
        self.nodes.push(node);
        self.surface.splice(hidden.clone(), [ix]);
        if let Some(turn) = self.turns.last_mut() {
            turn.nodes.end = ix + 1;
        }
        Ok(hidden.start)
    }

    /// Ties a result to its call, and a restored result to its cut original.
    fn link(&mut self, ix: Ix, node: &mut Node) {
        match &node.message.role {
            Role::Reply(reply) => {
                node.results = vec![None; reply.calls.len()];
                self.last_reply = Some(ix);
            }
            Role::Result { call_id, .. } if node.is_original() => {
                node.answers = self.last_reply.and_then(|reply| {
                    let asked = &self.nodes[reply];
                    let open = |&at: &usize| {
                        asked.calls()[at].id == *call_id && asked.results[at].is_none()
                    };
                    Some((reply, (0..asked.results.len()).find(open)?))
                });
                if let Some((reply, at)) = node.answers {
                    self.nodes[reply].results[at] = Some(ix);
                }
                node.nested = self
                    .running_nested
                    .extract_if(.., |(outer, _)| outer == call_id)
                    .map(|n| n.1)
                    .collect();
            }
            Role::Result { .. } => {
                let original = &mut self.nodes[node.covers.start];
                node.answers = original.answers;
                if let Some((number, count, part)) = frame::part_of_full_text(node.text()) {
                    self.parts
                        .truncate(if number == 1 { 0 } else { self.parts.len() });
                    self.parts.push_str(part);
                    if number == count {
                        original.full_text =
                            Some(std::mem::take(&mut self.parts).into_boxed_str().into());
                    }
                    // A part is hidden again at once, so only its opening line is kept here.
                    node.message.text = node.text()[..node.text().len() - part.len()].to_owned();
                }
            }
            _ if node.is_checkpoint() => self.checkpoints.push(ix),
            _ => {}
        }
    }

    fn positions(&self, first: Seq, last: Seq) -> Option<Range<usize>> {
        let position = |seq: Seq| {
            let ix = self.by_seq(seq)?;
            Some(self.position_of(self[ix].covers.start)).filter(|&at| self.surface[at] == ix)
        };
        Some(position(first)?..position(last)? + 1).filter(|range| !range.is_empty())
    }

    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether nothing has been said yet.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The folder that relative paths start from.
    pub fn cwd(&self) -> &str {
        self.info.cwd.as_deref().unwrap_or_default()
    }

    /// What the model sees, in order.
    pub fn surface(&self) -> &[Ix] {
        &self.surface
    }

    /// The node at a position on the surface.
    pub fn at(&self, position: usize) -> &Node {
        &self[self.surface[position]]
    }

    /// The size of a run of the surface.
    pub fn tokens(&self, positions: Range<usize>) -> Tokens {
        self.surface[positions]
            .iter()
            .map(|&ix| self[ix].tokens())
            .sum()
    }

    /// The originals that a run of the surface stands for. The run must not be empty.
    pub fn covered(&self, positions: Range<usize>) -> Range<Ix> {
        self.at(positions.start).covers.start..self.at(positions.end - 1).covers.end
    }

    /// The position of whatever now stands for this original.
    pub fn position_of(&self, original: Ix) -> usize {
        self.surface
            .partition_point(|&ix| self[ix].covers.start <= original)
            .saturating_sub(1)
    }

    /// Whatever now stands for this original: itself, a preview, a digest or a checkpoint.
    pub fn stand_in(&self, original: Ix) -> &Node {
        self.at(self.position_of(original))
    }

    /// Whether the model sees this node itself.
    pub fn in_view(&self, ix: Ix) -> bool {
        self.surface[self.position_of(self[ix].covers.start)] == ix
    }

    /// The originals in a range of nodes.
    pub fn originals(&self, range: Range<Ix>) -> impl DoubleEndedIterator<Item = (Ix, &Node)> {
        range
            .map(|ix| (ix, &self[ix]))
            .filter(|(_, node)| node.is_original())
    }

    /// A node's text, with whatever DSH cut from it before logging.
    pub fn full_text(&self, ix: Ix) -> &str {
        self[ix].full_text.as_deref().unwrap_or(self[ix].text())
    }

    /// The node with this handle.
    pub fn by_seq(&self, seq: Seq) -> Option<Ix> {
        self.nodes.binary_search_by_key(&seq, |node| node.seq).ok()
    }

    /// The first node with this message id.
    pub fn by_id(&self, id: &str) -> Option<Ix> {
        self.by_id.get(id).copied()
    }

    /// Every turn, in order.
    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// The turn with this number.
    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.turns
            .binary_search_by_key(&number, |turn| turn.number)
            .ok()
            .map(|at| &self.turns[at])
    }

    /// The newest turn's number; 0 before the first.
    pub fn last_turn(&self) -> u32 {
        self.turns.last().map_or(0, |turn| turn.number)
    }

    /// The turn that is running.
    pub fn open_turn(&self) -> Option<u32> {
        self.turn_is_open.then(|| self.last_turn())
    }

    /// The turn that a node belongs to: for a replacement, that of the first message it stands for.
    pub fn turn_of(&self, node: &Node) -> u32 {
        self[node.covers.start].turn
    }

    /// How many replies there have been.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// How many nodes were copied from another session.
    pub fn inherited(&self) -> Ix {
        self.inherited
    }

    /// Every checkpoint, oldest first.
    pub fn checkpoints(&self) -> &[Ix] {
        &self.checkpoints
    }

    /// The position of the last checkpoint in view.
    pub fn checkpoint_position(&self) -> Option<usize> {
        self.surface
            .iter()
            .rposition(|&ix| self[ix].is_checkpoint())
    }

    /// The first position that may be replaced: DSH protects a system prompt at the head.
    pub fn head(&self) -> usize {
        usize::from(
            self.surface
                .first()
                .is_some_and(|&ix| matches!(self[ix].role(), Role::System)),
        )
    }

    /// The calls made so far by programs that are still running.
    pub fn running_nested(&self) -> impl Iterator<Item = &Nested> {
        self.running_nested.iter().map(|(_, nested)| nested)
    }
}
