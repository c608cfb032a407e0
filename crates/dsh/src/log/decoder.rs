//! Gives DSH's messages their meaning: who speaks, what each call does, and where each text came from.

use serde::Deserialize;
use serde_json::Value;
use tideline_core::model::{
    Action, Body, Call, Event, Image, Kind, Lifetime, Message, NestedCall, Origin, Role,
    SessionInfo, Stamp, UserWords,
};

use super::wire::{
    self, Block, Data, Dispatch, Line, Skipped, Source, from_js, without_lone_surrogates,
};
use super::{stamp_1, usage};
use crate::{PLUGIN, tools};

#[derive(Debug, thiserror::Error)]
#[error("not a session event: {0}")]
pub struct DecodeError(#[from] serde_json::Error);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    Whole,
    /// Replies and results come without their content, which a bill does not need.
    Skim,
}

/// Reads one session's events, in order.
#[derive(Debug)]
pub struct Decoder {
    depth: Depth,
    cwd: String,
    parent: Option<String>,
    turn: u32,
    /// Those of the last reply.
    calls: Vec<Call>,
    /// What the user told programs that are still running, by the id of the outer call.
    nested_user_words: Vec<(String, UserWords)>,
    fragments: stamp_1::Fragments,
}

/// A message's blocks, joined.
#[derive(Default)]
struct Joined {
    text: String,
    images: Vec<Image>,
    stamp: Value,
    is_error: bool,
}

impl Decoder {
    pub fn new(info: &SessionInfo, depth: Depth) -> Self {
        Self {
            depth,
            cwd: info.cwd.clone().unwrap_or_default(),
            parent: info.parent_session.clone(),
            turn: 0,
            calls: Vec::new(),
            nested_user_words: Vec::new(),
            fragments: stamp_1::Fragments::default(),
        }
    }

    /// The folder that relative paths start from now.
    pub(crate) fn cwd(&self) -> &str {
        &self.cwd
    }

    /// Unknown types become [`Body::Other`].
    pub fn decode(&mut self, line: &str) -> Result<Event, DecodeError> {
        self.decode_with_text(line, None)
    }

    /// For a result whose long `text` has travelled apart from its line.
    pub(crate) fn decode_with_text(
        &mut self,
        line: &str,
        text: Option<String>,
    ) -> Result<Event, DecodeError> {
        let parse = match self.depth {
            Depth::Whole => wire::parse::<Vec<Block>>,
            Depth::Skim => wire::parse::<Skipped>,
        };
        let (
            Line {
                handle,
                time,
                replaces,
                data,
            },
            ill_formed,
        ) = match parse(line) {
            Ok(parsed) => (parsed, false),
            Err(_) => (parse(&without_lone_surrogates(line))?, true),
        };
        let is_copy = replaces.is_some();
        let mut message = match data {
            Data::Plain(body) => {
                match &body {
                    Body::TurnStart(turn) => self.turn = *turn,
                    Body::FolderChanged(folder) => self.cwd.clone_from(folder),
                    _ => {}
                }
                return Ok(Event { handle, time, body });
            }
            Data::Dispatch(dispatch) => {
                return Ok(Event {
                    handle,
                    time,
                    body: self.nested(dispatch),
                });
            }
            Data::System(wire) => join(wire.content).into_message(wire.id, Role::System),
            Data::Developer(wire) => join(wire.content).into_message(wire.id, Role::ToolUpdate),
            Data::User(wire) => self.user(wire, is_copy),
            Data::Assistant(wire, reported) => self.reply(wire, &reported),
            Data::Result(wire) => self.result(wire, text, is_copy),
        };
        message.replaces = replaces;
        message.ill_formed = ill_formed;
        if message.id.is_empty() {
            message.id = format!("legacy-message:{}", handle.0);
        }
        Ok(Event {
            handle,
            time,
            body: Body::Message(Box::new(message)),
        })
    }

    fn user(&self, wire: wire::Message, is_copy: bool) -> Message {
        let source = &wire.source;
        let mut message = join(wire.content).into_message(wire.id, self.role(source));
        if let Some(stamp) = current_stamp(&source.tideline) {
            message.role = Role::Ours;
            message.stamp = Some(stamp);
            return message;
        }
        if stamp_1::migrate_message(&source.tideline, self.turn, &mut message) {
            return message;
        }
        if producer(source) == "goal" {
            message
                .user_words
                .extend(tools::goal_in_round(&message.text));
        }
        if is_copy {
            message.body = tools::summary_in_checkpoint(&message.text);
        }
        if matches!(message.role, Role::Relay | Role::Context(Lifetime::Notice)) {
            let sender = Some(source.sender_session_id.as_str()).filter(|id| !id.is_empty());
            let task = sender.or_else(|| tools::job_in_notice(&message.text));
            message
                .origins
                .extend(task.map(|id| Origin::Task(id.to_owned())));
        }
        message
    }

    fn role(&self, source: &Source) -> Role {
        match producer(source) {
            "user" | "user-question-reply" | "im" => Role::Request,
            "agent-message" if self.parent.as_ref() == Some(&source.sender_session_id) => {
                Role::Request
            }
            "agent-message" => Role::Relay,
            // A stamp that this release cannot read leaves our message as another engine's work.
            "compact" | "compact-checkpoint" | PLUGIN => Role::Foreign,
            "runtime-context"
            | "@deepseek-ai/dsh-system-prompt"
            | "agent-instructions"
            | "skill-catalog"
            | "plan-mode"
            | "model-selection"
            | "user-approval"
            | "working-directory" => Role::Context(Lifetime::Standing),
            "tool-jobs" | "subagent-settled" | "subagent-report" | "ptc-mode" | "tools-ptc" => {
                Role::Context(Lifetime::Notice)
            }
            "skill-invocation" => Role::Context(Lifetime::Skill),
            "time-context" | "repeat-tool-reminder" => Role::Context(Lifetime::Passing),
            _ => Role::Context(Lifetime::Attached),
        }
    }

