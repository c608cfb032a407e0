//! Previews of lists of files, as `ls`, `find`, `tree`, `du`, `git status` and glob tools print them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    clean::printable,
    counted,
    excerpt::surroundings,
    folders::{File, Folders},
    pattern, units,
};

const MAX_PATH_BYTES: usize = 400;

/// The columns of `ls -l` before the name.
static LONG_FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[-dlbcps][-rwxsStT]{9}\S* .*? (\d\d?:\d\d(:[\d.]+ [-+]\d{4})?|[A-Za-z\d]+ +\d\d? +\d{4}) +",
    )
});
/// A git status or a size before the name.
static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([MADRCUT?!]{1,2}\d*|(modified|new file|deleted|renamed|both \w+):|\d[\d.,]*[KMGT]?)[ \t]+",
    )
});

/// A line of a listing.
pub(super) struct Entry<'a> {
    path: &'a str,
    /// A status or size.
    note: &'a str,
    is_folder: bool,
    /// How deep the entry is in a drawn tree; 0 elsewhere.
    depth: usize,
}

/// Whether `text` could be the name or path of a file, and is unlikely to be anything else.
pub(super) fn is_path(text: &str) -> bool {
    let is_foreign = |byte: u8| {
        matches!(
            byte,
            b'"' | b'<' | b'>' | b'|' | b'*' | b'?' | b';' | b'{' | b'}' | b'\t' | b'`' | b','
        )
    };
    if text.len() > MAX_PATH_BYTES
        || text.bytes().any(is_foreign)
        || !text.contains(char::is_alphabetic)
    {
        return false;
    }
    let has_extension = || {
        text.rsplit_once('.')
            .is_some_and(|(_, end)| (1..6).contains(&end.len()) && !end.contains(' '))
    };
    let is_plain = match text.split_once(' ') {
        Some((first, rest)) => {
            first.contains(['/', '\\']) && rest.matches(' ').count() < 4 && has_extension()
        }
        None => true,
    };
    is_plain
        && !text.ends_with(['(', ')', ':'])
        && !text.starts_with("//")
        && !text.bytes().skip(2).any(|byte| byte == b':')
}

pub(super) fn parse(line: &str) -> Option<Entry<'_>> {
    let entry = |path, note| Entry {
        path,
        note,
        is_folder: false,
        depth: 0,
    };
    if line.len() > MAX_PATH_BYTES {
        return None;
    }
    if let Some(columns) = LONG_FORMAT.find(line.as_bytes()) {
        let name = line[columns.end()..].split(" -> ").next()?;
        return Some(Entry {
            is_folder: line.starts_with('d'),
            ..entry(name, "")
        });
    }
    if let Some((branches, name)) = line
        .split_once("── ")
        .filter(|(branches, _)| branches.ends_with(['├', '└']))
    {
        return Some(Entry {
            depth: branches.chars().count() / 4 + 1,
            ..entry(name, "")
        });
    }
    let line = line.trim();
    if let Some(note) = NOTE.find(line.as_bytes()) {
        let path = line[note.end()..].rsplit(" -> ").next()?;
        let note = line[..note.end()].trim_end().trim_end_matches(':');
        return (is_path(path) && path.contains(['/', '\\', '.'])).then_some(entry(path, note));
    }
    is_path(line).then_some(entry(line, ""))
}

pub(super) fn by_folder(text: &str, room: usize) -> Option<String> {
    let mut files = Vec::new();
    let mut others = Vec::new();
    // The folder that `ls -R` last named, and the names above the current entry of a tree.
    let mut folder = String::new();
    let mut ancestors: Vec<String> = Vec::new();
    for (index, raw) in text.lines().enumerate() {
        let line = printable(raw);
        if let Some(Entry {
            path,
            note,
            is_folder,
            depth,
        }) = parse(&line)
        {
            ancestors.truncate(depth.saturating_sub(1));
            let full = [
                folder.as_str(),
                &ancestors.concat(),
                path,
                if is_folder { "/" } else { "" },
            ]
            .concat();
            if depth > 0 {
                ancestors.push(format!("{}/", path.trim_end_matches('/')));
            }
            if path != "." && path != ".." {
                files.push(File::new(&full, note, index + 1));
            }
        } else if let Some(path) = line
            .strip_suffix(':')
            .filter(|path| *path == "." || is_path(path) && path.contains('/'))
        {
            folder = format!("{}/", path.trim_end_matches('/'));
        } else if !line.trim().is_empty() && !line.starts_with("total ") {
            others.push(raw);
        }
    }
    let title = format!("{}, by folder:\n", counted(files.len(), "name"));
    let others = surroundings(text, &others, room);
    let folders = Folders::fit(&files, room.checked_sub(units(&title) + units(&others))?);
    folders.shown().next()?;
    Some(format!("{title}{}{others}", folders.render(|_| Vec::new())))
}
