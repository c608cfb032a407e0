//! One call on one line.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::history::{Deed, History};
use crate::tools::{Action, Outcome, keys, path};
use crate::{names, preview, secrets, text};

const MOST_NAMES: usize = 16;
const COMMAND_CHARS: usize = 120;
const ARGUMENT_CHARS: usize = 100;
/// A result this short says more than any description of it.
const SHORT_RESULT_CHARS: usize = 120;
const VERDICT_CHARS: usize = 60;
const ANSWER_CHARS: usize = 2000;
const REPORT_CHARS: usize = 400;
/// Names are taken from this much of a text.
const SCANNED_CHARS: usize = 100_000;

/// `text`, or its start and end with a note of what lies between.
pub fn excerpt(text: &str, chars: usize) -> Cow<'_, str> {
    if !text::longer_than(text, chars + 60) {
        return Cow::Borrowed(text);
    }
    let (start, end) = (text::head(text, chars * 3 / 4), text::tail(text, chars / 4));
    let missing = text[start.len()..text.len() - end.len()].chars().count();
    Cow::Owned(format!(
        "{start} [… {} characters …] {end}",
        text::grouped(missing)
    ))
}

/// The tool and its target.
pub fn call_title(history: &History, deed: &Deed) -> String {
    let shown = |file: &str| text::opening(path::relative(history.cwd(), file), 200);
    let masked =
        |value: &str, chars| text::opening(&secrets::mask(text::head(value, 10 * chars)), chars);
    let target = match deed.action {
        Action::Read {
            path,
            first_line: 0 | 1,
        }
        | Action::Write(path)
        | Action::Edit(path) => shown(path),
        Action::Read { path, first_line } => format!("{} from line {first_line}", shown(path)),
        Action::Patch(paths) => paths
            .iter()
            .map(|file| shown(file))
            .collect::<Vec<_>>()
            .join(", "),
        Action::Shell(_) => {
            format!(
                "`{}`",
                masked(
                    deed.call.arg(keys::COMMAND).unwrap_or_default(),
                    COMMAND_CHARS
                )
            )
        }
        Action::Todos => String::new(),
        _ => {
            let given = deed
                .call
                .args
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .take(3);
            let pairs =
                given.map(|(key, value)| format!("{key}={}", masked(value, ARGUMENT_CHARS)));
            text::opening(&pairs.collect::<Vec<_>>().join(" "), 2 * ARGUMENT_CHARS)
        }
    };
    format!("{} {target}", deed.call.name).trim_end().to_owned()
}

/// The handle, the call, how it ended and, given the names told so far, the new ones that it touched.
pub fn describe<'a>(
    history: &'a History,
    deed: &Deed<'a>,
    named: Option<&mut FxHashSet<&'a str>>,
) -> String {
    let is_change = matches!(
        deed.action,
        Action::Write(_) | Action::Edit(_) | Action::Patch(_)
    );
    // What was written is in the call, not in its result.
    let handle = if is_change {
        history[deed.reply].seq
    } else {
        deed.handle
    };
    let mut line = format!(
        "#{handle} {}{}",
        if deed.nested { "↳ " } else { "" },
        call_title(history, deed)
    );
    let (outcome, body) = (deed.outcome(), Outcome::body(deed.output).trim());
    // Masked before it is cut, or the stump of a key would pass.
    let output = &*secrets::mask(text::head(body, SCANNED_CHARS));
    let gist = match deed.action {
        _ if outcome.is_failure() => {
            preview::failure_line(&secrets::mask(text::tail(body, SCANNED_CHARS)))
                .unwrap_or_else(|| text::opening(output, 160))
        }
        _ if is_change || output.is_empty() => String::new(),
        Action::Todos | Action::Lookup => String::new(),
        Action::Question => text::opening(output, ANSWER_CHARS),
        Action::Report => text::opening(output, REPORT_CHARS),
        _ if !text::longer_than(output, SHORT_RESULT_CHARS) => {
            text::opening(output, SHORT_RESULT_CHARS)
        }
        // A command's last line is usually its verdict.
        Action::Shell(shell) if shell.runs && !shell.reads && !shell.searches => {
            let last = secrets::mask(text::tail(body, SCANNED_CHARS));
            let last = text::opening(last.lines().next_back().unwrap_or_default(), VERDICT_CHARS);
            format!(
                "{} lines, ending: {last}",
                text::grouped(body.lines().count())
            )
        }
        _ => format!("{} lines", text::grouped(body.lines().count())),
    };
    let _ = match (
        matches!(outcome, Outcome::Done | Outcome::Exit(0)),
        gist.is_empty(),
    ) {
        (true, false) => write!(line, " → {gist}"),
        (false, false) => write!(line, " → {outcome}: {gist}"),
        (_, true) => write!(line, " → {outcome}"),
    };
    let Some(named) = named.filter(|_| *deed.action != Action::Lookup) else {
        return line;
    };
    let arguments = || deed.call.args.iter().map(|(_, value)| value.as_str());
    let told: FxHashSet<&str> = names::find(&line).collect();
    let sources = arguments().chain((!is_change).then_some(body));
    let mut fresh = ranked(sources);
    named.extend(fresh.iter().filter(|name| told.contains(**name)));
    fresh.retain(|name| !named.contains(name));
    fresh.truncate(MOST_NAMES);
    named.extend(&fresh);
    if !fresh.is_empty() {
        let _ = write!(
            line,
            "; {} {}",
            if is_change { "touches" } else { "mentions" },
            fresh.join(", ")
        );
    }
    line
}

/// The names in some texts, those that say most about them first: declared ones, files, then the most used.
fn ranked<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut scores: FxHashMap<&str, (f64, usize)> = FxHashMap::default();
    for scanned in texts.map(|whole| text::head(whole, SCANNED_CHARS)) {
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
