//! The units that a preview shows or leaves out.

use std::{borrow::Cow, ops::Range};

use super::{
    clean::{clean, message, split_runner_stamp},
    json,
    rules::{self, Kind},
};
use crate::page::line_ends;

/// A line too long for one row is cut into pieces of this size, as little of it is usually wanted.
const PIECE_BYTES: usize = 300;
/// A shorter run of dashes may be a value or part of a diff.
const MIN_RULE_BYTES: usize = 10;

/// A cleaned line, a piece of a long line, or the lines of one JSON record.
#[derive(Clone, Debug)]
pub(super) struct Row<'a> {
    pub text: Cow<'a, str>,
    pub kind: Kind,
    /// The lines of the original that it comes from, counted from 1.
    pub first_line: usize,
    pub last_line: usize,
    pub starts_line: bool,
    pub ends_line: bool,
    /// Text before this row was not read.
    pub follows_skip: bool,
    /// Bytes of indentation in the original. The later pieces of a line count as indented under its start.
    pub indent: usize,
}

impl Row<'_> {
    pub fn is_line(&self) -> bool {
        self.starts_line && self.ends_line
    }

    /// Whether the row only draws a line across the page.
    pub fn is_rule(&self) -> bool {
        let text = message(&self.text);
        text.len() >= MIN_RULE_BYTES && text.chars().all(|c| "=-_*⎯─━═ ".contains(c))
    }
}

/// The rows in these `spans` of `text`, each of at most `row_bytes`.
pub(super) fn read<'a>(
    text: &'a str,
    spans: &[Range<usize>],
    row_bytes: usize,
    keep_times: bool,
) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    let (mut number, mut read_to) = (1, 0);
    let mut job = String::new();
    for span in spans {
        number += line_ends(&text[read_to..span.start]);
        let first_row = rows.len();
        for raw in text[span.clone()].split_inclusive('\n') {
            let mut line = clean(raw);
            if !keep_times && let Some((own_job, rest)) = split_runner_stamp(&line) {
                line = Cow::Owned(if own_job == job || own_job.is_empty() {
                    rest.to_owned()
                } else {
                    own_job.clone_into(&mut job);
                    format!("{job}\t{rest}")
                });
            }
            push_line(&mut rows, line, number, row_bytes);
            number += usize::from(raw.ends_with('\n'));
        }
        if span.start > 0
            && let Some(row) = rows.get_mut(first_row)
        {
            row.follows_skip = true;
            row.starts_line = text[..span.start].ends_with('\n');
        }
        if span.end < text.len()
            && let Some(row) = rows.last_mut()
        {
            row.ends_line = text[..span.end].ends_with('\n');
        }
        read_to = span.end;
    }
    rows
}

fn push_line<'a>(rows: &mut Vec<Row<'a>>, line: Cow<'a, str>, number: usize, row_bytes: usize) {
    let indent = line.len() - line.trim_start().len();
    let row = |text: Cow<'a, str>, starts_line, ends_line, indent| Row {
        kind: rules::kind(message(&text)),
        text,
        first_line: number,
        last_line: number,
        starts_line,
        ends_line,
        follows_skip: false,
        indent,
    };
    if line.len() <= row_bytes {
        return rows.push(row(line, true, true, indent));
    }
    let is_json = line.trim_start().starts_with(['{', '[']) && line.ends_with(['}', ']', ',']);
    let parts = if is_json {
        json::pieces(&line, row_bytes)
    } else {
        vec![(line.len(), 0)]
    };
    let mut start = 0;
    for (part_end, depth) in parts {
        let piece_bytes = if part_end - start <= row_bytes {
            row_bytes
        } else {
            row_bytes.min(PIECE_BYTES)
        };
        let mut depth = indent + depth;
        let continued = depth + 1;
        while start < part_end {
            let end = start + piece_length(&line[start..part_end], piece_bytes);
            rows.push(row(
                line[start..end].to_owned().into(),
                start == 0,
                end == line.len(),
                depth,
            ));
            (start, depth) = (end, continued);
        }
    }
}

/// Where to cut a long line: between words if it can, as half an id would pass for a whole one.
pub(super) fn piece_length(line: &str, bytes: usize) -> usize {
    let reach = &line[..line.floor_char_boundary(bytes)];
    if reach.len() == line.len() {
        return line.len();
    }
    let mut cuts = [' ', ',', ';', '>']
        .into_iter()
        .filter_map(|separator| reach.rfind(separator));
    cuts.find(|&at| at > reach.len() / 2)
        .map_or(reach.len(), |at| at + 1)
}
