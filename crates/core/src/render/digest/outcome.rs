//! What came of a call, as facts that a reader can use.

use tideline_text::{cut, preview, secrets};

use super::code::{Quotes, fitting};
use super::folder::Folder;
use crate::model::{Action, FileChange, FileText, Shell, ToolInvocation};

/// A result this short says more than any description of it.
pub(super) const SHORT_RESULT_CHARS: usize = 600;
const VERDICT_CHARS: usize = 300;
/// A report is what a whole piece of work found.
const REPORT_CHARS: usize = 4000;
/// What is quoted of a longer result that has no verdict.
const EXCERPT_CHARS: usize = 180;
const EXCERPT_LINE_CHARS: usize = 140;
/// Only this much of each end is read, so that a line costs little however large its result was.
const SCANNED_CHARS: usize = 100_000;

/// A statement, and the lines that it introduces.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub statement: String,
    pub introduction: &'static str,
    pub quoted: Vec<String>,
}

impl From<String> for Outcome {
    fn from(statement: String) -> Self {
        Self {
            statement,
            ..Self::default()
        }
    }
}

impl Outcome {
    /// How a run ended by its quoted lines, for an entry that has no room for them.
    pub fn quoted_verdict(&self, made: &ToolInvocation) -> Option<String> {
        let failed = made.status().is_failure();
        let lines = Some(self.quoted.join("\n")).filter(|lines| !lines.is_empty())?;
        preview::verdict(&lines, failed, VERDICT_CHARS)
    }

    fn with(statement: String, introduction: &'static str, quoted: Vec<String>) -> Self {
        Self {
            statement,
            introduction,
            quoted,
        }
    }
}

pub(super) fn of<'a>(
    made: &ToolInvocation<'a>,
    folder: &Folder,
    quotes: &mut Quotes<'a>,
) -> Outcome {
    let status = made.status();
    let mut outcome = match made.action() {
        Action::Write { path, content } if made.worked() => written(path, content, quotes),
        Action::Edit {
            path,
            old,
            new,
            everywhere,
        } if made.worked() => {
            let statement = if *everywhere {
                "replaced everywhere"
            } else {
                "changed"
            };
            Outcome::with(statement.to_owned(), "", quotes.changed(path, old, new))
        }
        Action::Patch { changes, paths } if status.is_success() => Outcome::with(
            "changed".to_owned(),
            "",
            patched(changes, paths.len() > 1, quotes),
        ),
        Action::Todos(_) | Action::Lookup if made.worked() => Outcome::default(),
        _ => match made.file_text() {
            Some(text) => read(&text, quotes),
            None => output(made, folder, quotes),
        },
    };
    if outcome.statement.is_empty() {
        outcome.statement = status.to_string();
    } else if !status.is_success() {
        outcome.statement = format!("{status}: {}", outcome.statement);
    }
    outcome
}

fn counted(lines: usize) -> String {
    format!(
        "{} line{}",
        cut::grouped(lines),
        if lines == 1 { "" } else { "s" }
    )
}

fn written<'a>(path: &'a str, content: &'a str, quotes: &mut Quotes<'a>) -> Outcome {
    let lines: Vec<&str> = content.lines().collect();
    let statement = format!("wrote {}", counted(lines.len()));
    match Quotes::whole(&lines, SHORT_RESULT_CHARS) {
        Some(lines) => Outcome::with(statement, "", lines),
        None => Outcome::with(statement, ", among them", quotes.written(path, &lines)),
    }
}

fn patched<'a>(
    changes: &'a [FileChange],
    names_files: bool,
    quotes: &mut Quotes<'a>,
) -> Vec<String> {
    const MOST_PARTS: usize = 4;
    let mut lines = Vec::new();
    let mut last_path = None;
    for change in changes.iter().take(MOST_PARTS) {
        let (path, quoted) = match change {
            FileChange::Hunk { path, old, new } => (path, quotes.changed(path, old, new)),
            FileChange::Add { path, content } => {
                let Outcome {
                    statement,
                    introduction,
                    quoted,
                } = written(path, content, quotes);
                (
                    path,
                    [vec![format!("({statement}{introduction})")], quoted].concat(),
                )
            }
            FileChange::Delete { path } => (path, vec!["(deleted)".to_owned()]),
        };
        if names_files && last_path.replace(path) != Some(path) {
            lines.push(format!("in {}:", crate::model::path::file_name(path)));
        }
        lines.extend(quoted);
    }
    if changes.len() > MOST_PARTS {
        lines.push(format!("(and {} more changes)", changes.len() - MOST_PARTS));
    }
    lines
}

