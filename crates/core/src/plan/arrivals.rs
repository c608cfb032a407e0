//! What the model is shown of new tool results. They have not been sent yet, so the cache does not notice.

use serde::Deserialize;
use ts_rs::TS;

use super::Edit;
use crate::config::PreviewMode;
use crate::cost::share;
use crate::history::{Deed, Ix, Node, message_tokens};
use crate::preview::{self, Content, Shape};
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::tools::{Action, Outcome};
use crate::{frame, text};

/// A shorter repeat costs less than the doubt that a pointer raises.
const POINTER_CHARS: usize = 1200;
/// A result is carried for about this many requests before it is folded.
const CARRIED_REQUESTS: f64 = 50.0;
const LEAST_SHARE: Tokens = 150;

/// The whole of a result that DSH cut before logging it.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Uncut {
    /// Its call.
    pub call_id: String,
    /// Its text. It may be many megabytes, so it travels beside the JSON.
    #[serde(skip)]
    pub text: String,
}

struct Arrival<'a> {
    node: &'a Node,
    deed: Deed<'a>,
    full: &'a str,
    is_restored: bool,
    /// What it will be shown as, if not as it is.
    shown: Option<String>,
}

impl Arrival<'_> {
    fn tokens(&self) -> Tokens {
        self.shown
            .as_deref()
            .map_or_else(|| self.node.tokens(), message_tokens)
    }
}

/// The edits for the results of the newest step. Only valid inside a turn.
pub fn edits(scene: &Scene, uncut: &[Uncut]) -> Vec<Edit> {
    let history = scene.history;
    let mut arrivals = newest(scene, uncut);
    let previews = scene.policy.preview != PreviewMode::Off
        && scene.habits().theirs(scene.size())
            >= share(scene.limits.window, scene.policy.preview_threshold_ratio);
    for arrival in arrivals
        .iter_mut()
        .filter(|arrival| arrival.node.is_original())
    {
        arrival.shown = previews
            .then(|| pointer(scene, arrival).or_else(|| cut(scene, arrival)))
            .flatten();
    }
    let mut edits = if previews { overdue(scene) } else { Vec::new() };
    if !pays(scene, &arrivals) {
        arrivals.iter_mut().for_each(|arrival| arrival.shown = None);
        edits.clear();
    }
    if scene.policy.preview != PreviewMode::Off || scene.policy.engine && scene.policy.auto {
        fit(scene, &mut arrivals);
    }
    for Arrival {
        node,
        deed,
        is_restored,
        shown,
        ..
    } in arrivals
    {
        let original = &history[node.covers.start];
        // A power cut can end the log between a part of a full text and the preview that hides it.
        let is_uncovered = !node.is_original() && frame::part_of_full_text(node.text()).is_some();
        let as_logged = || match is_restored || is_uncovered {
            true => Some(format!(
                "{}{}: DSH left out the middle; recall has the original.]\n{}",
                frame::PREVIEW,
                original.seq,
                original.text()
            )),
            false => node.message.ill_formed.then(|| node.text().to_owned()),
        };
        let restore = is_restored.then(|| deed.call.id.clone());
        edits.extend(shown.or_else(as_logged).map(|text| Edit::Result {
            seq: node.seq,
            text,
            restore,
            keep_images: true,
        }));
    }
    edits
}

fn newest<'a>(scene: &Scene<'a>, uncut: &'a [Uncut]) -> Vec<Arrival<'a>> {
    let history = scene.history;
    let unanswered = history
        .surface()
        .iter()
        .rev()
        .map(|&ix| &history[ix])
        .take_while(|node| node.reply().is_none());
    let mut arrivals: Vec<Arrival> = unanswered
        .filter_map(|node| {
            let deed = history.deed_of(node)?;
            let is_cut = |uncut: &&Uncut| {
                uncut.call_id == deed.call.id && uncut.text.len() > node.text().len()
            };
            let whole = uncut.iter().find(is_cut).filter(|_| node.is_original());
            let full = whole.map_or(deed.output, |uncut| &uncut.text);
            Some(Arrival {
                node,
                deed,
                full,
                is_restored: whole.is_some(),
                shown: None,
            })
        })
        .collect();
    arrivals.reverse();
    arrivals
}

fn shape(scene: &Scene) -> Shape {
    Shape {
        head_chars: scene.policy.prune_head_chars,
        tail_chars: scene.policy.prune_tail_chars,
    }
}

/// The preview of an oversized result, unless the model asked to read it.
fn cut(
    scene: &Scene,
    Arrival {
        node, deed, full, ..
    }: &Arrival,
) -> Option<String> {
    if !text::longer_than(full, scene.policy.prune_threshold_chars) {
        return None;
    }
    let shown = if scene.policy.preview == PreviewMode::All {
        (!is_recall(deed)).then(|| preview::plain(full, Some(node.seq), shape(scene)))?
    } else {
        let content = preview::classify(
            full,
            Outcome::of(deed.action, full, deed.errored).is_failure(),
        );
        is_bulk(node, deed, content)
            .then(|| preview::smart(full, content, Some(node.seq), shape(scene)))?
    };
    (shown.len() < node.text().len()).then_some(shown)
}

fn is_recall(deed: &Deed) -> bool {
    deed.call.name == crate::tools::RECALL_TOOL
}

