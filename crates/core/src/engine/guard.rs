//! Stops the two writes that a shortened history invites. DSH's own guard does not know what is in view.

use rustc_hash::FxHashMap;

use crate::frame;
use crate::history::{Deed, History, Ix};
use crate::log::Call;
use crate::scene::Scene;
use crate::tools::{Action, Outcome, keys, path};

/// By file, the replies that read or wrote it. It spares each write a search of the whole history.
#[derive(Debug, Default)]
pub(super) struct Sightings {
    by_file: FxHashMap<String, Vec<Ix>>,
    /// The first reply that may still gain a result.
    unsettled: Ix,
}

impl Sightings {
    fn of(&mut self, history: &History, file: &str) -> &[Ix] {
        for deed in history.deeds(self.unsettled..history.len()) {
            for shown in files_shown(deed.action) {
                let replies = self.by_file.entry(shown.clone()).or_default();
                replies.extend((replies.last() != Some(&deed.reply)).then_some(deed.reply));
            }
            self.unsettled = deed.reply;
        }
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }
}

fn files_shown(action: &Action) -> &[String] {
    if matches!(action, Action::Write(_)) {
        action.files_changed()
    } else {
        action.files_read()
    }
}

/// Why a call must not run, if it must not.
pub(super) fn objection(scene: &Scene, sightings: &mut Sightings, call: &Call) -> Option<String> {
    let history = scene.history;
    let action = Action::of(call, history.cwd());
    let (Action::Write(file) | Action::Edit(file)) = &action else {
        return None;
    };
    let name = path::relative(history.cwd(), file);
    let written = call
        .arg(keys::CONTENT)
        .or(call.arg(keys::NEW))
        .unwrap_or_default();
    if let Some(marker) = written.lines().find(|line| is_our_marker(history, line)) {
        let marker = crate::text::opening(marker, 60);
        return Some(format!(
            "Nothing was written to {name}: the text holds “{marker}”, which stands for text that was left out of your \
            view. Read or recall the real text, and write that."
        ));
    }
    (matches!(action, Action::Write(_)) && scene.policy.engine && has_left_view(history, sightings, file)).then(|| {
        format!(
            "Nothing was written to {name}: its text has left your view, so overwriting it from memory could lose \
            content. Read it again, then write."
        )
    })
}

/// Only a marker that the model was really shown counts, so a file may still talk about markers.
fn is_our_marker(history: &History, line: &str) -> bool {
    let is_marked = |ix: &usize| history[*ix].part().is_some() || !history[*ix].is_original();
    (frame::is_cut(line) || line.starts_with(frame::GAP) || line.starts_with("[… "))
        && history
            .surface()
            .iter()
            .copied()
            .filter(is_marked)
            .any(|ix| history[ix].text().lines().any(|shown| shown == line))
}

fn has_left_view(history: &History, sightings: &mut Sightings, file: &str) -> bool {
    let shows = |action: &Action| files_shown(action).iter().any(|path| path == file);
    let is_listed = |ix: &usize| {
        history[*ix]
            .stamp()
            .is_some_and(|stamp| stamp.whole_files.iter().any(|whole| whole == file))
    };
    if history.surface().iter().any(is_listed)
        || history.running_nested().any(|nested| shows(&nested.action))
    {
        return false;
    }
    // A failed read counts, or a deleted file could never be written again.
    let has_shown = |deed: &Deed| {
        shows(deed.action)
            && (deed.worked() || deed.result.is_some() && !matches!(deed.action, Action::Write(_)))
    };
    let (mut has_start, mut has_end) = (false, false);
    let deeds = sightings
        .of(history, file)
        .iter()
        .flat_map(|&reply| history.deeds(reply..reply + 1));
    for deed in deeds.rev().filter(has_shown) {
        if !is_in_view(history, &deed) {
            return true;
        }
        has_start |= !matches!(
            deed.action,
            Action::Read {
                first_line: 2..,
                ..
            }
        );
        has_end |= !Outcome::says_there_is_more(deed.output);
        if has_start && has_end {
            break;
        }
    }
    false
}

/// A pointer shows the text only while its twin does.
fn is_in_view(history: &History, deed: &Deed) -> bool {
    let is_pointer = deed
        .result
        .is_some_and(|result| history.stand_in(result).text().starts_with(frame::POINTER));
    let has_twin = || {
        history
            .surface()
            .iter()
            .any(|&ix| history[ix].text() == deed.output)
    };
    history.in_view(deed.reply) && (!is_pointer || has_twin())
}
