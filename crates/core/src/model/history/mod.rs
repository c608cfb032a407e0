//! The conversation: every message ever logged, and the ones that the model sees now.
//!
//! A replacement always hides a run of neighbours, so the surface divides the originals into consecutive ranges.
//! That one fact answers "where is this message now?" and "what does this digest stand for?".

mod append;
mod file_text;
mod invocation;
mod node;
mod provenance;
#[cfg(test)]
mod tests;
mod units;

use std::ops::Index;

use rustc_hash::FxHashMap;

pub use append::HistoryError;
pub use file_text::FileText;
pub use invocation::ToolInvocation;
pub use node::{Counting, Node};
pub use units::Unit;

use super::{Handle, NestedCall, NodeId, Position, Role, SessionInfo, Sources, Span, Tokens, path};

/// The user's message and all that the agent did about it.
#[derive(Clone, Debug)]
pub struct Turn {
    pub number: u32,
    /// Replacements among them.
    pub nodes: Span<NodeId>,
    /// Where no person spoke and a job or subagent woke the agent: the turns that started it.
    pub woken_by: Sources,
}

#[derive(Debug, Default)]
pub struct History {
    pub info: SessionInfo,
    pub title: Option<String>,
    pub(crate) counting: Counting,
    nodes: Vec<Node>,
    surface: Vec<NodeId>,
    /// The size of the surface up to and including each position, as far as it has been measured.
    sums: Vec<Tokens>,
    turns: Vec<Turn>,
    /// Whether the agent has ever left the conversation's folder.
    has_moved: bool,
    turn_is_open: bool,
    /// Whether the newest turn has had a request or a reply.
    turn_has_begun: bool,
    steps: u32,
    inherited: NodeId,
    checkpoints: Vec<NodeId>,
    checkpoints_in_view: Vec<NodeId>,
    by_id: FxHashMap<String, NodeId>,
    last_reply: Option<NodeId>,
    /// With the id of the outer call.
    running_nested: Vec<(String, NestedCall)>,
    /// By the id of a job or subagent, the turns that started or instructed it.
    tasks: FxHashMap<String, Sources>,
}

impl Index<NodeId> for History {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Index<Position> for History {
    type Output = Node;

    fn index(&self, position: Position) -> &Node {
        &self[self.surface[position.0]]
    }
}

impl History {
    pub(crate) fn new(info: SessionInfo, counting: Counting) -> Self {
        Self {
            info,
            counting,
            ..Self::default()
        }
    }

    /// The folder that the conversation began in.
    pub fn cwd(&self) -> &str {
        self.info.cwd.as_deref().unwrap_or_default()
    }

