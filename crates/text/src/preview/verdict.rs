//! How a run ended, in its own words and on one line.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    Content, MAX_ROW_BYTES, classify,
    clean::message,
    pattern,
    rows::{self, Row},
    rules::{COMPLAINT, Kind, has_location},
};
use crate::cut;

/// Only the ends of a long output are read: compilers stop at the start, and test runners report at the end.
const HEAD_BYTES: usize = 20_000;
const TAIL_BYTES: usize = 80_000;
/// How many rows under a test's name its error may be.
const REPORT_ROWS: usize = 80;
/// How many rows from an error its location and values may be.
const DETAIL_ROWS: usize = 14;
/// A total further from the end than this belongs to an earlier part of the run.
const TOTAL_ROWS: usize = 40;
/// A shorter piece of a quote says nothing.
const MIN_QUOTE_CHARS: usize = 40;
/// How many totals are quoted of a run that has several.
const LAST_TOTALS: usize = 3;
/// This many passes show that a text is the log of a run.
const MIN_PASSES: usize = 3;
const SEPARATOR: &str = " · ";

static PASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(ok|pass(ed)?)\b|✓|✔|通过"));
/// A short sentence that ends in failure, as a script's own last words do.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(\S+ ){0,6}((not|\w+n't) (all )?(pass(ed|ing)?|succeed|successful|ok)|fail(s|ed|ing|ures?)?",
        r"|unsuccessful|broken?)([.!]*$|[:,;.] | \()|^not all .* passed|(未通过|没有?通过|失败)(。|！)?$",
    ))
});
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(no|none|nothing|0|zero|without|expected)\b|(没有|无).*(失败|未通过)")
});
/// Python lists frames above the error, from the outermost in. Others list them below it, from the innermost out.
static FRAME_ABOVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^File ".*", line \d+|^\S+\.py:\d+:( in |$)"#));
static TEST_FRAME_BELOW: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(at|❯) .*([._](test|spec)|Tests?)\.\w+:(line )?\d"));

/// The totals of a run and, if it failed, its first failure with location and values, in at most `chars` characters.
///
/// A failure that the text reports counts even if `failed` is false, as after a pipe. A bare exit status is no verdict.
pub fn verdict(text: &str, failed: bool, chars: usize) -> Option<String> {
    let rows = ends(text);
    let last_of = |kind| rows.iter().rposition(|row| row.kind == kind);
    let failed_total = failed_total(&rows);
    let total = last_of(Kind::Total)
        .max(last_of(Kind::Success))
        .filter(|index| index + TOTAL_ROWS >= rows.len());
    let is_reported = failed_total.or(last_of(Kind::FailedTest)).is_some();
    let statement = closing_statement(&rows, failed).filter(|_| !is_reported);
    // Tests that pass may print errors, so only an error after the totals speaks against them.
    let reports_failure = is_reported || rows.iter().rposition(|row| row.kind.is_failure()) > total;
    // Source code and search hits may speak of failure too.
    let content = || classify(tail(text), false);
    let has_failed = failed
        || reports_failure && content() == Content::FailingLog
        || statement.is_some() && content().is_bulk() && content() != Content::Search;
    if !has_failed {
        let total = total.filter(|_| !reports_failure)?;
        return joined(passing_totals(&rows, total), chars);
    }
    let mut quoted: Vec<usize> = failed_total.or(statement).into_iter().collect();
    quoted.extend(failure(&rows));
    let mut quotes: Vec<String> = Vec::new();
    for quote in quoted.into_iter().map(|index| quote(&rows[index])) {
        if !quotes.iter().any(|earlier| earlier.contains(&quote)) {
            quotes.push(quote);
        }
    }
    joined(quotes, chars)
}

/// The rows at the two ends of `text` that have words or numbers.
fn ends(text: &str) -> Vec<Row<'_>> {
    let mut rows = if text.len() > HEAD_BYTES + TAIL_BYTES {
        // Read apart, or numbering the tail's lines would take a pass over the middle.
        let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
        [read(head), read(tail(text))].concat()
    } else {
        read(text)
    };
    rows.retain(|row| row.text.contains(char::is_alphanumeric) && !row.text.ends_with(": |-"));
    // A CI job has housekeeping around the step that failed.
    if let Some(end) = rows.iter().rposition(|row| row.text.contains("##[error]")) {
        rows.truncate(end + 1);
        let step = rows.iter().rposition(|row| row.kind == Kind::Step);
        rows.drain(..step.unwrap_or(0));
    }
    rows
}

/// It starts with a line if it can, or "12 failed" could read as "2 failed".
fn tail(text: &str) -> &str {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
    match tail.trim_end().split_once('\n') {
        Some((_, lines)) if tail.len() < text.len() => lines,
        _ => tail,
    }
}

fn read(text: &str) -> Vec<Row<'_>> {
    let whole = 0..text.len();
    rows::read(text, &[whole], MAX_ROW_BYTES, false)
}

