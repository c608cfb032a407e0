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
/// Some shell tools put status lines before this.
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
    let mut result = ToolResult {
        call_id,
        errored,
        status: if is_command {
            stated_status(text).unwrap_or(unstated)
        } else {
            unstated
        },
        has_more: cut::tail(text, 200).contains("Use offset="),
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
    let body = cut::head(text, 200)
        .find(OUTPUT_LABEL)
        .map(|start| start + OUTPUT_LABEL.len()..text.len());
    ResultFacts {
        result,
        body,
        reports_on,
    }
}

/// The status that a shell tool puts at the end or the start of its output.
fn stated_status(output: &str) -> Option<Status> {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[(?:exit code: (-?[0-9]+)|(killed by signal: [A-Z0-9]+|timed out|stopped)[^\]\n]*)\]\s*$").expect("valid")
    });
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^(?:Error: )?(?:Exit code:?|(?:Process|Command) exited with code) (-?[0-9]+)",
        )
        .expect("valid")
    });
    let (start, end) = (cut::head(output, 120), cut::tail(output, 400));
    if let Some(found) = CLOSING.captures(end).or_else(|| OPENING.captures(start)) {
        return match found.get(1) {
            Some(code) => code.as_str().parse().ok().map(Status::Exit),
            None => Some(Status::Stopped(found[2].to_owned())),
        };
    }
    let is_running = start.starts_with("started background job")
        || start.contains("Process running")
        || end.contains("moved to background job");
    is_running.then_some(Status::Running)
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
            [status("boom\r\n[exit code: 2]\r\n"), status("fine")],
            [Status::Exit(2), Status::Done]
        );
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
