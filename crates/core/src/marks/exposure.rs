//! Whether a message could show the model anything of an excluded turn. Every filter asks here.

use std::sync::LazyLock;

use regex::Regex;

use crate::history::{History, Node};
use crate::log::{Notes, Part, Role, Turns};
use crate::tools::Action;

/// Whether `node` holds, or was derived from, a message of one of these turns.
pub fn exposes(history: &History, node: &Node, excluded: &Turns) -> bool {
    if excluded.is_empty() || node.is_standing() {
        return false;
    }
    let (first, last) = (history.turn_of(node), history[node.covers.end - 1].turn);
    match node.role() {
        Role::Ours(stamp) => {
            let saw = |turns| {
                excluded
                    .range(turns)
                    .any(|turn| !stamp.withheld.contains(turn))
            };
            let pinned = stamp
                .pins
                .iter()
                .filter_map(|key| key.strip_prefix("turn ")?.parse().ok());
            pinned.into_iter().any(|turn: u32| excluded.contains(&turn))
                || stamp
                    .notes
                    .as_ref()
                    .is_some_and(|notes| notes_expose(notes, excluded))
                || match stamp.part {
                    Part::Tombstone | Part::Pins => false,
                    Part::Digest | Part::Caption => saw(first..=last),
                    // These state todos, jobs and files as of their writing, which may come from any earlier turn.
                    Part::WorkingSet | Part::Checkpoint => saw(0..=node.turn),
                }
        }
        Role::Foreign => excluded.range(first..=last).next().is_some(),
        _ => excluded.contains(&first) || looked_up(history, node, excluded),
    }
}

/// Whether the writer of these notes could have seen one of these turns.
pub fn notes_expose(notes: &Notes, excluded: &Turns) -> bool {
    excluded
        .range(..=notes.last_turn)
        .any(|turn| !notes.withheld.contains(turn))
}

/// A search or recall in another turn may have fetched a turn before it was excluded. Its headings name the turns.
fn looked_up(history: &History, node: &Node, excluded: &Turns) -> bool {
    static CITED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"#[0-9]+ · turns? ([0-9]{1,9})(?:-([0-9]{1,9}))? · ").expect("valid")
    });
    let original = &history[node.covers.start];
    let is_lookup = |action: &Action| *action == Action::Lookup;
    let did_look_up = history
        .deed_of(node)
        .is_some_and(|deed| is_lookup(deed.action))
        || original
            .nested
            .iter()
            .any(|nested| is_lookup(&nested.action));
    did_look_up
        && CITED
            .captures_iter(history.full_text(node.covers.start))
            .any(|found| {
                let turn = |group| {
                    found
                        .get(group)
                        .and_then(|digits| digits.as_str().parse::<u32>().ok())
                };
                let first = turn(1).unwrap_or_default();
                excluded
                    .range(first..=turn(2).unwrap_or(first).max(first))
                    .next()
                    .is_some()
            })
}
