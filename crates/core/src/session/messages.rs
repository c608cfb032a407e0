//! What the engine tells the user. Decisions make these values, and only `Display` puts them into words.

use std::fmt;

use derive_more::Display;
use tideline_text::cut::grouped;

use crate::marks::{Mark, TurnListError, describe_turns};
use crate::model::{
    CallFault, Method, ProviderTokens, Receipt, SkipReason, Tokens, Trigger, Turns, Usage,
};

/// Something that is wrong, for as long as it is.
#[derive(Clone, Debug, Display, PartialEq)]
pub enum Warning {
    #[display("No notes could be written ({_0}). Checkpoints go on without new notes.")]
    NoNotes(CallFault),
    #[display(
        "The conversation cannot get under its trigger of about {trigger} tokens: {part} takes about {size}."
    )]
    CannotShrink {
        trigger: ProviderTokens,
        part: LargestPart,
        size: ProviderTokens,
    },
}

/// The parts of a request that no compaction shrinks.
#[derive(Clone, Copy, Debug, Display, PartialEq)]
pub enum LargestPart {
    #[display("the system prompt with the tool definitions")]
    Fixed,
    #[display("the request in progress")]
    Request,
    #[display("the pins")]
    Pins,
    #[display("the newest step")]
    NewestStep,
}

/// Why we fail a request ourselves.
#[derive(Clone, Copy, Debug, Display)]
pub(super) enum OwnRefusal {
    #[display("This message does not fit the model's window of {_0} tokens.")]
    TooLarge(ProviderTokens),
    #[display("The reply stopped for length at once, so the context window is full.")]
    StoppedAtOnce,
    #[display("The request did not fit beside Tideline's background summary.")]
    Collided,
}

/// A command that did what it could.
#[derive(Clone, Debug, Display, PartialEq)]
pub enum Confirmation {
    #[display("{}: {}.", turns_label(turns), mark_effect(*mark, *is_applied))]
    Marked {
        turns: Turns,
        mark: Option<Mark>,
        is_applied: bool,
    },
    #[display(
        "Pinned as number {number}. The model sees it word for word from the next request on."
    )]
    Pinned {
        number: usize,
    },
    #[display("Unpinned: {opening}")]
    Unpinned {
        opening: String,
    },
    #[display("Folding is on for this conversation.")]
    FoldingOn,
    #[display("Folding is off for this conversation.")]
    FoldingOff,
    #[display("Folding stays off, because the setting fold is false.")]
    FoldingOffBySetting,
    #[display("Nothing to compact yet: a checkpoint would be no smaller than what it replaces.")]
    NothingToCompact,
    Compacted(Receipt),
    /// The rewritten draft.
    Enhanced(String),
}

fn turns_label(turns: &Turns) -> String {
    format!(
        "{} {}",
        if turns.len() == 1 { "Turn" } else { "Turns" },
        describe_turns(turns)
    )
}

fn mark_effect(mark: Option<Mark>, is_applied: bool) -> &'static str {
    match mark {
        Some(Mark::Invalid) if !is_applied => "excluded, but the setting applyMarks is off",
        Some(Mark::Invalid) => {
            "excluded from the next fold or summary on. /compact applies it now, /include undoes it"
        }
        Some(Mark::Valid) => "included",
        Some(Mark::Pinned) => "pinned",
        None => "unmarked",
    }
}

/// A command that changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Turns(#[from] TurnListError),
    #[error("Turn {0} is still running. Wait for it to end, or stop it.")]
    TurnRunning(u32),
    #[error("There is no text to pin.")]
    NothingToPin,
    #[error(
        "Not pinned: it needs {needed} tokens, and pins already take {used} of their budget of {budget}."
    )]
    PinsOverBudget {
        needed: Tokens,
        used: Tokens,
        budget: Tokens,
    },
    #[error("There is no pin {asked}: this conversation has {count}. /pin lists them.")]
    NoSuchPin { asked: usize, count: usize },
    #[error("Another engine is in charge, because the setting engine is false.")]
    OtherEngine,
    #[error("A compaction is already under way.")]
    AlreadyCompacting,
    #[error("A focus may have at most {} characters.", grouped(*most))]
    FocusTooLong { most: usize },
    #[error("This conversation has no checkpoint yet. Run /compact first.")]
    NoCheckpoint,
    #[error("The notes stay as they were: {0}.")]
    NotesNotRewritten(CallFault),
    #[error("Notes must have 1 to {most} tokens, and these have {size}.")]
    NotesSize { size: Tokens, most: Tokens },
    #[error("These notes have seen a turn that is now excluded. Have them written again first.")]
    NotesExposed,
    #[error("Nothing was changed: it was cancelled.")]
    CompactionCancelled,
    #[error("Nothing was changed: the log did not take the change.")]
    NotWritten,
    #[error("There is no draft to enhance. Type one first.")]
    NoDraft,
    #[error("The draft has {size} tokens; at most {most} can be enhanced.")]
    DraftTooLong { size: Tokens, most: Tokens },
    #[error("Several drafts are being enhanced already. Wait for one to finish.")]
    TooManyDrafts,
    #[error("The draft could not be enhanced: {0}.")]
    NotEnhanced(CallFault),
    #[error("It was cancelled, and your draft is unchanged.")]
    EnhancementCancelled,
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} cached, {} uncached, {} output",
            self.hit, self.miss, self.output
        )
    }
}

impl<Fault: fmt::Display> fmt::Display for Receipt<Fault> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match self.method {
            Method::Fold => "Folded old steps",
            Method::Summary => "Summarized",
            Method::Rescue => "Wrote a rescue checkpoint without new notes",
            Method::Correction => "Corrected the notes",
            Method::Foreign => "Another engine compacted",
        };
        let cause = match self.cause {
            _ if self.method == Method::Foreign => "",
            Trigger::Cost => " to save cost",
            Trigger::ColdCache => " while the cache was cold",
            Trigger::Pressure => " as the window filled",
            Trigger::Overflow => " after an overflow",
            Trigger::LateNotes => " as the notes arrived",
            Trigger::Manual => "",
        };
        write!(
            out,
            "{method}{cause}: {} → {} tokens.",
            self.before, self.after
        )?;
        if let Some(fault) = &self.failure {
            write!(out, " Reason: {}.", fault.to_string().trim_end_matches('.'))?;
        }
        if let Some(usage) = self.usage {
            write!(out, " Summary call: {usage}.")?;
        }
        for (label, turns) in [("Excluded", &self.excluded), ("Pinned", &self.pinned)] {
            if !turns.is_empty() {
                write!(out, " {label} turns: {}.", describe_turns(turns))?;
            }
        }
        for skipped in &self.skipped {
            let reason = match skipped.reason {
                SkipReason::MarksOff => "applyMarks is off",
                SkipReason::Running => "it is still running",
            };
            write!(out, " Turn {} was not excluded: {reason}.", skipped.turn)?;
        }
        Ok(())
    }
}
