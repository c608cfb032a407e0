//! The way back: `search_history` and `recall`, for the model, the user and the CLI alike.

mod find;
mod outputs;
mod recall;
#[cfg(test)]
mod tests;

use serde::Serialize;
use serde_json::{Value, json};
use tideline_text::page::PageError;
use tideline_text::search::QueryError;
use ts_rs::TS;

pub use find::{Finding, Findings, Search, find};
pub use outputs::{NoOutputs, Original, OutputStore};
pub use recall::{MOST_PAGE, Recall, Recalled, recall};

use crate::marks::TurnListError;
use crate::model::{Handle, History, Node, RECALL_TOOL, Role, SEARCH_TOOL};
use crate::render::{call_title, frame};

/// A search or recall that cannot be answered. Each says what would be valid.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("The arguments are not valid: {0}.")]
    Arguments(#[from] serde_json::Error),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Page(#[from] PageError),
    #[error(transparent)]
    Turn(#[from] TurnListError),
    #[error("“{0}” is not a role. Use user, assistant or tool.")]
    Role(String),
    #[error(
        "“{0}” is not an id. Use a handle such as #412, a range such as #412-#440, \"step #412\" or \"turn 3\"."
    )]
    Id(String),
    #[error(
        "No message has the handle {asked}. Handles in this conversation go up to {last}; search_history gives valid ones."
    )]
    Missing { asked: String, last: Handle },
    #[error(
        "{0} holds part of a turn that the user excluded, so it is withheld. Do not ask for it again."
    )]
    Withheld(String),
}

/// A tool as the model is told of it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ToolSpec {
    pub name: &'static str,
    /// All the guidance that the model gets, since some presets have no room for more.
    pub description: &'static str,
    /// A JSON Schema.
    #[ts(type = "Record<string, unknown>")]
    pub parameters: Value,
}

/// Our two tools. Their text is part of every request's cached prefix, so it never changes during a conversation.
pub fn tools() -> [ToolSpec; 2] {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let object = |required: &str, properties: Value| json!({ "type": "object", "properties": properties, "required": [required] });
    [
        ToolSpec {
            name: SEARCH_TOOL,
            description: "Search this whole conversation, including text that was previewed, folded or summarized \
                out of view. Gives matching lines and handles for recall. Keep the query narrow. For a file's current \
                text, read the file instead.",
            parameters: object(
                "query",
                json!({
                    "query": text("Words or parts of words, \"an exact phrase\", or /a regular expression/."),
                    "turn": text("Only these turns, such as 3 or 3-5."),
                    "role": { "type": "string", "enum": ["user", "assistant", "tool"] },
                    "tool": text("Only calls and results of this tool."),
                    "limit": { "type": "number" },
                }),
            ),
        },
        ToolSpec {
            name: RECALL_TOOL,
            description: "Return the exact original behind a handle such as #412 in a preview, digest or checkpoint. \
                Use it only when what you see is not enough, and prefer a line range, a narrow search_history or the \
                file itself. Recalled file text is historical.",
            parameters: object(
                "id",
                json!({
                    "id": text("#412, #412-#440, \"step #412\" or \"turn 3\"."),
                    "lines": text("A line range, such as 120-180."),
                    "offset": { "type": "number", "description": "Where the previous page said to go on." },
                }),
            ),
        },
    ]
}

/// Whose text a message is.
pub fn attribution(history: &History, node: &Node) -> String {
    match node.role() {
        Role::Request => "the user's message".to_owned(),
        Role::Reply(_) => "the assistant's message".to_owned(),
        Role::Result(_) => match history.invocation_of(node) {
            Some(made) => format!(
                "result of {}",
                frame::defused(&call_title(history, made.call))
            ),
            None => "result of a call".to_owned(),
        },
        Role::Relay => "another agent's message".to_owned(),
        _ if node.is_checkpoint() => "a checkpoint".to_owned(),
        Role::Ours => "written by Tideline".to_owned(),
        _ => "added by the host".to_owned(),
    }
}

/// Opens every hit and page.
fn heading(history: &History, node: &Node) -> String {
    let turns = if node.is_original() {
        format!("turn {}", node.turn)
    } else {
        format!("turns 1-{}", node.turn)
    };
    format!("{} · {turns} · {}", node.handle, attribution(history, node))
}

/// Models and people give numbers where strings are asked for.
fn text_or_number<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(match serde::Deserialize::deserialize(input)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}
