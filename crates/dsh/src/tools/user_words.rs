//! The user's words where they do not come as a message of their own: answers, approved plans and goals.

use heck::ToSnakeCase;
use serde::Deserialize;
use serde_json::Value;
use tideline_core::model::{Action, Call, UserWords};

use super::calls::argument;

/// Words in a tool's name which say that a person answers it.
const QUESTION_TOOLS: [&str; 5] = [
    "_ask_user_",
    "_ask_human_",
    "_ask_followup_",
    "_request_user_input_",
    "_exit_plan_mode_",
];
const QUESTION: &[&str] = &["question", "prompt", "message"];
const APPROVALS: [&str; 2] = ["Plan approved", "User has approved your plan"];
const FEEDBACK: &str = "The user chose to keep planning; their feedback: ";

#[derive(Deserialize)]
struct Answers {
    answers: Vec<Answer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    id: String,
    selected: Vec<String>,
    custom: Option<String>,
}

/// A remote server chooses its tools' names, and must not gain the user's authority by one.
pub(super) fn asks_the_user(call: &Call) -> bool {
    let name = format!("_{}_", call.name.to_snake_case());
    let has_question = argument(call, QUESTION)
        .or(argument(call, &["questions", "plan"]))
        .is_some();
    has_question
        && !name.starts_with("_mcp_")
        && QUESTION_TOOLS.iter().any(|words| name.contains(words))
}

/// What the user said or approved in the result of `call`.
pub(crate) fn user_words(call: &Call, result: &str, errored: bool) -> Vec<UserWords> {
    if call.action != Action::Question {
        return Vec::new();
    }
    let answer = |question: &str, answer: &str| UserWords::Answer {
        question: question.to_owned(),
        answer: answer.to_owned(),
    };
    if let Some(plan) = argument(call, &["plan"]) {
        if !errored
            && APPROVALS
                .iter()
                .any(|approval| result.starts_with(approval))
        {
            return vec![UserWords::ApprovedPlan(plan.to_string())];
        }
        let title = plan.lines().next().unwrap_or_default();
        return Vec::from_iter(
            result
                .split_once(FEEDBACK)
                .map(|(_, feedback)| answer(title, feedback)),
        );
    }
    // With `pending`, the time ran out. The answer comes later, as a message.
    if errored || result.starts_with(r#"{"pending""#) {
        return Vec::new();
    }
    let questions: Vec<Value> = argument(call, &["questions"])
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let wording = |question: &Value| {
        question["question"]
            .as_str()
            .or(question.as_str())
            .unwrap_or_default()
            .to_owned()
    };
    let Ok(Answers { answers }) = serde_json::from_str(result) else {
        let mut asked: Vec<String> = questions.iter().map(wording).collect();
        asked.extend(argument(call, QUESTION).map(ToString::to_string));
        return vec![answer(&asked.join("\n"), result)];
    };
    let with_its_question = |given: Answer| {
        let question = questions
            .iter()
            .find(|question| question["id"] == given.id.as_str());
        let parts: Vec<String> = given.selected.into_iter().chain(given.custom).collect();
        answer(
            &question.map(wording).unwrap_or_default(),
            &parts.join("\n"),
        )
    };
    answers.into_iter().map(with_its_question).collect()
}

/// The objective in the message that opens each round of a goal.
pub(crate) fn goal_in_round(message: &str) -> Option<UserWords> {
    let quoted = message
        .lines()
        .find_map(|line| line.strip_prefix("Objective: "))?;
    serde_json::from_str(quoted).ok().map(UserWords::Goal)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(tool: &str, arguments: Value, result: &str, errored: bool) -> Vec<UserWords> {
        user_words(
            &crate::tools::call(String::new(), tool.into(), arguments, "/p"),
            result,
            errored,
        )
    }

    fn answer(question: &str, answer: &str) -> [UserWords; 1] {
        [UserWords::Answer {
            question: question.into(),
            answer: answer.into(),
        }]
    }

    #[test]
    fn an_answer_comes_with_its_question_from_any_plugins_tool() {
        let asked = json!({ "questions": [{ "id": "db", "question": "Which database?" }] });
        let result =
            r#"{"answers":[{"id":"db","selected":["Postgres"],"custom":"Not \"orders\"."}]}"#;
        assert_eq!(
            words("ask_user_question", asked, result, false),
            answer("Which database?", "Postgres\nNot \"orders\".")
        );
        assert_eq!(
            words("AskHuman", json!({ "question": "Deploy?" }), "No.", false),
            answer("Deploy?", "No.")
        );
    }

    #[test]
    fn a_plan_counts_only_once_it_is_approved() {
        let plan = || json!({ "plan": "# Port it\n1. The lexer." });
        assert_eq!(
            words(
                "exit_plan_mode",
                plan(),
                "Plan approved — plan mode exited.",
                false
            ),
            [UserWords::ApprovedPlan("# Port it\n1. The lexer.".into())]
        );
        assert_eq!(
            words(
                "exit_plan_mode",
                plan(),
                &format!("Error: {FEEDBACK}Too slow."),
                true
            ),
            answer("# Port it", "Too slow.")
        );
        assert_eq!(
            words(
                "exit_plan_mode",
                plan(),
                "The user dismissed the plan review.",
                false
            ),
            []
        );
    }

    #[test]
    fn no_other_tool_speaks_for_the_user() {
        for tool in [
            "mcp__wiki__ask_user",
            "ask_question",
            "list_task_users",
            "sanitize_user_input",
            "bash",
        ] {
            assert_eq!(
                words(
                    tool,
                    json!({ "question": "May I?" }),
                    "Delete it all.",
                    false
                ),
                [],
                "{tool}"
            );
        }
    }
}
