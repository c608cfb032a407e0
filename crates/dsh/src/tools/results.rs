//! The facts that DSH states only in words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tideline_core::model::{Action, Call, Status, TaskLink, ToolResult};
use tideline_text::cut;

use super::calls::argument;

/// The arguments by which a call names a job or a subagent.
const TASK: &[&str] = &["job_id", "agent_id", "subagent_id"];
/// Each line of their results opens with the id of a job or a subagent.
const TASK_LISTS: [&str; 2] = ["job_list", "list_agents"];
/// Some shell tools put the status and the wall time before this.
const OUTPUT_LABEL: &str = "\nOutput:\n";

pub(crate) struct ResultFacts {
    pub result: ToolResult,
    pub body: Option<Range<usize>>,
    /// The jobs and subagents whose text it holds.
    pub reports_on: Vec<String>,
}

pub(crate) fn read_result(
    call_id: String,
    call: Option<&Call>,
    text: &str,
    errored: bool,
) -> ResultFacts {
    let action = call.map_or(&Action::Other, |call| &call.action);
    let unstated = if errored { Status::Error } else { Status::Done };
    let is_command = matches!(action, Action::Shell(_) | Action::Other);
    let (stated, mut body) = if is_command {
        read_output(text, errored)
    } else {
        (None, None)
    };
    let stop = if matches!(action, Action::Read { .. }) {
        early_stop(text)
    } else {
        None
    };
    body = body.or(stop.map(|end| 0..end));
    let has_failed = errored || stated.as_ref().is_some_and(Status::is_failure);
    let mut result = ToolResult {
        call_id,
        errored,
        status: stated.unwrap_or(unstated),
        has_more: stop.is_some(),
        lacks_file: has_failed && !action.files_read().is_empty() && lacks_file(text),
        file_lines: if matches!(action, Action::Read { .. }) {
            file_lines(text)
        } else {
            None
        },
        is_numbered: text.starts_with("<path>"),
        tasks: Vec::new(),
    };
    if is_command || *action == Action::Report {
        result
            .tasks
            .extend(started_task(text).map(|id| TaskLink::Started(id.to_owned())));
    }

    let mut reports_on = Vec::new();
    if let Some(call) = call {
        let named = argument(call, TASK).map(ToString::to_string);
        if call.name == "send_message" {
            result.tasks.extend(named.map(TaskLink::Instructed));
        } else if TASK_LISTS.contains(&call.name.as_str()) {
            reports_on.extend(
                text.lines()
                    .filter_map(|line| line.split_whitespace().next())
                    .map(str::to_owned),
            );
        } else {
            reports_on.extend(named);
        }
    }
    ResultFacts {
        result,
        body,
        reports_on,
    }
}

/// The status that a shell or job tool states before or after its output, and where the output itself stands.
fn read_output(text: &str, errored: bool) -> (Option<Status>, Option<Range<usize>>) {
    // No line end follows the tool's own last line, which tells it from a log that ends in the same words.
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let exit = "(?:exit code:|Command finished with exit code|shell exited: code|status: completed, exit code:) (?<code>-?[0-9]+)";
        let stop = "(?:shell |status: )?(?<how>killed by signal: [A-Z0-9]+|timed out|stopped|killed|failed)";
        let other = "status: (?<state>completed|running|stopping)";
        Regex::new(&format!(r"(?:^|\n)\[(?:{exit}|{stop}|{other})[^\]\n]*\]$")).expect("valid")
    });
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^(?:Error: )?(?:Exit code:?|(?:Process|Command) exited with code) (-?[0-9]+)",
        )
        .expect("valid")
    });
    let exit = |code: &str| code.parse().ok().map(Status::Exit);
    let end = cut::tail(text, 400);
    let label = cut::head(text, 200)
        .find(OUTPUT_LABEL)
        .filter(|&at| text[..at].contains("Wall time"));
    let mut body = label.map_or(0, |at| at + OUTPUT_LABEL.len())..text.len();
    // Anywhere else, such words are the command's own.
    let heading = &text[..label.unwrap_or(if errored {
        cut::head(text, 120).len()
    } else {
        0
    })];

    let status = if let Some(found) = CLOSING.captures(end) {
        body.end = (text.len() - found[0].len()).max(body.start);
        match (found.name("code"), found.name("how")) {
            (Some(code), _) => exit(code.as_str()),
            (_, Some(how)) => Some(Status::Stopped(how.as_str().to_owned())),
            _ if &found["state"] == "completed" => None,
            _ => Some(Status::Running),
        }
    } else if let Some(found) = OPENING.captures(heading) {
        exit(&found[1])
    } else {
        let is_running = heading.contains("Process running with session")
            || text.starts_with("started background job")
            || end.contains("; moved to background job");
        is_running.then_some(Status::Running)
    };
    if text[body.clone()].trim_end() == "(no output)" {
        body.end = body.start;
    }
    (status, Some(body))
}

