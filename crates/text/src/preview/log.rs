//! Previews of logs.

use super::{
    clean::clean,
    excerpt::Excerpt,
    rows::{self, Row},
    rules::{self, Kind},
    signals::{self, Signal},
};
use crate::cut;

const FAILURE_LINE_CHARS: usize = 160;
/// The weight of what must be shown whatever else there is.
const ESSENTIAL: f32 = 4.0;

/// How far the lines next to a kept line are worth showing: the nearest at `share` of its worth, each further one at
/// `decay` of the one before.
#[derive(Clone, Copy)]
struct Reach {
    share: f32,
    decay: f32,
}

impl Reach {
    const ROWS: usize = 80;
    const FAR: Reach = Reach {
        share: 0.8,
        decay: 0.95,
    };
    const MEDIUM: Reach = Reach {
        share: 0.65,
        decay: 0.9,
    };
    const SHORT: Reach = Reach {
        share: 0.55,
        decay: 0.7,
    };

    /// The reach before and after a line of this kind.
    fn around(kind: Kind) -> (Reach, Reach) {
        match kind {
            Kind::Exit => (Reach::FAR, Reach::SHORT),
            Kind::Summary | Kind::Error => (Reach::MEDIUM, Reach::MEDIUM),
            Kind::Diagnostic => (Reach::MEDIUM, Reach::FAR),
            Kind::FailedTest | Kind::Heading => (Reach::SHORT, Reach::FAR),
            _ => (Reach::SHORT, Reach::SHORT),
        }
    }

    /// Offers `rows`, which lead away from a line of this `worth`.
    fn offer(self, excerpt: &mut Excerpt<'_>, rows: impl Iterator<Item = Row>, worth: f32) {
        let mut weight = worth * self.share;
        for row in rows {
            let kind = excerpt.offer(row, |kind| match kind {
                Kind::Routine | Kind::Step => 0.0,
                Kind::LibraryFrame => weight * 0.3,
                // Such lines compete on their own, where a crowd of them counts against each.
                _ if kind.weight() > 0.5 => weight * 0.4,
                Kind::Detail | Kind::Command | Kind::Mention => weight * 1.3,
                _ => weight,
            });
            weight *= match kind {
                Some(Kind::Step) => return,
                Some(Kind::Routine) => 0.6,
                Some(Kind::LibraryFrame) | None => 1.0,
                Some(_) => self.decay,
            };
            if weight < 0.08 {
                return;
            }
        }
    }
}

/// The failures of a log, with the lines that explain them, the command that ran and the exit status.
pub(super) fn failing(text: &str, room: usize) -> Option<String> {
    let signals = signals::scan(text);
    let mut excerpt = Excerpt::new(text, room);
    let last_of = |kind| {
        signals
            .lines
            .iter()
            .rev()
            .find(|signal| signal.kind == kind)
            .map(|signal| signal.row)
    };
    let essentials = [last_of(Kind::Exit), last_of(Kind::Summary)];
    for &signal in &signals.lines {
        let weight = if essentials.contains(&Some(signal.row)) {
            ESSENTIAL
        } else {
            signal.weight
        };
        excerpt.offer_signal(Signal { weight, ..signal });
    }
    for &(step, _) in signals.failed_steps.iter().rev().take(3) {
        excerpt.offer(step, |_| ESSENTIAL);
        Reach::SHORT.offer(
            &mut excerpt,
            rows::after(text, step.end + 1, Reach::ROWS),
            0.8,
        );
    }
    // A CI job starts and ends with housekeeping; a plain command starts with what ran and ends with how it went.
    if signals.failed_steps.is_empty() {
        Reach::MEDIUM.offer(&mut excerpt, rows::after(text, 0, Reach::ROWS), 0.6);
        Reach::FAR.offer(
            &mut excerpt,
            rows::before(text, text.len(), Reach::ROWS),
            0.8,
        );
    }
    excerpt.fill(|excerpt, Signal { row, kind, .. }, worth| {
        let (before, after) = Reach::around(kind);
        let worth = worth.min(1.0);
        before.offer(excerpt, rows::before(text, row.start, Reach::ROWS), worth);
        let step_end = signals
            .failed_steps
            .iter()
            .map(|&(_, end)| end)
            .find(|&end| end >= row.end);
        let step = &text[..step_end.unwrap_or(text.len())];
        after.offer(excerpt, rows::after(step, row.end + 1, Reach::ROWS), worth);
        if worth > 0.6 {
            let is_command = |row: &Row| rules::kind(&clean(row.text(text))) == Kind::Command;
            if let Some(command) = rows::before(text, row.start, 200).find(is_command) {
                excerpt.offer(command, |_| worth * 0.7);
            }
        }
    });
    excerpt.into_preview()
}

