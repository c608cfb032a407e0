//! Telling what a text is from samples of its lines.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};
use rustc_hash::FxHashSet;

use super::{
    Content,
    clean::{clean, fingerprint, printable},
    hits::{self, SearchLine},
    json, listing, pattern, pattern_set,
    rows::{self, Row},
    rules::{self, Kind},
    signals,
};

/// Lines are sampled in this many runs, spread evenly over the text.
const RUNS: usize = 12;
const ROWS_PER_RUN: usize = 40;

/// What one line looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Log,
    /// `path:12:5: message`, as compilers and linters write.
    Finding,
    Hit,
    Json,
    Code,
    Prose,
    Path,
    /// A single word, which may be the name of a file.
    Word,
    Unknown,
}

/// Where several match, the first wins.
const LOOKS: &[(Look, &str)] = &[
    (
        Look::Log,
        r"^\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z][a-z] +\d+ )?\d\d:\d\d:\d\d",
    ),
    (Look::Log, r"\t\d{4}-\d\d-\d\dT[\d:.]+Z |^#\d+ [\d\[]"),
    (
        Look::Log,
        r"(^|[ \[])(INFO|DEBUG|TRACE|WARN|WARNING|ERROR)[ \]:]",
    ),
    (
        Look::Log,
        r"[\[(][\d.]+ ?m?s[\])]$|^\[ *\d+(%|/\d+)\]|\blevel=\w",
    ),
    (
        Look::Json,
        r#"^"[^"]*": ?(["\[{\d-]|true|false|null)|^\{ ?"[^"]*":|^"[^"]*",?$|^-?[\d.]+,$|^\[["\d].*\],?$"#,
    ),
    (
        Look::Prose,
        r"^#{1,6} \S|^```|^([-*>]|\d+\.) +(\S+ \S+ \S|\*\*|`|\[|[^\x00-\x7f])|^\|.*\|$|^\*\*\S",
    ),
    (
        Look::Code,
        r"[;{}(\[,]$|^[)\]}]|^(//|/\*|\* |\*/|#include|#!|@\w+(\(|$)|</?[a-zA-Z!?])",
    ),
    (Look::Code, r"^[\w.\[\]$]+ [-+|:]?= |^[\w.]+\(.*\)$"),
    (
        Look::Code,
        r"^(import|from|export|def|class|fn|pub|func|package|return)\b",
    ),
    (
        Look::Code,
        r"^(const|let|var|if|elif|else|for|while|try|with|end|fi)\b",
    ),
    (Look::Code, r"^(- )?[a-z_][\w.-]*:( \S+)?$|^\[[\w.-]+\]$"),
    (
        Look::Code,
        r#"^(echo|printf|local|cd|then|done|esac)\b|^\w+=["'$]"#,
    ),
    (
        Look::Prose,
        r"([A-Za-z][a-z']*[,.;:]? ){7}|(\xe3\x80\x82|\xef\xbc\x8c)|([\xd0-\xd1][\x80-\xbf][ ,.]*){30}",
    ),
];

static LOOK_SET: LazyLock<RegexSet> =
    LazyLock::new(|| pattern_set(LOOKS.iter().map(|&(_, rule)| rule)));
/// The line number that `cat -n` and file-reading tools put first.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *\d+(\t|→|: |\| |:$)"));
static FINDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*\S+\.\w+(:\d+:\d+: \S|:\d+: [A-Za-z]|\(\d+,\d+\): |:\d+:\d+ - )")
});
static PATCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(\x1b\[[\d;]*m)*(diff --(git|cc) |@@+ -\d[\d,]* .*@@|commit [0-9a-f]{40}(?s:.*)^diff --git )",
    )
});

struct Sample {
    /// Each line's look and weight. A long line weighs more, but only up to a point.
    lines: Vec<(Look, usize)>,
    /// The share of lines that differ in more than their numbers, in percent.
    variety: usize,
    /// The share of lines that start as the lines of a patch do, in percent.
    patch_like: usize,
}

impl Sample {
    fn of(text: &str) -> Sample {
        let mut rows: Vec<Row> = (0..RUNS)
            .flat_map(|run| rows::after(text, text.len() / RUNS * run, ROWS_PER_RUN))
            .collect();
        rows.sort_unstable();
        rows.dedup_by_key(|row| row.start);
        let mut lines: Vec<_> = rows.iter().map(|row| printable(row.text(text))).collect();
        lines.retain(|line| line.contains(char::is_alphanumeric));
        let percent = |count: usize| 100 * count / lines.len().max(1);
        let numbers: Vec<Option<usize>> = lines.iter().map(|line| line_number(line)).collect();
        // A file's lines are numbered one after another; a search's are not.
        let in_sequence = numbers
            .windows(2)
            .filter(|pair| matches!(pair, [Some(a), Some(b)] if b.wrapping_sub(*a) == 1));
        let is_numbered = percent(in_sequence.count()) >= 70;
        let weighed = lines.iter().map(|line| {
            let number = LINE_NUMBER
                .find(line.as_bytes())
                .filter(|_| is_numbered)
                .map_or(0, |number| number.end());
            (look(&line[number..]), line.len().clamp(40, 200))
        });
        Sample {
            variety: percent(
                lines
                    .iter()
                    .map(|line| fingerprint(line))
                    .collect::<FxHashSet<_>>()
                    .len(),
            ),
            patch_like: percent(
                lines
                    .iter()
                    .filter(|line| line.starts_with(['+', '-', ' ', '@']))
                    .count(),
            ),
            lines: weighed.collect(),
        }
    }

