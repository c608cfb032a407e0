//! Every budget of tokens, with its reason.
//!
//! A [`Budget`] is a share of the room, which is what lies between the fixed part of a request and the trigger. So
//! any window works, and the cap keeps a large one from being filled for its own sake.

use crate::model::{ProviderTokens, Tokens};

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub share: f64,
    pub most: Tokens,
}

const fn budget(share: f64, most: u64) -> Budget {
    Budget {
        share,
        most: Tokens(most),
    }
}

const UNCAPPED: u64 = u64::MAX;

// The parts of a checkpoint.

/// Every request carries the pins, and they never shrink.
pub const PINS: Budget = budget(0.15, 8000);
/// The largest part, because the user's rules are in it.
pub const PAST_REQUESTS: Budget = budget(0.25, 32_000);
/// About 150 paths. Excluded turns have a list of the same size.
pub const FILES_CHANGED: Budget = budget(0.03, 1500);
/// These matter less, since nothing is lost by reading one again.
pub const FILES_READ: Budget = budget(0.03, 600);
/// Skills are instructions, so a few return whole.
pub const SKILLS: Budget = budget(0.15, 12_000);
/// The setting `maxTokens` caps them.
pub const NOTES: Budget = budget(0.2, UNCAPPED);
/// The log of the steps that no notes cover: about a hundred calls.
pub const UNCOVERED_STEPS: Budget = budget(0.12, 6000);
/// For a request in progress that cannot fit whole. The rest is left for the work on it.
pub const OVERSIZED_REQUEST: Budget = budget(0.5, UNCAPPED);

/// How much of its budgets a checkpoint gets in each pass, until the request fits well.
pub const SQUEEZES: [f64; 4] = [1.0, 0.5, 0.25, 0.1];
/// A compaction aims at this or less, so that the next is some way off.
pub const TARGET: Budget = budget(0.7, UNCAPPED);
/// Whatever `retainRatio` says, a summary must have something to replace.
pub const MOST_TAIL_SHARE: f64 = 0.5;

// Folds.

/// A few files in full. Most working sets are far smaller.
pub const WORKING_SET: Budget = budget(0.22, 22_000);
/// The size that the estimate of a fold assumes.
pub const USUAL_WORKING_SET: Tokens = Tokens(7000);
/// Digests are carried by every request, so past this they are summarized.
pub const DIGESTS: Budget = budget(0.25, 32_000);
/// The digest of a turn that is included again, besides its requests.
pub const RESTORED_TURN: Budget = budget(0.1, 6000);
/// Such a digest quotes no more of one request.
pub const MOST_QUOTED_REQUEST: Tokens = Tokens(5000);
/// Below this a fold saves too little to risk what the model loses from view.
pub const LEAST_REQUEST_TO_FOLD: ProviderTokens = ProviderTokens(64_000);
/// What the model is still working from. A fold leaves this much, and [`FOLD_TAIL_STEPS`] steps.
pub const FOLD_TAIL: Tokens = Tokens(12_000);
pub const FOLD_TAIL_STEPS: u32 = 10;
/// A turn's closing reply stays a real message, and a notice starts no fold, unless a digest saves this much.
pub const LEAST_SAVING: Tokens = Tokens(200);
/// While the request fits, a compaction that takes off less is not worth the cache.
pub const LEAST_GAIN: f64 = 0.15;

// New results and look-ups.

/// What the older history is assumed to keep when one step's results are fitted beside it.
pub const HISTORY_BESIDE_NEW_RESULTS: Budget = budget(0.4, UNCAPPED);
/// A preview's heading alone takes a third of this.
pub const LEAST_RESULT: Tokens = Tokens(150);
/// A recalled page is at least this, however full the window is.
pub const LEAST_PAGE: Budget = budget(0.04, 1500);
/// With less, paging would make no headway.
pub const SMALLEST_PAGE: Tokens = Tokens(100);
/// Below the size at which the host would cut the page.
pub const MOST_PAGE: Tokens = Tokens(10_000);

// Calls of our own. None of this enters the conversation.

