//! A digest of any length of history, within a budget. The newest steps get the most detail.

use std::ops::Range;

use super::{Detail, Writer};
use crate::history::{Ix, Node};
use crate::scene::Scene;
use crate::tokens::{self, Tokens};

/// The share of the budget that is held back for detail before older steps get their first line.
const DETAIL_SHARE: f64 = 0.4;

/// The originals in `range`, without excluded turns, in about `budget` tokens.
pub fn transcript(
    scene: &Scene,
    range: Range<Ix>,
    most: Detail,
    budget: Tokens,
    with_requests: bool,
) -> String {
    let history = scene.history;
    let mut entries: Vec<(Ix, String)> = Vec::new();
    let (mut spent, mut omitted) = (0, None);
    let mut writer = Writer::new(scene);
    let is_told = |node: &Node| !node.is_result() && (with_requests || !node.is_request());
    for (ix, node) in history
        .originals(range.clone())
        .rev()
        .filter(|(_, node)| is_told(node))
    {
        let entry = writer.entry(ix, Detail::Brief);
        let size = tokens::estimate(&entry);
        if spent + size > crate::cost::share(budget, 1.0 - DETAIL_SHARE) {
            omitted = Some(node.seq);
            break;
        }
        spent += size;
        entries.push((ix, entry));
    }
    'levels: for detail in [Detail::Full, Detail::Rich]
        .into_iter()
        .filter(|&detail| detail <= most)
    {
        let mut writer = Writer::new(scene);
        for (ix, entry) in &mut entries {
            let fuller = writer.entry(*ix, detail);
            spent = spent + tokens::estimate(&fuller) - tokens::estimate(entry);
            if spent > budget {
                break 'levels;
            }
            *entry = fuller;
        }
    }
    let mut lines = omitted.map_or(String::new(), |last| {
        format!(
            "(#{} to #{last} are not shown here; search_history and recall reach them.)\n",
            history[range.start].seq
        )
    });
    let mut turn = None;
    for (ix, entry) in entries.iter().rev().filter(|(_, entry)| !entry.is_empty()) {
        if turn.replace(history[*ix].turn) != Some(history[*ix].turn) {
            lines += &format!("Turn {}\n", history[*ix].turn);
        }
        lines += entry;
    }
    lines
}
