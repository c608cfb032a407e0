//! Runs a recorded conversation through the engine again, offline, and bills it by the cache model.

mod stage;

use serde_json::Value;

pub use stage::{Stage, Summarize};

use crate::cost::Route;
use crate::engine::{Conversation, Effect, Engine, Moment};
use crate::history::Node;
use crate::log::{Body, Message, Role, Usage};
use crate::summary::{self, Answer, Ask, Said};
use crate::tokens::{self, Tokens};

/// About what a model writes.
const NOTES_TOKENS: Tokens = 3000;

/// The conversation as it would have gone with these settings on this route. Its steps stay as they were recorded.
pub fn replay(recorded: &Conversation, settings: Value, route: Route) -> Conversation {
    let history = &recorded.history;
    let mut stage = Stage::new(history.info.clone(), settings, route, Box::new(placeholder_notes));
    stage.tools.clone_from(&recorded.meter.header.tools);
    let mut readings = recorded.meter.readings.iter();
    for turn in history.turns() {
        stage.append(Body::TurnStart(turn.number));
        let mut incoming = Vec::new();
        for (ix, node) in history.originals(turn.nodes.clone()).filter(|(_, node)| node.part().is_none()) {
            match node.role() {
                Role::Reply(_) => {
                    stage.prepare(std::mem::take(&mut incoming));
                    recover(&mut stage);
                    let scale =
                        readings.find(|r| r.reply == ix).map_or(1.0, |r| r.tokens as f64 / r.size.max(1) as f64);
                    stage.say(billed(&stage.engine.conversation, node, scale));
                }
                Role::Result { call_id, .. } => {
                    for nested in &node.nested {
                        stage.append(Body::Nested {
                            outer: call_id.clone(),
                            call: nested.call.clone(),
                            failed: nested.failed,
                        });
                    }
                    stage.say(node.message.clone());
                }
                _ => incoming.push(node.message.clone()),
            }
        }
        incoming.into_iter().for_each(|message| stage.say(message));
        stage.append(Body::TurnEnd);
    }
    stage.engine.conversation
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

/// The reply, with the usage that its request would have now. `scale` is the provider's count over ours.
fn billed(conversation: &Conversation, reply: &Node, scale: f64) -> Message {
    let Conversation { history, meter, .. } = conversation;
    let scaled = |tokens: Tokens| crate::cost::share(tokens, scale);
    let hit =
        scaled(meter.prefix(history, meter.cache.stop_before(history.surface().len())).max(cached_tools(conversation)));
    let mut message = reply.message.clone();
    if let Role::Reply(parts) = &mut message.role {
        let output = parts.usage.map_or_else(|| reply.tokens(), |usage| usage.output);
        parts.usage = Some(Usage { hit, miss: scaled(meter.size(history)) - hit, output });
    }
    message
}

/// The oldest logs keep the system prompt with the tools, so no message marks the end of the head.
fn cached_tools(Conversation { meter, .. }: &Conversation) -> Tokens {
    if meter.readings.is_empty() { 0 } else { meter.tools_tokens() }
}

/// Notes of a usual size. No model is asked, so they say nothing.
pub fn placeholder_notes(engine: &Engine, ask: &Ask) -> Answer {
    let scene = engine.conversation.scene();
    let line = "- A model's notes would stand here, at about this length.\n";
    let lines = NOTES_TOKENS.min(ask.max_tokens * 3 / 4) / tokens::count(line) / 6;
    let text: String = (1..=6).map(|part| format!("## Part {part}\n{}", line.repeat(lines.max(1) as usize))).collect();
    let logged = ask.messages.iter().take_while(|said| matches!(said, Said::Logged(_))).count();
    let hit = if ask.with_tools { scene.meter.prefix(scene.history, scene.meter.cache.stop_before(logged)) } else { 0 };
    let miss = summary::size(&scene, &ask.messages, ask.with_tools).saturating_sub(hit);
    Answer { usage: Some(Usage { hit, miss, output: tokens::count(&text) }), text, ..Answer::default() }
}