    /// The share of the sample that has one of these looks, in percent.
    fn share(&self, looks: &[Look]) -> usize {
        let total: usize = self.lines.iter().map(|&(_, weight)| weight).sum();
        let matching = self.lines.iter().filter(|(look, _)| looks.contains(look));
        100 * matching.map(|&(_, weight)| weight).sum::<usize>() / total.max(1)
    }
}

fn line_number(line: &str) -> Option<usize> {
    line[..LINE_NUMBER.find(line.as_bytes())?.end()]
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()
}

fn look(line: &str) -> Look {
    if FINDING.is_match(line.as_bytes()) {
        return Look::Finding;
    }
    if !matches!(hits::parse(line), SearchLine::Other) {
        return Look::Hit;
    }
    let bare = line.trim();
    let look = LOOK_SET
        .matches(bare.as_bytes())
        .iter()
        .next()
        .map_or(Look::Unknown, |rule| LOOKS[rule].0);
    match rules::kind(bare) {
        _ if matches!(look, Look::Log | Look::Json) => look,
        Kind::Routine | Kind::FailedTest | Kind::LibraryFrame if look != Look::Code => Look::Log,
        Kind::Diagnostic | Kind::Error | Kind::Warning if look == Look::Prose => Look::Log,
        _ if look != Look::Prose && !bare.contains('=') && listing::parse(line).is_some() => {
            if bare.contains(['/', '\\', '.', ' ']) {
                Look::Path
            } else {
                Look::Word
            }
        }
        Kind::Plain | Kind::Mention => look,
        _ if look == Look::Unknown => Look::Log,
        _ => look,
    }
}

/// What `text` is, judged from bounded samples. `failed` says that the tool reported an error or a non-zero exit.
pub fn classify(text: &str, failed: bool) -> Content {
    let sample = Sample::of(text);
    let start = &text[..text.floor_char_boundary(3_000)];
    let ends_in_failure = ends_in_failure(text);
    if PATCH.is_match(start.as_bytes())
        && sample.patch_like >= 50
        && sample.share(&[Look::Log]) < 20
        && !ends_in_failure
    {
        return Content::Diff;
    }
    let has_few_lines = sample.lines.len() < 30;
    if (has_few_lines || sample.share(&[Look::Json]) >= 60) && json::payload_start(text).is_some() {
        return Content::Json;
    }
    if sample.share(&[Look::Hit]) >= 40 && !ends_in_failure {
        return Content::Search;
    }
    if sample.share(&[Look::Path]) >= 20
        && sample.share(&[Look::Path, Look::Word]) >= 60
        && !ends_in_failure
    {
        return Content::Listing;
    }
    let (code, prose) = (
        sample.share(&[Look::Code, Look::Json]),
        sample.share(&[Look::Prose]),
    );
    let log = sample.share(&[Look::Log, Look::Finding]);
    // Programs print sentences too, but the same ones over and over.
    let is_repetitive = sample.variety < 40;
    if code + prose >= 45
        && log < if failed { 5 } else { 15 }
        && !ends_in_failure
        && (code > prose || !is_repetitive)
    {
        return if code > prose {
            Content::Code
        } else {
            Content::Prose
        };
    }
    let is_log = log >= 15 || is_repetitive && prose >= 45;
    let has_kind = |wanted: fn(Kind) -> bool| {
        signals::ends(text).iter().any(|part| {
            signals::scan(part)
                .lines
                .iter()
                .any(|signal| wanted(signal.kind))
        })
    };
    if failed || ends_in_failure || has_kind(Kind::is_verdict) {
        Content::FailingLog
    } else if is_log || has_kind(|kind| matches!(kind, Kind::Error | Kind::Warning)) {
        Content::Log
    } else {
        Content::Other
    }
}

/// Whether the last lines are a test runner's or compiler's report of failure, whatever code or patch came before.
///
/// An exit status alone does not count: `diff`, `grep` and `cat a b` fail after printing what was asked for.
fn ends_in_failure(text: &str) -> bool {
    rows::before(text, text.len(), 16).any(|row| {
        let line = clean(row.text(text));
        let is_report = matches!(rules::kind(&line), Kind::Summary | Kind::FailedTest)
            || line.starts_with("##[error]");
        is_report
            && !matches!(
                look(&line),
                Look::Hit | Look::Code | Look::Prose | Look::Json
            )
    })
}
