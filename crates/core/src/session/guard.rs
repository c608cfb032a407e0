//! Stops the two writes that a shortened history invites. The host's own guard does not know what is in view.

use rustc_hash::FxHashMap;
use tideline_text::cut;

use crate::model::{Action, Call, History, Kind, NodeId, Span, ToolInvocation, path};
use crate::render::results;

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
        content. Read it again, then write."
    )]
    LeftView { file: String },
}

/// By file, the replies that read or wrote it. It spares each write a search of the whole history.
#[derive(Debug, Default)]
pub(super) struct FilesShown {
    by_file: FxHashMap<String, Vec<NodeId>>,
    /// The first reply that may still gain a result.
    unsettled: NodeId,
}

impl FilesShown {
    fn replies(&mut self, history: &History, file: &str) -> &[NodeId] {
        for made in history.invocations(self.unsettled..history.end()) {
            for shown in files_shown(made.action()) {
                let replies = self.by_file.entry(shown.clone()).or_default();
                if replies.last() != Some(&made.reply.id) {
                    replies.push(made.reply.id);
                }
            }
            self.unsettled = made.reply.id;
        }
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }
}

fn files_shown(action: &Action) -> &[String] {
    if matches!(action, Action::Write { .. }) {
        action.files_changed()
    } else {
        action.files_read()
    }
}

/// Only a marker that the model was really shown counts, so a file may still talk about markers.
pub(super) fn copied_marker(history: &History, call: &Call) -> Option<WriteRefusal> {
    let was_shown = |line: &&str| {
        let mut ours = history
            .surface()
            .filter(|node| node.is_ours() || !node.is_original());
        ours.any(|node| node.text().lines().any(|shown| shown == *line))
    };
    let marker = call
        .action
        .written_text()?
        .lines()
        .filter(|line| results::resembles_marker(line))
        .find(was_shown)?;
    let file = path::relative(history.cwd(), call.action.files_changed().first()?).to_owned();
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
    let Action::Write { path, .. } = &call.action else {
        return None;
    };
    let file = path::relative(history.cwd(), path).to_owned();
    has_left_view(history, shown, path).then_some(WriteRefusal::LeftView { file })
}

fn has_left_view(history: &History, shown: &mut FilesShown, file: &String) -> bool {
    let shows = |action: &Action| files_shown(action).contains(file);
    let is_in_working_set = history
        .surface()
        .filter_map(|node| node.stamp())
        .any(|stamp| stamp.whole_files.contains(file));
    if is_in_working_set
        || history
            .running_nested()
            .any(|nested| shows(&nested.call.action))
    {
        return false;
    }
    // A failed read counts, or a deleted file could never be written again.
    let has_shown = |made: &ToolInvocation| {
        let is_failed_write = made.errored && matches!(made.action(), Action::Write { .. });
        shows(made.action()) && made.result.is_some() && !is_failed_write
    };
    let (mut has_start, mut has_end) = (false, false);
    let sightings = shown
        .replies(history, file)
        .iter()
        .flat_map(|&reply| history.invocations(Span::only(reply)));
    for made in sightings.rev().filter(has_shown) {
        if !is_in_view(history, &made) {
            return true;
        }
        has_start |= !matches!(
            made.action(),
            Action::Read {
                first_line: 2..,
                ..
            }
        );
        has_end |= !made.has_more();
        if has_start && has_end {
            break;
        }
    }
    false
}

/// A pointer shows the text only while its twin does.
fn is_in_view(history: &History, made: &ToolInvocation) -> bool {
    let pointed = made
        .result
        .filter(|result| history.stand_in(result.id).is(Kind::Pointer));
    let has_twin =
        pointed.is_none_or(|result| history.surface().any(|node| node.text() == result.text()));
    history.in_view(made.reply.id) && has_twin
}
