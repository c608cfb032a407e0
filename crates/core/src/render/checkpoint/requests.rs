//! Part 2: the user's requests, goals, answers and approved plans, word for word as far as the budget goes.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tideline_text::cut;

use super::Allowance;
use super::words::Words;
use crate::marks::View;
use crate::model::{Node, NodeId, Tokens, UserWords};
use crate::policy::budgets;
use crate::render::{Text, frame};

const HEADING_TOKENS: Tokens = Tokens(12);
const PROPOSAL_CHARS: usize = 6000;
const QUESTION_CHARS: usize = 1000;
/// Over budget, long pastes shrink to this before short requests do: rules are usually short.
const PASTE_CHARS: usize = 2400;
const LEAST_CHARS: usize = 240;

/// One thing that the user said.
struct Said<'a> {
    node: &'a Node,
    /// What it is, unless it is a request.
    label: Option<&'static str>,
    question: &'a str,
    text: Cow<'a, str>,
    tokens: Tokens,
}

pub(super) fn render(view: View, end: NodeId, allowance: &Allowance, words: &Words) -> Text {
    let open_turn = view.history.open_turn();
    let (current, past): (Vec<Said>, Vec<Said>) = all_said(view, end, words)
        .into_iter()
        .partition(|said| Some(said.node.turn) == open_turn);
    // Further passes take less from the user's words than from anything else.
    let lengths = shrink(
        &past,
        allowance
            .limits
            .budget(budgets::PAST_REQUESTS)
            .share(allowance.squeeze.sqrt()),
    );

    let mut text = Text::from(format!("{}\n", words.requests_preface));
    let omitted = &past[..lengths.iter().take_while(|&&chars| chars == 0).count()];
    if let Some((first, last)) = omitted.first().zip(omitted.last()) {
        text.push(&format!(
            "\n{}: {}–{}\n",
            words.earlier_requests, first.node.handle, last.node.handle
        ));
    }
    for (said, chars) in past.iter().zip(lengths).skip(omitted.len()) {
        add(
            &mut text,
            said,
            &both_ends(&said.text, chars),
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
    for said in &current {
        add(&mut text, said, &within(said, each), words.current, words);
    }
    text
}

fn all_said<'a>(view: View<'a>, end: NodeId, words: &Words) -> Vec<Said<'a>> {
    let mut newest_first = Vec::new();
    // Each round restates its goal, and the last time is enough.
    let mut goals = FxHashSet::default();
    for node in view
        .history
        .originals(NodeId::FIRST..end)
        .rev()
        .filter(|node| !view.hides(node))
    {
        let said = |label, question, text: Cow<'a, str>| Said {
            node,
            label: Some(label),
            question,
            tokens: Tokens::count(&text),
            text,
        };
        if node.is_request() {
            newest_first.push(Said {
                node,
                label: None,
                question: "",
                text: node.text().into(),
                tokens: node.tokens(),
            });
        }
        newest_first.extend(node.message.user_words.iter().rev().filter_map(
            |spoken| match spoken {
                UserWords::Goal(goal) => goals.insert(goal).then(|| {
                    said(
                        if is_the_models(view, goal) {
                            words.own_goal
                        } else {
                            words.goal
                        },
                        "",
                        frame::defused(goal),
                    )
                }),
                UserWords::Answer { question, answer } => {
                    Some(said(words.answer, question, frame::defused(answer)))
                }
                UserWords::ApprovedPlan(plan) => Some(said(words.plan, "", frame::defused(plan))),
            },
        ));
    }
    newest_first.reverse();
    newest_first
}

/// A model can set a goal too, and its wording has no more authority for that.
fn is_the_models(view: View, goal: &str) -> bool {
    let states_it = |words: &UserWords| matches!(words, UserWords::Goal(stated) if stated == goal);
    let first_round = view
        .history
        .all_originals()
        .find(|node| node.message.user_words.iter().any(states_it));
    let before = view
        .history
        .invocations(NodeId::FIRST..first_round.map_or(NodeId::FIRST, |node| node.id));
    before
        .filter(|made| made.worked())
        .any(|made| made.call.args.iter().any(|(_, value)| value.trim() == goal))
}

/// How many characters are shown of each; 0 where it is left to the search tool. The oldest shrink first.
fn shrink(past: &[Said], budget: Tokens) -> Vec<usize> {
    let size = |said: &Said, chars: usize| match chars {
        0 => Tokens::ZERO,
        _ => {
            HEADING_TOKENS
                + said.tokens * cut::head(&said.text, chars).len() as u64
                    / said.text.len().max(1) as u64
        }
    };
    let mut lengths = vec![usize::MAX; past.len()];
    let mut total: Tokens = past.iter().map(|said| size(said, usize::MAX)).sum();
    for shorter in [PASTE_CHARS, LEAST_CHARS, 0] {
        for (said, chars) in past.iter().zip(&mut lengths) {
            if total <= budget {
                return lengths;
            }
            total -= size(said, *chars) - size(said, shorter);
            *chars = shorter;
        }
    }
    lengths
}

/// People write their own words before or after what they paste.
fn both_ends(text: &str, chars: usize) -> Cow<'_, str> {
    if !cut::longer_than(text, chars) {
        return text.into();
    }
    format!(
        "{}\n[…]\n{}",
        cut::head(text, chars / 2),
        cut::tail(text, chars / 2)
    )
    .into()
}

/// All of it, or its ends where it is larger than the window.
fn within<'a>(said: &'a Said, budget: Tokens) -> Cow<'a, str> {
    if said.tokens <= budget {
        return said.text.as_ref().into();
    }
    let mut chars = budget.head(&said.text).chars().count();
    // Its end may be denser than its start.
    while chars > 0 && Tokens::count(&both_ends(&said.text, chars)) > budget {
        chars = chars * 3 / 4;
    }
    both_ends(&said.text, chars)
}

fn add(text: &mut Text, said: &Said, shown: &str, state: &str, words: &Words) {
    let node = said.node;
    let mut heading = format!("{} {} · {} · {state}", words.turn, node.turn, node.handle);
    let shortened = (shown != said.text).then_some(words.shortened);
    let images = (!node.message.images.is_empty()).then_some(words.has_images);
    for remark in [said.label, shortened, images].into_iter().flatten() {
        heading.extend([" · ", remark]);
    }
    text.push(&format!("\n## {heading}\n"));
    if !said.question.is_empty() {
        text.push(&format!(
            "> {}: {}\n",
            words.you_asked,
            cut::opening(&frame::quoted(said.question), QUESTION_CHARS)
        ));
    }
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
