//! Rewrites the user's draft to be clearer. The exchange never enters the history.

use std::sync::LazyLock;

use regex::Regex;

use super::{Answer, Ask, CommandError, Confirmation, Effect, Output, Said, Work};
use crate::marks::Purpose;
use crate::model::{CallFault, NodeId, ProviderTokens, Span, Tokens};
use crate::plan::NextRequest;
use crate::policy::budgets;
use crate::render::digest;
use crate::render::prompts;

const PATIENCE_MS: u64 = 90_000;
const MOST_AT_ONCE: usize = 4;

#[derive(Debug)]
pub(super) struct Enhancement {
    pub ticket: String,
    pub call_id: String,
    draft: String,
}

impl Work {
    pub(super) fn enhance(
        &mut self,
        next: &NextRequest,
        ticket: &str,
        draft: String,
        out: &mut Output,
    ) -> Result<(), CommandError> {
        let (size, most) = (
            Tokens::count(&draft),
            next.limits.budget(budgets::ENHANCEMENT),
        );
        if draft.trim().is_empty() {
            return Err(CommandError::NoDraft);
        }
        if size > most {
            return Err(CommandError::DraftTooLong { size, most });
        }
        if self.enhancements.len() >= MOST_AT_ONCE {
            return Err(CommandError::TooManyDrafts);
        }
        let history = next.history();
        let mut texts = vec![prompts::ENHANCE.to_owned(), draft.clone()];
        if history.steps() > 0 {
            texts.insert(
                0,
                digest::retell(next.view(), Span::from(NodeId::FIRST..history.end()), most),
            );
        }
        let ask = Ask {
            id: format!("enhance-{ticket}"),
            purpose: Purpose::Enhance,
            model: next.route.model.clone(),
            effort: next.route.efforts.first().cloned(),
            max_tokens: (next.theirs(size) * 2 + budgets::ENHANCEMENT_REASONING)
                .min(next.route.max_tokens.unwrap_or(ProviderTokens::MAX)),
            with_tools: false,
            messages: texts.into_iter().map(Said::Text).collect(),
            stale_thinking: Vec::new(),
            delay_ms: 0,
            patience_ms: PATIENCE_MS,
        };
        self.enhancements.push(Enhancement {
            ticket: ticket.to_owned(),
            call_id: ask.id.clone(),
            draft,
        });
        out.effects.push(Effect::Ask { ask });
        Ok(())
    }
}

impl Enhancement {
    /// Gives the ticket its outcome, and returns why the answer was of no use, if it was not.
    pub(super) fn finish(self, answer: &Answer, out: &mut Output) -> Option<CallFault> {
        let fault = answer.fault();
        let outcome = match &fault {
            Some(fault) => Err(CommandError::NotEnhanced(fault.clone())),
            None => Ok(Confirmation::Enhanced(with_literals(
                &self.draft,
                answer.text.trim(),
            ))),
        };
        out.outcomes.push((self.ticket, outcome));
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
