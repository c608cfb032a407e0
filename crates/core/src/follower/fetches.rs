//! What the model has had to fetch back. We cut less of that kind for the rest of the conversation.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Action, Call, History, Node, NodeId};

/// Where each compaction has brought on this many fetches, a fold leaves twice as much.
const FETCHES_TO_DOUBLE: f64 = 4.0;
const MOST_CAUTION: f64 = 3.0;

#[derive(Debug, Default)]
pub struct Fetches {
    /// The [families](Call::family) of the calls whose previews were looked up.
    families: FxHashSet<String>,
    /// The files that were read again unchanged, after their text had left the view.
    files: FxHashSet<String>,
    /// How often folded text was looked up or read again.
    folded: u32,
    compactions: u32,
    /// By file, the result that last showed it.
    last_read: FxHashMap<String, NodeId>,
}

impl Fetches {
    /// Takes a result as it is logged.
    pub(super) fn take(&mut self, history: &History, result: &Node) {
        let Some(made) = history.invocation_of(result) else {
            return;
        };
        let found = result.stamp().into_iter().flat_map(|stamp| &stamp.found);
        let found: Vec<&Node> = found
            .filter_map(|&handle| history.by_handle(handle))
            .collect();
        for previewed in found.iter().filter(|node| node.was_previewed) {
            self.families.extend(
                history
                    .invocation_of(previewed)
                    .map(|made| made.call.family().to_owned()),
            );
        }
        self.folded += u32::from(
            found
                .iter()
                .any(|node| node.is_original() && history.is_folded(node.id)),
        );

        if matches!(made.action(), Action::Read { .. } | Action::Shell(_))
            && let [file] = made.action().files_read()
        {
            let earlier = self
                .last_read
                .insert(file.clone(), result.id)
                .map(|id| &history[id]);
            if earlier.is_some_and(|earlier| {
                earlier.body() == result.body() && history.is_folded(earlier.id)
            }) {
                self.files.insert(file.clone());
                self.folded += 1;
            }
        }
    }

    /// Whether the preview of a call like this one was not enough.
    pub fn was_looked_up(&self, call: &Call) -> bool {
        self.families.contains(call.family())
    }

    pub fn was_read_again(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    pub(super) fn count_compaction(&mut self) {
        self.compactions += 1;
    }

    /// How often folded text has been fetched back, for each compaction so far.
    pub fn per_compaction(&self) -> f64 {
        f64::from(self.folded) / f64::from(self.compactions.max(1))
    }

    /// By what factor a fold leaves more than usual in view.
    pub fn caution(&self) -> f64 {
        (1.0 + self.per_compaction() / FETCHES_TO_DOUBLE).min(MOST_CAUTION)
    }
}
