//! Telling what a text is from samples of its lines.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};
use rustc_hash::FxHashSet;

use super::{
    Content,
    clean::{clean, message},
    pattern, pattern_set,
    rules::{self, Kind},
};

/// Lines are sampled in this many runs, spread evenly over the text.
const RUNS: usize = 12;
const RUN_BYTES: usize = 3_000;
/// The start of a line shows what it is.
const LINE_BYTES: usize = 400;
/// A run reports its failure within this many lines of its end.
const REPORT_LINES: usize = 16;
/// How much of a log's end is searched for any sign of failure.
const FAILURE_BYTES: usize = 100_000;

/// What one line looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Log,
    Hit,
    /// A line beside a hit, as `grep -A` prints it.
    Context,
    Json,
    Code,
    Prose,
    Path,
    Unknown,
}

/// Where several match, the first wins.
#[rustfmt::skip]
const LOOKS: &[(Look, &str)] = &[
    (Look::Log, r"^\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z][a-z] +\d+ )?\d\d:\d\d:\d\d|\t\d{4}-\d\d-\d\dT[\d:.]+Z "),
    // A compiler's or linter's finding, and the excerpt under it.
    (Look::Log, r"^\S+\.\w+(:\d+:\d+: \S|:\d+: (error|warning|note)|\(\d+,\d+\): |:\d+:\d+ - )|^\|[ |]*[\^~]|^--> "),
    (Look::Unknown, r"^\d{4}-\d\d-\d\d"),
    (Look::Hit, r"^([A-Z]:\\[^:]*|[^\s:]*[./][^\s:]*):\d+:|^(Line )?\d+:"),
    (Look::Context, r"^([^\s:]*\.[A-Za-z]\w*-)?\d+-($|\s|[^\d])"),
    (Look::Hit, r"^[^\s:]*/[^\s:]*\.[A-Za-z]\w*:[^:]"),
    (Look::Json, r#"^"[^"]*" ?: ?(["\[{\d-]|true|false|null)|^\[?\{ ?"[^"]*":|^"[^"]*",?$|^-?[\d.]+,$|^\[["\d].*\],?$"#),
    (Look::Log, r"(^|[ \[])(INFO|DEBUG|TRACE|WARN|WARNING|ERROR)[ \]:]|^#\d+ [\d\[]"),
    (Look::Log, r"[\[(][\d.]+ ?m?s[\])]$|^\[ *\d+(%|/\d+)\]|\blevel=\w"),
    (Look::Prose, r"^#{1,6} \S|^```|^([-*>]|\d+\.) +(\S+ \S+ \S|\*\*|`|\[|[^\x00-\x7f])|^\|.*\|$|^\*\*\S"),
    (Look::Code, r"[;{}(\[,]$|^[)\]}]|^(//|/\*|\* |\*/|#include|#!|@\w+(\(|$)|</?[a-zA-Z!?])"),
    (Look::Code, r"^[\w.\[\]$]+ [-+|:]?= |^[\w.]+\(.*\)$|^(- )?[a-z_][\w.-]*:( \S+)?$|^\[[\w.-]+\]$"),
    (Look::Code, r"^(import|from|export|def|class|fn|pub|func|package|return|const|let|var|if|elif|else)\b"),
    (Look::Code, r#"^(for|while|try|with|end|fi|echo|printf|local|cd|then|done|esac)\b|^\w+=["'$]"#),
    (Look::Path, r"^[-dl][-rwxsStT]{9}|(├|└)── |^([ MADRU?]{1,2} +)?[^\s=,]*[/\\.][^\s=,]*$"),
    (Look::Prose, r"([A-Za-z](?:[a-z']|\xc3[\x80-\xbf])*[,.;:]? ){7}|(。|，)|([\xd0-\xd1][\x80-\xbf][ ,.]*){30}"),
];

static LOOK_SET: LazyLock<RegexSet> =
    LazyLock::new(|| pattern_set(LOOKS.iter().map(|&(_, rule)| rule)));
/// The line number that `cat -n` and file-reading tools put first.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *\d+(\t|→|: |\| |:$)"));
static PATCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(\x1b\[[\d;]*m)*(diff --(git|cc) |@@+ -\d[\d,]* .*@@)"));
static PAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^\s*(<!doctype html|<html[\s>])"));

/// The lines with words or numbers in a few runs of `text`.
fn sample(text: &str) -> Vec<String> {
    let stride = (text.len() / RUNS).max(RUN_BYTES);
    let run = |start: usize| {
        let run =
            &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + RUN_BYTES)];
        // All runs but the first start inside a line.
        run.lines().skip(usize::from(start > 0)).map(opening)
    };
    let lines = (0..text.len()).step_by(stride).flat_map(run);
    lines
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect()
}

fn opening(line: &str) -> String {
    clean(&line[..line.floor_char_boundary(LINE_BYTES)]).into_owned()
}

/// Takes off line numbers that follow one another, as a file's do and a search's do not.
fn strip_numbering(lines: &mut [String]) {
    let prefix = |line: &str| {
        LINE_NUMBER
            .find(line.as_bytes())
            .map_or(0, |number| number.end())
    };
    let number = |line: &str| {
        line[..prefix(line)]
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse::<usize>()
            .ok()
    };
    let follows = |pair: &&[String]| {
        number(&pair[0])
            .zip(number(&pair[1]))
            .is_some_and(|(a, b)| b.wrapping_sub(a) <= 2)
    };
    if 10 * lines.windows(2).filter(follows).count() >= 7 * lines.len() {
        for line in lines {
            line.drain(..prefix(line));
        }
    }
}

fn look(line: &str) -> Look {
    let first = LOOK_SET.matches(line.trim().as_bytes()).iter().next();
    let look = first.map_or(Look::Unknown, |rule| LOOKS[rule].0);
    match (look, rules::kind(message(line))) {
        (Look::Hit | Look::Context | Look::Json, _)
        | (_, Kind::Plain | Kind::Mention | Kind::Command | Kind::Value) => look,
        (Look::Code, Kind::Passed | Kind::Excerpt) | (Look::Unknown, _) => Look::Log,
        (Look::Prose, Kind::Location) | (Look::Code, _) => look,
        _ => Look::Log,
    }
}

/// What `text` is, judged from bounded samples. `failed` says that the tool reported an error or a non-zero exit.
pub fn classify(text: &str, failed: bool) -> Content {
    let mut lines = sample(text);
    strip_numbering(&mut lines);
    // A long line weighs more, but only up to a point.
    let looks: Vec<(Look, usize)> = lines
        .iter()
        .map(|line| (look(line), line.len().clamp(40, 200)))
        .collect();
    let total: usize = looks.iter().map(|&(_, weight)| weight).sum();
    let percent = |wanted: Look| {
        let matching = looks.iter().filter(|&&(look, _)| look == wanted);
        100 * matching.map(|&(_, weight)| weight).sum::<usize>() / total.max(1)
    };
    let (log, json, prose) = (
        percent(Look::Log),
        percent(Look::Json),
        percent(Look::Prose),
    );
    let (hits, context, code) = (
        percent(Look::Hit),
        percent(Look::Context),
        percent(Look::Code) + json,
    );
    let start = &text.as_bytes()[..text.len().min(RUN_BYTES)];
    let patch_lines = lines
        .iter()
        .filter(|line| line.starts_with(['+', '-', ' ', '@']))
        .count();
    let starting = |mark: &str| lines.iter().filter(|line| line.starts_with(mark)).count();
    let is_markdown = starting("## ") >= 2 && starting("```") >= 2;
    // Programs print sentences too, but the same ones over and over.
    let without_digits = |line: &String| line.replace(|c: char| c.is_ascii_digit(), "");
    let is_repetitive = 10
        * lines
            .iter()
            .map(without_digits)
            .collect::<FxHashSet<_>>()
            .len()
        < 4 * lines.len();

    if ends_in_failure(text) {
        Content::FailingLog
    } else if PATCH.is_match(start) && 2 * patch_lines >= lines.len() && log < 20 {
        Content::Diff
    } else if (PAGE.is_match(start) || is_markdown) && log < 20 {
        Content::Prose
    } else if json >= 60 {
        Content::Json
    } else if context >= 15 && hits + context >= 40 {
        Content::Code
    } else if hits >= 40 {
        Content::Search
    } else if percent(Look::Path) >= 60 {
        Content::Listing
    } else if code + prose >= 45
        && log < if failed { 5 } else { (code + prose) / 3 }
        && (code > prose || !is_repetitive)
    {
        if code > prose {
            Content::Code
        } else {
            Content::Prose
        }
    } else if failed || has_failure(text) {
        Content::FailingLog
    } else if log >= 15 || is_repetitive && prose >= 45 {
        Content::Log
    } else {
        Content::Other
    }
}

fn has_failure(text: &str) -> bool {
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(FAILURE_BYTES))..];
    text.contains("##[error]")
        || end
            .lines()
            .any(|line| rules::kind(message(&opening(line))).is_failure())
}

/// Whether the last lines are a test runner's or compiler's report of failure, whatever code or patch came before.
///
/// An exit status alone does not count: `diff`, `grep` and `cat a b` fail after printing what was asked for.
fn ends_in_failure(text: &str) -> bool {
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(RUN_BYTES))..];
    end.lines()
        .rev()
        .take(REPORT_LINES)
        .map(opening)
        .any(|line| {
            let is_report = matches!(
                rules::kind(message(&line)),
                Kind::FailedTotal | Kind::FailedTest
            ) || message(&line).starts_with("##[error]");
            is_report && look(&line) == Look::Log && !line.starts_with(['+', '-'])
        })
}
