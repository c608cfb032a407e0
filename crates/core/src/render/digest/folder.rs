//! Calls repeat one long folder in path after path. A digest says it once.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use tideline_text::cut;

use crate::marks::View;
use crate::model::{Action, NodeId, Span, path};

const STAND_IN: &str = "$DIR";
/// The characters that the explaining line must earn back.
const LEAST_SAVING: usize = 60;

static ABSOLUTE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(^|[ \n`="'])((?:[A-Z]:)?(?:/[\w.@+-]+){2,})"#).expect("valid")
});

/// The folder that is shortened, if that pays.
#[derive(Debug, Default)]
pub(super) struct Folder(Option<String>);

impl Folder {
    /// The one that takes the most characters in the calls among `originals`.
    pub fn most_repeated(view: View, originals: Span<NodeId>) -> Self {
        let history = view.history;
        let mut targets: Vec<&str> = Vec::new();
        for made in history
            .invocations(originals)
            .filter_map(|made| view.admit(made))
        {
            match made.action() {
                Action::Shell(shell) => {
                    targets.push(cut::head(&shell.command, super::title::COMMAND_CHARS))
                }
                action => {
                    let files = action.files_read().iter().chain(action.files_changed());
                    targets.extend(files.map(|file| history.shown_path(file)));
                }
            }
        }
        if targets.iter().any(|target| target.contains(STAND_IN)) {
            return Self(None);
        }
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        for found in targets
            .iter()
            .flat_map(|target| ABSOLUTE_PATH.captures_iter(target))
        {
            let (_, [_, file]) = found.extract();
            for (end, _) in file.match_indices('/') {
                *uses.entry(&file[..end]).or_default() += 1;
            }
            if !path::file_name(file).contains('.') {
                *uses.entry(file).or_default() += 1;
            }
        }
        let savings = uses.into_iter().map(|(folder, uses)| {
            (
                (uses - 1) * folder.len().saturating_sub(STAND_IN.len()),
                folder,
            )
        });
        let best = savings.max().filter(|(saving, _)| *saving >= LEAST_SAVING);
        Self(best.map(|(_, folder)| folder.to_owned()))
    }

    /// The line that explains the stand-in.
    pub fn legend(&self) -> String {
        self.0
            .as_ref()
            .map_or(String::new(), |folder| format!("{STAND_IN} is {folder}\n"))
    }

    /// A path, a command or its output, with the stand-in for the folder.
    pub fn shorten<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(folder) = &self.0 else {
            return Cow::Borrowed(text);
        };
        ABSOLUTE_PATH.replace_all(text, |found: &Captures| {
            if path::is_within(&found[2], folder) {
                format!("{}{STAND_IN}{}", &found[1], &found[2][folder.len()..])
            } else {
                found[0].to_owned()
            }
        })
    }
}