fn is_bulk(node: &Node, deed: &Deed, content: Content) -> bool {
    let asks_to_read = |action: &Action| match action {
        Action::Shell(shell) => {
            shell.reads && !(shell.runs && matches!(content, Content::FailingLog | Content::Log))
        }
        other => {
            matches!(
                other,
                Action::Read { .. }
                    | Action::Skill
                    | Action::Lookup
                    | Action::Question
                    | Action::Report
            )
        }
    };
    let is_log = matches!(
        content,
        Content::FailingLog | Content::Log | Content::Search | Content::Listing
    );
    if asks_to_read(deed.action)
        || !is_log
            && node
                .nested
                .iter()
                .any(|nested| asks_to_read(&nested.action))
    {
        return false;
    }
    match deed.action {
        Action::Search => true,
        Action::Shell(shell) => shell.searches || !matches!(content, Content::Diff | Content::Code),
        _ => content.is_bulk(),
    }
}

/// Stands for a result whose twin the model still sees.
fn pointer(scene: &Scene, arrival: &Arrival) -> Option<String> {
    let history = scene.history;
    if !text::longer_than(arrival.full, POINTER_CHARS) || !arrival.node.message.images.is_empty() {
        return None;
    }
    // A twin that was cut does not serve a model that asks to read it again.
    let is_as_good = |twin: &Node| {
        twin.is_original()
            || twin.text().starts_with(frame::PREVIEW) && cut(scene, arrival).is_some()
    };
    let earlier = history
        .surface()
        .iter()
        .rev()
        .map(|&ix| &history[ix])
        .filter(|node| node.is_result());
    let twin = earlier
        .filter(|twin| twin.covers.start < arrival.node.covers.start && !scene.hides(twin))
        .find(|twin| history.full_text(twin.covers.start) == arrival.full && is_as_good(twin))?;
    let title = crate::digest::call_title(history, &history.deed_of(twin)?);
    let is_same_call = title == crate::digest::call_title(history, &arrival.deed);
    Some(format!(
        "{}{} is identical to #{}, the result of {} above. If that has left your view, recall has it.]",
        frame::POINTER,
        arrival.node.seq,
        history[twin.covers.start].seq,
        if is_same_call {
            "the same call"
        } else {
            "an earlier call"
        },
    ))
}

/// Under `preview: all`, a recall is whole for one step, and results that waited for the threshold are cut now.
fn overdue(scene: &Scene) -> Vec<Edit> {
    let history = scene.history;
    if scene.policy.preview != PreviewMode::All {
        return Vec::new();
    }
    let seen = history
        .surface()
        .iter()
        .map(|&ix: &Ix| &history[ix])
        .filter(|node| node.step < history.steps());
    let oversized = seen.filter(|node| node.is_result() && node.is_original());
    let edits = oversized
        .filter(|node| text::longer_than(node.text(), scene.policy.prune_threshold_chars))
        .map(|node| {
            let text = preview::plain(node.text(), Some(node.seq), shape(scene));
            Edit::Result {
                seq: node.seq,
                text,
                restore: None,
                keep_images: true,
            }
        });
    edits.collect()
}

/// With a system or tool update pending, any edit loses the whole cache. Previews must then save more than that.
fn pays(scene: &Scene, arrivals: &[Arrival]) -> bool {
    let (history, meter, prices) = (scene.history, scene.meter, scene.policy.prices);
    let must_edit = arrivals
        .iter()
        .any(|arrival| arrival.is_restored || arrival.node.message.ill_formed);
    if must_edit
        || !meter.has_pending_update(history)
        || scene.cache_is_cold()
        || scene.policy.preview == PreviewMode::All
    {
        return true;
    }
    let saved: Tokens = arrivals
        .iter()
        .map(|arrival| arrival.node.tokens().saturating_sub(arrival.tokens()))
        .sum();
    let lost = meter.prefix(history, meter.cache.sent()) as f64 * scene.habits().hit_rate;
    saved as f64 * (prices.miss + prices.hit * CARRIED_REQUESTS)
        >= lost * (prices.miss - prices.hit)
}

/// Cuts the largest results evenly where they would not fit even beside a compacted history.
fn fit(scene: &Scene, arrivals: &mut [Arrival]) {
    let limits = scene.limits;
    let logged: Tokens = arrivals.iter().map(|arrival| arrival.node.tokens()).sum();
    let rest = scene.size().saturating_sub(logged + limits.fixed);
    let mut room = limits
        .ceiling
        .saturating_sub(limits.fixed + rest.min(limits.budget(0.4, Tokens::MAX)));
    if arrivals.iter().map(Arrival::tokens).sum::<Tokens>() <= room {
        return;
    }
    // Well under the limit, so that the next round finds nothing more to cut.
    room = share(room, 0.8);
    let mut by_size: Vec<&mut Arrival> = arrivals.iter_mut().collect();
    by_size.sort_by_cached_key(|arrival| arrival.tokens());
    for (left, arrival) in (1..=by_size.len() as Tokens).rev().zip(by_size) {
        let portion = (room / left).max(LEAST_SHARE);
        if arrival.tokens() > portion + LEAST_SHARE {
            let chars = tokens::head(arrival.full, portion).chars().count();
            let shape = Shape {
                head_chars: chars * 4 / 5,
                tail_chars: chars / 5,
            };
            let excerpt = preview::plain(
                arrival.full,
                Some(scene.history[arrival.node.covers.start].seq),
                shape,
            );
            if message_tokens(&excerpt) < arrival.tokens() {
                arrival.shown = Some(excerpt);
            }
        }
        room = room.saturating_sub(arrival.tokens());
    }
}
