//! Runs a recorded conversation through the engine again, offline, and bills it by the cache model.

use serde_json::json;
use tideline_core::follower::{Follower, Step};
use tideline_core::lookup;
use tideline_core::model::{Body, Message, NodeId, Position, ProviderTokens, Role, Tokens, Usage};
use tideline_core::provider::Route;
use tideline_core::session::{Answer, Ask, Conversation, MemoryHost, Moment, Said};

/// About what a model writes.
const NOTES_TOKENS: u64 = 3000;
/// Real providers cache in blocks, so a hit may fall a little short without anything having expired.
const FULL_HIT: f64 = 0.9;

/// The conversation as it would have gone with its settings, within the window and output cap of `route`.
///
/// Its steps stay as they were recorded, each with its model. Marks, pins and manual compactions are left out.
pub fn replay(recorded: &Conversation, route: Route) -> Conversation {
    let (log, history) = (&recorded.log, &recorded.log.history);
    let mut host = MemoryHost::new(
        history.info.clone(),
        recorded.settings.clone(),
        route,
        Box::new(placeholder_notes),
    );
    host.tools.clone_from(&log.header.tools);
    if !log.offers_our_tools() {
        host.tools += &json!(lookup::tools()).to_string();
    }
    let (mut steps, mut incoming) = (log.steps.iter(), Vec::new());
    let mut is_inheriting = history.first_own() > NodeId::FIRST;
    for node in history.all_originals().filter(|node| !node.is_ours()) {
        host.now = node.time;
        if node.turn != host.history().last_turn() {
            end_turn(&mut host, &mut incoming);
            host.append(Body::TurnStart(node.turn));
        }
        if is_inheriting && node.id >= history.first_own() {
            is_inheriting = false;
            inherit(&mut host);
        }
        match node.role() {
            Role::Reply(_) => {
                let step = steps.next().expect("every reply is a step");
                // The request went out when the message before its reply was logged.
                host.now = history
                    .nodes(NodeId::FIRST..node.id)
                    .next_back()
                    .map_or(node.time, |before| before.time);
                host.route.model.clone_from(&step.model);
                send_request(&mut host, std::mem::take(&mut incoming));
                host.now = node.time;
                host.say(billed(&host.engine.conversation.log, log, step));
            }
            Role::Result(result) => {
                for nested in &node.nested {
                    host.append(Body::Nested {
                        outer: result.call_id.clone(),
                        nested: Box::new(nested.clone()),
                    });
                }
                host.say(node.message.clone());
            }
            _ => incoming.push(node.message.clone()),
        }
    }
    end_turn(&mut host, &mut incoming);
    if is_inheriting {
        inherit(&mut host);
    }
    host.engine.conversation
}

fn end_turn(host: &mut MemoryHost, unanswered: &mut Vec<Message>) {
    for message in unanswered.drain(..) {
        host.say(message);
    }
    host.append(Body::TurnEnd);
}

/// Puts all that has happened so far on the parent's bill.
fn inherit(host: &mut MemoryHost) {
    host.append(Body::Inherited);
    host.engine.conversation.records.own.calls.clear();
}

fn send_request(host: &mut MemoryHost, incoming: Vec<Message>) {
    // A message that is too large for the window is cut once it is in the log.
    if let Some(failure) = host.prepare(incoming).refusal {
        let changes = host.boundary(&Moment::Refused { failure });
        host.log_header(&changes);
    }
}

/// The reply of a recorded step, with the usage that its request would have now.
fn billed(log: &Follower, recorded: &Follower, step: &Step) -> Message {
    let scale = step.provider_size.as_f64() / step.size.as_f64().max(1.0);
    let theirs = |tokens: Tokens| ProviderTokens(tokens.share(scale).0);
    let found = if recorded.profile(&step.model).cache.finds_any_prefix {
        log.cache.sent()
    } else {
        log.cache.stop_before(log.history.surface_end())
    };
    // The oldest logs keep the system prompt with the tools, so no message marks the end of the head.
    let cached = theirs(log.prefix(found).max(log.tools_tokens()));
    let size = theirs(log.size());

    let mut message = recorded.history[step.reply].message.clone();
    if let (Role::Reply(reply), Some(usage)) = (&mut message.role, step.usage) {
        let hit = if log.steps.is_empty() {
            // What another conversation left in the cache, such as the system prompt, was there for us too.
            usage.hit.min(size)
        } else if usage.hit < theirs(step.expected_hit).share(FULL_HIT) {
            // Where the real cache had expired, or the provider has none, it would have failed us too.
            usage.hit.min(cached)
        } else {
            cached
        };
        let miss = size.saturating_sub(hit);
        let written = if usage.written > ProviderTokens::ZERO {
            miss
        } else {
            ProviderTokens::ZERO
        };
        reply.usage = Some(Usage {
            hit,
            miss,
            written,
            ..usage
        });
    }
    message
}

/// Notes of a usual size. No model is asked, so they say nothing.
fn placeholder_notes(Conversation { log, .. }: &Conversation, ask: &Ask) -> Answer {
    let line = "- A model's notes would stand here, at about this length.\n";
    let lines = NOTES_TOKENS.min(ask.max_tokens.share(0.75).0) / Tokens::count(line).0 / 6;
    let text: String = (1..=6)
        .map(|part| format!("## Part {part}\n{}", line.repeat(lines.max(1) as usize)))
        .collect();
    let logged = ask
        .messages
        .iter()
        .take_while(|said| matches!(said, Said::Logged(_)))
        .count();
    let hit = log.prefix(log.cache.stop_before(Position(logged)));
    let scale = log.profile(&ask.model).scale;
    let usage = Usage {
        hit: scale.theirs(hit),
        miss: scale.theirs(ask.size(log).saturating_sub(hit)),
        output: scale.theirs(Tokens::count(&text)),
        ..Usage::default()
    };
    Answer {
        usage: Some(usage),
        text,
        ..Answer::default()
    }
}
