//! Part 5: asking for notes, judging what comes back, and carrying notes forward.

use crate::history::{History, Ix, Node};
use crate::language::Language;
use crate::log::{Notes, Role, Turns};
use crate::marks::notes_expose;
use crate::scene::Scene;
use crate::tokens::{self, Tokens};
use crate::{frame, text};

const ENGLISH: &str = include_str!("prompts/notes.en.md");
const CHINESE: &str = include_str!("prompts/notes.zh.md");
/// Six are asked for. Models merge or translate a few, which does no harm.
const LEAST_HEADINGS: usize = 4;

/// Why a text is not accepted as notes.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Flaw {
    /// Nothing but reasoning or white space.
    #[error("the summarizer wrote no text")]
    Empty,
    /// Chatter, an error string or raw markup.
    #[error("the summarizer's text was not in the form asked for")]
    Form,
    /// Headings with next to nothing under them.
    #[error("the summarizer's notes had no substance")]
    Thin,
    /// More than was allowed, or a copy of its input.
    #[error("the summarizer's text was too long")]
    Oversized,
}

/// The most that notes may take in a checkpoint.
pub fn allowance(scene: &Scene) -> Tokens {
    scene.limits.budget(0.2, scene.policy.max_tokens)
}

/// The message that asks for notes.
pub fn instruction(scene: &Scene, focus: &str, output_cap: Tokens) -> String {
    let language = scene.language();
    let named = match scene.policy.language.as_deref() {
        Some("en") => "English",
        Some(other) => other,
        None => "the language that the user writes in",
    };
    // Half of the cap is left for reasoning.
    let length = (allowance(scene) / 2).min(output_cap / 2).min(2500) * language.pick(6, 12) / 10;
    let mut prompt = language
        .pick(ENGLISH, CHINESE)
        .replace("{words}", &length.to_string())
        .replace("{language}", named);
    let labels = language.pick(
        ["Standing guidance for notes", "Give most room to"],
        ["笔记的一贯要求", "请重点记录"],
    );
    for (label, wish) in labels.into_iter().zip([
        scene.policy.instructions.as_deref().unwrap_or_default(),
        focus,
    ]) {
        if !wish.is_empty() {
            prompt += &format!("- {label}: {}\n", wish.replace('\n', "\n  "));
        }
    }
    prompt
}

/// The notes in a finished answer, masked and defused. `input` is the size of what was summarized.
pub fn accept(answer: &str, input: Tokens, output_cap: Tokens) -> Result<String, Flaw> {
    let is_heading = |line: &&str| {
        line.starts_with('#') || line.starts_with("**") && line.trim_end().ends_with("**")
    };
    if answer.trim().is_empty() {
        return Err(Flaw::Empty);
    }
    let echoes = [Language::English, Language::Chinese]
        .map(|l| answer.contains(text::head(l.pick(ENGLISH, CHINESE), 40)));
    if echoes.contains(&true) || tokens::estimate(answer) > output_cap * 3 / 2 {
        return Err(Flaw::Oversized);
    }
    let lines: Vec<&str> = answer
        .lines()
        .skip_while(|line| !is_heading(line))
        .collect();
    let has_markup = answer.contains("｜DSML｜") || answer.contains("<｜tool");
    if has_markup || lines.iter().copied().filter(is_heading).count() < LEAST_HEADINGS {
        return Err(Flaw::Form);
    }
    let content = lines
        .iter()
        .filter(|line| !is_heading(line))
        .map(|line| line.trim_matches(|c: char| !c.is_alphanumeric()));
    let substance: Tokens = content
        .filter(|line| !matches!(*line, "none" | "None" | "无" | "無"))
        .map(tokens::count)
        .sum();
    if substance < (input / 2000).clamp(4, 30) {
        return Err(Flaw::Thin);
    }
    Ok(frame::quoted(
        lines
            .join("\n")
            .trim_end()
            .trim_end_matches("```")
            .trim_end(),
    ))
}