fn read<'a>(text: &FileText<'a>, quotes: &mut Quotes<'a>) -> Outcome {
    let range = text.range();
    let (first, last) = (cut::grouped(range.start + 1), cut::grouped(range.end));
    let statement = match text.file_lines {
        _ if range.is_empty() => "no lines".to_owned(),
        Some(total) if range == (0..total) => format!("all {}", counted(total)),
        Some(total) => format!("lines {first}-{last} of {}", cut::grouped(total)),
        None => format!("lines {first}-{last}"),
    };
    match Quotes::whole(&text.lines, SHORT_RESULT_CHARS) {
        Some(lines) => Outcome::with(statement, "", lines),
        None => Outcome::with(
            statement,
            ", among them",
            quotes.outline(text.path, &text.lines),
        ),
    }
}

fn output<'a>(made: &ToolInvocation<'a>, folder: &Folder, quotes: &mut Quotes<'a>) -> Outcome {
    let output = made.output().trim_end().trim_start_matches(['\r', '\n']);
    // Masked before it is cut, or the stump of a key would pass.
    let scanned = cut::excerpt(output, SCANNED_CHARS);
    let printable = scanned
        .lines()
        .map(preview::printable)
        .collect::<Vec<_>>()
        .join("\n");
    let mut text = folder.shorten(&secrets::mask(&printable)).into_owned();
    let quotes_files = matches!(
        made.action(),
        Action::Search | Action::Shell(Shell { runs: false, .. })
    );
    if quotes_files && text.contains(secrets::MASK) {
        let exact = |line| {
            if str::contains(line, secrets::MASK) {
                "(a line with a credential)"
            } else {
                line
            }
        };
        text = text.lines().map(exact).collect::<Vec<_>>().join("\n");
    }
    let lines = |text: &str| -> Vec<String> {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| line.trim_end().to_owned())
            .collect()
    };
    if !cut::longer_than(&text, SHORT_RESULT_CHARS) {
        return match &lines(&text)[..] {
            [only] => only.trim().to_owned().into(),
            all => Outcome::with(String::new(), "", all.to_vec()),
        };
    }
    let (size, failed) = (counted(made.output_lines()), made.status().is_failure());
    let is_report = match made.action() {
        Action::Report | Action::Question => true,
        Action::Other => preview::classify(&text, failed) == preview::Content::Prose,
        _ => false,
    };
    if is_report {
        let mut quoted = lines(&cut::excerpt(&text, REPORT_CHARS));
        let all = quoted.len();
        quoted.retain(|line| quotes.is_news(line));
        return Outcome::with(
            size,
            if quoted.len() < all {
                ", less lines that this log has elsewhere"
            } else {
                ""
            },
            quoted,
        );
    }
    let (runs, reads) = match made.action() {
        Action::Shell(shell) => (shell.runs || failed, shell.reads),
        action => (*action != Action::Search, false),
    };
    if runs && let Some(verdict) = preview::verdict(&text, failed, VERDICT_CHARS) {
        return format!("{verdict} ({size})").into();
    }
    if reads {
        let shown: Vec<&str> = cut::head(output, SCANNED_CHARS).lines().collect();
        let outline = quotes.outline("", &shown);
        if !outline.is_empty() {
            return Outcome::with(size, ", among them", outline);
        }
    }
    let filled = || {
        text.lines()
            .filter(|line| line.contains(char::is_alphanumeric))
            .map(|line| cut::opening(line, EXCERPT_LINE_CHARS))
    };
    if !runs {
        return Outcome::with(
            size,
            ", the first of them",
            fitting(filled(), EXCERPT_CHARS),
        );
    }
    // Most programs end with their result.
    let mut last = fitting(filled().rev(), EXCERPT_CHARS);
    last.reverse();
    Outcome::with(size, ", the last of them", last)
}
