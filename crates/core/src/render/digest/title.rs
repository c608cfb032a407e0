//! A call in a few words: the tool and its target.

use tideline_text::{cut, secrets};

use super::folder::Folder;
use crate::model::{Action, Call, History};

/// A command that worked is often run again, so a digest keeps all but the longest.
pub(super) const COMMAND_CHARS: usize = 400;
/// Where a call only heads something else.
pub(super) const HEADING_CHARS: usize = 120;
const PATH_CHARS: usize = 200;
/// Arguments get this many times the room of a command: a brief or a message holds decisions.
const ARGUMENTS_RATIO: usize = 2;
const MOST_ARGUMENTS: usize = 4;

/// The tool and its target, short enough for a heading.
pub fn call_title(history: &History, call: &Call) -> String {
    title(history, call, &Folder::default(), HEADING_CHARS)
}

/// A command is cut to `chars`.
pub(super) fn title(history: &History, call: &Call, folder: &Folder, chars: usize) -> String {
    let shown = |file: &str| cut::opening(&folder.shorten(history.shown_path(file)), PATH_CHARS);
    // Masked before it is cut, or the stump of a key would pass.
    let masked = |value: &str, chars| {
        cut::opening(
            &folder.shorten(&secrets::mask(cut::head(value, 10 * chars))),
            chars,
        )
    };
    let target = match &call.action {
        Action::Read { path, .. } | Action::Write { path, .. } | Action::Edit { path, .. } => {
            shown(path)
        }
        Action::Patch { paths, .. } => paths
            .iter()
            .map(|file| shown(file))
            .collect::<Vec<_>>()
            .join(", "),
        Action::Shell(shell) => format!(
            "`{}`",
            masked(&shell.command.trim().replace('\n', " ⏎ "), chars)
        ),
        Action::Todos(_) => String::new(),
        _ => {
            let given = call
                .args
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .take(MOST_ARGUMENTS);
            let chars = chars * ARGUMENTS_RATIO;
            let pairs = given.map(|(key, value)| format!("{key}={}", masked(value, chars * 3 / 4)));
            cut::opening(&pairs.collect::<Vec<_>>().join(" "), chars)
        }
    };
    format!("{} {target}", call.name).trim_end().to_owned()
}
