//! What one compaction did. This is a stored format.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ProviderTokens, Turns, Usage};

/// Views show a `Receipt<String>`, whose fault has been put into words.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Receipt<Fault = CallFault> {
    pub method: Method,
    pub cause: Trigger,
    /// The size of the request.
    pub before: ProviderTokens,
    pub after: ProviderTokens,
    /// The excluded turns that the model no longer sees.
    pub excluded: Turns,
    pub pinned: Turns,
    /// Marks that had no effect.
    pub skipped: Vec<SkippedMark>,
    /// What the summary call cost.
    pub usage: Option<Usage>,
    /// Why a rescue has no new notes.
    pub failure: Option<Fault>,
}

impl<Fault> Receipt<Fault> {
    pub fn map_fault<Other>(self, convert: impl FnOnce(Fault) -> Other) -> Receipt<Other> {
        Receipt {
            method: self.method,
            cause: self.cause,
            before: self.before,
            after: self.after,
            excluded: self.excluded,
            pinned: self.pinned,
            skipped: self.skipped,
            usage: self.usage,
            failure: self.failure.map(convert),
        }
    }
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

/// What set a compaction off.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Trigger {
    /// Carrying old steps had cost as much as resending what follows them.
    #[serde(rename = "rent")]
    Cost,
    /// The cache was lost anyway.
    ColdCache,
    /// The window was filling.
    Pressure,
    /// The provider refused a request.
    Overflow,
    /// The notes that a checkpoint lacked have arrived.
    LateNotes,
    Manual,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS)]
pub struct SkippedMark {
    pub turn: u32,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SkipReason {
    /// The setting `applyMarks` is off.
    MarksOff,
    /// The turn is still running.
    Running,
}

/// Why a model call of ours gave nothing that could be used.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, TS, thiserror::Error)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum CallFault {
    /// In the words of whoever reported it.
    #[error("{message}")]
    Reported { message: String },
    #[error("the model did not finish in time")]
    TimedOut,
    #[error("the model called a tool instead of answering")]
    CalledTool,
    #[error("the model's answer was cut off at the output limit")]
    CutOff,
    #[error("the model wrote no text")]
    NoText,
    #[error("the summarizer's text was not in the form asked for")]
    WrongForm,
    #[error("the summarizer's notes had no substance")]
    NoSubstance,
    #[error("the summarizer's text was too long")]
    TooLong,
    #[error("the notes held text from an excluded turn")]
    Leaked,
    #[error("a turn that it had seen was excluded meanwhile")]
    ExcludedMeanwhile,
    #[error("it was cancelled")]
    Cancelled,
    #[error("the notes were not ready yet")]
    NotReady,
    #[error("this server takes one request at a time, so notes are written when the agent is idle")]
    Deferred,
    #[error("the notes were larger than what they would replace")]
    NoGain,
}