    /// A resolved path as the model is told it. Once the agent has changed folders, a relative one would be ambiguous.
    pub fn shown_path<'a>(&self, file: &'a str) -> &'a str {
        if self.has_moved {
            file
        } else {
            path::relative(self.cwd(), file)
        }
    }

    /// The id that the next node will get.
    pub fn end(&self) -> NodeId {
        NodeId(self.nodes.len())
    }

    pub fn last(&self) -> Option<&Node> {
        self.nodes.last()
    }

    pub fn nodes(
        &self,
        span: impl Into<Span<NodeId>>,
    ) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        span.into().iter().map(|id| &self[id])
    }

    pub fn originals(
        &self,
        span: impl Into<Span<NodeId>>,
    ) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.nodes(span).filter(|node| node.is_original())
    }

    pub fn all_originals(&self) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.originals(NodeId::FIRST..self.end())
    }

    /// The originals that belong to a turn: neither the host's standing messages nor ours.
    pub fn spoken(
        &self,
        span: impl Into<Span<NodeId>>,
    ) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.originals(span)
            .filter(|node| !node.is_standing() && !node.is_ours())
    }

    /// The first original that a node stands for.
    pub fn original_of(&self, node: &Node) -> &Node {
        &self[node.covers.start]
    }

    pub fn by_handle(&self, handle: Handle) -> Option<&Node> {
        let index = self
            .nodes
            .binary_search_by_key(&handle, |node| node.handle)
            .ok()?;
        Some(&self.nodes[index])
    }

    /// The nodes whose handles lie between these, both included.
    pub fn between(&self, first: Handle, last: Handle) -> Span<NodeId> {
        Span {
            start: NodeId(self.nodes.partition_point(|node| node.handle < first)),
            end: NodeId(self.nodes.partition_point(|node| node.handle <= last)),
        }
    }

    /// The first node with this message id.
    pub fn by_id(&self, id: &str) -> Option<&Node> {
        self.by_id.get(id).map(|&id| &self[id])
    }

    /// What the model sees, in order.
    pub fn surface(&self) -> impl DoubleEndedIterator<Item = &Node> + ExactSizeIterator + Clone {
        self.surface.iter().map(|&id| &self[id])
    }

    /// A run of the surface.
    pub fn run(
        &self,
        span: impl Into<Span<Position>>,
    ) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        span.into().iter().map(|position| &self[position])
    }

    pub fn get(&self, position: Position) -> Option<&Node> {
        self.surface.get(position.0).map(|&id| &self[id])
    }

    /// The first position that may be replaced: a system prompt at the head is protected.
    pub fn head(&self) -> Position {
        match self.get(Position::FIRST).map(Node::role) {
            Some(Role::System) => Position(1),
            _ => Position::FIRST,
        }
    }

    pub fn surface_end(&self) -> Position {
        Position(self.surface.len())
    }

    /// The size of a run of the surface.
    pub fn tokens(&self, span: impl Into<Span<Position>>) -> Tokens {
        let Span { start, end } = span.into();
        self.tokens_before(end)
            .saturating_sub(self.tokens_before(start))
    }

    fn tokens_before(&self, end: Position) -> Tokens {
        let measured = end.0.min(self.sums.len());
        let known = self.sums[..measured].last().copied().unwrap_or_default();
        known + self.run(Position(measured)..end).map(Node::tokens).sum()
    }

    /// The originals that a run of the surface stands for. The run must not be empty.
    pub fn covered(&self, span: impl Into<Span<Position>>) -> Span<NodeId> {
        let span = span.into();
        Span {
            start: self[span.start].covers.start,
            end: self[span.last()].covers.end,
        }
    }

    /// The position of whatever now stands for this original.
    pub fn position_of(&self, original: NodeId) -> Position {
        let after = self
            .surface
            .partition_point(|&id| self[id].covers.start <= original);
        Position(after.saturating_sub(1))
    }

    /// Whatever now stands for this original: itself, a preview, a digest or a checkpoint.
    pub fn stand_in(&self, original: NodeId) -> &Node {
        &self[self.position_of(original)]
    }

    /// Whether the model sees this node itself.
    pub fn in_view(&self, id: NodeId) -> bool {
        self.stand_in(self[id].covers.start).id == id
    }

    /// Whether a digest or a checkpoint stands for this original.
    pub fn is_folded(&self, original: NodeId) -> bool {
        let stand_in = self.stand_in(original);
        !stand_in.is_original() && !stand_in.is_result()
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    pub fn turn(&self, number: u32) -> Option<&Turn> {
        let index = self
            .turns
            .binary_search_by_key(&number, |turn| turn.number)
            .ok()?;
        Some(&self.turns[index])
    }

    /// The turn's request, or else whatever began it.
    pub fn opening_of(&self, turn: &Turn) -> &str {
        let mut spoken = self.spoken(turn.nodes);
        spoken
            .clone()
            .find(|node| node.is_request())
            .or_else(|| spoken.next())
            .map_or("", Node::text)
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
        self.original_of(node).turn
    }

    /// How many replies there have been.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    pub fn last_reply(&self) -> Option<&Node> {
        self.last_reply.map(|id| &self[id])
    }

    /// The first node that was not copied from another session.
    pub fn first_own(&self) -> NodeId {
        self.inherited
    }

    /// Every checkpoint, oldest first.
    pub fn checkpoints(&self) -> impl DoubleEndedIterator<Item = &Node> + ExactSizeIterator {
        self.checkpoints.iter().map(|&id| &self[id])
    }

    /// The position of the last checkpoint in view.
    pub fn checkpoint_position(&self) -> Option<Position> {
        let starts = self
            .checkpoints_in_view
            .iter()
            .map(|&id| self[id].covers.start);
        starts.max().map(|start| self.position_of(start))
    }

    /// The calls made so far by programs that are still running.
    pub fn running_nested(&self) -> impl Iterator<Item = &NestedCall> {
        self.running_nested.iter().map(|(_, nested)| nested)
    }

    /// The turns that started or instructed a job or subagent, if the log shows them.
    pub fn task_sources(&self, id: &str) -> Option<&Sources> {
        self.tasks.get(id)
    }
}
