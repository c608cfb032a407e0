//! What is kept for a conversation outside its log. This is a stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::log::{Model, Usage};

/// One conversation's marks, pins and model calls. It is written whole, so a change is atomic.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The format's version.
    pub version: u32,
    /// Its name in storage. A record that cannot be read keeps its key, so it is never overwritten.
    pub key: String,
    /// The session that it belongs to.
    pub session: String,
    /// The id of the conversation's first message, which its forks share.
    pub root: Option<String>,
    /// The id of the first message that the session did not inherit. Only its forks hold that message.
    pub anchor: Option<String>,
    /// By message id.
    pub marks: BTreeMap<String, MarkEntry>,
    /// Pinned rules, removed ones too.
    pub pins: Vec<PinEntry>,
    /// `/fold off`.
    pub fold_off: bool,
    /// Whether dsh-context-compaction-optimizer's marks have been read.
    pub imported: bool,
    /// Every model call that Tideline made.
    pub calls: Vec<CallEntry>,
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
    /// Milliseconds since 1970.
    pub at: u64,
}

/// A pinned rule.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PinEntry {
    /// The user's words.
    pub text: String,
    /// When it was pinned, which also identifies it.
    pub at: u64,
    /// When it was unpinned.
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
    /// What it was for.
    pub purpose: Purpose,
    /// Where it went.
    pub model: Model,
    /// None if it ended before the provider said.
    pub usage: Option<Usage>,
    /// Why its answer was not accepted.
    pub failure: Option<String>,
}

/// What a model call is for.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// A checkpoint's notes.
    Summary,
    /// Rewriting the user's draft.
    Enhance,
}

/// A stored record that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    /// Written by a later release.
    #[error("it has format version {0}, and this release reads version {current}", current = Record::VERSION)]
    Version(Value),
    /// Not in the format.
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl Record {
    /// The version that this release writes and reads.
    pub const VERSION: u32 = 1;

    /// Reads a stored record.
    pub fn read(stored: &Value) -> Result<Self, RecordError> {
        match stored.get("version") {
            Some(version) if *version != Self::VERSION => {
                Err(RecordError::Version(version.clone()))
            }
            _ => Ok(Self::deserialize(stored)?),
        }
    }
}
