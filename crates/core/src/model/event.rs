//! The events of a log, reduced to what the engine needs.

use derive_more::AddAssign;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Handle, Message, NestedCall, ProviderTokens};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SessionInfo {
    pub id: String,
    /// Milliseconds since 1970, like every time in this crate.
    pub created_at: u64,
    /// The folder that relative paths start from.
    pub cwd: Option<String>,
    /// The session that this one was forked from or works for.
    pub parent_session: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub handle: Handle,
    pub time: u64,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    TurnStart(u32),
    TurnEnd,
    /// Something that the model is shown.
    Message(Box<Message>),
    /// The model and tools of the requests that follow.
    Header(Header),
    /// The window that the host declares for that model.
    Window(Option<ProviderTokens>),
    /// A request that gave no reply.
    Attempt {
        failure: Option<Failure>,
        usage: Option<Usage>,
    },
    /// A call that a program made from inside the call with the id `outer`.
    Nested {
        outer: String,
        nested: Box<NestedCall>,
    },
    /// A summary by any engine, whose checkpoint follows.
    Summary {
        model: Model,
        usage: Option<Usage>,
    },
    Title(String),
    /// Relative paths start from another folder from here on.
    FolderChanged(String),
    /// Everything before this event was copied from another session.
    Inherited,
    Other,
}

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize, TS)]
#[serde(default)]
pub struct Model {
    pub provider: String,
    pub model: String,
}

/// What every request of a series shares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub model: Model,
    /// The reasoning effort.
    pub effort: Option<String>,
    /// The output cap.
    pub max_tokens: Option<ProviderTokens>,
    /// The tool schemas as JSON; in the oldest logs, the system prompt too.
    pub tools: String,
    /// Whether the host merged pending system and tool updates into the head here.
    pub starts_series: bool,
}

/// Tokens as a provider bills them.
#[derive(AddAssign, Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, TS)]
pub struct Usage {
    /// Input read from the cache.
    pub hit: ProviderTokens,
    /// All other input.
    pub miss: ProviderTokens,
    /// The part of `miss` that was billed as a write to the cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub written: ProviderTokens,
    /// Reasoning included.
    pub output: ProviderTokens,
}

fn is_zero(tokens: &ProviderTokens) -> bool {
    *tokens == ProviderTokens::ZERO
}

impl Usage {
    /// The size of the request.
    pub fn input(self) -> ProviderTokens {
        self.hit + self.miss
    }
}

/// A failed model call. [`Cause::of`](crate::provider::Cause::of) says what it means.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Failure {
    pub class: FailureClass,
    /// The HTTP status, where the host kept it.
    pub status: Option<u16>,
    /// The provider's wording, or the host's.
    pub message: String,
}

/// What the host made of a failure. It is only a hint, since hosts and relays often get it wrong.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum FailureClass {
    #[default]
    Unknown,
    Overflow,
    RateLimit,
    Transient,
    Denied,
    Cancelled,
    Effort,
    /// Images that the host takes out by itself.
    ImageBudget,
    /// Ours: the request could not fit, and was never sent.
    Unsent,
    /// Ours: the request collided with our own background call.
    Contention,
}
