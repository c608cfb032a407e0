//! Runs a recorded conversation through the engine again, offline, and bills it by the cache model.

mod stage;

use serde_json::{Value, json};

pub use stage::{Stage, Summarize};

use crate::cost::{Reading, Route, share};
use crate::engine::{Conversation, Effect, Engine, Moment};
use crate::history::Nested;
use crate::log::{Body, Message, Role, Usage};
use crate::lookup;
use crate::summary::{self, Answer, Ask, Said};
use crate::tokens::{self, Tokens};
use crate::tools::SEARCH_TOOL;

/// About what a model writes.
const NOTES_TOKENS: Tokens = 3000;
/// Real providers cache in blocks, so a hit may fall a little short without anything having expired.
const FULL_HIT: f64 = 0.9;

/// The conversation as it would have gone with these settings, within the window and output cap of `route`.
///
/// Its steps stay as they were recorded, each with its model. Marks, pins and manual compactions are left out.
pub fn replay(recorded: &Conversation, settings: Value, route: Route) -> Conversation {
    let Conversation { history, meter, .. } = recorded;
    let mut stage = Stage::new(
        history.info.clone(),
        settings,
        route,
        Box::new(placeholder_notes),
    );
    stage.tools = with_our_tools(recorded);
    let (mut readings, mut incoming) = (meter.readings.iter(), Vec::new());
    let mut inherited = Some(history.inherited()).filter(|&nodes| nodes > 0);
    for (ix, node) in history
        .originals(0..history.len())
        .filter(|(_, node)| node.part().is_none())
    {
        if node.turn != stage.engine.conversation.history.last_turn() {
            end_turn(&mut stage, &mut incoming);
            stage.append(Body::TurnStart(node.turn));
        }
        if inherited.take_if(|nodes| ix >= *nodes).is_some() {
            inherit(&mut stage);
        }
        match node.role() {
            Role::Reply(_) => {
                let reading = readings
                    .find(|reading| reading.reply == ix)
                    .expect("the meter reads every reply");
                stage.route.model.clone_from(&meter.models[reading.model]);
                stage.prepare(std::mem::take(&mut incoming));
                recover(&mut stage);
                stage.say(billed(&stage.engine.conversation, recorded, reading));
            }
            Role::Result { call_id, .. } => {
                for Nested { call, failed, .. } in &node.nested {
                    stage.append(Body::Nested {
                        outer: call_id.clone(),
                        call: call.clone(),
                        failed: *failed,
                    });
                }
                stage.say(node.message.clone());
            }
            _ => incoming.push(node.message.clone()),
        }
    }
    end_turn(&mut stage, &mut incoming);
    if inherited.is_some() {
        inherit(&mut stage);
    }
    stage.engine.conversation
}

fn end_turn(stage: &mut Stage, unanswered: &mut Vec<Message>) {
    unanswered.drain(..).for_each(|message| stage.say(message));
    stage.append(Body::TurnEnd);
}

/// Puts all that has happened so far on the parent's bill.
fn inherit(stage: &mut Stage) {
    stage.append(Body::Inherited);
    stage.engine.conversation.book.own.calls.clear();
}

/// The recorded tool schemas, with ours added if the plugin was not installed.
fn with_our_tools(Conversation { history, meter, .. }: &Conversation) -> String {
    let prompt = (0..history.head()).map(|at| history.at(at).text());
    let has_ours = prompt
        .chain([meter.header.tools.as_str()])
        .any(|text| text.contains(SEARCH_TOOL));
    let ours = if has_ours {
        String::new()
    } else {
        json!(lookup::tools()).to_string()
    };
    meter.header.tools.clone() + &ours
}

/// A message that is too large for the window is cut once it is in the log.
fn recover(stage: &mut Stage) {
    for effect in std::mem::take(&mut stage.unhandled) {
        if let Effect::Refuse { failure } = effect {
            let output = stage.boundary(&Moment::Refused { failure });
            stage.announce(&output);
        }
    }
}

/// The reply of a recorded request, with the usage that the request would have now.
fn billed(conversation: &Conversation, recorded: &Conversation, reading: &Reading) -> Message {
    let (Conversation { history, meter, .. }, reply) =
        (conversation, &recorded.history[reading.reply]);
    let reported = reply.reply().and_then(|parts| parts.usage);
    let scaled = |tokens: Tokens| share(tokens, reading.tokens as f64 / reading.size.max(1) as f64);
    let found = match recorded.meter.habits(&meter.header.model).caches_any_prefix {
        true => meter.cache.sent(),
        false => meter.cache.stop_before(history.surface().len()),
    };
    let cached = scaled(meter.prefix(history, found).max(cached_tools(conversation)));
    // Where the real cache had expired, or the provider has none, it would have failed us too.
    let hit = match reported {
        Some(usage) if usage.hit < share(scaled(reading.expected_hit), FULL_HIT) => {
            cached.min(usage.hit)
        }
        // What another conversation left in the cache, such as the system prompt, was there for us too.
        Some(usage) if meter.readings.is_empty() => usage.hit.min(scaled(meter.size(history))),
        _ => cached,
    };
    let mut message = reply.message.clone();
    if let Role::Reply(parts) = &mut message.role {
        let miss = scaled(meter.size(history)).saturating_sub(hit);
        parts.usage = reported.map(|usage| Usage { hit, miss, ..usage });
    }
    message
}

/// The oldest logs keep the system prompt with the tools, so no message marks the end of the head.
fn cached_tools(Conversation { meter, .. }: &Conversation) -> Tokens {
    if meter.readings.is_empty() {
        0
    } else {
        meter.tools_tokens()
    }
}

/// Notes of a usual size. No model is asked, so they say nothing.
pub fn placeholder_notes(engine: &Engine, ask: &Ask) -> Answer {
    let scene = engine.conversation.scene();
    let line = "- A model's notes would stand here, at about this length.\n";
    let lines = NOTES_TOKENS.min(ask.max_tokens * 3 / 4) / tokens::count(line) / 6;
    let text: String = (1..=6)
        .map(|part| format!("## Part {part}\n{}", line.repeat(lines.max(1) as usize)))
        .collect();
    let logged = ask
        .messages
        .iter()
        .take_while(|said| matches!(said, Said::Logged(_)))
        .count();
    let hit = if ask.with_tools {
        scene
            .meter
            .prefix(scene.history, scene.meter.cache.stop_before(logged))
    } else {
        0
    };
    let miss = summary::size(&scene, &ask.messages, ask.with_tools).saturating_sub(hit);
    Answer {
        usage: Some(Usage {
            hit,
            miss,
            output: tokens::count(&text),
        }),
        text,
        ..Answer::default()
    }
}
