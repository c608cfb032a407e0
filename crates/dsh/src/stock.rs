//! What DSH does without Tideline.

use tideline_analysis::Baseline;
use tideline_core::model::Tokens;
use tideline_core::provider::Route;

/// The plugins that Tideline replaces. They compete with it while they are installed.
pub const RIVALS: [&str; 3] = [
    "dsh-context-compactor",
    "dsh-context-compaction-optimizer",
    "dsh-context-guard",
];

const THRESHOLD: f64 = 0.8;
const HEADROOM: Tokens = Tokens(65_536);
const TAIL: f64 = 0.16;
/// About what its summarizer writes.
const SUMMARY: Tokens = Tokens(3000);

/// How DSH 0.2.1's own engine compacts on this route.
pub fn baseline(route: &Route) -> Baseline {
    let window = route
        .window
        .map_or(Tokens::MAX / 2, |window| Tokens(window.0));
    let capacity = window.saturating_sub(Tokens(route.max_tokens.unwrap_or_default().0));
    // In a small window it compacts only after a refusal.
    let trigger = if capacity < HEADROOM {
        capacity
    } else {
        (capacity - HEADROOM).min(window.share(THRESHOLD))
    };
    Baseline {
        trigger,
        tail: window.share(TAIL).min(trigger / 2),
        summary: SUMMARY,
    }
}

/// About the most of one result that DSH shows the model. Of a longer one it keeps the two ends.
pub const MOST_RESULT_BYTES: usize = 50_000;
