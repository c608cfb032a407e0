//! What Tideline records about its own messages, inside their `source`. This is a stored format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Usage;
use crate::tokens::Tokens;

/// The name under which DSH files our messages.
pub const PLUGIN: &str = "dsh-tideline";

/// Turn numbers.
pub type Turns = BTreeSet<u32>;

/// Enough about one of our messages to rebuild the engine's state from the log alone.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    /// The format's version.
    pub version: u32,
    /// What the message is.
    pub part: Part,
    /// The turns that it was written without.
    #[serde(default, skip_serializing_if = "Turns::is_empty")]
    pub withheld: Turns,
    /// The pins that it states, by key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<String>,
    /// The files whose whole text it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub whole_files: Vec<String>,
    /// A checkpoint's notes, uncut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<Notes>,
    /// On the first message of a compaction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
}

impl Stamp {
    /// The version that this release writes and reads.
    pub const VERSION: u32 = 1;

    /// A stamp with nothing but its part.
    pub fn new(part: Part) -> Self {
        let (pins, whole_files) = (Vec::new(), Vec::new());
        Self {
            version: Self::VERSION,
            part,
            withheld: Turns::new(),
            pins,
            whole_files,
            notes: None,
            receipt: None,
        }
    }
}

/// The kinds of message that Tideline writes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    /// A log of old steps.
    Digest,
    /// A digest followed by the text still in use. Each fold replaces it.
    WorkingSet,
    /// Stands where an excluded turn was.
    Tombstone,
    /// The pins in force.
    Pins,
    /// A user's message without its images.
    Caption,
    /// Stands for everything before the recent tail.
    Checkpoint,
}

/// The part of a checkpoint that a model wrote, or the user corrected.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    /// Markdown.
    pub text: String,
    /// The id of the last message that they cover.
    pub through: String,
    /// The newest turn when they were asked for. Through a working set or a checkpoint, their writer may have seen it.
    pub last_turn: u32,
    /// The turns that their writer did not see.
    pub withheld: Turns,
    /// The id of the call that wrote them.
    pub call: Option<String>,
    /// Whether the user has edited them.
    pub corrected: bool,
}

/// What one compaction did.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// How.
    pub method: Method,
    /// Why.
    pub cause: Cause,
    /// The request's size before.
    pub before: Tokens,
    /// And after.
    pub after: Tokens,
    /// The excluded turns that the model no longer sees.
    pub excluded: Turns,
    /// The pinned turns.
    pub pinned: Turns,
    /// Marks that had no effect.
    pub skipped: Vec<SkippedMark>,
    /// What the summary call cost.
    pub usage: Option<Usage>,
    /// Why a rescue has no new notes.
    pub failure: Option<String>,
}

/// How a request was made smaller.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Method {
    /// Old steps became digests.
    Fold,
    /// A checkpoint with new notes.
    Summary,
    /// A checkpoint without new notes.
    Rescue,
    /// The user corrected the notes.
    Correction,
    /// Another engine's checkpoint.
    Foreign,
}

/// Why a request was made smaller.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// Old steps had cost as much as resending what follows them.
    Rent,
    /// The cache was lost anyway.
    ColdCache,
    /// The window was filling.
    Pressure,
    /// The provider refused a request.
    Overflow,
    /// The notes that a checkpoint lacked have arrived.
    LateNotes,
    /// The user asked.
    Manual,
}

/// A mark that a compaction did not apply.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
pub struct SkippedMark {
    /// The marked turn.
    pub turn: u32,
    /// Why.
    pub reason: SkipReason,
}

/// Why a mark was not applied.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SkipReason {
    /// The setting `applyMarks` is off.
    MarksOff,
    /// The turn is still running.
    Running,
}
