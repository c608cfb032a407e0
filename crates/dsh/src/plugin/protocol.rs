//! What crosses between the plugin's TypeScript and the engine, as JSON. The TypeScript types are generated from these.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tideline_core::model::{ProviderTokens, Stamp};
use tideline_core::provider::Route;
use tideline_core::render::{Disk, Running};
use tideline_core::session::{self, Effect, Filtered};
use ts_rs::TS;

use super::messages::HostMessage;
use super::operation::{Operation, Outcome};
use crate::log::{HostFailure, usage};

/// Where a conversation's files are.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(export, optional_fields)]
pub struct Location {
    pub home: String,
    /// Absent where sessions are not files.
    pub log: Option<String>,
}

/// An input, with what the host knows at that moment.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(export, optional_fields)]
pub struct Envelope {
    /// Milliseconds since 1970.
    pub now: u64,
    /// Where the next request would go, if that may have changed.
    pub route: Option<Route>,
    /// The running jobs and subagents, if they may have changed.
    pub running: Option<Vec<Running>>,
    pub input: Input,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Input {
    Configure {
        /// As the user typed them. Refused keys keep their defaults.
        #[ts(type = "unknown")]
        settings: Value,
        /// What the host has to tell the user. With [`HostMessage::Ceded`] among them, we do not compact.
        warnings: Vec<HostMessage>,
    },
    /// Asks for the id under which relatives are stored.
    Identify,
    Restore {
        /// Those of this conversation and its relatives, as stored.
        #[ts(type = "unknown[]")]
        records: Vec<Value>,
        /// dsh-context-compaction-optimizer's documents for this session, by key.
        #[ts(type = "Record<string, unknown>")]
        annotations: BTreeMap<String, Value>,
    },
    /// The agent is between steps. Repeated, with the round counting up from 0, while the output says `again`.
    Boundary {
        moment: Moment,
        round: u32,
    },
    TurnEnded {
        #[ts(optional)]
        first_chunk_ms: Option<u64>,
    },
    /// A step's stream is about to end at the output limit.
    StoppedForLength {
        #[ts(type = "unknown")]
        usage: Value,
    },
    /// A step's stream is about to end in this failure.
    Failing {
        failure: HostFailure,
    },
    Described {
        route: Route,
    },
    FilesRead {
        disk: Disk,
    },
    Answered {
        answer: Answer,
    },
    /// A guarded tool is about to run.
    Guard {
        name: String,
        #[ts(type = "unknown")]
        args: Value,
    },
    /// The model called one of our tools.
    Tool {
        name: String,
        #[ts(type = "unknown")]
        args: Value,
    },
    /// Another engine is about to ask for a summary of the messages with these ids.
    ForeignSummary {
        ids: Vec<String>,
    },
    /// The user typed a slash command. The ticket is DSH's id for this run of it.
    Command {
        ticket: String,
        name: String,
        text: String,
    },
    /// The user did something in the web interface.
    Operate {
        ticket: String,
        /// It comes from a browser, so a bad one is an error to report, not a fault.
        #[ts(as = "Operation")]
        operation: Value,
    },
    /// The user gave up on a pending outcome.
    Abandon {
        ticket: String,
    },
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Moment {
    /// A request is about to be built.
    Step {
        /// The texts that will be added to it and are not in the log yet.
        incoming: Vec<String>,
        /// The new results that DSH cut. Their texts may be many megabytes, so they travel beside the JSON.
        uncut: Vec<CutResult>,
        /// How long the previous request waited for the first chunk of its answer.
        #[ts(optional)]
        first_chunk_ms: Option<u64>,
    },
    Refused {
        failure: HostFailure,
    },
    /// No turn is open, and the host holds the agent still.
    Idle,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CutResult {
    pub call_id: String,
    pub message_id: String,
}

/// What came back from a model call.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Answer {
    pub id: String,
    pub text: String,
    pub called_tool: bool,
    pub was_cut: bool,
    pub timed_out: bool,
    #[ts(optional)]
    pub failure: Option<HostFailure>,
    #[ts(type = "unknown", optional)]
    pub usage: Value,
}

impl From<Answer> for session::Answer {
    fn from(answer: Answer) -> Self {
        Self {
            id: answer.id,
            text: answer.text,
            called_tool: answer.called_tool,
            was_cut: answer.was_cut,
            timed_out: answer.timed_out,
            failure: answer.failure.map(Into::into),
            usage: usage(&answer.usage),
        }
    }
}

/// What the host is to do.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Output {
    /// In order.
    pub effects: Vec<Effect>,
    /// Whether to send the same boundary again afterwards.
    pub again: bool,
    /// Whether we compact this conversation, so that any other engine must not.
    pub acting: bool,
    pub request: RequestChanges,
    /// By ticket, the pending outcomes that are now known.
    pub settled: Vec<(String, Outcome)>,
    pub warnings: Vec<String>,
    /// The answer, where the input asked for one.
    pub reply: Option<Reply>,
}

/// What to do with the request at hand.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RequestChanges {
    pub output_cap: Option<ProviderTokens>,
    /// The ids of the replies to send without their thinking.
    pub stale_thinking: Vec<String>,
    /// Fail it with this, without sending it.
    pub refusal: Option<HostFailure>,
    /// Send the refused request again.
    pub retry: bool,
}

impl From<session::Output> for Output {
    fn from(output: session::Output) -> Self {
        let session::RequestChanges {
            output_cap,
            stale_thinking,
            refusal,
            retry,
        } = output.request;
        Self {
            effects: output.effects,
            again: output.again,
            request: RequestChanges {
                output_cap,
                stale_thinking,
                refusal: refusal.map(Into::into),
                retry,
            },
            settled: output
                .outcomes
                .into_iter()
                .map(|(ticket, outcome)| (ticket, outcome.into()))
                .collect(),
            warnings: output.warnings.iter().map(ToString::to_string).collect(),
            ..Self::default()
        }
    }
}

/// The answer to an input.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Reply {
    /// The id of the first message.
    Identity { root: Option<String> },
    /// A stream, a guarded tool or one of our tools must fail with this.
    Refusal { failure: HostFailure },
    /// The result of one of our tools.
    Content {
        text: String,
        #[ts(type = "unknown[]")]
        images: Vec<Value>,
        stamp: Box<Stamp>,
    },
    /// Send these in place of another engine's summary request.
    Messages { messages: Vec<Filtered> },
    /// A command or an operation is done.
    Done { outcome: Outcome },
    /// Its outcome will be among a later output's `settled`.
    Pending { needs_boundary: bool },
    /// `/compact` is for the other engine that is in charge.
    Delegate,
}

impl From<Option<Reply>> for Output {
    fn from(reply: Option<Reply>) -> Self {
        Self {
            reply,
            ..Self::default()
        }
    }
}
