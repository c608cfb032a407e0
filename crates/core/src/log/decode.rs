//! One line of JSON to one [`Event`], for log formats 0 to 4.

mod older;
mod preamble;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::preamble::{Preamble, PreambleError};
use super::{Body, Call, Event, Header, Lifetime, Message, Model, PLUGIN, Role, Seq, Stamp, Usage};
use crate::failure::Failure;

/// The event types that [`decode`] reads. A host need not pass on any other.
pub const EVENT_TYPES: [&str; 15] = [
    "turn/start",
    "turn/end",
    "system/message",
    "developer/message",
    "user/message",
    "assistant/message",
    "assistant/attempt",
    "tool/result",
    "tool/ptc-dispatch",
    "tool/code-dispatch",
    "request/header",
    "request/context",
    "compaction/summary",
    "session/title",
    "session/end-seed",
];

/// More than any request holds. It keeps sums of what a gateway reports from overflowing.
const MOST_TOKENS: u64 = 1 << 32;

/// A line that is not a session event.
#[derive(Debug, thiserror::Error)]
#[error("not a session event: {0}")]
pub struct DecodeError(#[from] serde_json::Error);

/// Reads one event. Unknown types become [`Body::Other`].
pub fn decode(line: &str) -> Result<Event, DecodeError> {
    repairing(line, parse::<Vec<Block>>)
}

/// Like [`decode`], but replies and results come without their content, which a bill does not need.
pub fn skim(line: &str) -> Result<Event, DecodeError> {
    repairing(line, parse::<Skipped>)
}

fn repairing(
    line: &str,
    parse: fn(&str) -> serde_json::Result<Event>,
) -> Result<Event, DecodeError> {
    parse(line).or_else(|error| {
        let repaired = without_lone_surrogates(line);
        if repaired == line {
            return Err(error.into());
        }
        let mut event = parse(&repaired)?;
        if let Body::Message(message) = &mut event.body {
            message.ill_formed = true;
        }
        Ok(event)
    })
}

/// Reads any value that JavaScript wrote.
pub fn from_js<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// JavaScript strings may hold half of a surrogate pair; Rust's may not.
fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("valid")
    });
    ESCAPE.replace_all(line, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned()
    })
}

