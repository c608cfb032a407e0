//! The lines of a file that a digest quotes. They are exact or absent, never masked.

use rustc_hash::FxHashSet;
use tideline_text::{cut, source};

use crate::render::frame;

/// About ten declarations, and fifteen of a file that the agent wrote.
const OUTLINE_CHARS: usize = 600;
const OWN_OUTLINE_CHARS: usize = 900;
/// A plan or a set of rules is mostly what the work must follow, so its outline is this many times as long.
const DOCUMENT_RATIO: usize = 5;
/// In a document, this many lines of a section come before the headings of its subsections.
const LINES_PER_LEVEL: usize = 4;
/// Most edits fit whole. What they removed matters less than what is there now.
const ADDED_CHARS: usize = 500;
const REMOVED_CHARS: usize = 140;
const SIGNATURE_CHARS: usize = 90;
/// What a shorter one is charged, or a table of constants would fill an outline.
const LEAST_SIGNATURE_CHARS: usize = 45;
const LINE_CHARS: usize = 160;
/// A shorter line may well recur with another meaning.
const LEAST_NOTICE_CHARS: usize = 70;

/// Quotes each declaration of a file only once.
#[derive(Debug, Default)]
pub(super) struct Quotes<'a> {
    told: FxHashSet<(&'a str, &'a str)>,
    reported: FxHashSet<String>,
}

impl<'a> Quotes<'a> {
    /// All of `lines`, if they have at most `chars` characters.
    pub fn whole(lines: &[&str], chars: usize) -> Option<Vec<String>> {
        let is_short = lines.iter().map(|line| line.len() + 1).sum::<usize>() <= chars;
        (is_short && frame::is_quotable(&lines.join("\n")))
            .then(|| lines.iter().map(|&line| line.to_owned()).collect())
    }

    /// Whether this line of a report has not been quoted before. Tools wrap each report in the same notice.
    pub fn is_news(&mut self, line: &str) -> bool {
        line.len() < LEAST_NOTICE_CHARS || self.reported.insert(line.to_owned())
    }

    /// The declarations among lines of the file at `path`, or the main points of a document.
    pub fn outline(&mut self, path: &'a str, lines: &[&'a str]) -> Vec<String> {
        self.outline_within(path, lines, OUTLINE_CHARS)
    }

    /// The outline of a file that the agent wrote.
    pub fn written(&mut self, path: &'a str, lines: &[&'a str]) -> Vec<String> {
        self.outline_within(path, lines, OWN_OUTLINE_CHARS)
    }

    /// Where the lines do not all fit, the outermost stay.
    fn outline_within(&mut self, path: &'a str, lines: &[&'a str], room: usize) -> Vec<String> {
        let is_document = path.ends_with(".md") || path.ends_with(".mdx");
        let (mut found, mut room, width) = if is_document {
            (main_points(lines), room * DOCUMENT_RATIO, LINE_CHARS)
        } else {
            (declarations(lines), room, SIGNATURE_CHARS)
        };
        found.retain(|landmark| !self.told.contains(&(path, landmark.text)));
        found.sort_unstable();
        let mut chosen = Vec::new();
        for Landmark { at, text, .. } in found {
            let mut shown = clipped(text, width);
            if !is_document
                && !shown.ends_with('…')
                && shown.matches('(').count() > shown.matches(')').count()
            {
                shown += " …";
            }
            let Some(left) = room.checked_sub(shown.len().max(LEAST_SIGNATURE_CHARS)) else {
                break;
            };
            if frame::is_quotable(text) && self.told.insert((path, text)) {
                room = left;
                chosen.push((at, shown));
            }
        }
        chosen.sort_unstable();
        chosen.into_iter().map(|(_, shown)| shown).collect()
    }

    /// The lines that an edit took out and put in, as in a diff.
    pub fn changed(&mut self, path: &'a str, old: &'a str, new: &'a str) -> Vec<String> {
        let only_in = |text: &'a str, other: &str| -> Vec<&'a str> {
            let others: FxHashSet<&str> = other.lines().map(str::trim).collect();
            text.lines()
                .filter(|line| {
                    line.contains(char::is_alphanumeric) && !others.contains(line.trim())
                })
                .collect()
        };
        let mut quoted = self.side('-', path, &only_in(old, new), REMOVED_CHARS);
        // A pure insertion needs a neighbour to say where it went.
        let neighbour = old
            .lines()
            .find(|line| line.contains(char::is_alphanumeric) && frame::is_quotable(line));
        quoted.extend(
            neighbour
                .filter(|_| quoted.is_empty())
                .map(|line| format!("near {}", clipped(line, SIGNATURE_CHARS))),
        );
        quoted.extend(self.side('+', path, &only_in(new, old), ADDED_CHARS));
        quoted
    }

    /// The first lines within `room`, then the declarations among the rest.
    fn side(&mut self, sign: char, path: &'a str, lines: &[&'a str], room: usize) -> Vec<String> {
        let mut shown = Vec::new();
        if frame::is_quotable(&lines.join("\n")) {
            shown = fitting(lines.iter().map(|line| clipped(line, LINE_CHARS)), room);
        }
        if sign == '+' {
            shown.extend(self.outline(path, &lines[shown.len()..]));
        }
        let left_out = lines.len() - shown.len();
        if left_out > 0 {
            shown.push(format!("({left_out} more)"));
        }
        shown
            .into_iter()
            .map(|line| format!("{sign} {line}"))
            .collect()
    }
}

/// The first of these lines that fit in `room` characters.
pub(super) fn fitting(lines: impl Iterator<Item = String>, mut room: usize) -> Vec<String> {
    lines
        .map_while(|line| {
            room = room.checked_sub(line.chars().count())?;
            Some(line)
        })
        .collect()
}

/// A line of an outline. The lower its rank, the sooner it gets room.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct Landmark<'a> {
    rank: usize,
    at: usize,
    text: &'a str,
}

fn declarations<'a>(lines: &[&'a str]) -> Vec<Landmark<'a>> {
    let landmark = |(at, line): (usize, &&'a str)| {
        if line.starts_with("+++ ") {
            return Some(Landmark {
                rank: 0,
                at,
                text: line,
            });
        }
        // In a diff, what is added is as good as declared.
        let found = source::declaration(line.strip_prefix('+').unwrap_or(line))?;
        Some(Landmark {
            rank: found.indent + 1,
            at,
            text: found.signature,
        })
    };
    lines.iter().enumerate().filter_map(landmark).collect()
}

/// The headings of a Markdown text and the first lines under each, in the outer sections first.
fn main_points<'a>(lines: &[&'a str]) -> Vec<Landmark<'a>> {
    let (mut is_fenced, mut depth, mut place) = (false, 1, 0);
    let mut points = Vec::new();
    for (at, &text) in lines.iter().enumerate() {
        let is_fence = text.trim_start().starts_with("```");
        is_fenced ^= is_fence;
        if is_fence || is_fenced || !text.contains(char::is_alphanumeric) {
            continue;
        }
        let marks = text.len() - text.trim_start_matches('#').len();
        if marks > 0 && text[marks..].starts_with(' ') {
            (depth, place) = (marks.max(2), 0);
        }
        points.push(Landmark {
            rank: depth * LINES_PER_LEVEL + place,
            at,
            text,
        });
        place += 1;
    }
    points
}

/// A line without its indentation, and cut where it is long. The spaces inside it stay as they are.
fn clipped(line: &str, chars: usize) -> String {
    let line = line.trim();
    if cut::longer_than(line, chars) {
        format!("{}…", cut::head(line, chars - 1))
    } else {
        line.to_owned()
    }
}
