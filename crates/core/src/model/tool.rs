//! Tool calls and their results, as facts. A host's adapter knows which tool does what.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

use super::{Origin, Shell, Sources};

pub const SEARCH_TOOL: &str = "search_history";
pub const RECALL_TOOL: &str = "recall";

#[derive(Clone, Debug)]
pub struct Call {
    /// Pairs it with its result.
    pub id: String,
    pub name: String,
    /// Strings as they are, other values as JSON. The action shares the long ones.
    pub args: Vec<(String, Arc<str>)>,
    pub action: Action,
}

/// What a call does. Paths are [resolved](super::path::resolve).
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Shows a file from a line on, counted from 1.
    Read {
        path: String,
        first_line: u32,
        has_limit: bool,
    },
    /// Replaces a whole file.
    Write {
        path: String,
        content: Arc<str>,
    },
    Edit {
        path: String,
        old: Arc<str>,
        new: Arc<str>,
        everywhere: bool,
    },
    Patch {
        paths: Vec<String>,
        changes: Vec<FileChange>,
    },
    Shell(Shell),
    /// Searches or lists files.
    Search,
    /// Replaces the todo list.
    Todos(Vec<Todo>),
    Skill,
    /// Searches or recalls this conversation.
    Lookup,
    /// Asks the user.
    Question,
    /// Fetches prose: a page, or a subagent's report.
    Report,
    /// Unknown; its result is judged by content.
    Other,
}

/// One part of a patch.
#[derive(Clone, Debug, PartialEq)]
pub enum FileChange {
    Hunk {
        path: String,
        old: String,
        new: String,
    },
    Delete {
        path: String,
    },
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Todo {
    pub content: String,
    pub status: String,
}

impl Action {
    pub fn files_read(&self) -> &[String] {
        match self {
            Self::Read { path, .. } => std::slice::from_ref(path),
            Self::Shell(shell) => &shell.files_read,
            _ => &[],
        }
    }

    pub fn files_changed(&self) -> &[String] {
        match self {
            Self::Write { path, .. } | Self::Edit { path, .. } => std::slice::from_ref(path),
            Self::Patch { paths, .. } => paths,
            Self::Shell(shell) => &shell.files_changed,
            _ => &[],
        }
    }

    /// The text that a write or an edit puts into its file.
    pub fn written_text(&self) -> Option<&str> {
        match self {
            Self::Write { content, .. } => Some(content),
            Self::Edit { new, .. } => Some(new),
            _ => None,
        }
    }
}

/// What a result says besides its text.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    pub call_id: String,
    /// Whether the tool reported an error. A command that exits with 1 does not.
    pub errored: bool,
    pub status: Status,
    /// Whether a read stopped before the end of its file.
    pub has_more: bool,
    /// Whether its lines are known to open with their numbers.
    pub is_numbered: bool,
    pub tasks: Vec<TaskLink>,
}

/// What a call did to the job or subagent with this id. Its later reports belong to the turn of that call.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskLink {
    Started(String),
    Instructed(String),
}

/// A call that a program made. The model saw only the program's output, which may hold any of this call's result.
#[derive(Clone, Debug)]
pub struct NestedCall {
    pub call: Call,
    pub errored: bool,
    pub tasks: Vec<TaskLink>,
    pub sources: Sources,
    pub origins: Vec<Origin>,
}

/// How a call ended.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Status {
    /// No error was reported.
    #[default]
    Done,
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

impl Status {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Done | Self::Exit(0))
    }

    pub fn is_failure(&self) -> bool {
        !self.is_success() && *self != Self::Running
    }
}

impl fmt::Display for Status {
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
