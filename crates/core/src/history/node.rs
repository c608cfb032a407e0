use std::ops::Range;
use std::sync::OnceLock;

use crate::log::{Call, Lifetime, Message, Part, Reply, Role, Seq, Stamp};
use crate::tokens::{self, Tokens};
use crate::tools::Action;

/// A node's index in [`History`](super::History), in the order of the log.
pub type Ix = usize;

/// What a provider adds around a message or a call.
const FRAME_TOKENS: Tokens = 4;
/// No window holds a longer text whole, so its exact count would change no decision.
const EXACT_COUNT_BYTES: usize = 8 << 20;

/// A message and its place in the conversation.
#[derive(Debug)]
pub struct Node {
    /// Its handle.
    pub seq: Seq,
    /// When it was logged.
    pub time: u64,
    /// The turn in which it was logged.
    pub turn: u32,
    /// How many replies there were up to and including it.
    pub step: u32,
    /// The message.
    pub message: Message,
    /// The originals that it stands for; an original stands for itself.
    pub covers: Range<Ix>,
    /// For a result: the reply that made the call, and which of its calls it was.
    pub answers: Option<(Ix, usize)>,
    /// For a reply: the result of each call.
    pub results: Vec<Option<Ix>>,
    /// For a result that DSH cut before logging: all of it, once its last part has been logged.
    pub(super) full_text: Option<String>,
    /// For a program's result: the calls that the program made.
    pub nested: Vec<Nested>,
    /// For a reply: what each call does.
    pub(super) actions: OnceLock<Vec<Action>>,
    pub(super) tokens: OnceLock<Tokens>,
}

/// A call that a program made.
#[derive(Debug)]
pub struct Nested {
    /// The call.
    pub call: Call,
    /// What it does.
    pub action: Action,
    /// Whether it failed.
    pub failed: bool,
}

impl Node {
    /// All of its text.
    pub fn text(&self) -> &str {
        &self.message.text
    }

    /// Who speaks.
    pub fn role(&self) -> &Role {
        &self.message.role
    }

    /// Whether it was added at the end, rather than in place of something.
    pub fn is_original(&self) -> bool {
        self.message.replaces.is_none()
    }

    /// Whether these are the user's words.
    pub fn is_request(&self) -> bool {
        matches!(self.role(), Role::Request)
    }

    /// Whether it is a tool's answer, or a preview of one.
    pub fn is_result(&self) -> bool {
        matches!(self.role(), Role::Result { .. })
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
        matches!(self.role(), Role::Foreign) || self.part() == Some(Part::Checkpoint)
    }

    /// Its parts, if it is a reply.
    pub fn reply(&self) -> Option<&Reply> {
        match self.role() {
            Role::Reply(reply) => Some(reply),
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

    /// Its stamp, if we wrote it.
    pub fn stamp(&self) -> Option<&Stamp> {
        match self.role() {
            Role::Ours(stamp) => Some(stamp),
            _ => None,
        }
    }

    /// What it is, if we wrote it.
    pub fn part(&self) -> Option<Part> {
        self.stamp().map(|stamp| stamp.part)
    }

    /// Its size in a request, counted on first use.
    pub fn tokens(&self) -> Tokens {
        *self.tokens.get_or_init(|| {
            let images: Tokens = self.message.images.iter().map(image_tokens).sum();
            message_tokens(self.text()) + images + FRAME_TOKENS * self.calls().len() as Tokens
        })
    }

    /// The part of [`Node::tokens`] that is reasoning, by its share of the text.
    pub fn reasoning_tokens(&self) -> Tokens {
        self.share(self.reply().map_or(0, |reply| reply.reasoning.len()))
    }

    /// The tokens in `bytes` of its text, by proportion.
    pub fn share(&self, bytes: usize) -> Tokens {
        self.tokens() * bytes as Tokens / self.text().len().max(1) as Tokens
    }
}

/// The size of a message that holds `text`.
pub fn message_tokens(text: &str) -> Tokens {
    FRAME_TOKENS
        + if text.len() > EXACT_COUNT_BYTES {
            tokens::estimate(text)
        } else {
            tokens::count(text)
        }
}

/// Providers charge by area and scale large pictures down.
fn image_tokens(image: &serde_json::Value) -> Tokens {
    let side = |key: &str| image[key].as_u64().unwrap_or(1024);
    (side("width").saturating_mul(side("height")) / 750).clamp(100, 1600)
}
