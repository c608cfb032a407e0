use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::Action;
use crate::text;

/// How a call ended.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// No error was reported.
    Done,
    /// A command ended with this status.
    Exit(i64),
    /// A command was stopped; the text says how.
    Stopped(String),
    /// A command went on in the background.
    Running,
    /// The tool reported an error.
    Error,
    /// No result was logged.
    Unanswered,
}

impl Outcome {
    /// Reads the status that a shell tool puts at the end or the start of its output.
    pub fn of(action: &Action, output: &str, errored: bool) -> Self {
        static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[(?:exit code: (-?[0-9]+)|(killed by signal: [A-Z0-9]+|timed out|stopped)[^\]\n]*)\]\s*$")
                .expect("valid")
        });
        static OPENING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?m)^(?:Error: )?(?:Exit code:?|(?:Process|Command) exited with code) (-?[0-9]+)",
            )
            .expect("valid")
        });
        let unstated = if errored { Self::Error } else { Self::Done };
        if !matches!(action, Action::Shell(_) | Action::Other) {
            return unstated;
        }
        let (start, end) = (text::head(output, 120), text::tail(output, 400));
        match CLOSING.captures(end).or_else(|| OPENING.captures(start)) {
            Some(found) => match (found.get(1), found.get(2)) {
                (Some(code), _) => code.as_str().parse().map_or(unstated, Self::Exit),
                (None, how) => Self::Stopped(how.map_or("", |how| how.as_str()).to_owned()),
            },
            None if start.starts_with("started background job")
                || start.contains("Process running") =>
            {
                Self::Running
            }
            None if end.contains("moved to background job") => Self::Running,
            None => unstated,
        }
    }

    /// A result without the block of status lines that some shell tools put before the output.
    pub fn body(output: &str) -> &str {
        text::head(output, 200)
            .find("\nOutput:\n")
            .map_or(output, |at| &output[at + "\nOutput:\n".len()..])
    }

    /// Whether a read ends by telling the model how to go on.
    pub fn says_there_is_more(output: &str) -> bool {
        text::tail(output, 200).contains("Use offset=")
    }

    /// Whether it went wrong.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Done | Self::Exit(0) | Self::Running)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done => out.write_str("ok"),
            Self::Exit(code) => write!(out, "exit {code}"),
            Self::Stopped(how) => out.write_str(how),
            Self::Running => out.write_str("still running"),
            Self::Error => out.write_str("failed"),
            Self::Unanswered => out.write_str("no result"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_killed_run_is_a_failure_whatever_it_printed() {
        let of = |output| Outcome::of(&Action::Other, output, false);
        assert_eq!(
            of("3 passed\n[killed by signal: SIGKILL]").to_string(),
            "killed by signal: SIGKILL"
        );
        assert_eq!(
            [of("boom\r\n[exit code: 2]\r\n"), of("fine")],
            [Outcome::Exit(2), Outcome::Done]
        );
    }
}