/// The start of a log, its warnings and errors, and its end.
pub(super) fn passing(text: &str, room: usize) -> Option<String> {
    let mut excerpt = Excerpt::new(text, room);
    for signal in signals::scan(text).lines {
        let weight = if signal.kind == Kind::Warning {
            signal.weight * 3.2
        } else {
            signal.weight
        };
        excerpt.offer_signal(Signal { weight, ..signal });
    }
    let mut offer_end = |rows: &mut dyn Iterator<Item = Row>, essential: usize, decay: f32| {
        for (index, row) in rows.enumerate() {
            let weight = if index < essential {
                ESSENTIAL
            } else {
                decay.powi(index as i32)
            };
            excerpt.offer(row, |kind| {
                if kind == Kind::Routine {
                    weight * 0.4
                } else {
                    weight
                }
            });
        }
    };
    offer_end(&mut rows::before(text, text.len(), Reach::ROWS), 2, 0.93);
    offer_end(&mut rows::after(text, 0, Reach::ROWS), 1, 0.85);
    excerpt.fill(|excerpt, signal, worth| {
        Reach::SHORT.offer(excerpt, rows::after(text, signal.row.end + 1, 8), worth);
    });
    excerpt.into_preview()
}

/// The line of a failed command's output that best says why it failed, cleaned and at most 160 characters long.
///
/// Only the two ends of a very long output are read. A bare exit status is no reason, and gives `None`.
pub fn failure_line(text: &str) -> Option<String> {
    let reason = signals::ends(text).into_iter().find_map(best_reason)?;
    Some(cut::opening(&reason, FAILURE_LINE_CHARS))
}

fn best_reason(text: &str) -> Option<String> {
    let signals = signals::scan(text).lines;
    let worth = |signal: &Signal| {
        let telling = match signal.kind {
            Kind::Diagnostic => 1.4,
            Kind::Error | Kind::FailedTest => 1.0,
            Kind::Summary | Kind::Mention => 0.6,
            _ => 0.0,
        };
        let is_one_word = !clean(signal.row.text(text)).contains(' ');
        signal.weight * telling * if is_one_word { 0.3 } else { 1.0 }
    };
    let best = signals
        .iter()
        .rev()
        .map(|signal| (worth(signal), signal.row))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let row = best
        .filter(|&(worth, _)| worth > 0.15)
        .map(|(_, row)| row)
        .or_else(|| unworded_reason(text, &signals))?;
    let line = clean(row.text(text));
    let line = if row.starts_line(text) {
        &line
    } else {
        rules::from_keyword(&line, 30)
    };
    // A line such as Rust's "panicked at src/lib.rs:3:5:" leaves its message to the next.
    let message = rows::after(text, row.end + 1, 4)
        .next()
        .filter(|_| line.ends_with(':'));
    Some(format!(
        "{line} {}",
        message.map_or_else(Default::default, |row| clean(row.text(text)))
    ))
}

/// Where no line calls itself an error: the first that the shell tool marks as stderr, or the last before the exit.
fn unworded_reason(text: &str, signals: &[Signal]) -> Option<Row> {
    const STDERR: &str = "[stderr]";
    let says_something = |row: &Row| {
        let line = clean(row.text(text));
        line.contains(char::is_alphanumeric)
            && line != STDERR
            && !matches!(rules::kind(&line), Kind::Exit | Kind::Routine)
    };
    let on_stderr = text
        .rfind(STDERR)
        .and_then(|at| rows::after(text, at, 8).find(says_something));
    let exit = signals
        .iter()
        .filter(|signal| signal.kind == Kind::Exit)
        .max_by(|a, b| a.weight.total_cmp(&b.weight));
    on_stderr.or_else(|| rows::before(text, exit?.row.start, 8).find(says_something))
}
