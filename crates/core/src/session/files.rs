//! Has the host look at the disk before we write of files.

use rustc_hash::FxHashSet;

use super::{Effect, Output};
use crate::model::NodeId;
use crate::plan::NextRequest;
use crate::render::working_set;

/// A larger file is data, and the step would wait while it is read.
const MOST_FILE_BYTES: usize = 1 << 20;
/// More than a checkpoint lists.
const MOST_PROBED: usize = 200;

/// Asks for the files that a working set and a checkpoint are checked against. False if that took this round.
pub(super) fn knows_files(next: &NextRequest, out: &mut Output) -> bool {
    if next.disk.is_some() {
        return true;
    }
    let (paths, history) = (working_set::paths(next.view()), next.history());
    if paths.is_empty() {
        return true;
    }
    let mut asked: FxHashSet<&String> = paths.iter().collect();
    let changed = history
        .invocations(NodeId::FIRST..history.end())
        .rev()
        .flat_map(|made| made.action().files_changed());
    let probed = changed
        .filter(|file| asked.insert(file))
        .take(MOST_PROBED)
        .cloned()
        .collect();
    out.effects.push(Effect::ReadFiles {
        paths,
        probed,
        most_bytes: MOST_FILE_BYTES,
    });
    out.again = true;
    false
}
