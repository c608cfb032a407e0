//! The lines of a file that a digest quotes. They are exact or absent, never masked.

use rustc_hash::FxHashSet;
use tideline_text::{cut, source};

use crate::render::frame;

/// About ten declarations, and fifteen of a file that the agent wrote.
const OUTLINE_CHARS: usize = 600;
const OWN_OUTLINE_CHARS: usize = 900;
/// Most edits fit whole. What they removed matters less than what is there now.
const ADDED_CHARS: usize = 500;
const REMOVED_CHARS: usize = 140;
const SIGNATURE_CHARS: usize = 90;
/// What a shorter one is charged, or a table of constants would fill an outline.
const LEAST_SIGNATURE_CHARS: usize = 45;
const LINE_CHARS: usize = 140;

/// Quotes each declaration of a file only once.
#[derive(Debug, Default)]
pub(super) struct Quotes<'a> {
    told: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Quotes<'a> {
    /// All of `lines`, if they have at most `chars` characters.
    pub fn whole(lines: &[&str], chars: usize) -> Option<Vec<String>> {
        let is_short = lines.iter().map(|line| line.len() + 1).sum::<usize>() <= chars;
        (is_short && frame::is_quotable(&lines.join("\n")))
            .then(|| lines.iter().map(|&line| line.to_owned()).collect())
    }

    /// The declarations or headings among lines of the file at `path`.
    pub fn outline(&mut self, path: &'a str, lines: &[&'a str]) -> Vec<String> {
        self.outline_within(path, lines, OUTLINE_CHARS)
    }

    /// Where they do not all fit, the outermost stay.
    fn outline_within(&mut self, path: &'a str, lines: &[&'a str], mut room: usize) -> Vec<String> {
        let is_prose = path.ends_with(".md") || path.ends_with(".mdx");
        let mut is_fenced = false;
        let mut landmark = |line: &'a str| {
            if is_prose {
                is_fenced ^= line.starts_with("```");
                let depth = line.len() - line.trim_start_matches('#').len();
                (depth > 0 && !is_fenced && line[depth..].starts_with(' ')).then_some((depth, line))
            } else {
                // In a diff, what is added is as good as declared.
                let found = source::declaration(line.strip_prefix('+').unwrap_or(line))?;
                Some((found.indent, found.signature))
            }
        };
        let mut found: Vec<(usize, usize, &str)> = (lines.iter().enumerate())
            .filter_map(|(at, line)| landmark(line).map(|(depth, text)| (depth, at, text)))
            .filter(|(_, _, text)| !self.told.contains(&(path, text)))
            .collect();
        found.sort_unstable();
        let mut chosen = Vec::new();
        for (_, at, text) in found {
            let shown = cut::opening(text, SIGNATURE_CHARS);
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

    /// The outline of a file that the agent wrote.
    pub fn written(&mut self, path: &'a str, lines: &[&'a str]) -> Vec<String> {
        self.outline_within(path, lines, OWN_OUTLINE_CHARS)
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
        quoted.extend(self.side('+', path, &only_in(new, old), ADDED_CHARS));
        quoted
    }

    /// The first lines within `room`, then the declarations among the rest.
    fn side(
        &mut self,
        sign: char,
        path: &'a str,
        lines: &[&'a str],
        mut room: usize,
    ) -> Vec<String> {
        let mut shown = Vec::new();
        if frame::is_quotable(&lines.join("\n")) {
            for line in lines.iter().map(|line| cut::opening(line, LINE_CHARS)) {
                let Some(left) = room.checked_sub(line.chars().count()) else {
                    break;
                };
                room = left;
                shown.push(line);
            }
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
