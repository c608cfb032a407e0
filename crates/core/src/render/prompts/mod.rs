//! What we ask of a model in calls of our own.

use tideline_text::cut;

use super::{Language, frame};
use crate::marks::View;
use crate::model::{Position, Role, Span, Tokens};
use crate::policy::{DigestFormat, Policy};

pub const ENHANCE: &str = include_str!("enhance.md");
const NOTES_ENGLISH: &str = include_str!("notes.en.md");
const NOTES_CHINESE: &str = include_str!("notes.zh.md");

/// The message that asks for notes of about `length` tokens.
pub fn notes(policy: &Policy, language: Language, focus: &str, length: Tokens) -> String {
    let named = match policy.language.as_deref() {
        Some("en") => "English",
        Some(other) => other,
        None => "the language that the user writes in",
    };
    // Models count English in words and Chinese in characters.
    let words_per_ten_tokens = language.pick(6, 12);
    let words = length.0 * words_per_ten_tokens / 10;
    let template = language.pick(NOTES_ENGLISH, NOTES_CHINESE);
    let mut prompt = template
        .replace("{words}", &words.to_string())
        .replace("{language}", named);
    let guidance = [
        (
            language.pick("Standing guidance for notes", "笔记的一贯要求"),
            policy.instructions.as_deref().unwrap_or_default(),
        ),
        (language.pick("Give most room to", "请重点记录"), focus),
    ];
    for (label, wording) in guidance
        .into_iter()
        .filter(|(_, wording)| !wording.is_empty())
    {
        prompt += &format!("- {label}: {}\n", wording.replace('\n', "\n  "));
    }
    prompt
}

/// Whether a model's answer repeats the instruction, as one that copies its input does.
pub fn is_echoed_in(answer: &str) -> bool {
    [NOTES_ENGLISH, NOTES_CHINESE]
        .iter()
        .any(|prompt| answer.contains(cut::head(prompt, 40)))
}

/// For `exclusion: instruct`: names the hidden messages among `positions`, if there are any.
pub fn ignore(view: View, format: DigestFormat, positions: Span<Position>) -> Option<String> {
    let history = view.history;
    let name = |&position: &Position| {
        let node = &history[position];
        let role = match node.role() {
            Role::Reply(_) => "assistant",
            Role::Result(_) => "tool",
            _ => "user",
        };
        let words = if node.said().is_empty() {
            node.text()
        } else {
            node.said()
        };
        let opening = cut::opening(&frame::quoted(cut::head(words, 400)), 48);
        format!(
            "message {} ({role}: “{opening}”)",
            position.next().0 - history.head().0
        )
    };
    let hidden: Vec<Position> = positions
        .iter()
        .filter(|&position| view.hides(&history[position]))
        .collect();
    if hidden.is_empty() {
        return None;
    }
    let name_run = |run: &[Position]| match run {
        [first, .., last] => format!("from {} to {}", name(first), name(last)),
        _ => name(&run[0]),
    };
    let lines: Vec<String> = match format {
        DigestFormat::Anchors => hidden.iter().map(name).collect(),
        DigestFormat::Spans => hidden
            .chunk_by(|a, b| a.next() == *b)
            .map(name_run)
            .collect(),
    };
    let preface = "The user has marked these messages as a dead end. Write the notes as if they had never been sent: \
        take no fact, name, address or wording from them. Messages count from 1, after the system prompt.";
    Some(frame::wrap(
        "ignore",
        &format!("{preface}\n- {}", lines.join("\n- ")),
    ))
}
