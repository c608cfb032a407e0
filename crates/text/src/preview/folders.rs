//! File names grouped by folder, as many as fit.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{counted, units};
use crate::cut::grouped;

/// Each folder gets to show this many names before any shows more.
const NAMES_PER_ROUND: usize = 16;
/// Room for the closing line that counts what is left out.
const FOOTER_CHARS: usize = 50;
/// Folders whose files are shown last.
const GENERATED: [&str; 6] = [
    "node_modules",
    ".git",
    "target",
    "dist",
    "__pycache__",
    ".venv",
];

/// A file to show.
pub(super) struct File {
    /// With its final separator; empty for the current folder.
    pub folder: String,
    /// The name, and any note on it.
    pub label: String,
    /// The line of the original text on which the file first appears.
    pub line: usize,
}

impl File {
    pub fn new(path: &str, note: &str, line: usize) -> File {
        let path = path.strip_prefix("./").unwrap_or(path);
        let (folder, name) = path.split_at(
            path.trim_end_matches(['/', '\\'])
                .rfind(['/', '\\'])
                .map_or(0, |at| at + 1),
        );
        let label = if note.is_empty() {
            name.to_owned()
        } else {
            format!("{name} ({note})")
        };
        File {
            folder: folder.to_owned(),
            label,
            line,
        }
    }
}

struct Folder<'a> {
    path: &'a str,
    /// Positions among the files. The first `shown` of them are shown.
    files: Vec<usize>,
    shown: usize,
}

/// Which files are shown.
pub(super) struct Folders<'a> {
    files: &'a [File],
    /// What all folders start with.
    root: &'a str,
    folders: Vec<Folder<'a>>,
}

impl<'a> Folders<'a> {
    /// Chooses the names that fit in `room`.
    pub fn fit(files: &'a [File], room: usize) -> Self {
        let mut positions: FxHashMap<&str, usize> = FxHashMap::default();
        let mut folders: Vec<Folder<'_>> = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let position = *positions.entry(&file.folder).or_insert(folders.len());
            if position == folders.len() {
                folders.push(Folder {
                    path: &file.folder,
                    files: Vec::new(),
                    shown: 0,
                });
            }
            folders[position].files.push(index);
        }
        let root = common_root(&folders);
        let mut room = room.saturating_sub(FOOTER_CHARS + units(root) + "Under \n".len());

        let mut order = Vec::new();
        for (position, folder) in folders.iter().enumerate() {
            let generated = folder.path[root.len()..]
                .split(['/', '\\'])
                .any(|part| GENERATED.contains(&part));
            // Where not all fit, a folder with a short path and many files shows the most names for its room.
            let path_cost =
                (folder.path.len() - root.len()) / folder.files.len().min(NAMES_PER_ROUND);
            let rounds = folder.files.len().div_ceil(NAMES_PER_ROUND);
            order.extend((0..rounds).map(|round| (generated, round, path_cost / 16, position)));
        }
        order.sort_unstable();
        for (.., position) in order {
            let folder = &mut folders[position];
            for &index in folder.files.iter().skip(folder.shown).take(NAMES_PER_ROUND) {
                let mut cost = units(&files[index].label) + ", ".len();
                if folder.shown == 0 {
                    cost += units(&heading(folder, root, files));
                    cost += if folder.files.len() > 1 {
                        more(folder.files.len()).len()
                    } else {
                        0
                    };
                }
                let Some(left) = room.checked_sub(cost) else {
                    break;
                };
                folder.shown += 1;
                let is_complete = folder.shown > 1 && folder.shown == folder.files.len();
                room = left
                    + if is_complete {
                        more(folder.files.len()).len()
                    } else {
                        0
                    };
            }
        }
        folders.retain(|folder| folder.shown > 0);
        Folders {
            files,
            root,
            folders,
        }
    }

    /// The positions of the files that are shown.
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        self.folders
            .iter()
            .flat_map(|folder| folder.files[..folder.shown].iter().copied())
    }

    /// A line for each folder with its names. A file for which `details` has lines goes below, with those.
    pub fn render(&self, details: impl Fn(usize) -> Vec<String>) -> String {
        let mut output = if self.root.is_empty() {
            String::new()
        } else {
            format!("Under {}\n", self.root)
        };
        for folder in &self.folders {
            if let [index] = folder.files[..] {
                let File { label, line, .. } = &self.files[index];
                let whole = format!(
                    "{line}| {}{label} {}",
                    &folder.path[self.root.len()..],
                    details(index).join("\n  ")
                );
                let _ = writeln!(output, "{}", whole.trim_end());
                continue;
            }
            let mut names = Vec::new();
            let mut below = String::new();
            for &index in &folder.files[..folder.shown] {
                let label = self.files[index].label.as_str();
                match details(index).as_slice() {
                    [] => names.push(label),
                    lines => below.extend(["\n ", label, " ", &lines.join("\n  ")]),
                }
            }
            let hidden = folder.files.len() - folder.shown;
            let more = if hidden > 0 {
                more(hidden)
            } else {
                String::new()
            };
            let line = format!(
                "{}{}{more}",
                heading(folder, self.root, self.files),
                names.join(", ")
            );
            let _ = writeln!(output, "{}{below}", line.trim_end());
        }
        let elsewhere = self.files.len()
            - self
                .folders
                .iter()
                .map(|folder| folder.files.len())
                .sum::<usize>();
        if elsewhere > 0 {
            let _ = writeln!(
                output,
                "… and {} in other folders",
                counted(elsewhere, "file")
            );
        }
        output
    }
}

fn heading(folder: &Folder<'_>, root: &str, files: &[File]) -> String {
    let path = &folder.path[root.len()..];
    format!(
        "{}| {}: ",
        files[folder.files[0]].line,
        if path.is_empty() { "./" } else { path }
    )
}

fn more(count: usize) -> String {
    format!(" +{} more", grouped(count))
}

/// The start that all folders share, if naming it once saves room.
fn common_root<'a>(folders: &[Folder<'a>]) -> &'a str {
    let mut root = folders.first().map_or("", |folder| folder.path);
    for folder in folders {
        let shared = root
            .bytes()
            .zip(folder.path.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        root = &root[..root.as_bytes()[..shared]
            .iter()
            .rposition(|byte| b"/\\".contains(byte))
            .map_or(0, |at| at + 1)];
    }
    if root.len() * folders.len().saturating_sub(1) > 40 {
        root
    } else {
        ""
    }
}
