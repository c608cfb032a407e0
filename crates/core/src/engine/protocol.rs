//! What crosses between a host and the engine. The TypeScript types are generated from these.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::operation::{Operation, Outcome};
use crate::cost::Route;
use crate::failure::Failure;
use crate::log::{Model, Stamp};
use crate::marks::Record;
use crate::plan::Edit;
use crate::plan::arrivals::Uncut;
use crate::scene::Running;
use crate::summary::{Answer, Ask, Said};
use crate::tokens::Tokens;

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
    /// What happened.
    pub input: Input,
}

/// What happened.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Input {
    /// The settings, as the user typed them.
    Configure {
        /// Refused keys keep their defaults.
        #[ts(type = "unknown")]
        settings: Value,
        /// What the host has to tell the user, such as a plugin that competes.
        warnings: Vec<String>,
    },
    /// Asks for the id under which relatives are stored.
    Identify,
    /// The stored records of this conversation and its relatives.
    Restore {
        /// As stored.
        #[ts(type = "unknown[]")]
        records: Vec<Value>,
        /// dsh-context-compaction-optimizer's documents for this session, by key.
        #[ts(type = "Record<string, unknown>")]
        annotations: BTreeMap<String, Value>,
    },
    /// The agent is between steps. Repeated, with a higher round, while the output says `again`.
    Boundary {
        /// Which kind of boundary.
        moment: Moment,
        /// Counts from 0.
        round: u32,
    },
    /// A reply is about to end at the output limit.
    StoppedForLength {
        /// How long it is.
        output_tokens: Tokens,
    },
    /// Answers [`Effect::Describe`].
    Described {
        /// The model's limits.
        route: Route,
    },
    /// Answers [`Effect::Ask`].
    Answered {
        /// What came back.
        answer: Answer,
    },
    /// A guarded tool is about to run.
    Guard {
        /// The tool.
        name: String,
        /// Its arguments.
        #[ts(type = "unknown")]
        args: Value,
    },
    /// The model called one of our tools.
    Tool {
        /// The tool.
        name: String,
        /// Its arguments.
        #[ts(type = "unknown")]
        args: Value,
    },
    /// Another engine is about to ask for a summary of the messages with these ids.
    ForeignSummary {
        /// Empty for a message that is not from the log.
        ids: Vec<String>,
    },
    /// The user typed a slash command.
    Command {
        /// DSH's id for this run of it.
        ticket: String,
        /// Without the slash.
        name: String,
        /// The rest of the line.
        text: String,
    },
    /// The user did something in the web interface.
    Operate {
        /// Names the outcome, if it comes later.
        ticket: String,
        /// An [`Operation`]. It comes from a browser, so the engine checks it.
        #[ts(as = "Operation")]
        operation: Value,
    },
    /// The user gave up on a pending outcome.
    Abandon {
        /// Which.
        ticket: String,
    },
}

/// A kind of step boundary.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Moment {
    /// A request is about to be built.
    Step {
        /// The texts that will be added to it and are not in the log yet.
        incoming: Vec<String>,
        /// The full text of new results that DSH cut.
        uncut: Vec<Uncut>,
    },
    /// The provider refused the request.
    Refused {
        /// How.
        failure: Failure,
    },
    /// No turn is open, and the host holds the agent still.
    Idle,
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
    /// An output cap for the next request, where the declared one would not fit.
    pub output_cap: Option<Tokens>,
    /// The answer, where the input asked for one.
    pub reply: Option<Reply>,
}

/// One thing for the host to do.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Effect {
    /// Write all of these to the log, with nothing in between.
    Write {
        /// In order.
        edits: Vec<Edit>,
        /// The slash command that asked for it.
        command_id: Option<String>,
    },
    /// Add a message to the next request, before the user's.
    Add {
        /// Its text.
        text: String,
        /// What it is.
        stamp: Box<Stamp>,
    },
    /// Call a model, without waiting for it.
    Ask {
        /// The call.
        ask: Ask,
    },
    /// Abort a call. It is still answered.
    Cancel {
        /// Which.
        id: String,
    },
    /// Wait until this call has been answered.
    Await {
        /// Which.
        id: String,
    },
    /// Look up a model's limits.
    Describe {
        /// Which.
        model: Model,
    },
    /// Store the record. If that fails, restore the stored ones.
    Store {
        /// The whole record.
        record: Box<Record>,
    },
    /// Fail the next request without sending it.
    Refuse {
        /// With this.
        failure: Failure,
    },
    /// Send the refused request again.
    Retry,
    /// A pending outcome is known.
    Settle {
        /// Which.
        ticket: String,
        /// What it is.
        outcome: Outcome,
    },
    /// Tell the user.
    Warn {
        /// What.
        text: String,
    },
}

/// The answer to an input.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Reply {
    /// To [`Input::Identify`].
    Identity {
        /// The id of the first message.
        root: Option<String>,
    },
    /// To [`Input::StoppedForLength`], [`Input::Guard`] or [`Input::Tool`]: it must fail.
    Refusal {
        /// Why.
        failure: Failure,
    },
    /// To [`Input::Tool`].
    Content {
        /// The result.
        text: String,
        /// DSH's references to its images.
        #[ts(type = "unknown[]")]
        images: Vec<Value>,
    },
    /// To [`Input::ForeignSummary`]: send these instead. A number is an index into the given messages.
    Messages {
        /// The filtered request.
        messages: Vec<Said>,
    },
    /// To a command or an operation that is done.
    Done {
        /// How it ended.
        outcome: Outcome,
    },
    /// To one that [`Effect::Settle`] will end.
    Pending {
        /// Whether it needs step boundaries to get there.
        needs_boundary: bool,
    },
    /// To `/compact`, while another engine is in charge.
    Delegate,
}

impl Output {
    pub(super) fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Writes edits, and asks for another round to look at the result.
    pub(super) fn write(&mut self, edits: Vec<Edit>, command_id: Option<String>) {
        self.push(Effect::Write { edits, command_id });
        self.again = true;
    }

    pub(super) fn cancel(&mut self, id: Option<String>) {
        self.effects.extend(id.map(|id| Effect::Cancel { id }));
    }
}
