//! A message as the model is shown it.

use std::ops::Range;

use serde_json::Value;

use super::{Call, Handle, Origin, Stamp, ToolResult, Usage};

#[derive(Clone, Debug)]
pub struct Message {
    /// Stable across forks and the host's migrations, unlike a handle.
    pub id: String,
    pub role: Role,
    /// For a reply: reasoning, words and calls, each under a label.
    pub text: String,
    /// The part of the text inside the host's framing, where it has any.
    pub body: Option<Range<usize>>,
    pub images: Vec<Image>,
    /// The first and last message that it takes the place of.
    pub replaces: Option<(Handle, Handle)>,
    /// Present if we wrote the text.
    pub stamp: Option<Box<Stamp>>,
    /// What it was derived from, besides its own turn and what its stamp says.
    pub origins: Vec<Origin>,
    /// What the user said or approved in it, where it is not their own message.
    pub user_words: Vec<UserWords>,
    /// The logged text held half of a surrogate pair, which providers refuse.
    pub ill_formed: bool,
}

/// Words that have the user's authority, though they came in a tool's result or a message of the host's.
#[derive(Clone, Debug, PartialEq)]
pub enum UserWords {
    Goal(String),
    /// The question is the model's.
    Answer {
        question: String,
        answer: String,
    },
    ApprovedPlan(String),
}

#[derive(Clone, Debug)]
pub struct Image {
    pub pixels: Option<u64>,
    /// How the host finds its bytes.
    pub reference: Value,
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
    /// A message from another agent.
    Relay,
    /// Text that the host or a plugin added.
    Context(Lifetime),
    Reply(Reply),
    /// A tool's answer, or what we show in its place.
    Result(ToolResult),
    /// Any other message of ours. Its stamp says what it is.
    Ours,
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

/// The parts of the model's answer. The ranges are bytes of the message's text.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub reasoning: Range<usize>,
    /// The words to the user.
    pub said: Range<usize>,
    pub calls: Vec<Call>,
    pub usage: Option<Usage>,
}

impl Message {
    /// A message of text alone, added at the end.
    pub fn new(id: impl Into<String>, role: Role, text: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            role,
            text: text.into(),
            body: None,
            images: Vec::new(),
            replaces: None,
            stamp: None,
            origins: Vec::new(),
            user_words: Vec::new(),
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
        let reasoning = add("[reasoning]\n", reasoning);
        let said = add(said_label, said);
        for call in &calls {
            if !text.is_empty() {
                text.push('\n');
            }
            text.extend(["[call ", &call.name, "]"]);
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
