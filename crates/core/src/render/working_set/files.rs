//! Replays the recent calls into the files that are in use.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::document::{Document, Seen};
use crate::marks::View;
use crate::model::{Action, FileChange, Handle, NodeId, ToolInvocation, path};

/// Older steps are not considered, so the work per fold does not grow with the history.
const LOOKBACK_STEPS: u32 = 300;
/// More would not fit the working set, and each is read from the disk.
const MOST_FILES: usize = 40;

/// A file that the model has read or written.
#[derive(Debug, Default)]
pub struct File<'a> {
    pub path: &'a str,
    pub document: Document<'a>,
    /// The last call that showed or changed it.
    pub handle: Handle,
    pub last_step: u32,
    pub last_turn: u32,
    pub is_edited: bool,
    /// Whether a command has changed it since it was last shown whole.
    pub was_changed: bool,
}

#[derive(Default)]
struct Files<'a>(FxHashMap<&'a str, File<'a>>);

/// The files of the recent steps, as far as the view admits them, the last used first.
pub fn recent(view: View<'_>) -> Vec<File<'_>> {
    let history = view.history;
    let since = history.steps().saturating_sub(LOOKBACK_STEPS);
    let older = history
        .nodes(NodeId::FIRST..history.end())
        .rfind(|node| node.step < since);
    let mut files = Files::default();
    for made in history.invocations(older.map_or(NodeId::FIRST, |node| node.id)..history.end()) {
        if view.hides(made.result.unwrap_or(made.reply)) {
            // What we knew of a file no longer holds, and the change itself must not be shown.
            made.action()
                .files_changed()
                .iter()
                .for_each(|file| files.forget(file));
        } else if made.worked() {
            files.take(&made);
        }
    }
    let mut files: Vec<File> = files.0.into_values().collect();
    files.sort_by_key(|file| (Reverse(file.handle), file.path));
    files.truncate(MOST_FILES);
    files
}

impl<'a> Files<'a> {
    /// The path may be a folder's.
    fn forget(&mut self, gone: &str) {
        self.0.retain(|file, _| !path::is_within(file, gone));
    }

    fn touch(&mut self, path: &'a str, made: &ToolInvocation) -> &mut File<'a> {
        let file = self.0.entry(path).or_insert_with(|| File {
            path,
            ..File::default()
        });
        (file.handle, file.last_step, file.last_turn) =
            (made.handle(), made.reply.step, made.reply.turn);
        file
    }

    fn edited(&mut self, path: &'a str, made: &ToolInvocation) -> &mut File<'a> {
        let file = self.touch(path, made);
        file.is_edited = true;
        file
    }

    fn take(&mut self, made: &ToolInvocation<'a>) {
        let action = made.action();
        let written = Seen {
            node: made.reply.id,
            written: Some(made.reply.step),
        };
        match action {
            Action::Edit {
                path,
                old,
                new,
                everywhere,
            } => self
                .edited(path, made)
                .document
                .edit(old, new, *everywhere, written),
            Action::Patch { .. } if made.status().is_failure() => return,
            Action::Patch { changes, .. } => {
                for change in changes {
                    if let FileChange::Hunk { path, old, new } = change {
                        self.edited(path, made)
                            .document
                            .edit(old, new, false, written);
                    }
                }
            }
            Action::Shell(shell) => {
                for changed in &shell.files_changed {
                    self.0
                        .entry(changed)
                        .and_modify(|file| file.was_changed = true);
                }
            }
            _ => {}
        }
        for (path, content) in action.files_written() {
            let file = self.edited(path, made);
            file.was_changed = false;
            file.document
                .show(0, &content.lines().collect::<Vec<_>>(), written, true);
        }
        action
            .files_removed()
            .into_iter()
            .for_each(|gone| self.forget(gone));
        if let Some((text, result)) = made
            .file_text()
            .zip(made.result)
            .filter(|_| made.was_shown_whole())
        {
            let is_whole = text
                .file_lines
                .is_some_and(|total| text.range() == (0..total));
            let file = self.touch(text.path, made);
            file.was_changed &= !is_whole;
            file.document.show(
                text.skipped,
                &text.lines,
                Seen {
                    node: result.id,
                    written: None,
                },
                is_whole,
            );
        }
    }
}
