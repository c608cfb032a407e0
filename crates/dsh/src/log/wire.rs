//! One line of JSON in DSH's own shapes, for log formats 0 to 4.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;
use tideline_core::model::{Body, Handle, Header, Model};

use super::figures::{HostFailure, tokens, usage};

/// The event types that are read. A host need not pass on any other.
pub const EVENT_TYPES: [&str; 16] = [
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
    "working-directory/change",
];

pub(super) struct Line {
    pub handle: Handle,
    pub time: u64,
    pub replaces: Option<(Handle, Handle)>,
    pub data: Data,
}

pub(super) enum Data {
    /// An event that means the same wherever it stands.
    Plain(Body),
    System(Message),
    Developer(Message),
    User(Message),
    Assistant(Message, Value),
    Result(Message),
    Dispatch(Dispatch),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Message<Blocks: Default = Vec<Block>> {
    pub id: String,
    pub source: Source,
    pub content: Blocks,
    pub is_error: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Source {
    pub kind: String,
    pub plugin: String,
    pub call_id: String,
    pub sender_session_id: String,
    pub tideline: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Block {
    pub r#type: String,
    pub text: String,
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub attachment: Value,
    /// Before format 4, a result's blocks are inside one `tool-result` block.
    pub content: Vec<Block>,
    pub is_error: bool,
    /// A result's stamp. DSH lets a replacement change nothing but the content.
    pub tideline: Value,
}

/// A call that a program made.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Dispatch {
    pub root_call_id: String,
    pub name: String,
    pub arguments: Option<Box<RawValue>>,
    pub is_error: bool,
    pub content: Vec<Block>,
}

/// A message's blocks, or a stand-in that passes over them.
pub(super) trait Content: Default + DeserializeOwned + Into<Vec<Block>> {}

impl Content for Vec<Block> {}
impl Content for Skipped {}

#[derive(Default, Deserialize)]
pub(super) struct Skipped(IgnoredAny);

impl From<Skipped> for Vec<Block> {
    fn from(_: Skipped) -> Self {
        Self::new()
    }
}

/// Reads any value that JavaScript wrote.
pub fn from_js<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// JavaScript strings may hold half of a surrogate pair; Rust's may not.
pub(super) fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("valid")
    });
    ESCAPE.replace_all(line, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned()
    })
}

/// `Bulk` is how the content of replies and results is read.
pub(super) fn parse<Bulk: Content>(line: &str) -> serde_json::Result<Line> {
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
    let plain = |body: fn(Fields) -> Body| read(line, |fields| Data::Plain(body(fields)));
    match &*kind {
        "turn/start" => plain(|data| Body::TurnStart(data.turn)),
        "turn/end" => read(line, |_: IgnoredAny| Data::Plain(Body::TurnEnd)),
        "user/message" => read(line, Data::User),
        "steering/message" => read(
            line,
            |(Steering::Wrapped { message } | Steering::Flat(message))| Data::User(message),
        ),
        "system/message" => read(line, |data: Wrapped| Data::System(data.message)),
        "developer/message" => read(line, |data: Wrapped| Data::Developer(data.message)),
        "assistant/message" => read(line, |data: Wrapped<Bulk>| {
            Data::Assistant(data.message.with_blocks(), data.usage)
        })
        .or_else(|error| read(line, Flat::into_reply).map_err(|_| error)),
        "tool/result" => read(line, |data: Wrapped<Bulk>| {
            Data::Result(data.message.with_blocks())
        })
        .or_else(|error| read(line, Flat::into_result).map_err(|_| error)),
        "assistant/attempt" => read(line, attempt),
        "tool/ptc-dispatch" | "tool/code-dispatch" => read(line, Data::Dispatch),
        "request/header" => read(line, header),
        "request/context" => plain(|data| Body::Window(tokens(&data.context_window))),
        "compaction/summary" | "compact/summary" => plain(|data| Body::Summary {
            model: Model {
                provider: data.provider,
                model: data.model,
            },
            usage: usage(&data.usage),
        }),
        "working-directory/change" => plain(|data| Body::FolderChanged(data.cwd)),
        "session/title" => plain(|data| Body::Title(data.title)),
        "session/end-seed" => plain(|data| {
            if data.inherited {
                Body::Inherited
            } else {
                Body::Other
            }
        }),
        _ => read(line, |_: Option<IgnoredAny>| Data::Plain(Body::Other)),
    }
}

