//! What the model is shown of new tool results. They have not been sent yet, so the cache does not notice.

use std::sync::Arc;

use tideline_text::preview::{self, Preview, Shape};
use tideline_text::{cut, page};

use super::{Edit, NextRequest, Output, Previewer};
use crate::lookup::{Original, OutputStore};
use crate::marks::View;
use crate::model::{Action, FullText, History, Kind, Node, RECALL_TOOL, Tokens, ToolInvocation};
use crate::policy::PreviewMode;
use crate::policy::budgets::{self, LEAST_RESULT};
use crate::render::{Stamped, results};

/// A shorter repeat costs less than the doubt that a pointer raises.
const POINTER_CHARS: usize = 1200;
/// A result is carried for about this many requests before it is folded.
const CARRIED_REQUESTS: f64 = 50.0;
/// Results that do not fit are cut to well under the limit, so that the next round finds nothing more to cut.
const FITTED_SHARE: f64 = 0.8;

/// The whole of a result that the host cut before logging it. The host stores it under `key`.
#[derive(Clone, Debug)]
pub struct Uncut {
    pub call_id: String,
    pub key: String,
    pub text: Arc<String>,
}

struct Arrival<'a> {
    /// As it is in view.
    node: &'a Node,
    invocation: ToolInvocation<'a>,
    uncut: Option<&'a Uncut>,
    /// What it will be shown as, if not as it is.
    shown: Option<Stamped>,
}

impl Arrival<'_> {
    fn text(&self) -> &str {
        self.uncut
            .map_or(self.node.text(), |uncut| uncut.text.as_str())
    }

    fn tokens(&self) -> Tokens {
        self.shown.as_ref().map_or_else(
            || self.node.tokens(),
            |shown| Tokens::of_message(&shown.text),
        )
    }

    fn into_edit(self, history: &History) -> Option<Edit> {
        let mut shown = match self.shown {
            Some(shown) => shown,
            // The stamp that names the stored text needs a message to stand on.
            None if self.uncut.is_some() || self.node.is(Kind::Fragment) => {
                results::as_the_host_cut_it(history.original_of(self.node))
            }
            None if self.node.message.ill_formed => results::whole(self.node),
            None => return None,
        };
        shown.stamp.full_text = self.uncut.map(|uncut| FullText::Stored {
            key: uncut.key.clone(),
            lines: page::line_count(&uncut.text),
        });
        Some(Edit::result(self.node.handle, shown, true))
    }
}

/// The edits for the results of the newest step. Only valid inside a turn.
pub fn edits(
    next: &NextRequest,
    uncut: &[Uncut],
    outputs: &dyn OutputStore,
    now: u64,
) -> Vec<Edit> {
    let (history, policy) = (next.history(), &next.policy);
    let mut arrivals = newest(history, uncut);
    let mut edits = orphaned_pointers(history);
    let has_started =
        next.theirs(next.size()) >= next.limits.window.share(policy.preview_threshold_ratio);
    if policy.preview != PreviewMode::Off && has_started {
        for arrival in arrivals
            .iter_mut()
            .filter(|arrival| arrival.node.is_original())
        {
            arrival.shown = pointer(next.view(), arrival).or_else(|| preview(next, arrival));
        }
        if policy.preview == PreviewMode::All {
            edits.extend(overdue(next));
        } else if !pays(next, &arrivals, now) {
            arrivals.iter_mut().for_each(|arrival| arrival.shown = None);
        }
    }
    if policy.preview != PreviewMode::Off || policy.is_automatic() {
        fit(next, &mut arrivals, outputs);
    }
    edits.extend(
        arrivals
            .into_iter()
            .filter(|arrival| !arrival.node.is(Kind::Pointer))
            .filter_map(|arrival| arrival.into_edit(history)),
    );
    edits
}

fn newest<'a>(history: &'a History, uncut: &'a [Uncut]) -> Vec<Arrival<'a>> {
    let arrival = |node: &'a Node| {
        let invocation = history.invocation_of(node)?;
        let is_its_own = |uncut: &&Uncut| node.is_original() && uncut.call_id == invocation.call.id;
        Some(Arrival {
            node,
            invocation,
            uncut: uncut.iter().find(is_its_own),
            shown: None,
        })
    };
    let mut arrivals: Vec<Arrival> = history
        .surface()
        .rev()
        .take_while(|node| !node.is_reply())
        .filter_map(arrival)
        .collect();
    arrivals.reverse();
    arrivals
}

fn preview(next: &NextRequest, arrival: &Arrival) -> Option<Stamped> {
    let (history, call) = (next.history(), arrival.invocation.call);
    let previewer = previewer(next);
    if call.name == RECALL_TOOL || !cut::longer_than(arrival.text(), previewer.threshold_chars) {
        return None;
    }
    let is_wanted = || next.log.fetches.was_looked_up(call) || is_repeat(history, arrival);

    let output = Output {
        text: arrival.text(),
        shown_by_host: arrival.node.text().len(),
        action: &call.action,
        holds_reading: arrival
            .node
            .nested
            .iter()
            .any(|nested| nested.call.action.reads()),
        failed: arrival.invocation.status().is_failure(),
        request: next.view().latest_request(),
        is_wanted_whole: next.policy.keeps_whole(call)
            || previewer.mode == PreviewMode::Smart && is_wanted(),
        handle: Some(arrival.node.handle.0),
    };
    previewer.preview(output).map(results::preview)
}

