//! Whether a model's answer is notes.

use crate::model::{CallFault, ProviderTokens, Tokens};
use crate::render::{frame, prompts};

/// Six are asked for. Models merge or translate a few, which does no harm.
const LEAST_HEADINGS: usize = 4;
/// Notes have at least one token of substance for this many of their input, within these bounds.
const INPUT_PER_SUBSTANCE: u64 = 2000;
const LEAST_SUBSTANCE: (Tokens, Tokens) = (Tokens(4), Tokens(30));
/// Tool calls that a provider failed to parse.
const RAW_MARKUP: [&str; 2] = ["｜DSML｜", "<｜tool"];

/// The notes in a finished answer, masked and defused. `input` is the size of what was summarized.
pub(super) fn notes_in(
    answer: &str,
    input: Tokens,
    output_cap: ProviderTokens,
) -> Result<String, CallFault> {
    // An estimate may be well off, so only an answer far past its cap is refused.
    if prompts::is_echoed_in(answer) || Tokens::estimate(answer).0 > output_cap.share(1.5).0 {
        return Err(CallFault::TooLong);
    }
    let lines: Vec<&str> = answer
        .lines()
        .skip_while(|line| !is_heading(line))
        .collect();
    let headings = lines.iter().filter(|line| is_heading(line)).count();
    if headings < LEAST_HEADINGS || RAW_MARKUP.iter().any(|markup| answer.contains(markup)) {
        return Err(CallFault::WrongForm);
    }
    let points = lines
        .iter()
        .filter(|line| !is_heading(line))
        .map(|line| line.trim_matches(|c: char| !c.is_alphanumeric()));
    let substance: Tokens = points
        .filter(|point| !matches!(*point, "none" | "None" | "无" | "無"))
        .map(Tokens::count)
        .sum();
    if substance < (input / INPUT_PER_SUBSTANCE).clamp(LEAST_SUBSTANCE.0, LEAST_SUBSTANCE.1) {
        return Err(CallFault::NoSubstance);
    }
    Ok(frame::quoted(
        lines
            .join("\n")
            .trim_end()
            .trim_end_matches("```")
            .trim_end(),
    ))
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("**") && line.trim_end().ends_with("**")
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "## Task\n- Port the parser to streams.\n## Decisions\n- (none)\n## Done\n- The lexer.\n## Next\n- Tests.";

    #[test]
    fn junk_is_not_notes() {
        let verdict = |answer: &str| notes_in(answer, Tokens(10_000), ProviderTokens(4000));
        assert_eq!(
            verdict(&format!("Sure!\n```markdown\n{GOOD}\n```")).unwrap(),
            GOOD
        );
        assert_eq!(
            verdict("Let me check the file first."),
            Err(CallFault::WrongForm)
        );
        assert_eq!(
            verdict(&format!("{GOOD}\n<｜DSML｜invoke name=\"bash\">")),
            Err(CallFault::WrongForm)
        );
        assert_eq!(
            verdict(&"## Part\n- (none)\n".repeat(6)),
            Err(CallFault::NoSubstance)
        );
        let echo = include_str!("../../render/prompts/notes.en.md");
        assert_eq!(verdict(&format!("{GOOD}\n{echo}")), Err(CallFault::TooLong));
        assert_eq!(verdict(&GOOD.repeat(400)), Err(CallFault::TooLong));
    }
}