/// The last count of failures, or the last such line if none has a number.
fn failed_total(rows: &[Row]) -> Option<usize> {
    let totals = (0..rows.len()).filter(|&index| rows[index].kind == Kind::FailedTotal);
    totals.max_by_key(|&index| message(&rows[index].text).contains(|c: char| c.is_ascii_digit()))
}

/// The last row, if it says in plain words that a run failed.
fn closing_statement(rows: &[Row], failed: bool) -> Option<usize> {
    let last = rows.iter().rposition(|row| !is_bare_exit(row))?;
    let words = message(&rows[last].text).as_bytes();
    let passes = rows.iter().filter(|row| PASS.is_match(row.text.as_bytes()));
    let is_statement = matches!(rows[last].kind, Kind::Plain | Kind::Mention | Kind::Error)
        && STATEMENT.is_match(words)
        && !DENIAL.is_match(words)
        && PASS.find(words).is_none_or(|pass| pass.start() > 0);
    (is_statement && (failed || passes.count() >= MIN_PASSES)).then_some(last)
}

/// The total at `last`. If it is one of several alike, as with one for each package, the last few.
fn passing_totals<'a>(rows: &'a [Row], last: usize) -> Vec<String> {
    let is_total = |row: &&Row| matches!(row.kind, Kind::Total | Kind::Success);
    let has_passes = |row: &Row| is_total(&row) && row.text.contains(" pass");
    let mut nearby = last.saturating_sub(DETAIL_ROWS)..=last;
    let last = nearby
        .rfind(|&index| has_passes(&rows[index]))
        .unwrap_or(last);
    let words = |row: &'a Row| message(&row.text).split_whitespace();
    let count = |row: &'a Row| words(row).find_map(|word| word.parse::<u64>().ok());
    let subject = |row: &'a Row| words(row).find(|word| word.contains(char::is_alphabetic));
    let total = &rows[last];
    // A bare "OK" leaves the count to the line above it.
    if !total.text.contains(char::is_numeric) || message(&total.text).starts_with("OK") {
        let above = rows[..last].last().filter(is_total);
        if let Some(above) = above.filter(|row| count(row).is_some()) {
            return vec![quote(above), quote(total)];
        }
    }
    let is_alike = |row: &&'a Row| row.kind == total.kind && subject(row) == subject(total);
    let mut totals: Vec<&Row> = rows.iter().filter(is_alike).collect();
    let all = totals.len();
    // Many counts of something else, such as the files of each commit, are not how a run ended.
    if all > LAST_TOTALS && total.kind != Kind::Success && !has_passes(total) {
        return Vec::new();
    }
    // Packages without tests would hide those with some.
    if all > LAST_TOTALS && totals.iter().any(|row| count(row) > Some(0)) {
        totals.retain(|row| count(row) != Some(0));
    }
    let quoted = &totals[totals.len().saturating_sub(LAST_TOTALS)..];
    let others = (all > quoted.len()).then(|| format!("({all} totals in all)"));
    quoted.iter().map(|row| quote(row)).chain(others).collect()
}

/// The rows that name the first failure and say what went wrong, where, and with which values.
fn failure(rows: &[Row]) -> Vec<usize> {
    let first = |kind: Kind, within: &[usize]| {
        let says_why = |row: &Row| {
            row.kind == kind
                && message(&row.text).contains([' ', '\t'])
                && !row.text.ends_with("FAIL")
        };
        within.iter().copied().find(|&index| says_why(&rows[index]))
    };
    let error_in = |within: &[usize]| {
        [Kind::Diagnostic, Kind::Error]
            .iter()
            .find_map(|&kind| first(kind, within))
    };
    // Only the rows under a name are sure to be about it.
    let under = |name: usize| {
        if !rows[name].text.contains("(fail)") {
            return until_next_test(rows, (name + 1..rows.len()).take(REPORT_ROWS));
        }
        // Bun names a test after its error.
        let mut above = until_next_test(rows, (0..name).rev().take(REPORT_ROWS));
        above.reverse();
        above
    };
    let is_explained = |&name: &usize| {
        error_in(&under(name))
            .or(first(Kind::Value, &under(name)))
            .is_some()
    };
    let all: Vec<usize> = (0..rows.len()).collect();
    let mut names = all.iter().copied().filter(|&index| is_name(&rows[index]));
    let name = names
        .find(|name| is_explained(name) && !rows[*name].text.ends_with("FAIL"))
        .or_else(|| first(Kind::FailedTest, &all));
    let error = name.map_or_else(|| error_in(&all), |name| error_in(&under(name)));
    let Some(anchor) = error.or(name) else {
        return unworded(rows).into_iter().collect();
    };

    let mut found: Vec<usize> = name.into_iter().chain(error).collect();
    let after = until_next_test(rows, (anchor + 1..rows.len()).take(DETAIL_ROWS));
    // A line such as "panicked at src/lib.rs:3:5:" leaves its message to the next.
    found.extend(
        after
            .first()
            .filter(|&&next| rows[anchor].text.ends_with(':') && rows[next].kind != Kind::Excerpt),
    );
    let has_value = |&&index: &&usize| {
        rows[index].kind == Kind::Value && message(&rows[index].text).contains(": ")
    };
    found.extend(after.iter().filter(has_value).take(2));
    let is_located =
        |&index: &usize| rows[index].kind != Kind::LibraryFrame && has_location(&rows[index].text);
    if found.iter().any(is_located) {
        return found;
    }
    if let Some(frame) = error.and_then(|error| own_frame(rows, name.is_some(), error)) {
        found.push(frame);
    } else {
        let before = until_next_test(rows, (0..anchor).rev().take(DETAIL_ROWS));
        let below = if error.is_some() {
            after
        } else {
            under(anchor)
        };
        let mut places: Vec<usize> = below.into_iter().chain(before).filter(is_located).collect();
        // Without an error these are a test's own log, most of which is about what went well.
        if error.is_none() && places.len() > 1 {
            places.retain(|&index| COMPLAINT.is_match(rows[index].text.as_bytes()));
        }
        found.extend(places.first());
    }
    found
}