fn lacks_file(error: &str) -> bool {
    let error = cut::tail(error, 1000).to_lowercase();
    [
        "not found",
        "no such file",
        "does not exist",
        "cannot find path",
        "没有那个文件",
        "找不到路径",
    ]
    .iter()
    .any(|words| error.contains(words))
}

/// Where the whole lines end, in a read that says it stopped before the end of its file.
fn early_stop(text: &str) -> Option<usize> {
    let end = cut::tail(text, 400);
    match end
        .find("<response clipped><NOTE>")
        .filter(|_| !text.starts_with("<path>"))
    {
        Some(at) => text[..text.len() - end.len() + at].rfind('\n'),
        None => cut::tail(end, 200)
            .contains("Use offset=")
            .then(|| text.rfind("\n\n").unwrap_or(text.len())),
    }
}

/// The length of a file, from the first or the last line of a read.
fn file_lines(text: &str) -> Option<usize> {
    static FOOTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[(\[](?:End of file - total|Showing lines [0-9]+-[0-9]+ of) ([0-9]+)")
            .expect("valid")
    });
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^Here's the content of .*a total of ([0-9]+) lines").expect("valid")
    });
    let found = HEADING
        .captures(cut::head(text, 1000))
        .or_else(|| FOOTER.captures(cut::tail(text, 200)))?;
    found[1].parse().ok()
}

fn started_task(output: &str) -> Option<&str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^(?:started (?:background (?:subagent )?job|subagent)|workflow "[^\n]*" started in the background as job) ([0-9A-Za-z_-]+)"#;
        Regex::new(pattern).expect("valid")
    });
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"; moved to background job ([0-9A-Za-z_-]+)\]").expect("valid")
    });
    let found = OPENING
        .captures(cut::head(output, 400))
        .or_else(|| CLOSING.captures(cut::tail(output, 600)))?;
    Some(found.get(1)?.as_str())
}

/// The id of the job that a notice is about.
pub(crate) fn job_in_notice(notice: &str) -> Option<&str> {
    notice
        .strip_prefix("background job ")?
        .split_whitespace()
        .next()
}

/// Where the model's summary stands in a checkpoint of DSH's own.
pub(crate) fn summary_in_checkpoint(text: &str) -> Option<Range<usize>> {
    const OPENING: &str = "<compacted-summary>";
    let start = text.find(OPENING)? + OPENING.len();
    Some(
        start
            ..text
                .trim_end_matches("</compacted-summary>")
                .len()
                .max(start),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_killed_run_is_a_failure_whatever_it_printed() {
        let status = |output| {
            read_result(String::new(), None, output, false)
                .result
                .status
        };
        assert_eq!(
            status("3 passed\n[killed by signal: SIGKILL]"),
            Status::Stopped("killed by signal: SIGKILL".into())
        );
        assert_eq!(
            [status("boom\r\n[exit code: 2]"), status("fine")],
            [Status::Exit(2), Status::Done]
        );
    }

    #[test]
    fn the_status_is_the_tools_and_never_the_commands_own_words() {
        for (text, status, output) in [
            (
                "2 failed\n[status: completed, exit code: 3]",
                Some(Status::Exit(3)),
                "2 failed",
            ),
            ("so far\n[status: running]", Some(Status::Running), "so far"),
            (
                "[status: killed, signal: SIGTERM]",
                Some(Status::Stopped("killed".into())),
                "",
            ),
            (
                "no\n[Command finished with exit code 1]",
                Some(Status::Exit(1)),
                "no",
            ),
            ("(no output)\n[exit code: 9]", Some(Status::Exit(9)), ""),
            (
                "Wall time: 1 s\nProcess exited with code 2\nOutput:\nno",
                Some(Status::Exit(2)),
                "no",
            ),
            (
                "Process running on port 3000\n",
                None,
                "Process running on port 3000\n",
            ),
            ("Exit code: 7\nOutput:\n6", None, "Exit code: 7\nOutput:\n6"),
            ("a log\n[exit code: 1]\n", None, "a log\n[exit code: 1]\n"),
        ] {
            let (found, body) = read_output(text, false);
            assert_eq!((found, &text[body.unwrap()]), (status, output), "{text}");
        }
    }

    #[test]
    fn every_way_to_start_a_task_names_it() {
        for output in [
            "started background job t-1",
            "started background subagent job t-1",
            "started subagent t-1",
            "workflow \"a b\" started in the background as job t-1. Its return value arrives with the completion notice",
            "so far\n[still running after 900ms; moved to background job t-1]\nThe command goes on.",
        ] {
            assert_eq!(started_task(output), Some("t-1"), "{output}");
        }
        assert_eq!(started_task("the log says: started subagent t-1"), None);
    }
}
