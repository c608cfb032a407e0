//! A digest of any length of history, within a budget. The newest steps get the most detail.

use super::{Detail, Line, Writer, join};
use crate::marks::View;
use crate::model::{History, Node, NodeId, Span, Tokens};
use crate::render::{Text, frame};

/// The share of the budget that is held back for detail before older steps get their first line.
const DETAIL_SHARE: f64 = 0.4;

#[derive(Clone, Copy, PartialEq)]
pub enum Requests {
    Told,
    /// The reader has them elsewhere.
    LeftOut,
}

/// The conversation as a message, for a model that cannot be shown the messages themselves.
pub fn retell(view: View, originals: Span<NodeId>, budget: Tokens) -> String {
    let log = transcript(view, originals, budget, Requests::Told);
    frame::wrap(
        "digest",
        &format!(
            "A log of the conversation between the user and you, the agent.\n{}",
            log.as_str()
        ),
    )
}

/// The originals that the view admits, in about `budget` tokens.
pub fn transcript(view: View, originals: Span<NodeId>, budget: Tokens, requests: Requests) -> Text {
    let history = view.history;
    let is_told =
        |node: &&Node| !node.is_result() && (requests == Requests::Told || !node.is_request());
    let newest_reply = history
        .originals(originals)
        .rfind(|node| node.is_reply())
        .map(|node| node.id);
    let brief_budget = budget.share(1.0 - DETAIL_SHARE);

    let mut newest_first: Vec<(&Node, Vec<Line>)> = Vec::new();
    let mut spent = Tokens::ZERO;
    let mut text = Text::default();
    let mut writer = Writer::new(view);
    for node in history.originals(originals).rev().filter(is_told) {
        let mut lines = writer.lines_of(node, Detail::Brief);
        let fits = spent + size(&lines) <= brief_budget;
        if !fits && Some(node.id) == newest_reply && !node.calls().is_empty() {
            lines = shortened(history, node, lines, brief_budget.saturating_sub(spent));
        } else if !fits {
            let (first, last) = (history[originals.start].handle, node.handle);
            text.push(&format!(
                "({first} to {last} are not shown here; search_history and recall reach them.)\n"
            ));
            break;
        }
        spent += size(&lines);
        newest_first.push((node, lines));
    }

    let mut writer = Writer::new(view);
    for (node, lines) in &mut newest_first {
        let fuller = writer.lines_of(node, Detail::Full);
        let others = spent - size(lines);
        spent = others + size(&fuller);
        if spent <= budget {
            *lines = fuller;
            continue;
        }
        // However wide the last step was, the model must know that it ran.
        if Some(node.id) == newest_reply && !node.calls().is_empty() {
            *lines = shortened(history, node, fuller, budget.saturating_sub(others));
        }
        break;
    }

    let mut turn = None;
    for (node, lines) in newest_first
        .iter()
        .rev()
        .filter(|(_, lines)| !lines.is_empty())
    {
        if turn != Some(node.turn) {
            turn = Some(node.turn);
            text.push(&format!("Turn {}\n", node.turn));
        }
        text.append(&join(lines));
    }
    text
}

fn size(lines: &[Line]) -> Tokens {
    lines.iter().map(|line| Tokens::estimate(&line.text)).sum()
}

/// The first lines of a step that fit, and one that accounts for all its calls.
fn shortened(history: &History, reply: &Node, mut lines: Vec<Line>, budget: Tokens) -> Vec<Line> {
    let results = || reply.results.iter().flatten().map(|&id| history[id].handle);
    let mut text = format!(
        "{} This step made {} calls, too much to list here.",
        reply.handle,
        reply.calls().len()
    );
    if let Some((first, last)) = results().min().zip(results().max()) {
        text += &format!(
            " Their results are in recall \"{first}-{last}\"; search_history finds one among them."
        );
    }
    let summary = Line {
        handle: reply.handle,
        text: text + "\n",
        sources: reply.sources.clone(),
    };
    let mut spent = Tokens::estimate(&summary.text);
    let fitting = lines.iter().take_while(|line| {
        spent += Tokens::estimate(&line.text);
        spent <= budget
    });
    lines.truncate(fitting.count());
    lines.push(summary);
    lines
}