/// The frame of the test itself in the trace of `error`. The innermost may be a helper that all tests share.
fn own_frame(rows: &[Row], is_named: bool, error: usize) -> Option<usize> {
    let is_frame = |index: usize, frame: &Regex| {
        let row = &rows[index];
        row.kind != Kind::LibraryFrame && frame.is_match(message(&row.text).as_bytes())
    };
    let mut above = until_next_test(rows, (0..error).rev().take(REPORT_ROWS));
    above.retain(|&index| is_frame(index, &FRAME_ABOVE));
    let in_test = above
        .iter()
        .rfind(|&&index| rows[index].text.contains(" in test"));
    let below = until_next_test(rows, (error + 1..rows.len()).take(REPORT_ROWS));
    let is_test_frame = |index: &usize| is_frame(*index, &TEST_FRAME_BELOW);
    let trace = below.into_iter().skip_while(|index| !is_test_frame(index));
    // Outside a test, the outermost frame is only the program's start.
    let outermost = in_test.or(above.last().filter(|_| is_named));
    outermost
        .copied()
        .or(trace.take_while(is_test_frame).last())
}

fn until_next_test(rows: &[Row], indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let is_boundary = |row: &Row| {
        is_name(row)
            || row.text.starts_with("=== RUN")
            || matches!(row.kind, Kind::Passed | Kind::FailedTotal | Kind::Exit)
    };
    indices
        .take_while(|&index| !is_boundary(&rows[index]))
        .collect()
}

fn is_name(row: &Row) -> bool {
    row.kind == Kind::FailedTest || row.kind == Kind::Heading && !row.text.contains("Traceback")
}

fn is_bare_exit(row: &Row) -> bool {
    row.kind == Kind::Exit && message(&row.text).starts_with(['[', '#']) && !row.text.contains("] ")
}

/// Where no line calls itself an error, the best hint that there is.
fn unworded(rows: &[Row]) -> Option<usize> {
    let is_message = |&index: &usize| {
        rows.get(index)
            .is_some_and(|row| !is_bare_exit(row) && !row.kind.is_routine())
    };
    let on_stderr = rows
        .iter()
        .rposition(|row| row.text == "[stderr]")
        .map(|index| index + 1);
    let last_of =
        |kind| (0..rows.len()).rfind(|index| rows[*index].kind == kind && is_message(index));
    let located = rows.iter().position(|row| row.kind == Kind::Location);
    on_stderr
        .filter(is_message)
        .or(located)
        .or(last_of(Kind::Mention))
        .or(last_of(Kind::Exit))
}

/// A row without the rules and padding around its words.
fn quote(row: &Row) -> String {
    let words = message(&row.text).split_whitespace();
    let is_rule =
        |word: &&str| word.chars().count() >= 3 && word.chars().all(|c| "=-_⎯─.".contains(c));
    words
        .filter(|word| !is_rule(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// As many of the first `quotes` as can be read in `chars`, with the longest cut first.
fn joined(mut quotes: Vec<String>, chars: usize) -> Option<String> {
    let line = |quotes: &[String], each: usize| {
        let cut: Vec<String> = quotes
            .iter()
            .map(|quote| cut::opening(quote, each))
            .collect();
        cut.join(SEPARATOR)
    };
    while quotes.len() > 1 && cut::longer_than(&line(&quotes, MIN_QUOTE_CHARS), chars) {
        quotes.pop();
    }
    let lines = (1..=chars.min(MAX_ROW_BYTES))
        .rev()
        .map(|each| line(&quotes, each));
    lines
        .take_while(|line| !line.is_empty())
        .find(|line| !cut::longer_than(line, chars))
}
