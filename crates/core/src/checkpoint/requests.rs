//! Part 2: the user's requests, word for word as far as the budget goes.

use std::fmt::Write;

use super::Allowance;
use super::words::Words;
use crate::cost::share;
use crate::history::{Ix, Node};
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::{digest, frame, text};

const HEADING_TOKENS: Tokens = 12;
const PROPOSAL_CHARS: f64 = 6000.0;
/// Over budget, long pastes shrink before short requests do: rules are usually short.
const PASTE_CHARS: usize = 2400;
const OPENING_CHARS: usize = 200;
/// Past this size, pastes that this many later requests have left behind shrink even where there is room.
const EASY_TOKENS: Tokens = 10_000;
const RECENT_REQUESTS: usize = 10;

pub(super) fn render(scene: &Scene, end: Ix, allowance: Allowance, words: &Words) -> String {
    let history = scene.history;
    let requests = history
        .originals(0..end)
        .map(|(_, node)| node)
        .filter(|n| n.is_request() && !scene.hides(n));
    let (current, past): (Vec<&Node>, Vec<&Node>) =
        requests.partition(|node| Some(node.turn) == history.open_turn());
    // Further passes take less from the user's words than from anything else.
    let shown = shrink(
        &past,
        share(scene.limits.budget(0.25, 32_000), allowance.squeeze.sqrt()),
    );

    let mut part = format!("{}\n", words.requests_preface);
    let omitted = shown.iter().take_while(|text| text.is_none()).count();
    if let [first, .., last] | [first @ last] = &past[..omitted] {
        let _ = writeln!(
            part,
            "\n{}: #{}–#{}",
            words.earlier_requests, first.seq, last.seq
        );
    }
    for (node, text) in past.iter().zip(shown).skip(omitted) {
        part += &entry(node, text.unwrap_or_default(), words.past, words);
    }
    if let Some(node) = proposal(scene, end) {
        let said = frame::quoted(node.said());
        let said = digest::excerpt(&said, allowance.count(PROPOSAL_CHARS)).replace('\n', "\n> ");
        let _ = write!(part, "\n## {} · #{}\n> {said}\n", words.proposal, node.seq);
    }
    let each = allowance.live_request / current.len().max(1) as Tokens;
    for node in current {
        part += &entry(node, &within(node, each), words.current, words);
    }
    part
}

/// What is shown of each past request; `None` where it is left to the search tool.
fn shrink<'a>(past: &[&'a Node], budget: Tokens) -> Vec<Option<&'a str>> {
    let size = |node: &Node, text: Option<&str>| {
        text.map_or(0, |text| HEADING_TOKENS + node.share(text.len()))
    };
    let mut shown: Vec<Option<&str>> = past.iter().map(|node| Some(node.text())).collect();
    let mut total: Tokens = past
        .iter()
        .zip(&shown)
        .map(|(node, text)| size(node, *text))
        .sum();
    let old = (
        past.len().saturating_sub(RECENT_REQUESTS),
        EASY_TOKENS,
        PASTE_CHARS,
    );
    let stages = [old]
        .into_iter()
        .chain([PASTE_CHARS, OPENING_CHARS, 0].map(|chars| (past.len(), budget, chars)));
    for (oldest, budget, chars) in stages {
        for (node, text) in past.iter().zip(&mut shown).take(oldest) {
            if total <= budget {
                break;
            }
            let shorter = (chars > 0).then(|| text::head(node.text(), chars));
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
    let start = tokens::head(node.text(), budget * 3 / 4);
    let end = text::tail(node.text(), start.chars().count() / 3);
    format!(
        "{start}\n[…]\n{}",
        if tokens::count(end) <= budget / 3 {
            end
        } else {
            ""
        }
    )
}

fn entry(node: &Node, shown: &str, state: &str, words: &Words) -> String {
    let mut heading = format!("{} {} · #{} · {state}", words.turn, node.turn, node.seq);
    for (applies, remark) in [
        (shown != node.text(), words.shortened),
        (!node.message.images.is_empty(), words.has_images),
    ] {
        if applies {
            heading.extend([" · ", remark]);
        }
    }
    format!("\n## {heading}\n{shown}\n")
}

/// "Yes, option 2" means nothing without the message that it answers.
fn proposal<'a>(scene: &Scene<'a>, end: Ix) -> Option<&'a Node> {
    let history = scene.history;
    let before = history.open_turn().map_or(history.len(), |_| {
        history.turns().last().map_or(0, |t| t.nodes.start)
    });
    let (ix, node) = history
        .originals(0..before)
        .rfind(|(_, node)| !node.said().is_empty())?;
    (ix < end && !scene.hides(node)).then_some(node)
}
