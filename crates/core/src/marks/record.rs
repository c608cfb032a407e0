//! What is kept for a conversation outside its log. This is a stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::model::{CallFault, Model, Notes, Usage};

/// One conversation's marks, pins and model calls. It is written whole, so a change is atomic.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u32,
    /// Its name in storage. A record that cannot be read keeps its key, so it is never overwritten.
    pub key: String,
    pub session: String,
    /// The id of the conversation's first message, which its forks share.
    pub root: Option<String>,
    /// The id of the first message that the session did not inherit. Only its forks hold that message.
    pub anchor: Option<String>,
    /// By message id.
    pub marks: BTreeMap<String, MarkEntry>,
    /// Removed ones too.
    pub pins: Vec<PinEntry>,
    /// `/fold off`.
    pub fold_off: bool,
    /// Whether another plugin's marks have been taken over.
    pub imported: bool,
    /// Every model call that we made.
    pub calls: Vec<CallEntry>,
    /// The newest accepted notes. They are paid for, so a crash before their checkpoint must not lose them.
    pub notes: Option<ReadyNotes>,
}

impl Record {
    pub const VERSION: u32 = 2;
}

/// What the user says of a turn.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    /// A dead end, to be left out.
    Invalid,
    /// To be kept, whatever `unmarkedPolicy` says.
    Valid,
    /// To be kept word for word.
    Pinned,
}

/// A mark and its time: the later action wins.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, TS)]
pub struct MarkEntry {
    /// None where the user cleared it.
    pub mark: Option<Mark>,
    pub at: u64,
}

/// A pinned rule.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PinEntry {
    pub text: String,
    /// When it was pinned, which also identifies it.
    pub at: u64,
    pub removed_at: Option<u64>,
}

/// A model call and what came of it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallEntry {
    /// A checkpoint's notes name the call that wrote them.
    pub id: String,
    /// When it ended.
    pub at: u64,
    pub purpose: Purpose,
    pub model: Model,
    /// None if it ended before the provider said.
    pub usage: Option<Usage>,
    pub failure: Option<CallFault>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// A checkpoint's notes.
    Summary,
    /// Rewriting the user's draft.
    Enhance,
}

/// Accepted notes that wait for their checkpoint.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReadyNotes {
    pub notes: Notes,
    pub model: Model,
    pub usage: Option<Usage>,
    /// How many checkpoints the log held when they were ordered.
    pub checkpoints_before: usize,
}
