//! DSH's session events, reduced to what the engine needs. The plugin and the CLI share this decoder.

mod call;
mod decode;
mod stamp;
#[cfg(test)]
mod tests;

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use call::Call;
pub use decode::{DecodeError, EVENT_TYPES, Preamble, PreambleError, decode, from_js, skim};
pub use stamp::{
    Cause, Method, Notes, PLUGIN, Part, Receipt, SkipReason, SkippedMark, Stamp, Turns,
};

use crate::failure::Failure;
use crate::tokens::Tokens;

/// An event's number in its log. With a `#` before it, it is a handle.
pub type Seq = u64;

/// The first line of a log.
#[derive(Clone, Debug, Default, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, optional_fields)]
pub struct SessionInfo {
    /// DSH's session id.
    pub id: String,
    /// Milliseconds since 1970.
    pub created_at: u64,
    /// The folder that relative paths start from.
    pub cwd: Option<String>,
    /// The session that this one was forked from or works for.
    pub parent_session: Option<String>,
}

/// One line of a log.
#[derive(Clone, Debug)]
pub struct Event {
    /// Its number.
    pub seq: Seq,
    /// Milliseconds since 1970.
    pub time: u64,
    /// What happened.
    pub body: Body,
}

/// What an event says.
#[derive(Clone, Debug)]
pub enum Body {
    /// The turn with this number opened.
    TurnStart(u32),
    /// The open turn closed.
    TurnEnd,
    /// Something that the model is shown.
    Message(Box<Message>),
    /// The model and tools of the requests that follow.
    Header(Header),
    /// The window that DSH declares for that model.
    Window(Option<Tokens>),
    /// A request that gave no reply.
    Attempt {
        /// Why, if the provider said.
        failure: Option<Failure>,
        /// What it cost, if the provider said.
        usage: Option<Usage>,
    },
    /// A call that a program made from inside another call.
    Nested {
        /// The id of the outer call.
        outer: String,
        /// The inner call.
        call: Call,
        /// Whether it failed.
        failed: bool,
    },
    /// A summary by any engine, whose checkpoint follows.
    Summary {
        /// Who wrote it.
        model: Model,
        /// What it cost.
        usage: Option<Usage>,
    },
    /// The conversation's title.
    Title(String),
    /// Everything before this event was copied from another session.
    Inherited,
    /// Of no interest here.
    Other,
}

/// A provider's model.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize, TS)]
#[serde(default)]
pub struct Model {
    /// DSH's provider id.
    pub provider: String,
    /// The provider's model id.
    pub model: String,
}

/// What every request of a series shares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// Where requests go.
    pub model: Model,
    /// The reasoning effort.
    pub effort: Option<String>,
    /// The output cap.
    pub max_tokens: Option<Tokens>,
    /// The tool schemas as JSON; in the oldest logs, the system prompt too.
    pub tools: String,
    /// Whether DSH merged pending system and tool updates into the head here.
    pub starts_series: bool,
}

/// Tokens as a provider bills them.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize, TS)]
pub struct Usage {
    /// Input read from the cache.
    pub hit: Tokens,
    /// Input that was not.
    pub miss: Tokens,
    /// Output, reasoning included.
    pub output: Tokens,
}

impl Usage {
    /// The size of the request.
    pub fn input(self) -> Tokens {
        self.hit + self.miss
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.hit += other.hit;
        self.miss += other.miss;
        self.output += other.output;
    }
}

/// A message as the model is shown it.
#[derive(Clone, Debug)]
pub struct Message {
    /// Stable across forks and format migrations, unlike the event's number.
    pub id: String,
    /// Who speaks.
    pub role: Role,
    /// All of its text. For a reply: reasoning, words and calls, each under a label.
    pub text: String,
    /// DSH's attachment references.
    pub images: Vec<serde_json::Value>,
    /// The first and last message that it takes the place of.
    pub replaces: Option<(Seq, Seq)>,
    /// The logged text held half of a surrogate pair, which providers refuse.
    pub ill_formed: bool,
}

/// Who speaks in a message.
#[derive(Clone, Debug)]
pub enum Role {
    /// The system prompt or an update of it.
    System,
    /// Tools were added or removed.
    ToolUpdate,
    /// The user's words, or the task given to a subagent.
    Request,
    /// A message from the session with this id.
    Relay(String),
    /// Text that DSH or a plugin added.
    Context(Lifetime),
    /// The model's answer.
    Reply(Reply),
    /// A tool's answer.
    Result {
        /// The call that it answers.
        call_id: String,
        /// Whether the tool reported an error.
        failed: bool,
    },
    /// Written by Tideline.
    Ours(Box<Stamp>),
    /// Another engine's checkpoint.
    Foreign,
}

/// How long added context matters.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Lifetime {
    /// The host's own state, such as instructions and the skill catalog: it outlives its turn.
    Standing,
    /// Came with a request, such as a referenced session: it stays with its turn.
    Attached,
    /// A skill that the user invoked: it stays with its turn, and a checkpoint restores it.
    Skill,
    /// Reports an event, such as a finished job: it folds like a step.
    Notice,
    /// Means nothing later, such as the time.
    Passing,
}

/// The parts of a reply.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// Where the reasoning is in the message's text.
    pub reasoning: Range<usize>,
    /// Where the words to the user are.
    pub said: Range<usize>,
    /// The tool calls.
    pub calls: Vec<Call>,
    /// What the request cost.
    pub usage: Option<Usage>,
}

impl Message {
    /// A message of text alone, added at the end.
    pub fn new(id: impl Into<String>, role: Role, text: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            role,
            text: text.into(),
            images: Vec::new(),
            replaces: None,
            ill_formed: false,
        }
    }

    /// A reply, laid out as one searchable text.
    pub fn reply(
        id: impl Into<String>,
        reasoning: &str,
        said: &str,
        calls: Vec<Call>,
        usage: Option<Usage>,
    ) -> Self {
        let mut text = String::new();
        let mut add = |label: &str, part: &str| {
            if !part.is_empty() {
                text.push_str(label);
            }
            text.push_str(part);
            text.len() - part.len()..text.len()
        };
        let said_label = if reasoning.is_empty() {
            ""
        } else {
            "\n[reply]\n"
        };
        let (reasoning, said) = (add("[reasoning]\n", reasoning), add(said_label, said));
        for call in &calls {
            text.extend([
                if text.is_empty() { "" } else { "\n" },
                "[call ",
                &call.name,
                "]",
            ]);
            for (key, value) in &call.args {
                text.extend(["\n", key, ": ", value]);
            }
        }
        Self::new(
            id,
            Role::Reply(Reply {
                reasoning,
                said,
                calls,
                usage,
            }),
            text,
        )
    }
}
