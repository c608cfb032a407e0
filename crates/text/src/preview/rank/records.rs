//! Finding records of several lines each, such as commits or packages, by their layout alone.

use std::{cmp::Reverse, ops::Range};

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::Parts;
use crate::preview::{rows::Row, rules::Kind};

/// Fewer or shorter records are read well enough row by row.
const MIN_RECORDS: usize = 5;
const MIN_RECORD_ROWS: usize = 3;
/// The length of an abbreviated hash.
const MIN_ID_BYTES: usize = 7;

/// Each record's head and its most distinctive row, if `rows` are mostly records.
pub(super) fn find(rows: &[Row]) -> Option<Parts> {
    let heads = heads(rows)?;
    let ends = heads.iter().copied().skip(1).chain([rows.len()]);
    let record = |(&head, end): (&usize, usize)| {
        let skip = (head + 1..end).find(|&index| rows[index].follows_skip);
        head..skip.unwrap_or(end)
    };
    let records: Vec<Range<usize>> = heads.iter().zip(ends).map(record).collect();
    let subjects = subjects(rows, &records);
    let (mut names, mut owners) = (Vec::new(), vec![None; rows.len()]);
    for Range { start: head, end } in records {
        let subject = subjects.get(subjects.partition_point(|&index| index < head));
        let name = subject
            .copied()
            .filter(|&index| index < end)
            .unwrap_or(head);
        owners[head + 1..end].fill(Some(name));
        owners[name] = (name != head).then_some(head);
        names.push(name);
    }
    Some(Parts {
        names,
        reasons: Vec::new(),
        owners,
        repeats: FxHashSet::default(),
    })
}

/// Rows that each open a block, start with the same word, and go on differently.
fn heads(rows: &[Row]) -> Option<Vec<usize>> {
    let is_break = |row: &Row| row.kind == Kind::Blank || row.is_rule();
    let mut by_word: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let mut blocks = 0;
    for (index, row) in rows.iter().enumerate() {
        let opens_block = index == 0
            || is_break(&rows[index - 1])
            || rows.get(index + 1).is_some_and(|next| next.indent > 0);
        if opens_block && row.indent == 0 && row.is_line() && !is_break(row) {
            blocks += 1;
            if let Some(word) = opening_word(&row.text)
                && !row.kind.is_routine()
                && !row.kind.is_failure()
            {
                by_word.entry(word).or_default().push(index);
            }
        }
    }
    let heads = by_word
        .into_values()
        .max_by_key(|heads| (heads.len(), Reverse(heads[0])))?;
    let count = heads.len();
    let span = heads[count - 1] - heads[0];
    let are_records = count >= MIN_RECORDS
        && 3 * count >= blocks
        && 2 * span >= rows.len()
        && span >= (count - 1) * MIN_RECORD_ROWS
        && mostly_differ(rows, &heads, count);
    are_records.then_some(heads)
}

/// The letters that `text` starts with. All hashes count as one word.
fn opening_word(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    if text.bytes().take_while(u8::is_ascii_hexdigit).count() >= MIN_ID_BYTES {
        return Some("#");
    }
    let word = text.split(|c: char| !c.is_alphabetic()).next();
    word.filter(|word| !word.is_empty())
}

/// The rows, in order, of the field that has the most different words from record to record.
///
/// A field is a record's first row at some indentation, or its first with some label.
fn subjects(rows: &[Row], records: &[Range<usize>]) -> Vec<usize> {
    let mut fields: FxHashMap<(usize, Option<&str>), Vec<usize>> = FxHashMap::default();
    for record in records {
        for index in record.clone().skip(1) {
            let row = &rows[index];
            let label = row.text.split_once(':').map(|(label, _)| label);
            for label in [None, label]
                .into_iter()
                .filter(|_| row.kind != Kind::Blank)
            {
                let field = fields.entry((row.indent, label)).or_default();
                if field.last().is_none_or(|&last| last < record.start) {
                    field.push(index);
                }
            }
        }
    }
    // Dates, ids and paths all differ too, but say little.
    let vocabulary = |field: &[usize]| {
        let words = field.iter().flat_map(|&index| rows[index].text.split(' '));
        let is_plain = |word: &&str| word.chars().all(|c| c.is_alphabetic() || !c.is_ascii());
        let words: FxHashSet<&str> = words.filter(is_plain).collect();
        words.into_iter().map(str::len).sum::<usize>()
    };
    let varied = fields
        .into_values()
        .filter(|field| mostly_differ(rows, field, records.len()));
    varied
        .max_by_key(|field| (vocabulary(field), Reverse(field[0])))
        .unwrap_or_default()
}

fn mostly_differ(rows: &[Row], indices: &[usize], records: usize) -> bool {
    let texts: FxHashSet<&str> = indices.iter().map(|&index| &*rows[index].text).collect();
    2 * texts.len() > records
}