fn parse<Bulk: Content>(line: &str) -> serde_json::Result<Event> {
    #[derive(Deserialize)]
    struct Typed {
        r#type: String,
    }
    // DSH writes the type first, which saves a pass over the line.
    let kind = match line
        .strip_prefix(r#"{"type":""#)
        .and_then(|rest| rest.split_once('"'))
    {
        Some((kind, _)) => Cow::Borrowed(kind),
        None => Cow::Owned(serde_json::from_str::<Typed>(line)?.r#type),
    };
    match &*kind {
        "turn/start" => read(line, |data: Fields| Body::TurnStart(data.turn)),
        "turn/end" => read(line, |_: IgnoredAny| Body::TurnEnd),
        "user/message" => read_message(line, |wire: WireMessage| wire.into_user()),
        "system/message" => {
            read_message(line, |data: Wrapped| data.message.into_plain(Role::System))
        }
        "developer/message" => read_message(line, |data: Wrapped| {
            data.message.into_plain(Role::ToolUpdate)
        }),
        "assistant/message" => read_message(line, |data: Wrapped<Bulk>| {
            data.message.into_reply(data.usage)
        })
        .or_else(|error| older::reply(line).ok_or(error)),
        "tool/result" => read_message(line, |data: Wrapped<Bulk>| data.message.into_result())
            .or_else(|error| older::result(line).ok_or(error)),
        "steering/message" => read_message(line, older::steering),
        "assistant/attempt" => read(line, attempt),
        "tool/ptc-dispatch" | "tool/code-dispatch" => read(line, |data: Dispatch| Body::Nested {
            outer: data.root_call_id,
            call: Call::new(
                "",
                data.name,
                arguments(data.arguments.map_or("null", RawValue::get)),
            ),
            failed: data.is_error,
        }),
        "request/header" => read(line, header),
        "request/context" => read(line, |data: Fields| Body::Window(data.context_window)),
        "compaction/summary" | "compact/summary" => read(line, |data: Fields| Body::Summary {
            model: Model {
                provider: data.provider,
                model: data.model,
            },
            usage: data.usage.map(Usage::from),
        }),
        "session/title" => read(line, |data: Fields| Body::Title(data.title)),
        "session/end-seed" => read(line, |data: Fields| {
            if data.inherited {
                Body::Inherited
            } else {
                Body::Other
            }
        }),
        _ => read(line, |_: Option<IgnoredAny>| Body::Other),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<Data> {
    #[serde(default)]
    seq: Seq,
    #[serde(default)]
    time: u64,
    data: Data,
    #[serde(default)]
    surface_op: Value,
}

fn read<'a, Data: Deserialize<'a>>(
    line: &'a str,
    body: impl FnOnce(Data) -> Body,
) -> serde_json::Result<Event> {
    let Envelope {
        seq, time, data, ..
    } = serde_json::from_str(line)?;
    Ok(Event {
        seq,
        time,
        body: body(data),
    })
}

fn read_message<'a, Data: Deserialize<'a>>(
    line: &'a str,
    message: impl FnOnce(Data) -> Message,
) -> serde_json::Result<Event> {
    let Envelope {
        seq,
        time,
        data,
        surface_op,
    } = serde_json::from_str(line)?;
    let end =
        |key: &str, older_key: &str| surface_op.get(key).or(surface_op.get(older_key))?.as_u64();
    let replaces = end("startSeq", "start").zip(end("endSeq", "end"));
    let mut message = Box::new(Message {
        replaces,
        ..message(data)
    });
    if message.id.is_empty() {
        message.id = format!("legacy-message:{seq}");
    }
    Ok(Event {
        seq,
        time,
        body: Body::Message(message),
    })
}

/// The few fields of the small events.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    turn: u32,
    context_window: Option<u64>,
    provider: String,
    model: String,
    usage: Option<WireUsage>,
    title: String,
    inherited: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WireUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

impl From<WireUsage> for Usage {
    fn from(wire: WireUsage) -> Self {
        let miss = wire.input_tokens.saturating_add(wire.cache_write_tokens);
        let [hit, miss, output] =
            [wire.cache_read_tokens, miss, wire.output_tokens].map(|n| n.min(MOST_TOKENS));
        Self { hit, miss, output }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Dispatch<'a> {
    root_call_id: String,
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    is_error: bool,
}

/// What is not JSON, or nests too deep to be read, stays text.
fn arguments(json: &str) -> Value {
    from_js(json).unwrap_or_else(|_| json.into())
}

#[derive(Deserialize)]
struct Attempt {
    stream: Vec<Value>,
}

fn attempt(data: Attempt) -> Body {
    let last = |pointer: &str| {
        data.stream
            .iter()
            .rev()
            .find_map(|record| record.pointer(pointer))
    };
    Body::Attempt {
        failure: last("/chunk/reason/failure").and_then(|value| Failure::deserialize(value).ok()),
        usage: last("/chunk/usage")
            .and_then(|value| WireUsage::deserialize(value).ok())
            .map(Usage::from),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeaderEvent<'a> {
    #[serde(borrow)]
    header: WireHeader<'a>,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    starts_series: bool,
}

#[derive(Deserialize)]
struct WireHeader<'a> {
    config: WireConfig,
    #[serde(borrow)]
    tools: Option<&'a RawValue>,
    #[serde(default)]
    system: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireConfig {
    provider: String,
    model: String,
    reasoning_effort: Option<String>,
    max_tokens: Option<u64>,
}

fn header(data: HeaderEvent) -> Body {
    let WireHeader {
        config,
        tools,
        system,
    } = data.header;
    Body::Header(Header {
        model: Model {
            provider: config.provider,
            model: config.model,
        },
        effort: config.reasoning_effort,
        max_tokens: config.max_tokens,
        tools: system + tools.map_or("", RawValue::get),
        starts_series: data.starts_series || data.reason == "series",
    })
}

/// A message's blocks, or a stand-in that passes over them.
trait Content: Default + DeserializeOwned + Into<Vec<Block>> {}

impl Content for Vec<Block> {}
impl Content for Skipped {}

#[derive(Default, Deserialize)]
struct Skipped(IgnoredAny);

impl From<Skipped> for Vec<Block> {
    fn from(_: Skipped) -> Self {
        Self::new()
    }
}

#[derive(Deserialize)]
struct Wrapped<Blocks: Default = Vec<Block>> {
    message: WireMessage<Blocks>,
    usage: Option<WireUsage>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WireMessage<Blocks: Default = Vec<Block>> {
    id: String,
    source: Source,
    content: Blocks,
    is_error: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Source {
    kind: String,
    plugin: String,
    call_id: String,
    sender_session_id: String,
    tideline: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Block {
    r#type: String,
    text: String,
    id: String,
    name: String,
    arguments: String,
    attachment: Value,
    /// Before format 4, a result's blocks are inside one `tool-result` block.
    content: Vec<Block>,
    is_error: bool,
}

impl<Blocks: Content> WireMessage<Blocks> {
    fn into_plain(self, role: Role) -> Message {
        let mut message = Message::new(self.id, role, "");
        add_blocks(&mut message, self.content.into());
        message
    }

    fn into_user(self) -> Message {
        let role = self.source.role();
        self.into_plain(role)
    }

    fn into_result(self) -> Message {
        let blocks: Vec<Block> = self.content.into();
        let failed = self.is_error || blocks.iter().any(|block| block.is_error);
        let mut message = Message::new(
            self.id,
            Role::Result {
                call_id: self.source.call_id,
                failed,
            },
            "",
        );
        add_blocks(&mut message, blocks);
        message
    }

    fn into_reply(self, usage: Option<WireUsage>) -> Message {
        let (mut reasoning, mut said, mut calls) = (String::new(), String::new(), Vec::new());
        for block in self.content.into() {
            match block.r#type.as_str() {
                "reasoning" => append(&mut reasoning, block.text),
                "text" => append(&mut said, block.text),
                "tool-call" => {
                    calls.push(Call::new(block.id, block.name, arguments(&block.arguments)))
                }
                _ => {}
            }
        }
        Message::reply(self.id, &reasoning, &said, calls, usage.map(Usage::from))
    }
}

fn add_blocks(message: &mut Message, blocks: Vec<Block>) {
    for block in blocks {
        match block.r#type.as_str() {
            "text" => append(&mut message.text, block.text),
            "image" => message.images.push(block.attachment),
            "file" => append(
                &mut message.text,
                format!("[attached file {}]", block.attachment["name"]),
            ),
            "tool-result" => add_blocks(message, block.content),
            _ => {}
        }
    }
}

fn append(text: &mut String, more: String) {
    if text.is_empty() {
        *text = more;
    } else {
        text.extend(["\n", &more]);
    }
}

impl Source {
    fn role(&self) -> Role {
        // A stamp that this release cannot read leaves the message as another engine's work.
        if let Some(stamp) = Stamp::deserialize(&self.tideline)
            .ok()
            .filter(|stamp| stamp.version == Stamp::VERSION)
        {
            return Role::Ours(Box::new(stamp));
        }
        let producer = if self.kind == "plugin" {
            &self.plugin
        } else {
            &self.kind
        };
        match producer.trim_start_matches("plugin:") {
            "user" | "user-question-reply" => Role::Request,
            "agent-message" => Role::Relay(self.sender_session_id.clone()),
            "compact" | "compact-checkpoint" | PLUGIN => Role::Foreign,
            "runtime-context"
            | "@deepseek-ai/dsh-system-prompt"
            | "agent-instructions"
            | "skill-catalog" => Role::Context(Lifetime::Standing),
            "plan-mode" | "model-selection" | "user-approval" | "working-directory" => {
                Role::Context(Lifetime::Standing)
            }
            "tool-jobs" | "subagent-settled" | "subagent-report" | "ptc-mode" | "tools-ptc" => {
                Role::Context(Lifetime::Notice)
            }
            "skill-invocation" => Role::Context(Lifetime::Skill),
            "time-context" | "repeat-tool-reminder" => Role::Context(Lifetime::Passing),
            _ => Role::Context(Lifetime::Attached),
        }
    }
}