/// The notes within `budget`. Every section keeps its first points, so the next step is never the part to go.
pub(super) fn trimmed(notes: &str, budget: Tokens) -> String {
    let total = tokens::count(notes);
    if total <= budget {
        return notes.to_owned();
    }
    let lines: Vec<&str> = notes.lines().collect();
    let mut sections: Vec<(usize, String)> = lines
        .chunk_by(|_, next| !next.starts_with('#'))
        .map(|section| section.join("\n"))
        .enumerate()
        .collect();
    sections.sort_by_key(|(_, section)| section.len());
    let mut room = budget;
    for (left, (_, section)) in (1..=sections.len() as Tokens).rev().zip(&mut sections) {
        let kept = tokens::head(section, room / left);
        room = room.saturating_sub(tokens::count(kept));
        if kept.len() < section.len() {
            let whole_lines = kept
                .rsplit_once('\n')
                .map(|(lines, _)| lines)
                .filter(|lines| lines.contains('\n'));
            *section = format!("{} …", whole_lines.unwrap_or(kept));
        }
    }
    sections.sort();
    sections
        .into_iter()
        .map(|(_, section)| section)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A checkpoint's notes. All of another engine's checkpoint counts as notes.
pub fn of(history: &History, checkpoint: &Node) -> Option<Notes> {
    if !matches!(checkpoint.role(), Role::Foreign) {
        return checkpoint.stamp()?.notes.clone();
    }
    let text = checkpoint.text();
    let inner = text
        .split_once("<compacted-summary>")
        .map_or(text, |(_, rest)| {
            rest.trim_end_matches("</compacted-summary>")
        });
    let starts_at_the_top = history
        .originals(0..checkpoint.covers.start)
        .all(|(_, node)| node.is_standing());
    starts_at_the_top.then(|| Notes {
        text: frame::quoted(inner.trim()),
        through: history[checkpoint.covers.end - 1].message.id.clone(),
        last_turn: history[checkpoint.covers.end - 1].turn,
        withheld: Turns::new(),
        call: None,
        corrected: false,
    })
}

/// The newest notes that cannot have seen an excluded turn.
pub fn carried(scene: &Scene) -> Option<Notes> {
    let history = scene.history;
    let mut all = history
        .checkpoints()
        .iter()
        .rev()
        .filter_map(|&ix| of(history, &history[ix]));
    all.find(|notes| !notes_expose(notes, &scene.excluded))
}

/// The first node that the writer of these notes did not see.
pub fn first_unseen(history: &History, notes: Option<&Notes>) -> Ix {
    notes
        .and_then(|notes| history.by_id(&notes.through))
        .map_or(0, |ix| ix + 1)
}

/// Whether there are notes, and their writer saw every reply before `end`.
pub fn cover(history: &History, notes: Option<&Notes>, end: Ix) -> bool {
    notes.is_some()
        && history
            .originals(first_unseen(history, notes)..end)
            .all(|(_, node)| node.reply().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "## Task\n- Port the parser to streams.\n## Decisions\n- (none)\n## Done\n- The lexer.\n## Next\n- Tests.";

    #[test]
    fn junk_is_not_notes() {
        let verdict = |answer: &str| accept(answer, 10_000, 4000);
        assert_eq!(
            verdict(&format!("Sure!\n```markdown\n{GOOD}\n```")).unwrap(),
            GOOD
        );
        assert_eq!(verdict(" \n"), Err(Flaw::Empty));
        assert_eq!(verdict("Let me check the file first."), Err(Flaw::Form));
        assert_eq!(
            verdict(&format!("{GOOD}\n<｜DSML｜invoke name=\"bash\">")),
            Err(Flaw::Form)
        );
        assert_eq!(verdict(&"## Part\n- (none)\n".repeat(6)), Err(Flaw::Thin));
        assert_eq!(verdict(&format!("{GOOD}\n{ENGLISH}")), Err(Flaw::Oversized));
        assert_eq!(verdict(&GOOD.repeat(400)), Err(Flaw::Oversized));
    }

    #[test]
    fn trimming_spares_short_sections() {
        let short = trimmed(
            &format!(
                "## Done\n{}## Next step\n- Run the tests.",
                "- One more module.\n".repeat(500)
            ),
            100,
        );
        assert!(
            tokens::count(&short) <= 105 && short.ends_with("…\n## Next step\n- Run the tests."),
            "{short}"
        );
    }
}
