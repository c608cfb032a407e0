use std::sync::OnceLock;

use crate::model::units::FRAME;
use crate::model::{
    Call, FullText, Handle, Image, Kind, Lifetime, Message, NestedCall, NodeId, Reply, Role,
    Sources, Span, Stamp, Tokens, ToolResult,
};

/// How sizes are taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Counting {
    #[default]
    Exact,
    /// By length alone, for readers that decide nothing and must get through a whole home in seconds.
    Rough,
}

impl Counting {
    pub(crate) fn message(self, text: &str) -> Tokens {
        match self {
            Self::Exact => Tokens::of_message(text),
            Self::Rough => FRAME + Tokens(text.len() as u64 / 4),
        }
    }

    pub(crate) fn text(self, text: &str) -> Tokens {
        self.message(text) - FRAME
    }
}

/// A message and its place in the conversation.
#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub handle: Handle,
    pub time: u64,
    /// The turn in which it was logged.
    pub turn: u32,
    /// How many replies there were up to and including it.
    pub step: u32,
    pub message: Message,
    pub sources: Sources,
    /// The originals that it stands for; an original stands for itself.
    pub covers: Span<NodeId>,
    /// For a result: the reply that made the call, and which of its calls it was.
    pub answers: Option<(NodeId, usize)>,
    /// For a reply: the result of each call.
    pub results: Vec<Option<NodeId>>,
    /// For a result that the host cut before logging it.
    pub full_text: Option<FullText>,
    /// For a result: whether the model was shown only part of it.
    pub was_previewed: bool,
    /// For a program's result: the calls that the program made.
    pub nested: Vec<NestedCall>,
    pub(super) counting: Counting,
    pub(super) tokens: OnceLock<Tokens>,
    pub(super) chars: OnceLock<usize>,
}

impl Node {
    pub fn text(&self) -> &str {
        &self.message.text
    }

    /// Its text without the host's framing.
    pub fn body(&self) -> &str {
        let body = self
            .message
            .body
            .clone()
            .and_then(|range| self.text().get(range));
        body.unwrap_or(self.text())
    }

    pub fn role(&self) -> &Role {
        &self.message.role
    }

    /// Whether it was added at the end, rather than in place of something.
    pub fn is_original(&self) -> bool {
        self.message.replaces.is_none()
    }

    pub fn is_request(&self) -> bool {
        matches!(self.role(), Role::Request)
    }

    pub fn is_reply(&self) -> bool {
        self.reply().is_some()
    }

    pub fn is_result(&self) -> bool {
        self.result().is_some()
    }

    /// Whether it is a message of ours, other than a result.
    pub fn is_ours(&self) -> bool {
        matches!(self.role(), Role::Ours)
    }

    /// Whether it is a result that holds the user's answer or approval.
    pub fn holds_user_words(&self) -> bool {
        self.is_result() && !self.message.user_words.is_empty()
    }

    /// Whether it belongs to the host rather than to a turn.
    pub fn is_standing(&self) -> bool {
        matches!(
            self.role(),
            Role::System | Role::ToolUpdate | Role::Context(Lifetime::Standing)
        )
    }

    /// Whether it is a checkpoint, by any engine.
    pub fn is_checkpoint(&self) -> bool {
        matches!(self.role(), Role::Foreign) || self.is(Kind::Checkpoint)
    }

    pub fn reply(&self) -> Option<&Reply> {
        match self.role() {
            Role::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    pub fn result(&self) -> Option<&ToolResult> {
        match self.role() {
            Role::Result(result) => Some(result),
            _ => None,
        }
    }

    /// A reply's words to the user; empty for anything else.
    pub fn said(&self) -> &str {
        self.reply()
            .map_or("", |reply| self.text()[reply.said.clone()].trim())
    }

    /// A reply's calls; empty for anything else.
    pub fn calls(&self) -> &[Call] {
        self.reply().map_or(&[], |reply| &reply.calls)
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        self.message.stamp.as_deref()
    }

    pub fn kind(&self) -> Option<Kind> {
        self.stamp().map(|stamp| stamp.kind)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind() == Some(kind)
    }

    /// Its size in a request, counted on first use: a result that is previewed at once is never counted on resuming.
    pub fn tokens(&self) -> Tokens {
        *self.tokens.get_or_init(|| {
            let images: Tokens = self.message.images.iter().map(image_tokens).sum();
            self.counting.message(self.text()) + images + FRAME * self.calls().len() as u64
        })
    }

    pub(crate) fn chars(&self) -> usize {
        *self.chars.get_or_init(|| self.text().chars().count())
    }

    /// The tokens in `bytes` of its text, by proportion.
    pub fn tokens_in(&self, bytes: usize) -> Tokens {
        self.tokens() * bytes as u64 / self.text().len().max(1) as u64
    }
}

/// Providers charge by area and scale large pictures down.
fn image_tokens(image: &Image) -> Tokens {
    Tokens((image.pixels.unwrap_or(1024 * 1024) / 750).clamp(100, 1600))
}
