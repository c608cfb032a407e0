//! Chosen rows in their order, with a note for each gap.

use std::ops::Range;

use super::{Output, Preview, fits, noise::Noise, rules::Kind};

/// A gap with no more text than this is shown, as its note would be as long.
const NOTE_BYTES: usize = 28;

/// As many of the first rows of `ranking` as fit in `room`.
pub(super) fn best(output: &Output, ranking: &[usize], room: usize) -> Preview {
    let first = |count: usize| {
        let mut shown = ranking[..count].to_vec();
        shown.sort_unstable();
        rows(output, &shown)
    };
    let mut best = Preview::default();
    // Each row takes at least one unit.
    let mut counts = 0..ranking.len().min(room) + 1;
    while !counts.is_empty() {
        let count = counts.start.midpoint(counts.end);
        let preview = first(count);
        if fits(&preview.text, room) {
            (best, counts.start) = (preview, count + 1);
        } else {
            counts.end = count;
        }
    }
    best
}

/// The rows with these rising indices.
pub(super) fn rows(output: &Output, shown: &[usize]) -> Preview {
    let mut preview = Preview::default();
    let mut next = 0;
    for &index in shown {
        push_gap(&mut preview, output, shown, next..index);
        push_row(&mut preview, output, index);
        next = index + 1;
    }
    push_gap(&mut preview, output, shown, next..output.rows.len());
    preview
}

fn push_row(preview: &mut Preview, output: &Output, index: usize) {
    let row = &output.rows[index];
    preview.text.push_str(&row.text);
    if row.ends_line {
        preview.text.push('\n');
    }
}

/// Stands for the `hidden` rows, and for any text beside them that was not read.
fn push_gap(preview: &mut Preview, output: &Output, shown: &[usize], hidden: Range<usize>) {
    let rows = &output.rows;
    let (before, after) = (rows[..hidden.start].last(), rows.get(hidden.end));
    let mut rows_up_to_next = rows[hidden.clone()].iter().chain(after);
    let is_all_read = output.is_complete || !rows_up_to_next.any(|row| row.follows_skip);
    let mut bytes = 0;
    let is_short = rows[hidden.clone()].iter().all(|row| {
        bytes += row.text.len() + 1;
        bytes <= NOTE_BYTES
    });
    if is_all_read && is_short {
        return hidden.for_each(|index| push_row(preview, output, index));
    }
    let first = before.map_or(1, |row| row.last_line + usize::from(row.ends_line));
    let last = match after {
        Some(row) => row.first_line - usize::from(row.starts_line),
        None => rows[rows.len() - 1].last_line,
    };
    let is_cut = before.is_some_and(|row| !row.ends_line);
    if is_cut {
        preview.text.push('\n');
    }
    let within = if is_cut || after.is_some_and(|row| !row.starts_line) {
        "in "
    } else {
        ""
    };
    let content = if is_all_read {
        content(output, shown, hidden)
    } else {
        None
    };
    let content = content
        .map(|content| format!(": {content}"))
        .unwrap_or_default();
    preview.push_marker(&format!("[… {within}{}{content} …]", lines(first, last)));
}

/// What the `hidden` rows are, if that can be said of them all.
fn content(output: &Output, shown: &[usize], hidden: Range<usize>) -> Option<String> {
    let rows = &output.rows;
    if let Some(Noise::Repeat { of }) = output.noise[hidden.start]
        && shown.binary_search(&of).is_ok()
    {
        let mut sources = hidden.clone().zip(of..);
        if sources.all(|(index, of)| output.noise[index] == Some(Noise::Repeat { of })) {
            let period = hidden.start - of;
            let source = lines(
                rows[of].first_line,
                rows[of + period.min(hidden.len()) - 1].last_line,
            );
            let again = if period < hidden.len() {
                "over and over"
            } else {
                "again"
            };
            return Some(format!("{source} {again}"));
        }
    }
    let mut names = Vec::new();
    for row in &rows[hidden] {
        let name = match row.kind {
            Kind::Blank => continue,
            Kind::Passed | Kind::Success => "passed",
            Kind::Skipped => "skipped",
            Kind::Progress => "progress",
            _ => return None,
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.sort_unstable();
    (!names.is_empty()).then(|| names.join(", "))
}

fn lines(first: usize, last: usize) -> String {
    if first < last {
        format!("lines {first}-{last}")
    } else {
        format!("line {first}")
    }
}
