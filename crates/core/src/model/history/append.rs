//! How a history takes the next event.

use std::sync::OnceLock;

use super::{History, Node, Turn};
use crate::model::{Body, Event, Handle, Kind, Lifetime, Message, Position, Role, Sources, Span};

/// A replacement that names messages which are not on the surface.
#[derive(Debug, thiserror::Error)]
#[error("event {} replaces events {} to {}, which are not in view", .handle.0, .first.0, .last.0)]
pub struct HistoryError {
    handle: Handle,
    first: Handle,
    last: Handle,
}

impl History {
    /// For a message, returns its position on the surface.
    pub(crate) fn apply(&mut self, event: Event) -> Result<Option<Position>, HistoryError> {
        match event.body {
            Body::Message(message) => {
                return self.add(event.handle, event.time, *message).map(Some);
            }
            Body::TurnStart(number) => {
                let nodes = Span::from(self.end()..self.end());
                self.turns.push(Turn {
                    number,
                    nodes,
                    woken_by: Sources::default(),
                });
                self.turn_is_open = true;
                self.turn_has_begun = false;
            }
            Body::TurnEnd => {
                self.turn_is_open = false;
                self.running_nested.clear();
            }
            Body::Nested { outer, nested } => {
                self.link_tasks(&nested.tasks);
                self.running_nested.push((outer, *nested));
            }
            Body::Title(title) => self.title = Some(title),
            Body::Inherited => self.inherited = self.end(),
            Body::FolderChanged(folder) => {
                self.has_moved |= !self.cwd().is_empty() && self.cwd() != folder;
                self.info.cwd.get_or_insert(folder);
            }
            Body::Header(_)
            | Body::Window(_)
            | Body::Attempt { .. }
            | Body::Summary { .. }
            | Body::Other => {}
        }
        Ok(None)
    }

    /// Brings the running sums up to date, so that sizes cost nothing until the surface changes.
    pub(crate) fn measure(&mut self) {
        for position in Span::from(Position(self.sums.len())..self.surface_end()).iter() {
            let before = self.sums.last().copied().unwrap_or_default();
            self.sums.push(before + self[position].tokens());
        }
    }

    fn add(
        &mut self,
        handle: Handle,
        time: u64,
        mut message: Message,
    ) -> Result<Position, HistoryError> {
        let id = self.end();
        let hidden = match message.replaces {
            Some((first, last)) => self.positions(first, last).ok_or(HistoryError {
                handle,
                first,
                last,
            })?,
            None => Span::from(self.surface_end()..self.surface_end()),
        };
        match &message.role {
            Role::Context(Lifetime::Standing) => {}
            Role::Request | Role::Context(_) if !hidden.is_empty() => message.role = Role::Foreign,
            Role::Reply(_) => self.steps += 1,
            _ => {}
        }
        message.text.shrink_to_fit();
        let mut node = Node {
            id,
            handle,
            time,
            turn: self.last_turn(),
            step: self.steps,
            message,
            sources: Sources::default(),
            covers: if hidden.is_empty() {
                Span::only(id)
            } else {
                self.covered(hidden)
            },
            answers: None,
            results: Vec::new(),
            full_text: None,
            was_previewed: false,
            nested: Vec::new(),
            counting: self.counting,
            tokens: OnceLock::new(),
            chars: OnceLock::new(),
        };
        self.link(&mut node);
        self.trace(&mut node, hidden);

        if !hidden.is_empty() {
            let nodes = &self.nodes;
            let is_covered = |start| (node.covers.start..node.covers.end).contains(&start);
            self.checkpoints_in_view
                .retain(|checkpoint| !is_covered(nodes[checkpoint.0].covers.start));
        }
        if node.is_checkpoint() {
            self.checkpoints.push(id);
            self.checkpoints_in_view.push(id);
        }
        self.by_id.entry(node.message.id.clone()).or_insert(id);
        self.nodes.push(node);
        self.surface.splice(hidden.start.0..hidden.end.0, [id]);
        self.sums.truncate(hidden.start.0);
        if let Some(turn) = self.turns.last_mut() {
            turn.nodes.end = id.next();
        }
        Ok(hidden.start)
    }

    /// Ties a result to its call, and a full text to the result that was cut from it.
    fn link(&mut self, node: &mut Node) {
        match &node.message.role {
            Role::Reply(reply) => {
                node.results = vec![None; reply.calls.len()];
                self.last_reply = Some(node.id);
            }
            Role::Result(result) if node.is_original() => {
                if let Some(reply) = self.last_reply.map(|id| &mut self.nodes[id.0]) {
                    let mut slots = reply.calls().iter().zip(&reply.results);
                    if let Some(index) =
                        slots.position(|(call, slot)| call.id == result.call_id && slot.is_none())
                    {
                        reply.results[index] = Some(node.id);
                        node.answers = Some((reply.id, index));
                    }
                }
                let made = self
                    .running_nested
                    .extract_if(.., |(outer, _)| *outer == result.call_id);
                node.nested = made.map(|(_, nested)| nested).collect();
            }
            Role::Result(_) => {
                let original = &mut self.nodes[node.covers.start.0];
                node.answers = original.answers;
                original.was_previewed |= node.is(Kind::Preview);
                if let Some(full_text) = node.stamp().and_then(|stamp| stamp.full_text.clone()) {
                    original.full_text = Some(full_text);
                }
            }
            _ => {}
        }
    }

    fn positions(&self, first: Handle, last: Handle) -> Option<Span<Position>> {
        let position = |handle: Handle| {
            let node = self
                .by_handle(handle)
                .filter(|node| self.in_view(node.id))?;
            Some(self.position_of(node.covers.start))
        };
        Some(Span::from(position(first)?..position(last)?.next())).filter(|span| !span.is_empty())
    }
}
