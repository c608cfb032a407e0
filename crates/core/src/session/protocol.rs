//! What a host tells the engine, and what it is told to do.

use serde::Serialize;
use ts_rs::TS;

use super::{Answer, Ask, Command, CommandError, Confirmation, Warning};
use crate::marks::{MarkEntry, Record};
use crate::model::{Failure, Model, ProviderTokens, Stamp};
use crate::plan::{Edit, Uncut};
use crate::provider::Route;
use crate::render::Disk;

#[derive(Clone, Debug)]
pub enum Input {
    /// The stored records of this conversation and its relatives, and another plugin's marks by message id.
    Restore {
        records: Vec<Record>,
        imported: Vec<(String, MarkEntry)>,
    },
    /// The agent is between steps. Repeated, with the round counting up from 0, while the output says `again`.
    Boundary { moment: Moment, round: u32 },
    /// The agent has come to rest.
    TurnEnded { first_chunk_ms: Option<u64> },
    /// Answers [`Effect::Describe`].
    Described { route: Route },
    /// Answers [`Effect::ReadFiles`].
    FilesRead { disk: Disk },
    /// Answers [`Effect::Ask`].
    Answered { answer: Answer },
    /// Its outcome comes under `ticket`, now or later. A checkpoint names the host's `command_id` as its cause.
    Command {
        ticket: String,
        command: Command,
        command_id: Option<String>,
    },
    /// The user gave up on a pending outcome.
    Abandon { ticket: String },
}

/// A kind of step boundary.
#[derive(Clone, Debug)]
pub enum Moment {
    /// A request is about to be built.
    Step {
        /// The texts that will be added to it and are not in the log yet.
        incoming: Vec<String>,
        uncut: Vec<Uncut>,
        /// How long the previous request waited for the first chunk of its answer.
        first_chunk_ms: Option<u64>,
    },
    Refused {
        failure: Failure,
    },
    /// No turn is open, and the host holds the agent still.
    Idle,
}

/// How a step's stream is about to end, where that is not well.
#[derive(Clone, Debug)]
pub enum StreamEnd {
    /// At the output limit, after this much.
    Length {
        output: ProviderTokens,
    },
    Failed {
        failure: Failure,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// In order.
    pub effects: Vec<Effect>,
    /// Whether to send the same boundary again afterwards.
    pub again: bool,
    /// From the last round of a boundary.
    pub request: RequestChanges,
    /// By ticket. They stand only if the effects succeed.
    pub outcomes: Vec<(String, Result<Confirmation, CommandError>)>,
    /// Those that are new.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Effect {
    /// Write all of these to the log, in order, with nothing in between.
    Write {
        edits: Vec<Edit>,
        command_id: Option<String>,
    },
    /// Add a message to the next request, before the user's.
    Add { text: String, stamp: Box<Stamp> },
    /// Call a model, without waiting for it.
    Ask { ask: Ask },
    /// Abort a call. It is still answered.
    Cancel { id: String },
    /// Wait until this call has been answered.
    Await { id: String },
    /// Look up a model's limits.
    Describe { model: Model },
    /// Read these files as the agent's tools would, unless they are larger than `most_bytes`. Of the `probed`
    /// paths, only find out what is there.
    ReadFiles {
        paths: Vec<String>,
        probed: Vec<String>,
        most_bytes: usize,
    },
    /// Store the record. If that fails, restore the stored ones.
    Store { record: Box<Record> },
}

/// What to do with the request at hand.
#[derive(Clone, Debug, Default)]
pub struct RequestChanges {
    /// Where the declared cap would not fit.
    pub output_cap: Option<ProviderTokens>,
    /// The ids of the replies to send without their thinking.
    pub stale_thinking: Vec<String>,
    /// Fail it with this, without sending it.
    pub refusal: Option<Failure>,
    /// Send the refused request again.
    pub retry: bool,
}

impl Output {
    /// Writes edits, and asks for another round to look at the result.
    pub(super) fn write(&mut self, edits: Vec<Edit>, command_id: Option<String>) {
        self.effects.push(Effect::Write { edits, command_id });
        self.again = true;
    }

    pub(super) fn cancel(&mut self, id: Option<String>) {
        self.effects.extend(id.map(|id| Effect::Cancel { id }));
    }
}
