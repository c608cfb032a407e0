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

impl Call {
    /// Whether another call runs the same command, whatever its description, or has the same arguments.
    pub fn is_repeat_of(&self, other: &Self) -> bool {
        match (&self.action, &other.action) {
            (Action::Shell(own), Action::Shell(theirs)) => own.command == theirs.command,
            _ => self.name == other.name && self.args == other.args,
        }
    }

    /// What calls whose output is alike have in common: a command's program, or else the tool.
    pub fn family(&self) -> &str {
        match &self.action {
            Action::Shell(shell) => &shell.program,
            _ => &self.name,
        }
    }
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
    /// Replaces the file, if there is one.
    Add {
        path: String,
        content: String,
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

    /// Those of [`Action::files_changed`] that are gone afterwards. A path may be a folder's.
    pub fn files_removed(&self) -> Vec<&str> {
        match self {
            Self::Shell(shell) => shell.files_removed.iter().map(String::as_str).collect(),
            Self::Patch { changes, .. } => changes
                .iter()
                .filter_map(|change| match change {
                    FileChange::Delete { path } => Some(path.as_str()),
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The files that it replaces whole, each with its new text.
    pub fn files_written(&self) -> Vec<(&str, &str)> {
        match self {
            Self::Write { path, content } => vec![(path, content)],
            Self::Patch { changes, .. } => changes
                .iter()
                .filter_map(|change| match change {
                    FileChange::Add { path, content } => Some((path.as_str(), content.as_str())),
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it asks for text to read: a file, a diff, a page, a report or an earlier message.
    pub fn reads(&self) -> bool {
        match self {
            Self::Shell(shell) => shell.reads,
            Self::Read { .. } | Self::Skill | Self::Lookup | Self::Question | Self::Report => true,
            _ => false,
        }
    }

    /// The texts that a write, an edit or a patch puts into files.
    pub fn written_texts(&self) -> Vec<&str> {
        match self {
            Self::Write { content, .. } => vec![content],
            Self::Edit { new, .. } => vec![new],
            Self::Patch { changes, .. } => changes
                .iter()
                .filter_map(|change| match change {
                    FileChange::Hunk { new: text, .. } | FileChange::Add { content: text, .. } => {
                        Some(text.as_str())
                    }
                    FileChange::Delete { .. } => None,
                })
                .collect(),
            _ => Vec::new(),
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
    /// Whether it failed because a file is not there.
    pub lacks_file: bool,
    /// How many lines the file that was read has, where the tool says.
    pub file_lines: Option<usize>,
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
    pub status: Status,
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
            Self::Running => out.write_str("went on in the background"),
            Self::Error => out.write_str("failed"),
            Self::Unanswered => out.write_str("no result"),
        }
    }
}
