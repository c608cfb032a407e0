//! Whether a shell command reads, searches or changes files.

mod words;

use std::sync::Arc;

use self::words::{Simple, split};
use super::path;

/// What a command line does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shell {
    pub command: Arc<str>,
    /// It prints a file, a diff or a document.
    pub reads: bool,
    /// It searches or lists.
    pub searches: bool,
    /// It runs something else too, whose output may be bulk.
    pub runs: bool,
    /// The files that it prints.
    pub files_read: Vec<String>,
    /// The files that it changes.
    pub files_changed: Vec<String>,
    /// Where its output is one run of one file: that run's first line.
    pub first_line: Option<u32>,
}

const PRINTERS: &[&str] = &[
    "cat",
    "nl",
    "head",
    "tail",
    "sed",
    "bat",
    "less",
    "more",
    "type",
    "get-content",
    "gc",
];
const READERS: &[&str] = &["diff", "man", "pdftotext", "pandoc"];
const SEARCHERS: &[&str] = &[
    "rg",
    "grep",
    "ag",
    "find",
    "fd",
    "ls",
    "tree",
    "dir",
    "select-string",
    "findstr",
    "get-childitem",
    "gci",
];
const QUIET: &[&str] = &[
    "echo", "printf", "pwd", "wc", "true", "set", "export", "test", "[", "for", "done", "if", "fi",
];

impl Shell {
    /// Reads a bash or PowerShell command that starts in `folder`.
    pub fn read(command: Arc<str>, folder: &str) -> Self {
        let programs = split(&command);
        let mut shell = Self {
            command,
            ..Self::default()
        };
        let mut folder = folder.to_owned();
        let mut printing = 0;
        for pipeline in programs.chunk_by(|_, next| next.piped) {
            let source = &pipeline[0];
            let name = program(source);
            let output = pipeline.last().and_then(|last| last.output.as_deref());
            let resolve = |file: &str| path::resolve(&folder, file);
            let changed = pipeline
                .iter()
                .flat_map(changed_files)
                .chain(output.filter(|file| is_file(file)));
            shell.files_changed.extend(changed.map(resolve));
            if matches!(name.as_str(), "cd" | "set-location") {
                folder = source.words.get(1).map_or(folder.clone(), |to| resolve(to));
                continue;
            }
            if output.is_some() || changed_files(source).next().is_some() {
                continue;
            }
            printing += 1;
            let is_filtered = pipeline[1..]
                .iter()
                .any(|next| SEARCHERS.contains(&program(next).as_str()));
            if is_filtered
                || SEARCHERS.contains(&name.as_str())
                || has_verb(source, "git", &["grep", "ls-files"])
            {
                shell.searches = true;
            } else if PRINTERS.contains(&name.as_str()) {
                shell.reads = true;
                shell.files_read.extend(files(source).map(resolve));
                shell.first_line = first_line(pipeline);
            } else if shows_document(source) {
                shell.reads = true;
            } else {
                shell.runs |= !QUIET.contains(&name.as_str());
            }
        }
        shell.first_line = shell
            .first_line
            .filter(|_| printing == 1 && shell.files_read.len() == 1);
        shell
    }
}

fn program(simple: &Simple) -> String {
    path::file_name(&simple.words[0])
        .trim_end_matches(".exe")
        .to_ascii_lowercase()
}

fn has_verb(simple: &Simple, name: &str, verbs: &[&str]) -> bool {
    program(simple) == name
        && simple
            .words
            .iter()
            .take(5)
            .any(|word| verbs.contains(&word.as_str()))
}

fn shows_document(simple: &Simple) -> bool {
    let has = |flags: &[&str]| {
        simple
            .words
            .iter()
            .any(|word| flags.contains(&word.as_str()))
    };
    READERS.contains(&program(simple).as_str())
        || has(&["--help"])
        || has_verb(simple, "git", &["diff", "show", "blame"])
            && !has(&["--name-only", "--name-status"])
        || has_verb(simple, "gh", &["view", "diff"]) && !has_verb(simple, "gh", &["run"])
}

fn is_file(word: &str) -> bool {
    !word.starts_with(['-', '$'])
        && !word.starts_with("/dev/")
        && !word.contains(['*', '{', '`'])
        && word.contains(|c: char| c.is_alphabetic())
}

fn files(simple: &Simple) -> impl Iterator<Item = &str> {
    let operands = simple.words[1..]
        .iter()
        .map(String::as_str)
        .filter(|word| !word.starts_with('-'));
    operands
        .skip(usize::from(program(simple) == "sed"))
        .filter(|word| is_file(word))
}

fn changed_files(simple: &Simple) -> impl Iterator<Item = &str> {
    let changes = match program(simple).as_str() {
        "sed" => simple.words.iter().any(|word| word.starts_with("-i")),
        name => matches!(
            name,
            "rm" | "mv" | "tee" | "touch" | "remove-item" | "out-file"
        ),
    };
    files(simple).filter(move |_| changes)
}

/// The line that the output starts on, where the pipeline prints one run of a file as it is.
fn first_line(pipeline: &[Simple]) -> Option<u32> {
    pipeline
        .iter()
        .try_fold(1u32, |line, simple| match program(simple).as_str() {
            "sed" => {
                let script = simple.words[1..]
                    .iter()
                    .find(|word| !word.starts_with('-'))?;
                let (first, last) = script.strip_suffix('p')?.split_once(',')?;
                (last == "$" || last.parse::<u32>().is_ok()).then_some(())?;
                line.checked_add(first.parse::<u32>().ok()?.saturating_sub(1))
            }
            "cat" | "nl" | "head" => Some(line),
            "get-content" | "gc" | "type" if simple.words.len() == 2 => Some(line),
            _ => None,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(command: &str) -> Shell {
        Shell::read(command.into(), "/p")
    }

    #[test]
    fn a_printed_range_knows_its_file_and_line() {
        for command in [
            "cd src && sed -n '40,90p' a.rs",
            "nl -ba src/a.rs | sed -n \"40,90p\" 2>&1",
        ] {
            let shell = read(command);
            assert_eq!(
                (shell.reads, shell.files_read, shell.first_line),
                (true, vec!["/p/src/a.rs".into()], Some(40))
            );
        }
        assert_eq!(read(r"Get-Content .\src\a.rs").files_read, ["/p/src/a.rs"]);
        assert_eq!(read("cat a.rs; cat b.rs").first_line, None);
    }

    #[test]
    fn diffs_are_reading_matter_and_logs_are_not() {
        assert!(read("git -C sub diff main | head -400").reads && read("gh pr view 12").reads);
        for command in [
            "npm test 2>&1 | tail -200",
            "cat big.log | grep ERROR",
            "gh run view 7 --log",
        ] {
            assert!(!read(command).reads, "{command}");
        }
    }

    #[test]
    fn changes_are_found_outside_heredocs() {
        let shell =
            read("cat > a.txt <<'END'\nrm everything\nEND\nsed -i 's/x/y/' b.txt >/dev/null");
        assert_eq!(
            (shell.files_changed, shell.reads),
            (vec!["/p/a.txt".to_owned(), "/p/b.txt".to_owned()], false)
        );
    }
}
