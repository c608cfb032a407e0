//! What a call does, as far as its name and arguments say.

use std::sync::Arc;

use serde_json::Value;
use tideline_core::model::{Action, Call, FileChange, RECALL_TOOL, SEARCH_TOOL, Shell, path};

use super::user_words::asks_the_user;

const WRITE_TOOLS: [&str; 3] = ["write", "write_file", "create"];
const EDIT_TOOLS: [&str; 4] = ["edit", "edit_file", "str_replace", "insert"];
/// Its `command` argument says which tool it acts as.
const EDITOR_TOOL: &str = "str_replace_editor";

// Tools name the same thing differently.
const PATH: &[&str] = &["file_path", "path", "filePath"];
const COMMAND: &[&str] = &["command", "cmd"];
const CONTENT: &[&str] = &["content", "file_text"];
const OLD: &[&str] = &["old_string", "old_str", "oldText"];
const NEW: &[&str] = &["new_string", "new_str", "newText"];
const PATCH: &[&str] = &["input", "patch"];

/// The tools, in lower case, that may write or edit a file.
pub(crate) fn writing_tools() -> Vec<&'static str> {
    WRITE_TOOLS
        .into_iter()
        .chain(EDIT_TOOLS)
        .chain([EDITOR_TOOL, "apply_patch"])
        .collect()
}

/// Reads arguments as models send them: an object, or else one bare input. Paths start from `cwd`.
pub fn call(id: String, name: String, arguments: Value, cwd: &str) -> Call {
    let plain = |value: Value| match value {
        Value::String(text) => Arc::from(text),
        other => Arc::from(other.to_string()),
    };
    let args = match arguments {
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, plain(value)))
            .collect(),
        Value::Null => Vec::new(),
        other => vec![("input".to_owned(), plain(other))],
    };
    let mut call = Call {
        id,
        name,
        args,
        action: Action::Other,
    };
    call.action = action(&call, cwd);
    call
}

/// The first of these arguments that the call has.
pub(super) fn argument<'a>(call: &'a Call, keys: &[&str]) -> Option<&'a Arc<str>> {
    keys.iter()
        .find_map(|key| call.args.iter().find(|(name, _)| name == key))
        .map(|(_, value)| value)
}

fn action(call: &Call, cwd: &str) -> Action {
    let given = |keys: &[&str]| argument(call, keys);
    let text = |keys: &[&str]| given(keys).cloned().unwrap_or_default();
    let name = call.name.to_ascii_lowercase();
    let verb = if name == EDITOR_TOOL {
        text(COMMAND).to_string()
    } else {
        name
    };
    match (
        verb.as_str(),
        given(PATH).map(|file| path::resolve(cwd, file)),
    ) {
        ("read" | "read_file" | "view" | "read_image", Some(path)) => Action::Read {
            path,
            first_line: first_line(&text(&["offset", "view_range"])),
            has_limit: given(&["limit", "view_range"]).is_some(),
        },
        (verb, Some(path)) if WRITE_TOOLS.contains(&verb) => Action::Write {
            path,
            content: text(CONTENT),
        },
        (verb, Some(path)) if EDIT_TOOLS.contains(&verb) => Action::Edit {
            path,
            old: text(OLD),
            new: text(NEW),
            everywhere: &*text(&["replace_all"]) == "true",
        },
        ("bash" | "pwsh" | "shell" | "exec_command", _) => {
            let folder = given(&["workdir", "cwd"])
                .map_or(cwd.to_owned(), |folder| path::resolve(cwd, folder));
            Action::Shell(Shell::read(text(COMMAND), &folder))
        }
        ("grep" | "glob" | "ls", _) => Action::Search,
        ("todo_write", _) => {
            Action::Todos(serde_json::from_str(&text(&["todos"])).unwrap_or_default())
        }
        ("skill", _) => Action::Skill,
        (SEARCH_TOOL | RECALL_TOOL, _) => Action::Lookup,
        _ if asks_the_user(call) => Action::Question,
        ("web_fetch" | "web_search" | "read_mcp_resource", _) => Action::Report,
        (verb, _) if verb.starts_with("subagent") => Action::Report,
        _ => match given(PATCH) {
            Some(input) if input.starts_with("*** Begin Patch") => patch(input, cwd),
            _ => Action::Other,
        },
    }
}

/// From an offset, or a range such as `[100,150]`.
fn first_line(given: &str) -> u32 {
    let mut numbers = given
        .split(['[', ',', ' '])
        .filter(|number| !number.is_empty());
    numbers
        .next()
        .and_then(|number| number.parse().ok())
        .unwrap_or(1)
}

fn patch(patch: &str, cwd: &str) -> Action {
    let (mut paths, mut changes) = (Vec::new(), Vec::new());
    let lines: Vec<&str> = patch.lines().collect();
    for hunk in lines.chunk_by(|_, next| !next.starts_with("@@") && !next.starts_with("*** ")) {
        let heading = hunk[0]
            .strip_prefix("*** ")
            .and_then(|heading| heading.split_once(" File: "));
        if let Some(("Add" | "Update" | "Delete", file)) = heading {
            paths.push(path::resolve(cwd, file.trim()));
        }
        let Some(path) = paths.last().cloned() else {
            continue;
        };
        let side = |sign: char| {
            hunk[1..]
                .iter()
                .filter_map(|line| line.strip_prefix([sign, ' ']))
                .collect::<Vec<_>>()
                .join("\n")
        };
        if matches!(heading, Some(("Delete", _))) {
            changes.push(FileChange::Delete { path });
        } else if matches!(heading, Some(("Add", _))) {
            changes.push(FileChange::Add {
                path,
                content: side('+'),
            });
        } else if hunk.len() > 1 {
            changes.push(FileChange::Hunk {
                path,
                old: side('-'),
                new: side('+'),
            });
        }
    }
    Action::Patch { paths, changes }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action_of(name: &str, arguments: Value) -> Action {
        call(String::new(), name.to_owned(), arguments, "/p").action
    }

    #[test]
    fn tools_that_do_the_same_are_the_same_action() {
        let write = Action::Write {
            path: "/p/a.rs".into(),
            content: "x".into(),
        };
        assert_eq!(
            action_of("Write", json!({ "file_path": "a.rs", "content": "x" })),
            write
        );
        assert_eq!(
            action_of(
                EDITOR_TOOL,
                json!({ "command": "create", "path": "/p/a.rs", "file_text": "x" })
            ),
            write
        );
    }

    #[test]
    fn a_patch_is_read_hunk_by_hunk() {
        let input = "*** Begin Patch\n*** Update File: a.rs\n@@\n keep\n-old\n+new\n*** Delete File: b.rs\n*** End Patch";
        let changes = vec![
            FileChange::Hunk {
                path: "/p/a.rs".into(),
                old: "keep\nold".into(),
                new: "keep\nnew".into(),
            },
            FileChange::Delete {
                path: "/p/b.rs".into(),
            },
        ];
        assert_eq!(
            action_of("apply_patch", input.into()),
            Action::Patch {
                paths: vec!["/p/a.rs".into(), "/p/b.rs".into()],
                changes
            }
        );
    }
}
