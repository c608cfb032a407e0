//! Whether a shell command reads, searches or changes files.

mod changes;
mod print;
mod words;

use std::sync::Arc;

use self::changes::Changes;
pub use self::print::Print;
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
    /// Those of them that it deletes or moves away.
    pub files_removed: Vec<String>,
    /// Those that it prints from start to end.
    pub files_read_whole: Vec<String>,
    /// Present if its output is one run of one file.
    pub print: Option<Print>,
    /// The first program that prints anything of note, with its subcommand: `npm test`.
    pub program: String,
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
const READERS: &[&str] = &["diff", "man", "pdftotext", "pandoc", "jq", "yq"];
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
        // The folder of each subshell, outermost first.
        let mut folders = vec![folder.to_owned()];
        let (mut printing, mut has_unknown_files) = (0, false);
        for pipeline in programs.chunk_by(|_, next| next.piped) {
            let source = &pipeline[0];
            folders.truncate(source.shared_depth + 1);
            folders.resize(source.depth + 1, folders[folders.len() - 1].clone());
            let folder = folders[source.depth].clone();
            let name = program(source);
            let output = pipeline.last().and_then(|last| last.output.as_deref());
            let resolve = |file: &str| path::resolve(&folder, file);
            let mut changes = Changes::default();
            pipeline.iter().for_each(|simple| changes.add(simple));
            changes
                .written
                .extend(output.filter(|file| is_file(file)).map(str::to_owned));
            shell.files_changed.extend(
                changes
                    .removed
                    .iter()
                    .chain(&changes.written)
                    .map(|file| resolve(file)),
            );
            shell
                .files_removed
                .extend(changes.removed.iter().map(|file| resolve(file)));
            // What is removed and then written again, as by `rm a; cp b a`, is there afterwards.
            shell
                .files_removed
                .retain(|removed| !changes.written.iter().any(|file| resolve(file) == *removed));
            if matches!(name.as_str(), "cd" | "set-location") {
                folders[source.depth] =
                    source.words.get(1).map_or(folder.clone(), |to| resolve(to));
                continue;
            }
            if output.is_some() || changes::is_silent(source) {
                continue;
            }
            printing += 1;
            if QUIET.contains(&name.as_str()) {
                continue;
            }
            if shell.program.is_empty() {
                shell.program = with_subcommand(source);
            }
            let is_searched =
                pipeline.iter().any(searches) || has_verb(source, "git", &["grep", "ls-files"]);
            if pipeline.iter().any(shows_context) {
                shell.reads = true;
            } else if is_searched {
                shell.searches = true;
            } else if PRINTERS.contains(&name.as_str()) {
                shell.reads = true;
                shell.print = print::of(pipeline);
                has_unknown_files |= operands(source)
                    .iter()
                    .any(|word| word.contains(['*', '$', '{', '`']));
                shell.files_read.extend(files(source).map(resolve));
                if shell.print.is_some_and(Print::is_whole) {
                    shell.files_read_whole.extend(files(source).map(resolve));
                }
            } else if shows_document(source) {
                shell.reads = true;
            } else {
                shell.runs = true;
            }
        }
        shell.print = shell
            .print
            .filter(|_| printing == 1 && shell.files_read.len() == 1 && !has_unknown_files);
        shell
    }
}

fn with_subcommand(simple: &Simple) -> String {
    let is_word = |word: &&String| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphabetic() || c == '-')
    };
    match simple.words.get(1).filter(is_word) {
        Some(subcommand) if !searches(simple) => format!("{} {subcommand}", program(simple)),
        _ => program(simple),
    }
}

/// The letters of its short options.
fn option_letters(simple: &Simple) -> impl Iterator<Item = char> {
    let short = simple.words[1..]
        .iter()
        .filter(|word| !word.starts_with("--"));
    short
        .filter_map(|word| word.strip_prefix('-'))
        .flat_map(|letters| letters.chars().take_while(char::is_ascii_alphabetic))
}

fn is_grep(simple: &Simple) -> bool {
    matches!(program(simple).as_str(), "grep" | "egrep" | "rg" | "ag")
        || has_verb(simple, "git", &["grep"])
}

/// A `grep -v` only thins out what it is given.
fn searches(simple: &Simple) -> bool {
    let thins_out =
        simple.piped && is_grep(simple) && option_letters(simple).any(|letter| letter == 'v');
    SEARCHERS.contains(&program(simple).as_str()) && !thins_out
}

/// A search that asks for the lines around its hits is a way to read them.
fn shows_context(simple: &Simple) -> bool {
    let has_long_option = simple
        .words
        .iter()
        .any(|word| word.starts_with("--") && word.contains("context"));
    is_grep(simple)
        && (has_long_option
            || option_letters(simple).any(|letter| matches!(letter, 'A' | 'B' | 'C')))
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

/// Its arguments but for options and the scripts of `sed` and `perl`.
fn operands(simple: &Simple) -> Vec<&str> {
    let takes_scripts = matches!(program(simple).as_str(), "sed" | "perl");
    let announces_script = |word: &str| {
        let is_short = word.starts_with('-') && !word.starts_with("--") && !word.contains('.');
        takes_scripts && (is_short && word.ends_with('e') || word == "--expression")
    };
    let pairs = simple
        .words
        .windows(2)
        .filter(|pair| !pair[1].starts_with('-') && !announces_script(&pair[0]));
    let first_is_script = takes_scripts && !simple.words.iter().any(|word| announces_script(word));
    pairs
        .map(|pair| pair[1].as_str())
        .skip(usize::from(first_is_script))
        .collect()
}

fn files(simple: &Simple) -> impl Iterator<Item = &str> {
    operands(simple).into_iter().filter(|word| is_file(word))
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
                (
                    shell.reads,
                    shell.files_read,
                    shell.print.map(|print| print.first_line)
                ),
                (true, vec!["/p/src/a.rs".into()], Some(40))
            );
        }
        assert_eq!(read(r"Get-Content .\src\a.rs").files_read, ["/p/src/a.rs"]);
        for command in [
            "cat a.rs; cat b.rs",
            "cat a.md docs/*.md",
            "sed -n '40,90p' a.rs | cat -n",
        ] {
            assert_eq!(read(command).print, None, "{command}");
        }
    }

    #[test]
    fn only_a_plain_print_reads_a_file_whole() {
        assert_eq!(
            read("cat a.rs b.rs; cat -n c.rs").files_read_whole,
            ["/p/a.rs", "/p/b.rs", "/p/c.rs"]
        );
        for command in [
            "head -1 a.rs",
            "tail -1 a.rs",
            "cat a.rs | wc -l",
            "sed -n '5,6p' a.rs",
            "cat a.rs | grep -v x",
        ] {
            assert!(read(command).files_read_whole.is_empty(), "{command}");
        }
    }

    #[test]
    fn a_search_with_context_and_a_thinned_file_are_reads() {
        for command in [
            "grep -n -A240 'fn main' a.rs",
            "rg -nC3 x",
            "cat a.conf | grep -v '^#'",
            "jq . a.json",
        ] {
            assert!(read(command).reads && !read(command).searches, "{command}");
        }
    }

    #[test]
    fn commands_of_a_kind_share_their_program() {
        let programs = [
            "cd x && npm test -- a",
            "echo go; npm test | tail",
            "python a.py",
        ]
        .map(|command| read(command).program);
        assert_eq!(programs, ["npm test", "npm test", "python"]);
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
