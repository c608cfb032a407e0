//! Part 2: the user's requests, word for word as far as the budget goes.

use tideline_text::cut;

use super::Allowance;
use super::words::Words;
use crate::marks::View;
use crate::model::{Node, NodeId, Tokens};
use crate::policy::budgets;
use crate::render::{Text, frame};

const HEADING_TOKENS: Tokens = Tokens(12);
const PROPOSAL_CHARS: usize = 6000;
/// Over budget, long pastes shrink before short requests do: rules are usually short.
const PASTE_CHARS: usize = 2400;
const OPENING_CHARS: usize = 200;
/// Pastes that this many later requests have left behind are old.
const RECENT_REQUESTS: usize = 10;

pub(super) fn render(view: View, end: NodeId, allowance: &Allowance, words: &Words) -> Text {
    let history = view.history;
    let requests = history
        .originals(NodeId::FIRST..end)
        .filter(|node| node.is_request() && !view.hides(node));
    let (current, past): (Vec<&Node>, Vec<&Node>) =
        requests.partition(|node| Some(node.turn) == history.open_turn());
    // Further passes take less from the user's words than from anything else.
    let shown = shrink(
        &past,
        allowance
            .limits
            .budget(budgets::PAST_REQUESTS)
            .share(allowance.squeeze.sqrt()),
    );

    let mut text = Text::from(format!("{}\n", words.requests_preface));
    let omitted = &past[..shown.iter().take_while(|words| words.is_none()).count()];
    if let Some((first, last)) = omitted.first().zip(omitted.last()) {
        text.push(&format!(
            "\n{}: {}–{}\n",
            words.earlier_requests, first.handle, last.handle
        ));
    }
    for (node, shown) in past.iter().zip(shown).skip(omitted.len()) {
        add_request(
            &mut text,
            node,
            shown.unwrap_or_default(),
            words.past,
            words,
        );
    }
    if let Some(node) = proposal(view, end) {
        let said = frame::quoted(node.said());
        let said = cut::excerpt(&said, allowance.count(PROPOSAL_CHARS)).replace('\n', "\n> ");
        text.push_about(
            node.handle,
            &format!("\n## {} · {}\n> {said}\n", words.proposal, node.handle),
        );
    }
    let each = allowance.current_request / current.len().max(1) as u64;
    for node in current {
        add_request(&mut text, node, &within(node, each), words.current, words);
    }
    text
}

/// What is shown of each past request; `None` where it is left to the search tool.
fn shrink<'a>(past: &[&'a Node], budget: Tokens) -> Vec<Option<&'a str>> {
    let size = |node: &Node, text: Option<&str>| {
        text.map_or(Tokens::ZERO, |text| {
            HEADING_TOKENS + node.tokens_in(text.len())
        })
    };
    let mut shown: Vec<Option<&str>> = past.iter().map(|node| Some(node.text())).collect();
    let mut total: Tokens = past
        .iter()
        .zip(&shown)
        .map(|(node, text)| size(node, *text))
        .sum();
    let stages = [
        (
            past.len().saturating_sub(RECENT_REQUESTS),
            budgets::PAST_REQUESTS_WITH_OLD_PASTES,
            Some(PASTE_CHARS),
        ),
        (past.len(), budget, Some(PASTE_CHARS)),
        (past.len(), budget, Some(OPENING_CHARS)),
        (past.len(), budget, None),
    ];
    for (oldest, budget, chars) in stages {
        for (node, text) in past.iter().zip(&mut shown).take(oldest) {
            if total <= budget {
                break;
            }
            let shorter = chars.map(|chars| cut::head(node.text(), chars));
            total -= size(node, *text) - size(node, shorter);
            *text = shorter;
        }
    }
    shown
}

/// The whole request, or its start and end where it is larger than the window.
fn within(node: &Node, budget: Tokens) -> String {
    if node.tokens() <= budget {
        return node.text().to_owned();
    }
    let start = budget.share(0.75).head(node.text());
    let end = cut::tail(node.text(), start.chars().count() / 3);
    format!(
        "{start}\n[…]\n{}",
        if Tokens::count(end) <= budget / 3 {
            end
        } else {
            ""
        }
    )
}

fn add_request(text: &mut Text, node: &Node, shown: &str, state: &str, words: &Words) {
    let mut heading = format!("{} {} · {} · {state}", words.turn, node.turn, node.handle);
    if shown != node.text() {
        heading.extend([" · ", words.shortened]);
    }
    if !node.message.images.is_empty() {
        heading.extend([" · ", words.has_images]);
    }
    text.push(&format!("\n## {heading}\n"));
    text.push_about(node.handle, shown);
    text.push("\n");
}

/// "Yes, option 2" means nothing without the message that it answers.
fn proposal(view: View<'_>, end: NodeId) -> Option<&Node> {
    let history = view.history;
    let open = history.open_turn().and_then(|number| history.turn(number));
    let before = open.map_or(history.end(), |turn| turn.nodes.start);
    let last_said = history
        .originals(NodeId::FIRST..before)
        .rfind(|node| !node.said().is_empty());
    last_said.filter(|node| node.id < end && !view.hides(node))
}