    fn reply(&mut self, wire: wire::Message, reported: &Value) -> Message {
        let (mut reasoning, mut said) = (String::new(), String::new());
        self.calls.clear();
        for block in wire.content {
            match block.r#type.as_str() {
                "reasoning" => append(&mut reasoning, block.text),
                "text" => append(&mut said, block.text),
                "tool-call" => self.calls.push(tools::call(
                    block.id,
                    block.name,
                    arguments(&block.arguments),
                    &self.cwd,
                )),
                _ => {}
            }
        }
        Message::reply(
            wire.id,
            &reasoning,
            &said,
            self.calls.clone(),
            usage(reported),
        )
    }

    fn result(&mut self, wire: wire::Message, text: Option<String>, is_copy: bool) -> Message {
        let mut joined = join(wire.content);
        if let Some(text) = text {
            joined.text = text;
        }
        let call = self
            .calls
            .iter()
            .find(|call| call.id == wire.source.call_id);
        let facts = tools::read_result(
            wire.source.call_id,
            call,
            &joined.text,
            wire.is_error || joined.is_error,
        );
        let (stamp, mut origins) = match call {
            _ if is_copy => (
                current_stamp(&joined.stamp)
                    .or_else(|| self.fragments.migrate_copy(&mut joined.text)),
                Vec::new(),
            ),
            Some(call) => lookup_stamp(call, &joined),
            None => (None, Vec::new()),
        };
        origins.extend(facts.reports_on.into_iter().map(Origin::Task));
        let told_to_program = self
            .nested_user_words
            .extract_if(.., |(outer, _)| *outer == facts.result.call_id);
        let mut user_words: Vec<UserWords> = told_to_program.map(|(_, words)| words).collect();
        user_words.extend(
            call.into_iter()
                .flat_map(|call| tools::user_words(call, &joined.text, facts.result.errored)),
        );
        Message {
            stamp,
            origins,
            body: facts.body,
            user_words,
            ..joined.into_message(wire.id, Role::Result(facts.result))
        }
    }

    fn nested(&mut self, dispatch: Dispatch) -> Body {
        let args = arguments(
            dispatch
                .arguments
                .as_deref()
                .map_or("null", |raw| raw.get()),
        );
        let call = tools::call(String::new(), dispatch.name, args, &self.cwd);
        let joined = join(dispatch.content);
        let facts = tools::read_result(String::new(), Some(&call), &joined.text, dispatch.is_error);
        let (stamp, mut origins) = lookup_stamp(&call, &joined);
        origins.extend(facts.reports_on.into_iter().map(Origin::Task));
        let sources = stamp.map(|stamp| stamp.sources).unwrap_or_default();
        self.nested_user_words.extend(
            tools::user_words(&call, &joined.text, dispatch.is_error)
                .into_iter()
                .map(|words| (dispatch.root_call_id.clone(), words)),
        );
        let nested = NestedCall {
            call,
            errored: dispatch.is_error,
            status: facts.result.status,
            tasks: facts.result.tasks,
            sources,
            origins,
        };
        Body::Nested {
            outer: dispatch.root_call_id,
            nested: Box::new(nested),
        }
    }
}

fn producer(source: &Source) -> &str {
    let name = if source.kind == "plugin" {
        &source.plugin
    } else {
        &source.kind
    };
    name.trim_start_matches("plugin:")
}

fn current_stamp(stored: &Value) -> Option<Box<Stamp>> {
    if stored["version"] != Stamp::VERSION {
        return None;
    }
    Stamp::deserialize(stored).ok().map(Box::new)
}

/// Only our own tools are believed, since any tool can put a field on its result.
fn lookup_stamp(call: &Call, result: &Joined) -> (Option<Box<Stamp>>, Vec<Origin>) {
    if call.action != Action::Lookup {
        return (None, Vec::new());
    }
    match current_stamp(&result.stamp).filter(|stamp| stamp.kind == Kind::Lookup) {
        Some(stamp) => (Some(stamp), Vec::new()),
        None => stamp_1::migrate_lookup(&result.text),
    }
}

/// What is not JSON, or nests too deep to be read, stays text.
fn arguments(json: &str) -> Value {
    from_js(json).unwrap_or_else(|_| json.into())
}

fn join(blocks: Vec<Block>) -> Joined {
    let mut joined = Joined::default();
    joined.add(blocks);
    joined
}

impl Joined {
    fn add(&mut self, blocks: Vec<Block>) {
        for block in blocks {
            self.is_error |= block.is_error;
            if self.stamp.is_null() {
                self.stamp = block.tideline;
            }
            match block.r#type.as_str() {
                "text" => append(&mut self.text, block.text),
                "image" => {
                    let sides = block.attachment["width"]
                        .as_u64()
                        .zip(block.attachment["height"].as_u64());
                    let pixels = sides.map(|(width, height)| width.saturating_mul(height));
                    self.images.push(Image {
                        pixels,
                        reference: block.attachment,
                    });
                }
                "file" => append(
                    &mut self.text,
                    format!("[attached file {}]", block.attachment["name"]),
                ),
                "tool-result" => self.add(block.content),
                _ => {}
            }
        }
    }

    fn into_message(self, id: String, role: Role) -> Message {
        Message {
            images: self.images,
            ..Message::new(id, role, self.text)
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
