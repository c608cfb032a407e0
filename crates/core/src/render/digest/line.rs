//! One call on one line.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tideline_text::{cut, names, preview, secrets};

use crate::model::{Action, Call, Handle, History, ToolInvocation, path};

const MOST_NAMES: usize = 16;
const COMMAND_CHARS: usize = 120;
const ARGUMENT_CHARS: usize = 100;
/// A result this short says more than any description of it.
const SHORT_RESULT_CHARS: usize = 120;
const VERDICT_CHARS: usize = 60;
const ANSWER_CHARS: usize = 2000;
const REPORT_CHARS: usize = 400;
/// Only this much of a text is read, so that a line costs little however large its result was.
const SCANNED_CHARS: usize = 100_000;

/// The tool and its target.
pub fn call_title(history: &History, call: &Call) -> String {
    let shown = |file: &str| cut::opening(path::relative(history.cwd(), file), 200);
    let masked =
        |value: &str, chars| cut::opening(&secrets::mask(cut::head(value, 10 * chars)), chars);
    let target = match &call.action {
        Action::Read {
            path,
            first_line: 0 | 1,
            ..
        }
        | Action::Write { path, .. }
        | Action::Edit { path, .. } => shown(path),
        Action::Read {
            path, first_line, ..
        } => format!("{} from line {first_line}", shown(path)),
        Action::Patch { paths, .. } => paths
            .iter()
            .map(|file| shown(file))
            .collect::<Vec<_>>()
            .join(", "),
        Action::Shell(shell) => format!("`{}`", masked(&shell.command, COMMAND_CHARS)),
        Action::Todos(_) => String::new(),
        _ => {
            let given = call
                .args
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .take(3);
            let pairs =
                given.map(|(key, value)| format!("{key}={}", masked(value, ARGUMENT_CHARS)));
            cut::opening(&pairs.collect::<Vec<_>>().join(" "), 2 * ARGUMENT_CHARS)
        }
    };
    format!("{} {target}", call.name).trim_end().to_owned()
}

fn changes_a_file(action: &Action) -> bool {
    matches!(
        action,
        Action::Write { .. } | Action::Edit { .. } | Action::Patch { .. }
    )
}

/// The handle that has more, and the line: that handle, the call, and how it ended.
pub fn describe(history: &History, invocation: &ToolInvocation) -> (Handle, String) {
    // What was written is in the call, not in its result.
    let handle = if changes_a_file(invocation.action()) {
        invocation.reply.handle
    } else {
        invocation.handle()
    };
    let (status, gist) = (invocation.status(), gist(invocation));
    let ending = if gist.is_empty() {
        status.to_string()
    } else if status.is_success() {
        gist
    } else {
        format!("{status}: {gist}")
    };
    let indent = if invocation.is_nested { "↳ " } else { "" };
    (
        handle,
        format!(
            "{handle} {indent}{} → {ending}",
            call_title(history, invocation.call)
        ),
    )
}

fn gist(invocation: &ToolInvocation) -> String {
    let output = invocation.output().trim();
    // Masked before it is cut, or the stump of a key would pass.
    let start = secrets::mask(cut::head(output, SCANNED_CHARS));
    let end = || secrets::mask(cut::tail(output, SCANNED_CHARS));
    if invocation.status().is_failure() {
        return preview::failure_line(&end()).unwrap_or_else(|| cut::opening(&start, 160));
    }
    if output.is_empty() || changes_a_file(invocation.action()) {
        return String::new();
    }
    let lines = || cut::grouped(invocation.output_lines());
    match invocation.action() {
        Action::Todos(_) | Action::Lookup => String::new(),
        Action::Question => cut::opening(&start, ANSWER_CHARS),
        Action::Report => cut::opening(&start, REPORT_CHARS),
        _ if !cut::longer_than(&start, SHORT_RESULT_CHARS) => {
            cut::opening(&start, SHORT_RESULT_CHARS)
        }
        // A command's last line is usually its verdict.
        Action::Shell(shell) if shell.runs && !shell.reads && !shell.searches => {
            let verdict =
                cut::opening(end().lines().next_back().unwrap_or_default(), VERDICT_CHARS);
            format!("{} lines, ending: {verdict}", lines())
        }
        _ => format!("{} lines", lines()),
    }
}

/// The names that a call touched and that the reader has neither in its `line` nor among those `named`.
pub(super) fn new_names<'a>(
    invocation: &ToolInvocation<'a>,
    line: &str,
    named: &mut FxHashSet<&'a str>,
) -> String {
    if *invocation.action() == Action::Lookup {
        return String::new();
    }
    let is_change = changes_a_file(invocation.action());
    let mut texts: Vec<&str> = invocation
        .call
        .args
        .iter()
        .map(|(_, value)| &**value)
        .collect();
    if !is_change {
        texts.push(invocation.output().trim());
    }
    let in_line: FxHashSet<&str> = names::find(line).collect();
    let mut fresh = ranked(&texts);
    named.extend(fresh.iter().filter(|name| in_line.contains(**name)));
    fresh.retain(|name| !named.contains(name));
    fresh.truncate(MOST_NAMES);
    named.extend(&fresh);
    if fresh.is_empty() {
        return String::new();
    }
    format!(
        "; {} {}",
        if is_change { "touches" } else { "mentions" },
        fresh.join(", ")
    )
}

/// The names in some texts, those that say most about them first: declared ones, files, then the most used.
fn ranked<'a>(texts: &[&'a str]) -> Vec<&'a str> {
    let mut scores: FxHashMap<&str, (f64, usize)> = FxHashMap::default();
    for scanned in texts.iter().map(|whole| cut::head(whole, SCANNED_CHARS)) {
        let masked = secrets::mask(scanned);
        let is_secret =
            |name: &str| matches!(&masked, Cow::Owned(masked) if !masked.contains(name));
        for line in scanned.lines() {
            for name in names::find(line).filter(|name| !is_secret(name)) {
                let order = scores.len();
                let first = if names::is_file_name(name) { 2.0 } else { 0.0 };
                let (score, _) = scores.entry(name).or_insert((first, order));
                *score += if names::declares(line, name) {
                    4.0
                } else {
                    1.0
                };
            }
        }
    }
    let mut names: Vec<_> = scores.into_iter().collect();
    names.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    names.into_iter().map(|(name, _)| name).collect()
}