fn read<'a, Shape: Deserialize<'a>>(
    line: &'a str,
    convert: impl FnOnce(Shape) -> Data,
) -> serde_json::Result<Line> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope<Shape> {
        #[serde(default)]
        seq: Handle,
        #[serde(default)]
        time: u64,
        data: Shape,
        #[serde(default)]
        surface_op: Value,
    }
    let Envelope {
        seq,
        time,
        data,
        surface_op,
    } = serde_json::from_str(line)?;
    let end = |key: &str, older_key: &str| {
        surface_op
            .get(key)
            .or(surface_op.get(older_key))?
            .as_u64()
            .map(Handle)
    };
    Ok(Line {
        handle: seq,
        time,
        replaces: end("startSeq", "start").zip(end("endSeq", "end")),
        data: convert(data),
    })
}

/// The few fields of the small events.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    turn: u32,
    context_window: Value,
    provider: String,
    model: String,
    usage: Value,
    title: String,
    cwd: String,
    inherited: bool,
}

#[derive(Deserialize)]
struct Wrapped<Blocks: Default = Vec<Block>> {
    message: Message<Blocks>,
    #[serde(default)]
    usage: Value,
}

impl<Blocks: Content> Message<Blocks> {
    fn with_blocks(self) -> Message {
        Message {
            id: self.id,
            source: self.source,
            content: self.content.into(),
            is_error: self.is_error,
        }
    }
}

/// A reply or result of early format 0, whose fields stand directly in the event's data.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Flat {
    content: Vec<Block>,
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    call_id: String,
    #[serde(default)]
    is_error: bool,
}

impl Flat {
    fn into_reply(self) -> Data {
        Data::Assistant(
            Message {
                content: self.content,
                ..Message::default()
            },
            self.usage,
        )
    }

    fn into_result(self) -> Data {
        let source = Source {
            call_id: self.call_id,
            ..Source::default()
        };
        Data::Result(Message {
            id: String::new(),
            source,
            content: self.content,
            is_error: self.is_error,
        })
    }
}

/// What the user said in the middle of a turn, in format 0.
#[derive(Deserialize)]
#[serde(untagged)]
enum Steering {
    Wrapped { message: Message },
    Flat(Message),
}

#[derive(Deserialize)]
struct Attempt {
    stream: Vec<Value>,
}

fn attempt(data: Attempt) -> Data {
    let last = |pointer: &str| {
        data.stream
            .iter()
            .rev()
            .find_map(|record| record.pointer(pointer))
    };
    let failure =
        last("/chunk/reason/failure").and_then(|value| HostFailure::deserialize(value).ok());
    Data::Plain(Body::Attempt {
        failure: failure.map(Into::into),
        usage: last("/chunk/usage").and_then(usage),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeaderEvent<'a> {
    #[serde(borrow)]
    header: RequestHeader<'a>,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    starts_series: bool,
}

#[derive(Deserialize)]
struct RequestHeader<'a> {
    config: Config,
    #[serde(borrow)]
    tools: Option<&'a RawValue>,
    #[serde(default)]
    system: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    provider: String,
    model: String,
    reasoning_effort: Option<String>,
    #[serde(default)]
    max_tokens: Value,
}

fn header(data: HeaderEvent) -> Data {
    let RequestHeader {
        config,
        tools,
        system,
    } = data.header;
    Data::Plain(Body::Header(Header {
        model: Model {
            provider: config.provider,
            model: config.model,
        },
        effort: config.reasoning_effort,
        max_tokens: tokens(&config.max_tokens),
        tools: system + tools.map_or("", RawValue::get),
        starts_series: data.starts_series || data.reason == "series",
    }))
}