/// Whether the model asks again for what a preview in view stands for. It did not find what it wanted there.
fn is_repeat(history: &History, arrival: &Arrival) -> bool {
    let again = arrival.invocation;
    let lines = arrival.uncut.map_or_else(
        || again.output_lines(),
        |uncut| page::line_count(&uncut.text),
    );
    let previews = history.surface().filter(|node| node.is(Kind::Preview));
    let mut earlier = previews
        .filter_map(|node| history.invocation_of(node))
        .filter(|earlier| earlier.call.is_repeat_of(again.call));
    earlier.any(|earlier| {
        // After an edit or a new request, a run is for news. So is each poll of a job.
        let mut between = history.invocations(earlier.reply.id.next()..again.reply.id);
        let is_same_question = again.call.action != Action::Other
            && earlier.reply.turn == again.reply.turn
            && between.all(|made| made.action().files_changed().is_empty());
        is_same_question || earlier.output_lines() == lines
    })
}

fn previewer(next: &NextRequest) -> Previewer {
    Previewer::new(
        &next.policy,
        next.limits.trigger.saturating_sub(next.limits.fixed),
    )
}

/// The results behind the pointers in view whose twin is no longer there.
fn orphaned_pointers(history: &History) -> Vec<Edit> {
    let pointers = history.surface().filter(|node| node.is(Kind::Pointer));
    let restore = |pointer: &Node| {
        let original = history.original_of(pointer);
        let has_twin = history.surface().any(|twin| is_twin(twin, original));
        (!has_twin).then(|| Edit::result(pointer.handle, results::whole(original), true))
    };
    pointers.filter_map(restore).collect()
}

fn is_twin(twin: &Node, result: &Node) -> bool {
    twin.id < result.id && twin.is_result() && twin.is_original() && twin.text() == result.text()
}

/// Stands for a result whose twin the model still sees whole.
fn pointer(view: View, arrival: &Arrival) -> Option<Stamped> {
    let (history, node) = (view.history, arrival.node);
    if !cut::longer_than(node.text(), POINTER_CHARS)
        || arrival.uncut.is_some()
        || !node.message.images.is_empty()
    {
        return None;
    }
    let twin = history
        .surface()
        .rev()
        .filter(|twin| is_twin(twin, node))
        .find(|twin| !view.hides(twin))?;
    let is_same_call = history
        .invocation_of(twin)?
        .call
        .is_repeat_of(arrival.invocation.call);
    Some(results::pointer(node.handle, twin.handle, is_same_call))
}

/// Under `preview: all`, a recall is whole for one step, and results that waited for the threshold are cut now.
fn overdue(next: &NextRequest) -> Vec<Edit> {
    let (history, policy) = (next.history(), &next.policy);
    let seen = history
        .surface()
        .filter(|node| node.step < history.steps() && node.is_result() && node.is_original());
    let is_kept = |node: &Node| {
        history
            .invocation_of(node)
            .is_some_and(|made| policy.keeps_whole(made.call))
    };
    let oversized = seen.filter(|node| {
        cut::longer_than(node.text(), policy.prune_threshold_chars) && !is_kept(node)
    });
    let edit = |node: &Node| {
        let text = preview::plain(node.text(), Some(node.handle.0), previewer(next).shape);
        Edit::result(node.handle, results::preview(text), true)
    };
    oversized.map(edit).collect()
}

/// With a system or tool update pending, any edit loses the whole cache. Previews must then save more than that.
fn pays(next: &NextRequest, arrivals: &[Arrival], now: u64) -> bool {
    let (log, prices) = (next.log, next.policy.prices);
    let must_edit = arrivals
        .iter()
        .any(|arrival| arrival.uncut.is_some() || arrival.node.message.ill_formed);
    if must_edit || !log.has_pending_update() || next.cache_is_cold(now) {
        return true;
    }
    let saved: Tokens = arrivals
        .iter()
        .map(|arrival| arrival.node.tokens().saturating_sub(arrival.tokens()))
        .sum();
    let lost = log.prefix(log.cache.sent()).as_f64() * next.profile().cache.hit_rate;
    saved.as_f64() * (prices.write + prices.hit * CARRIED_REQUESTS)
        >= lost * (prices.write - prices.hit)
}

/// Cuts the largest results evenly where they would not fit even beside a compacted history.
fn fit(next: &NextRequest, arrivals: &mut [Arrival], outputs: &dyn OutputStore) {
    let limits = next.limits;
    let logged: Tokens = arrivals.iter().map(|arrival| arrival.node.tokens()).sum();
    let older = next
        .size()
        .saturating_sub(logged + limits.fixed)
        .min(limits.budget(budgets::HISTORY_BESIDE_NEW_RESULTS));
    let room = limits.ceiling.saturating_sub(limits.fixed + older);
    if arrivals.iter().map(Arrival::tokens).sum::<Tokens>() <= room {
        return;
    }
    let mut room = room.share(FITTED_SHARE);
    let mut smallest_first: Vec<&mut Arrival> = arrivals.iter_mut().collect();
    smallest_first.sort_by_cached_key(|arrival| arrival.tokens());
    for (left, arrival) in (1..=smallest_first.len() as u64).rev().zip(smallest_first) {
        let portion = (room / left).max(LEAST_RESULT);
        if arrival.tokens() > portion + LEAST_RESULT {
            let original = next.history().original_of(arrival.node);
            let excerpt = match arrival.uncut {
                Some(uncut) => ends(&uncut.text, original, portion),
                None => ends(&Original::of(original, outputs).text, original, portion),
            };
            if Tokens::of_message(&excerpt.text) < arrival.tokens() {
                arrival.shown = Some(results::preview(excerpt));
            }
        }
        room = room.saturating_sub(arrival.tokens());
    }
}

fn ends(text: &str, original: &Node, budget: Tokens) -> Preview {
    let chars = budget.head(text).chars().count();
    preview::plain(
        text,
        Some(original.handle.0),
        Shape {
            head_chars: chars * 4 / 5,
            tail_chars: chars / 5,
        },
    )
}
