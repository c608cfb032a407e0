//! Replays recent deeds into documents: one per file, and one per output that is not a file.

use rustc_hash::FxHashMap;

use super::LOOKBACK_STEPS;
use super::document::{Document, Origin, masked_lines, unnumbered};
use crate::digest::call_title;
use crate::history::Deed;
use crate::log::Seq;
use crate::scene::Scene;
use crate::text;
use crate::tools::{Action, Outcome, keys, patched_file, path};

/// Only this much of an output that is not a file is considered.
const OUTPUT_CHARS: usize = 60_000;

/// What a document is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    /// A diff, a page or a report.
    Reading,
    Failure,
    /// Search hits, listings and other output.
    Output,
}

/// A document and its place in the work.
#[derive(Debug)]
pub struct Source<'a> {
    /// A resolved path, or the call.
    pub name: String,
    pub kind: Kind,
    pub document: Document<'a>,
    /// The last call that showed or changed it.
    pub handle: Seq,
    pub last_step: u32,
    pub is_edited: bool,
    /// How many calls showed or changed it.
    pub touches: u32,
    /// A command that changed it after it was last shown.
    pub changed_by: Option<Seq>,
}

#[derive(Default)]
struct Shelf<'a> {
    sources: Vec<Source<'a>>,
    by_name: FxHashMap<String, usize>,
}

/// The documents of the recent steps, excluded turns aside.
pub fn recent<'a>(scene: &Scene<'a>) -> Vec<Source<'a>> {
    let history = scene.history;
    let since = history.steps().saturating_sub(LOOKBACK_STEPS);
    let start = (0..history.len())
        .rev()
        .find(|&ix| history[ix].step < since)
        .unwrap_or(0);
    let mut shelf = Shelf::default();
    for deed in history.deeds(start..history.len()) {
        if scene.hides(&history[deed.result.unwrap_or(deed.reply)]) {
            // What we knew of a file no longer holds, and the change itself must not be shown.
            deed.action
                .files_changed()
                .iter()
                .for_each(|file| shelf.forget(file));
        } else if deed.result.is_some() {
            shelf.take(scene, &deed);
        }
    }
    shelf.sources
}

impl<'a> Shelf<'a> {
    fn forget(&mut self, file: &str) {
        if let Some(&at) = self.by_name.get(file) {
            self.sources[at].document = Document::default();
        }
    }

    fn touch(&mut self, name: &str, kind: Kind, deed: &Deed) -> &mut Source<'a> {
        let at = *self.by_name.entry(name.to_owned()).or_insert_with(|| {
            let (name, document) = (name.to_owned(), Document::default());
            let blank = Source {
                name,
                kind,
                document,
                handle: 0,
                last_step: 0,
                is_edited: false,
                touches: 0,
                changed_by: None,
            };
            self.sources.push(blank);
            self.sources.len() - 1
        });
        let source = &mut self.sources[at];
        (source.kind, source.handle, source.last_step) = (kind, deed.handle, deed.step);
        source.touches += 1;
        source
    }

    fn edited(&mut self, file: &str, deed: &Deed) -> &mut Source<'a> {
        let source = self.touch(file, Kind::File, deed);
        source.is_edited = true;
        source
    }

    fn take(&mut self, scene: &Scene<'a>, deed: &Deed<'a>) {
        let written = Origin {
            node: deed.reply,
            step: deed.step,
        };
        let argument = |keys| deed.call.arg(keys).unwrap_or_default();
        match deed.action {
            Action::Todos | Action::Skill | Action::Lookup => {}
            Action::Read { path, first_line } if deed.worked() => {
                let is_partial = deed.call.arg(&["limit", "view_range"]).is_some()
                    || Outcome::says_there_is_more(deed.output);
                self.read(path, *first_line, !is_partial, deed);
            }
            Action::Write(file) if deed.worked() => {
                let source = self.edited(file, deed);
                source.changed_by = None;
                source.document = Document::default();
                source
                    .document
                    .show(1, masked_lines(argument(keys::CONTENT)), written, true);
            }
            Action::Edit(file) if deed.worked() => {
                let everywhere = deed.call.arg(&["replace_all"]) == Some("true");
                self.edited(file, deed).document.edit(
                    argument(keys::OLD),
                    argument(keys::NEW),
                    everywhere,
                    written,
                );
            }
            Action::Patch(_) if deed.worked() => {
                self.patch(scene, argument(keys::PATCH), written, deed)
            }
            Action::Shell(shell) if shell.first_line.is_some() && !deed.outcome().is_failure() => {
                self.read(
                    &shell.files_read[0],
                    shell.first_line.unwrap_or(1),
                    false,
                    deed,
                );
            }
            _ => self.output(scene, deed),
        }
    }

    fn read(&mut self, file: &str, first_line: u32, to_the_end: bool, deed: &Deed<'a>) {
        let Some(node) = deed.result.filter(|_| !deed.nested) else {
            return;
        };
        let (numbered_from, lines) = unnumbered(Outcome::body(deed.output));
        let first = numbered_from.unwrap_or(first_line as usize);
        let source = self.touch(file, Kind::File, deed);
        let is_whole = to_the_end && first <= 1;
        source.changed_by.take_if(|_| is_whole);
        source.document.show(
            first,
            lines,
            Origin {
                node,
                step: deed.step,
            },
            is_whole,
        );
    }

    fn patch(&mut self, scene: &Scene, patch: &str, origin: Origin, deed: &Deed) {
        let lines: Vec<&str> = patch.lines().collect();
        let mut file = None;
        for hunk in lines.chunk_by(|_, next| !next.starts_with("@@") && !next.starts_with("*** ")) {
            file = patched_file(hunk[0])
                .map(|named| path::resolve(scene.history.cwd(), named))
                .or(file);
            let side = |sign: char| {
                let kept = hunk[1..]
                    .iter()
                    .filter_map(|line| line.strip_prefix([sign, ' ']));
                kept.collect::<Vec<_>>().join("\n")
            };
            match &file {
                Some(file) if hunk[0].starts_with("*** Delete") => self.forget(file),
                Some(file) if hunk.len() > 1 => {
                    self.edited(file, deed)
                        .document
                        .edit(&side('-'), &side('+'), false, origin)
                }
                _ => {}
            }
        }
    }

    /// A later run of the same call supersedes the earlier one.
    fn output(&mut self, scene: &Scene<'a>, deed: &Deed<'a>) {
        let is_shell = matches!(deed.action, Action::Shell(_));
        for file in deed.action.files_changed().iter().filter(|_| is_shell) {
            if let Some(&at) = self.by_name.get(file) {
                self.sources[at].changed_by = Some(deed.handle);
            }
        }
        let Some(node) = deed.result.filter(|_| !deed.output.is_empty()) else {
            return;
        };
        let kind = match deed.action {
            _ if deed.outcome().is_failure() => Kind::Failure,
            Action::Shell(shell) if shell.reads => Kind::Reading,
            Action::Report | Action::Question => Kind::Reading,
            _ => Kind::Output,
        };
        // A failing log is at its most useful as its preview.
        let shown = scene.history.stand_in(node);
        let output = if kind == Kind::Failure && shown.is_result() {
            shown.text()
        } else {
            deed.output
        };
        let lines = masked_lines(text::head(Outcome::body(output), OUTPUT_CHARS));
        let source = self.touch(&call_title(scene.history, deed), kind, deed);
        source.document.show(
            1,
            lines,
            Origin {
                node,
                step: deed.step,
            },
            true,
        );
    }
}
