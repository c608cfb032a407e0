//! Rewrites the user's draft to be clearer. The exchange never enters the history.

use std::sync::LazyLock;

use regex::Regex;

use super::{Effect, Outcome, Output, Work};
use crate::digest::Detail;
use crate::log::Model;
use crate::marks::Purpose;
use crate::scene::Scene;
use crate::summary::{self, Answer, Ask, Said};
use crate::text::grouped;
use crate::tokens::{self, Tokens};

const PROMPT: &str = include_str!("enhance.md");
const DEADLINE_MS: u64 = 90_000;
const MOST_AT_ONCE: usize = 4;

#[derive(Debug)]
pub(super) struct Enhancement {
    ticket: String,
    draft: String,
    pub call_id: String,
    pub model: Model,
}

impl Work {
    pub(super) fn enhance(
        &mut self,
        scene: &Scene,
        ticket: String,
        draft: String,
        out: &mut Output,
    ) -> Result<(), String> {
        let (size, most) = (tokens::count(&draft), scene.limits.budget(0.15, 4000));
        if draft.trim().is_empty() {
            return Err("There is no draft to enhance. Type one first.".to_owned());
        } else if size > most {
            return Err(format!(
                "The draft has {} tokens; at most {} can be enhanced.",
                grouped(size as usize),
                grouped(most as usize)
            ));
        } else if self.enhancements.len() >= MOST_AT_ONCE {
            return Err(
                "Several drafts are being enhanced already. Wait for one to finish.".to_owned(),
            );
        }
        let history = scene.history;
        let context = (history.steps() > 0).then(|| {
            summary::log(
                scene,
                0..history.len(),
                Detail::Full,
                scene.limits.budget(0.15, 4000),
            )
        });
        let ask = Ask {
            id: format!("enhance-{ticket}"),
            model: scene.route.model.clone(),
            effort: scene.route.efforts.first().cloned(),
            max_tokens: (2 * size + 2048).min(scene.route.max_tokens.unwrap_or(Tokens::MAX)),
            messages: context
                .into_iter()
                .chain([PROMPT.to_owned(), draft.clone()])
                .map(Said::Text)
                .collect(),
            deadline_ms: DEADLINE_MS,
            ..Ask::default()
        };
        self.enhancements.push(Enhancement {
            ticket,
            draft,
            call_id: ask.id.clone(),
            model: ask.model.clone(),
        });
        out.push(Effect::Ask { ask });
        Ok(())
    }

    pub(super) fn abandon(&mut self, ticket: String, out: &mut Output) {
        if self
            .manual
            .as_ref()
            .is_some_and(|manual| manual.ticket == ticket)
        {
            self.fail_manual("it was cancelled", out);
        } else if let Some(at) = self
            .enhancements
            .iter()
            .position(|job| job.ticket == ticket)
        {
            let job = self.enhancements.remove(at);
            self.abandoned
                .insert(job.call_id.clone(), (Purpose::Enhance, job.model));
            out.cancel(Some(job.call_id));
            out.push(Effect::Settle {
                ticket,
                outcome: Outcome::error("It was cancelled, and your draft is unchanged."),
            });
        }
    }
}

impl Enhancement {
    /// Settles the ticket, and returns why the answer was of no use, if it was not.
    pub(super) fn finish(self, answer: &Answer, out: &mut Output) -> Option<String> {
        let fault = answer.fault().or_else(|| {
            answer
                .text
                .trim()
                .is_empty()
                .then(|| "the model wrote no text".to_owned())
        });
        let outcome = match &fault {
            Some(reason) => Outcome::error(format!("The draft could not be enhanced: {reason}.")),
            None => Outcome::Text {
                text: with_literals(&self.draft, answer.text.trim()),
            },
        };
        out.push(Effect::Settle {
            ticket: self.ticket,
            outcome,
        });
        fault
    }
}

/// The rewrite, followed by any code, path, address or mention of the draft that the model dropped or changed.
fn with_literals(draft: &str, rewrite: &str) -> String {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?s)```.*?```|`[^`\n]+`|@"[^"\n]+"|(?-u:[\w:~.-]*[@/\\][\w@/\\:.%?=&#~+-]*\w)"#,
        )
        .expect("valid")
    });
    // "and/or" is prose; a path has a dot, a second slash or a leading mark.
    let is_literal = |found: &&str| {
        found.contains(['`', '@', '.', '\\'])
            || found.starts_with('/')
            || found.matches('/').count() > 1
    };
    let mut result = rewrite.to_owned();
    for literal in LITERAL
        .find_iter(draft)
        .map(|found| found.as_str())
        .filter(is_literal)
    {
        if !result.contains(literal) {
            result.extend(["\n\n", literal]);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_cannot_lose_code_paths_or_mentions() {
        let draft = "fix `a  = 1` in src/a.ts and/or @docs/b.md.";
        assert_eq!(
            with_literals(draft, "Fix `a = 1` in src/a.ts."),
            "Fix `a = 1` in src/a.ts.\n\n`a  = 1`\n\n@docs/b.md"
        );
    }
}
