//! What a tool call does, as far as its name and arguments say.

mod outcome;
pub mod path;
mod shell;
mod words;

pub use outcome::Outcome;
pub use shell::Shell;

use crate::log::Call;

/// The name of our search tool.
pub const SEARCH_TOOL: &str = "search_history";
/// The name of our recall tool.
pub const RECALL_TOOL: &str = "recall";

const WRITE_TOOLS: [&str; 3] = ["write", "write_file", "create"];
const EDIT_TOOLS: [&str; 4] = ["edit", "edit_file", "str_replace", "insert"];
/// Its `command` argument says which tool it acts as.
const EDITOR_TOOL: &str = "str_replace_editor";

/// The tools, in lower case, that may write or edit a file.
pub fn writing_tools() -> Vec<&'static str> {
    WRITE_TOOLS
        .into_iter()
        .chain(EDIT_TOOLS)
        .chain([EDITOR_TOOL])
        .collect()
}

/// Argument names that tools use for the same thing.
pub mod keys {
    /// A file.
    pub const PATH: &[&str] = &["file_path", "path", "filePath"];
    /// A shell command.
    pub const COMMAND: &[&str] = &["command", "cmd"];
    /// A file's whole new text.
    pub const CONTENT: &[&str] = &["content", "file_text"];
    /// The text that an edit removes.
    pub const OLD: &[&str] = &["old_string", "old_str", "oldText"];
    /// The text that an edit puts in.
    pub const NEW: &[&str] = &["new_string", "new_str", "newText"];
    /// A patch.
    pub const PATCH: &[&str] = &["input", "patch"];
}

/// What a call does. Paths are resolved against the conversation's folder.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Shows a file from a line on.
    Read {
        /// The file.
        path: String,
        /// Counts from 1.
        first_line: u32,
    },
    /// Replaces a whole file.
    Write(String),
    /// Changes part of a file.
    Edit(String),
    /// Changes these files by a patch.
    Patch(Vec<String>),
    /// Runs a command.
    Shell(Shell),
    /// Searches or lists files.
    Search,
    /// Replaces the todo list.
    Todos,
    /// Loads a skill.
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

impl Action {
    /// Recognises DSH's own tools and the usual names for their likes.
    pub fn of(call: &Call, cwd: &str) -> Self {
        let name = call.name.to_ascii_lowercase();
        let verb = if name == EDITOR_TOOL {
            call.arg(keys::COMMAND).unwrap_or_default()
        } else {
            &name
        };
        let file = call.arg(keys::PATH).map(|file| path::resolve(cwd, file));
        match (verb, file) {
            ("read" | "read_file" | "view" | "read_image", Some(path)) => {
                let first_line = call
                    .arg(&["offset"])
                    .and_then(|line| line.parse().ok())
                    .unwrap_or(1);
                Self::Read { path, first_line }
            }
            (_, Some(path)) if WRITE_TOOLS.contains(&verb) => Self::Write(path),
            (_, Some(path)) if EDIT_TOOLS.contains(&verb) => Self::Edit(path),
            ("bash" | "pwsh" | "shell" | "exec_command", _) => {
                let folder = call
                    .arg(&["workdir", "cwd"])
                    .map_or(cwd.to_owned(), |dir| path::resolve(cwd, dir));
                Self::Shell(Shell::read(
                    call.arg(keys::COMMAND).unwrap_or_default(),
                    &folder,
                ))
            }
            ("grep" | "glob" | "ls", _) => Self::Search,
            ("todo_write", _) => Self::Todos,
            ("skill", _) => Self::Skill,
            (SEARCH_TOOL | RECALL_TOOL, _) => Self::Lookup,
            ("ask_user_question" | "exit_plan_mode", _) => Self::Question,
            ("web_fetch" | "web_search" | "read_mcp_resource", _) => Self::Report,
            _ if name.starts_with("subagent") => Self::Report,
            _ => match call
                .arg(keys::PATCH)
                .filter(|patch| patch.starts_with("*** Begin Patch"))
            {
                Some(patch) => Self::Patch(
                    patch
                        .lines()
                        .filter_map(patched_file)
                        .map(|file| path::resolve(cwd, file))
                        .collect(),
                ),
                None => Self::Other,
            },
        }
    }

    /// The files that it shows.
    pub fn files_read(&self) -> &[String] {
        match self {
            Self::Read { path, .. } => std::slice::from_ref(path),
            Self::Shell(shell) => &shell.files_read,
            _ => &[],
        }
    }

    /// The files that it changes.
    pub fn files_changed(&self) -> &[String] {
        match self {
            Self::Write(path) | Self::Edit(path) => std::slice::from_ref(path),
            Self::Patch(paths) => paths,
            Self::Shell(shell) => &shell.files_changed,
            _ => &[],
        }
    }
}

/// The file that a line of a patch opens, if it opens one.
pub fn patched_file(line: &str) -> Option<&str> {
    let (verb, file) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    matches!(verb, "Add" | "Update" | "Delete").then(|| file.trim())
}