/// How far before the trigger notes may be ordered, unless the tail is longer.
pub const SUMMARY_LEAD: Budget = budget(0.1, UNCAPPED);
/// Notes that have missed less than this are not bought again: the log of uncovered steps tells of it.
pub const LEAST_UNSEEN_BY_STALE_NOTES: Tokens = Tokens(32_000);
/// The log that stands for a checkpoint which the summarizer must not see.
pub const RETOLD_CHECKPOINT: Budget = budget(0.4, 40_000);
/// The logs of the turns that are included again, together.
pub const RETOLD_TURNS: Budget = budget(0.15, 12_000);
/// What stands for a hidden message in another engine's summary request.
pub const RETOLD_FOR_ANOTHER_ENGINE: Budget = budget(0.2, 20_000);
/// A transcript misses the cache, so it is kept far below a large window.
pub const MOST_TRANSCRIPT: Tokens = Tokens(100_000);
/// Excerpts of folded steps for the summarizer. They miss the cache, and cost about as much as a fold.
pub const EVIDENCE: Budget = budget(0.12, 24_000);
/// The same where the user has asked for notes, and so cares for them more than for their price.
pub const EVIDENCE_ON_REQUEST: Budget = budget(1.0, 80_000);
/// Room for the summarizer's instruction and for error in our count.
pub const SUMMARY_INSTRUCTION: Tokens = Tokens(1000);
/// The summary's output cap gives way to its input, down to this.
pub const LEAST_SUMMARY_OUTPUT: ProviderTokens = ProviderTokens(4096);
/// Even where the input leaves less, since a refusal teaches more than an empty answer.
pub const SMALLEST_SUMMARY_CAP: ProviderTokens = ProviderTokens(256);
/// For a summarizer whose adapter declares no window. A small one loses only detail.
pub const UNDECLARED_SUMMARIZER_WINDOW: ProviderTokens = ProviderTokens(32_768);
/// What follows an excluded turn is resent as it is only while it is this small.
pub const SMALL_REMAINDER: Tokens = Tokens(3000);
/// The length of notes that is asked for. At half of this, causes and values were the first things to go.
pub const MOST_NOTES_ASKED: Tokens = Tokens(5500);
/// However slow the model is: a few points for each heading.
pub const LEAST_NOTES_ASKED: Tokens = Tokens(200);
/// Each of a draft to enhance and the log that comes with it.
pub const ENHANCEMENT: Budget = budget(0.15, 4000);
/// Beside twice the draft, for a model that reasons first.
pub const ENHANCEMENT_REASONING: ProviderTokens = ProviderTokens(2048);

// Refusals.

/// For a model whose adapter declares no window. A refusal corrects it.
pub const UNDECLARED_WINDOW: ProviderTokens = ProviderTokens(131_072);
/// Before the first request, the system prompt and the tools are not in the log yet.
pub const USUAL_FIXED: ProviderTokens = ProviderTokens(16_000);
/// With less history than this, a reply that stops at once is not for lack of room that we could make.
pub const LEAST_HISTORY_TO_STIFLE: Tokens = Tokens(2000);
/// With less than this to take away, an unexplained refusal is not about size.
pub const LEAST_TO_SHRINK_ON_TRIAL: Tokens = Tokens(8000);
/// However little was answered before, a trial keeps enough to work from. It fits any window of 32k.
pub const LEAST_HISTORY_ON_TRIAL: Tokens = Tokens(12_000);
/// Where nothing is known of the real window, the history is cut to this, which fits any of 48k.
pub const HISTORY_FOR_AN_UNKNOWN_WINDOW: Tokens = Tokens(24_000);
/// The output cap of such a request.
pub const CAP_FOR_AN_UNKNOWN_WINDOW: ProviderTokens = ProviderTokens(8192);
/// A trigger set below the fixed part must not shrink every budget to nothing.
pub const LEAST_ROOM: Tokens = Tokens(8000);

#[cfg(test)]
mod tests {
    use super::*;

    const SQUEEZED_PARTS: [Budget; 6] = [
        FILES_CHANGED,
        FILES_CHANGED,
        FILES_READ,
        SKILLS,
        NOTES,
        UNCOVERED_STEPS,
    ];

    fn checkpoint_share(squeeze: f64) -> f64 {
        let squeezed: f64 = SQUEEZED_PARTS.iter().map(|part| part.share).sum();
        PINS.share + PAST_REQUESTS.share * squeeze.sqrt() + squeezed * squeeze
    }

    #[test]
    fn a_checkpoint_with_every_part_full_fits_the_room() {
        assert!(checkpoint_share(SQUEEZES[0]) <= 1.0);
    }

    #[test]
    fn the_third_pass_reaches_the_target_with_its_tail() {
        assert!(checkpoint_share(SQUEEZES[2]) + MOST_TAIL_SHARE * SQUEEZES[2] <= TARGET.share);
    }

    #[test]
    fn the_last_pass_leaves_a_fifth_of_the_room_beside_an_oversized_request() {
        assert!(checkpoint_share(SQUEEZES[3]) + OVERSIZED_REQUEST.share <= 0.8);
    }

    #[test]
    fn what_a_fold_usually_leaves_is_smaller_than_the_least_request_that_is_folded() {
        assert!(
            (DIGESTS.most + USUAL_WORKING_SET + FOLD_TAIL).0
                < LEAST_REQUEST_TO_FOLD.share(1.0 - LEAST_GAIN).0
        );
    }
}
