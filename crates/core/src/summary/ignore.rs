//! `exclusion: instruct`: the note that tells the summarizer which messages to ignore.

use std::ops::Range;

use crate::config::DigestFormat;
use crate::log::Role;
use crate::scene::Scene;
use crate::{frame, text};

/// Names the excluded messages among `positions`, if there are any.
pub fn note(scene: &Scene, positions: Range<usize>) -> Option<String> {
    let history = scene.history;
    let name = |&at: &usize| {
        let node = history.at(at);
        let role = match node.role() {
            Role::Reply(_) => "assistant",
            Role::Result { .. } => "tool",
            _ => "user",
        };
        let words = if node.said().is_empty() {
            node.text()
        } else {
            node.said()
        };
        let opening = text::opening(&frame::quoted(text::head(words, 400)), 48);
        format!("message {} ({role}: “{opening}”)", at + 1 - history.head())
    };
    let hidden: Vec<usize> = positions
        .filter(|&at| scene.hides(history.at(at)))
        .collect();
    let lines: Vec<String> = match scene.policy.digest_format {
        DigestFormat::Anchors => hidden.iter().map(name).collect(),
        DigestFormat::Spans => hidden
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| match run {
                [first, .., last] => format!("from {} to {}", name(first), name(last)),
                _ => name(&run[0]),
            })
            .collect(),
    };
    let preface = "The user has marked these messages as a dead end. Write the notes as if they had never been sent: \
        take no fact, name, address or wording from them. Messages count from 1, after the system prompt.";
    (!lines.is_empty())
        .then(|| frame::wrap("ignore", &format!("{preface}\n- {}", lines.join("\n- "))))
}
