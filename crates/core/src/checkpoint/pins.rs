//! Pinned rules and turns, stated word for word.

use std::fmt::Write;

use super::words::Words;
use crate::frame;
use crate::history::{Ix, Node};
use crate::log::{Part, Stamp};
use crate::marks::Mark;
use crate::scene::Scene;
use crate::tokens::{self, Tokens};

/// A pin that the model must be told.
pub struct Pinned<'a> {
    /// Identifies it in a stamp.
    pub key: String,
    content: Content<'a>,
}

enum Content<'a> {
    Rule(&'a str),
    Turn(u32, Vec<&'a Node>),
}

/// The most that all pins together may take, since every request carries them.
pub fn budget(scene: &Scene) -> Tokens {
    scene.limits.budget(0.15, 8000)
}

/// What all pins take.
pub fn size(scene: &Scene) -> Tokens {
    tokens::count(&render(
        &in_force(scene, |_| false),
        Words::of(scene.language()),
    ))
}

/// The pinned rules, and the pinned turns that have left the view.
pub(super) fn in_force<'a>(scene: &'a Scene, in_view: impl Fn(Ix) -> bool) -> Vec<Pinned<'a>> {
    let history = scene.history;
    let rules = scene.marks.rules.iter();
    let rules = rules.map(|rule| Pinned {
        key: format!("rule {}", rule.at),
        content: Content::Rule(&rule.text),
    });
    let turns = scene
        .marks
        .with(Mark::Pinned)
        .into_iter()
        .filter_map(|number| {
            let all = history.originals(history.turn(number)?.nodes.clone());
            let (ixs, spoken): (Vec<_>, _) = all
                .filter(|(_, node)| node.is_request() || !node.said().is_empty())
                .unzip();
            let has_left = !ixs.into_iter().all(&in_view);
            has_left.then(|| Pinned {
                key: format!("turn {number}"),
                content: Content::Turn(number, spoken),
            })
        });
    rules.chain(turns).collect()
}

pub(super) fn render(pinned: &[Pinned], words: &Words) -> String {
    let mut text = String::new();
    for (number, pin) in (1..).zip(pinned) {
        let _ = match &pin.content {
            Content::Rule(rule) => writeln!(text, "{} {number}: {rule}", words.rule),
            Content::Turn(turn, spoken) => {
                let _ = writeln!(text, "{} {turn}", words.pinned_turn);
                spoken.iter().try_for_each(|node| match node.is_request() {
                    true => writeln!(text, "{} (#{}): {}", words.user, node.seq, node.text()),
                    false => writeln!(
                        text,
                        "{} (#{}): {}",
                        words.you,
                        node.seq,
                        frame::quoted(node.said())
                    ),
                })
            }
        };
    }
    text
}

/// The position of the list of pins that the model reads last.
pub fn last_stated(scene: &Scene) -> Option<usize> {
    let states_pins = |&ix: &Ix| {
        matches!(
            scene.history[ix].part(),
            Some(Part::Pins | Part::Checkpoint)
        )
    };
    scene.history.surface().iter().rposition(states_pins)
}

/// The message to add if the pins in view are not the pins in force. Adding it leaves the cache whole.
pub fn update(scene: &Scene) -> Option<(String, Stamp)> {
    let pinned = in_force(scene, |ix| scene.history.in_view(ix));
    let keys: Vec<String> = pinned.iter().map(|pin| pin.key.clone()).collect();
    let stated = last_stated(scene)
        .and_then(|at| scene.history.at(at).stamp())
        .map_or(&[][..], |stamp| &stamp.pins);
    (keys != stated).then(|| {
        let words = Words::of(scene.language());
        let list = if pinned.is_empty() {
            words.none.to_owned()
        } else {
            render(&pinned, words)
        };
        let text = frame::wrap("pins", &format!("{}\n{list}", words.pins_update));
        (
            text,
            Stamp {
                pins: keys,
                ..Stamp::new(Part::Pins)
            },
        )
    })
}
