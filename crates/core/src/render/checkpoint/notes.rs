//! Part 5: which notes a checkpoint carries, and what they cover.

use crate::marks::View;
use crate::model::{History, Node, NodeId, Notes, Role, Tokens, Turns};
use crate::render::frame;

/// A checkpoint's notes. All of another engine's checkpoint counts as notes, if it starts at the top.
pub fn of(history: &History, checkpoint: &Node) -> Option<Notes> {
    if !matches!(checkpoint.role(), Role::Foreign) {
        return checkpoint.stamp()?.notes.clone();
    }
    if !history
        .originals(NodeId::FIRST..checkpoint.covers.start)
        .all(Node::is_standing)
    {
        return None;
    }
    Some(Notes {
        text: frame::quoted(checkpoint.body().trim()),
        through: history[checkpoint.covers.last()].message.id.clone(),
        sources: checkpoint.sources.clone(),
        withheld: Turns::new(),
        call: None,
        corrected: false,
    })
}

/// The newest notes whose writer cannot have seen an excluded turn.
pub fn carried(view: View) -> Option<Notes> {
    let mut all = view
        .history
        .checkpoints()
        .rev()
        .filter_map(|checkpoint| of(view.history, checkpoint));
    all.find(|notes| !notes.sources.intersects(view.excluded))
}

/// The first node that the writer of these notes did not see.
pub fn first_unseen(history: &History, notes: Option<&Notes>) -> NodeId {
    notes
        .and_then(|notes| history.by_id(&notes.through))
        .map_or(NodeId::FIRST, |node| node.id.next())
}

/// Whether there are notes, and their writer saw every reply before `end`.
pub fn cover(history: &History, notes: Option<&Notes>, end: NodeId) -> bool {
    notes.is_some()
        && !history
            .originals(first_unseen(history, notes)..end)
            .any(Node::is_reply)
}

/// The notes within `budget`. Every section keeps its first points, so the next step is never the part to go.
pub(super) fn trimmed(notes: &str, budget: Tokens) -> String {
    if Tokens::count(notes) <= budget {
        return notes.to_owned();
    }
    let lines: Vec<&str> = notes.lines().collect();
    let mut sections: Vec<String> = lines
        .chunk_by(|_, next| !next.starts_with('#'))
        .map(|run| run.join("\n"))
        .collect();
    let mut shortest_first: Vec<&mut String> = sections.iter_mut().collect();
    shortest_first.sort_by_key(|section| section.len());
    let mut room = budget;
    for (left, section) in (1..=shortest_first.len() as u64).rev().zip(shortest_first) {
        let kept = (room / left).head(section);
        room = room.saturating_sub(Tokens::count(kept));
        if kept.len() < section.len() {
            let whole_lines = kept
                .rsplit_once('\n')
                .map(|(lines, _)| lines)
                .filter(|lines| lines.contains('\n'));
            *section = format!("{} …", whole_lines.unwrap_or(kept));
        }
    }
    sections.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_spares_short_sections() {
        let long = format!(
            "## Done\n{}## Next step\n- Run the tests.",
            "- One more module.\n".repeat(500)
        );
        let short = trimmed(&long, Tokens(100));
        assert!(
            Tokens::count(&short) <= Tokens(105)
                && short.ends_with("…\n## Next step\n- Run the tests."),
            "{short}"
        );
    }
}
