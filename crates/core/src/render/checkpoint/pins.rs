//! Pinned rules and turns, stated word for word.

use super::words::Words;
use crate::marks::{Mark, Marks};
use crate::model::{History, Kind, Node, NodeId, PinKey, Position, Span, Tokens};
use crate::render::{Language, Stamped, Text, frame};

/// A pin that the model must be told.
pub(super) struct Pinned<'a> {
    pub key: PinKey,
    content: Content<'a>,
}

enum Content<'a> {
    Rule(&'a str),
    Turn(u32, Vec<&'a Node>),
}

/// What all pins would take in a checkpoint.
pub fn size(history: &History, marks: &Marks, language: Language) -> Tokens {
    Tokens::count(list(&in_force(history, marks, |_| false), Words::of(language)).as_str())
}

/// The pinned rules, and the pinned turns that have left the view.
pub(super) fn in_force<'a>(
    history: &'a History,
    marks: &'a Marks,
    in_view: impl Fn(NodeId) -> bool,
) -> Vec<Pinned<'a>> {
    let rules = marks.rules.iter().map(|rule| Pinned {
        key: PinKey::Rule(rule.at),
        content: Content::Rule(&rule.text),
    });
    let mut pinned: Vec<Pinned> = rules.collect();
    for turn in marks
        .with(Mark::Pinned)
        .into_iter()
        .filter_map(|number| history.turn(number))
    {
        let spoken: Vec<&Node> = history
            .originals(turn.nodes)
            .filter(|node| node.is_request() || !node.said().is_empty())
            .collect();
        if !spoken.iter().all(|node| in_view(node.id)) {
            pinned.push(Pinned {
                key: PinKey::Turn(turn.number),
                content: Content::Turn(turn.number, spoken),
            });
        }
    }
    pinned
}

pub(super) fn list(pinned: &[Pinned], words: &Words) -> Text {
    let mut text = Text::default();
    for (number, pin) in (1..).zip(pinned) {
        match &pin.content {
            Content::Rule(rule) => text.push(&format!("{} {number}: {rule}\n", words.rule)),
            Content::Turn(turn, spoken) => {
                text.push(&format!("{} {turn}\n", words.pinned_turn));
                for node in spoken {
                    let line = if node.is_request() {
                        format!("{} ({}): {}\n", words.user, node.handle, node.text())
                    } else {
                        format!(
                            "{} ({}): {}\n",
                            words.you,
                            node.handle,
                            frame::quoted(node.said())
                        )
                    };
                    text.push_about(node.handle, &line);
                    text.add_sources(&node.sources);
                }
            }
        }
    }
    text
}

/// The position of the list of pins that the model reads last.
pub fn last_stated(history: &History) -> Option<Position> {
    let states_pins = |position: &Position| {
        matches!(
            history[*position].kind(),
            Some(Kind::Pins | Kind::Checkpoint)
        )
    };
    Span::from(Position::FIRST..history.surface_end())
        .iter()
        .rfind(states_pins)
}

/// The message to add if the pins in view are not the pins in force. Adding it leaves the cache whole.
pub fn update(
    history: &History,
    marks: &Marks,
    language: impl FnOnce() -> Language,
) -> Option<Stamped> {
    let pinned = in_force(history, marks, |id| history.in_view(id));
    let keys: Vec<PinKey> = pinned.iter().map(|pin| pin.key).collect();
    let stated = last_stated(history).and_then(|position| history[position].stamp());
    if keys == stated.map_or(&[][..], |stamp| &stamp.pins) {
        return None;
    }
    let words = Words::of(language());
    let mut body = Text::from(format!("{}\n", words.pins_update));
    if pinned.is_empty() {
        body.push(words.none);
    }
    body.append(&list(&pinned, words));
    let mut message = body.finish("pins", Kind::Pins);
    message.stamp.pins = keys;
    Some(message)
}
