//! The lines that show best why a document matched.

use memchr::{memchr, memrchr};

use super::{Line, MAX_COUNTED_MATCHES, query::Term};
use crate::{cut, page::line_ends, preview::printable};

const LINES_PER_HIT: usize = 3;
const LINE_CHARS: usize = 200;
/// How much of a long line is shown before the match, at least.
const LEAD_CHARS: usize = 60;
/// How many of the best lines are tried in looking for ones that differ.
const LINES_TRIED: usize = 50;

/// How many matches `text` has, and its best lines. A line is as good as its distinct terms are rare.
pub(super) fn best(terms: &[Term], rarities: &[f32], text: &str) -> (usize, Vec<Line>) {
    let mut matches: Vec<(usize, usize)> = Vec::new();
    for (position, term) in terms.iter().enumerate() {
        matches.extend(
            term.pattern
                .find_iter(text)
                .take(MAX_COUNTED_MATCHES)
                .map(|found| {
                    // A match that opens with a line end is about the line after it.
                    let line_ends =
                        found.len() - found.as_str().trim_start_matches(['\r', '\n']).len();
                    (
                        found.start()
                            + if line_ends < found.len() {
                                line_ends
                            } else {
                                0
                            },
                        position,
                    )
                }),
        );
    }
    matches.sort_unstable();

    let mut scored = Vec::new();
    let mut rest = matches.as_slice();
    while let Some(&(start, _)) = rest.first() {
        let end =
            memchr(b'\n', &text.as_bytes()[start..]).map_or(text.len(), |length| start + length);
        let (on_line, later) = rest.split_at(rest.partition_point(|&(at, _)| at <= end));
        let mut distinct = on_line.to_vec();
        distinct.sort_by(|a, b| rarities[b.1].total_cmp(&rarities[a.1]).then(a.1.cmp(&b.1)));
        distinct.dedup_by_key(|&mut (_, term)| term);
        scored.push((
            distinct
                .iter()
                .map(|&(_, term)| rarities[term])
                .sum::<f32>(),
            distinct[0].0,
            end,
        ));
        rest = later;
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut lines: Vec<Line> = Vec::new();
    for &(_, at, end) in scored.iter().take(LINES_TRIED) {
        let start = memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |line_end| line_end + 1);
        let shown = around(text[start..at].trim_start(), text[at..end].trim_end());
        if lines.iter().all(|line| line.text != shown) {
            lines.push(Line {
                number: line_ends(&text[..start]) + 1,
                text: shown,
            });
        }
        if lines.len() == LINES_PER_HIT {
            break;
        }
    }
    lines.sort_by_key(|line| line.number);
    (matches.len(), lines)
}

/// The part of a line around the point where `before` ends and `after` starts.
fn around(before: &str, after: &str) -> String {
    let room = LINE_CHARS - 2;
    let lead = cut::tail(
        before,
        LEAD_CHARS.max(room - cut::head(after, room).chars().count()),
    );
    let rest = cut::head(after, room - lead.chars().count());
    let mark = |part: &str, whole: &str| if part.len() < whole.len() { "…" } else { "" };
    printable(&format!(
        "{}{lead}{rest}{}",
        mark(lead, before),
        mark(rest, after)
    ))
    .trim()
    .to_owned()
}
