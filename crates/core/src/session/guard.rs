//! Stops the two writes that a shortened history invites. The host's own guard does not know what is in view.

use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use tideline_text::cut;

use crate::model::{Action, Call, History, Node, NodeId, Span};

/// What the model is told in place of the tool's result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WriteRefusal {
    #[error(
        "Nothing was written to {file}: the text holds “{marker}”, which stands for text that was left out of your \
        view. Read or recall the real text, and write that."
    )]
    Marker { file: String, marker: String },
    #[error(
        "Nothing was written to {file}: its text has left your view, so overwriting it from memory could lose \
        content. Read all of it again, then write."
    )]
    LeftView { file: String },
}

/// By file, the replies that read, wrote or removed it. It spares each write a search of the whole history.
#[derive(Debug, Default)]
pub(super) struct FilesShown {
    by_file: FxHashMap<String, Vec<NodeId>>,
    /// The first reply that may still gain a result.
    unsettled: NodeId,
}

impl FilesShown {
    fn replies(&mut self, history: &History, file: &str) -> &[NodeId] {
        for made in history.invocations(self.unsettled..history.end()) {
            for shown in files_shown(made.action())
                .into_iter()
                .chain(made.action().files_removed())
            {
                let replies = self.by_file.entry(shown.to_owned()).or_default();
                if replies.last() != Some(&made.reply.id) {
                    replies.push(made.reply.id);
                }
            }
            self.unsettled = made.reply.id;
        }
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }
}

fn files_shown(action: &Action) -> Vec<&str> {
    let written = action.files_written().into_iter().map(|(file, _)| file);
    action
        .files_read()
        .iter()
        .map(String::as_str)
        .chain(written)
        .collect()
}

/// Only a marker that the model was really shown counts, so a file may still talk about markers.
pub(super) fn copied_marker(history: &History, call: &Call) -> Option<WriteRefusal> {
    let mut shown: FxHashSet<&str> = FxHashSet::default();
    for node in history.surface() {
        let markers = node.stamp().into_iter().flat_map(|stamp| &stamp.markers);
        shown.extend(markers.filter_map(|&(from, to)| node.text().get(from..to)));
    }
    let marker = call
        .action
        .written_texts()
        .into_iter()
        .flat_map(str::lines)
        .find(|line| shown.contains(line))?;
    let file = history
        .shown_path(call.action.files_changed().first()?)
        .to_owned();
    Some(WriteRefusal::Marker {
        file,
        marker: cut::opening(marker, 60),
    })
}

pub(super) fn blind_overwrite(
    history: &History,
    shown: &mut FilesShown,
    call: &Call,
) -> Option<WriteRefusal> {
    let mut written = call.action.files_written().into_iter();
    let (file, _) = written.find(|(file, _)| has_left_view(history, shown, file))?;
    Some(WriteRefusal::LeftView {
        file: history.shown_path(file).to_owned(),
    })
}

/// Whether we took some of the file's text from the model, and it has not seen all of the file since.
fn has_left_view(history: &History, shown: &mut FilesShown, file: &str) -> bool {
    let shows = |action: &Action| files_shown(action).contains(&file);
    let mut whole_files = history
        .surface()
        .filter_map(|node| node.stamp())
        .flat_map(|stamp| &stamp.whole_files);
    if whole_files.any(|whole| whole == file)
        || history
            .running_nested()
            .any(|nested| shows(&nested.call.action))
    {
        return false;
    }
    let (mut lines_in_view, mut file_lines) = (RangeSet::new(), None);
    let replies = shown.replies(history, file).iter();
    for made in replies
        .flat_map(|&reply| history.invocations(Span::only(reply)))
        .rev()
    {
        let action = made.action();
        if made.worked() && action.files_removed().contains(&file) {
            return false;
        }
        let reads = action.files_read().iter().any(|read| read == file);
        if !shows(action) || made.result.is_none() || !reads && made.errored {
            continue;
        }
        // A deleted file could never be read again.
        let is_missing = made
            .result
            .and_then(Node::result)
            .is_some_and(|result| result.lacks_file);
        if is_missing {
            return false;
        }
        if !history.in_view(made.reply.id) {
            return true;
        }
        if !reads || made.is_nested {
            return false;
        }
        // A write in the same step as the read was composed before the text was seen.
        if made.status().is_failure() || made.reply.results.contains(&None) {
            continue;
        }
        if !made.was_shown_whole() {
            return true;
        }
        if matches!(action, Action::Shell(shell) if shell.files_read_whole.iter().any(|whole| whole == file))
        {
            return false;
        }
        if let Some(text) = made.file_text() {
            file_lines = file_lines.or(text.file_lines);
            lines_in_view.extend(Some(text.range()).filter(|range| !range.is_empty()));
        }
        if file_lines.is_some_and(|total| lines_in_view.gaps(&(0..total)).next().is_none()) {
            return false;
        }
    }
    false
}
