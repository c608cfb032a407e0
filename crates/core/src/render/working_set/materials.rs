//! Replays recent calls into documents: one per file, and one per output that is not a file.

use rustc_hash::FxHashMap;
use tideline_text::cut;

use super::LOOKBACK_STEPS;
use super::document::{Document, Seen, masked_lines, unnumbered};
use crate::marks::View;
use crate::model::{Action, FileChange, Handle, History, Node, NodeId, ToolInvocation};
use crate::render::call_title;

/// Only this much of an output that is not a file is considered.
const OUTPUT_CHARS: usize = 60_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MaterialKind {
    #[default]
    File,
    /// A diff, a page or a report.
    Reading,
    Failure,
    /// Search hits, listings and other output.
    Output,
}

/// A document and its place in the work.
#[derive(Debug, Default)]
pub struct Material<'a> {
    /// A resolved path, or the call.
    pub name: String,
    pub kind: MaterialKind,
    pub document: Document<'a>,
    /// The last call that showed or changed it.
    pub handle: Handle,
    pub last_step: u32,
    pub is_edited: bool,
    /// How many calls showed or changed it.
    pub touches: u32,
    /// A command that changed it after it was last shown.
    pub changed_by: Option<Handle>,
}

struct Materials<'a> {
    history: &'a History,
    all: Vec<Material<'a>>,
    by_name: FxHashMap<String, usize>,
}

/// The documents of the recent steps, as far as the view admits them.
pub fn recent(view: View<'_>) -> Vec<Material<'_>> {
    let history = view.history;
    let since = history.steps().saturating_sub(LOOKBACK_STEPS);
    let older = history
        .nodes(NodeId::FIRST..history.end())
        .rfind(|node| node.step < since);
    let mut materials = Materials {
        history,
        all: Vec::new(),
        by_name: FxHashMap::default(),
    };
    for made in history.invocations(older.map_or(NodeId::FIRST, |node| node.id)..history.end()) {
        if view.hides(made.result.unwrap_or(made.reply)) {
            // What we knew of a file no longer holds, and the change itself must not be shown.
            for file in made.action().files_changed() {
                materials.forget(file);
            }
        } else if let Some(result) = made.result {
            materials.take(&made, result);
        }
    }
    materials.all
}

impl<'a> Materials<'a> {
    fn known(&mut self, name: &str) -> Option<&mut Material<'a>> {
        self.by_name.get(name).map(|&index| &mut self.all[index])
    }

    fn forget(&mut self, file: &str) {
        if let Some(material) = self.known(file) {
            material.document = Document::default();
        }
    }

    fn touch(
        &mut self,
        name: &str,
        kind: MaterialKind,
        made: &ToolInvocation,
    ) -> &mut Material<'a> {
        let index = *self.by_name.entry(name.to_owned()).or_insert_with(|| {
            self.all.push(Material {
                name: name.to_owned(),
                ..Material::default()
            });
            self.all.len() - 1
        });
        let material = &mut self.all[index];
        material.kind = kind;
        material.handle = made.handle();
        material.last_step = made.reply.step;
        material.touches += 1;
        material
    }

    fn edited(&mut self, file: &str, made: &ToolInvocation) -> &mut Material<'a> {
        let material = self.touch(file, MaterialKind::File, made);
        material.is_edited = true;
        material
    }

    fn take(&mut self, made: &ToolInvocation<'a>, result: &'a Node) {
        let written = Seen {
            node: made.reply.id,
            step: made.reply.step,
        };
        match made.action() {
            Action::Todos(_) | Action::Skill | Action::Lookup => {}
            Action::Read {
                path,
                first_line,
                has_limit,
            } if made.worked() => {
                self.read(
                    path,
                    *first_line,
                    !has_limit && !made.has_more(),
                    made,
                    result,
                );
            }
            Action::Write { path, content } if made.worked() => {
                let material = self.edited(path, made);
                material.changed_by = None;
                material.document = Document::default();
                material
                    .document
                    .show(1, masked_lines(content), written, true);
            }
            Action::Edit {
                path,
                old,
                new,
                everywhere,
            } if made.worked() => {
                self.edited(path, made)
                    .document
                    .edit(old, new, *everywhere, written);
            }
            Action::Patch { changes, .. } if made.worked() => {
                for change in changes {
                    match change {
                        FileChange::Hunk { path, old, new } => self
                            .edited(path, made)
                            .document
                            .edit(old, new, false, written),
                        FileChange::Delete { path } => self.forget(path),
                    }
                }
            }
            Action::Shell(shell) => match shell.first_line {
                Some(line) if !made.status().is_failure() => {
                    self.read(&shell.files_read[0], line, false, made, result)
                }
                _ => {
                    for file in &shell.files_changed {
                        if let Some(material) = self.known(file) {
                            material.changed_by = Some(made.handle());
                        }
                    }
                    self.output(made, result);
                }
            },
            _ => self.output(made, result),
        }
    }

    fn read(
        &mut self,
        file: &str,
        first_line: u32,
        to_the_end: bool,
        made: &ToolInvocation<'a>,
        result: &Node,
    ) {
        if made.is_nested {
            return;
        }
        let (numbered_from, lines) = unnumbered(
            made.output(),
            result.result().is_some_and(|facts| facts.is_numbered),
        );
        let first = numbered_from.unwrap_or(first_line as usize);
        let is_whole = to_the_end && first <= 1;
        let material = self.touch(file, MaterialKind::File, made);
        if is_whole {
            material.changed_by = None;
        }
        material.document.show(
            first,
            lines,
            Seen {
                node: result.id,
                step: made.reply.step,
            },
            is_whole,
        );
    }

    /// A later run of the same call supersedes the earlier one.
    fn output(&mut self, made: &ToolInvocation<'a>, result: &Node) {
        if made.output().is_empty() {
            return;
        }
        let kind = match made.action() {
            _ if made.status().is_failure() => MaterialKind::Failure,
            Action::Shell(shell) if shell.reads => MaterialKind::Reading,
            Action::Report | Action::Question => MaterialKind::Reading,
            _ => MaterialKind::Output,
        };
        // A failing log is at its most useful as its preview.
        let shown = self.history.stand_in(result.id);
        let output = if kind == MaterialKind::Failure && shown.is_result() {
            shown.body()
        } else {
            made.output()
        };
        let lines = masked_lines(cut::head(output, OUTPUT_CHARS));
        let material = self.touch(&call_title(self.history, made.call), kind, made);
        material.document.show(
            1,
            lines,
            Seen {
                node: result.id,
                step: made.reply.step,
            },
            true,
        );
    }
}
