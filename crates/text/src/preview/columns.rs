//! Counts of the values in columns that have few, so that the reader knows what the missing rows hold.

use std::{cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use regex::{Regex, bytes};

use super::{json, pattern, rows::Row, rules::Kind, units};
use crate::cut::grouped;

/// Fewer rows are read faster than counted.
const MIN_ROWS: usize = 30;
/// A column with more or longer values is data, not a status.
const MAX_VALUES: usize = 8;
const MAX_VALUE_BYTES: usize = 32;
/// Fields further right belong to free text.
const MAX_FIELDS: usize = 16;
/// More notes, or more names in one, would not be read.
const MAX_COLUMNS: usize = 4;
const MAX_PATHS: usize = 60;
const SLASHES: [char; 2] = ['/', '\\'];

/// The file name that opens a search hit, with its colon.
static HIT: LazyLock<bytes::Regex> =
    LazyLock::new(|| pattern(r"^([A-Z]:\\[^:]*|[^\s:]+)\.[A-Za-z]\w*:"));

/// A JSON key and its value, if that is a scalar.
static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""([A-Za-z0-9_.-]+)" ?: *("(?:[^"\\]|\\.)*"|[A-Za-z0-9.+-]+)?"#)
        .expect("built-in patterns are valid")
});

/// Each value's count. It stops growing once it has too many values to show.
#[derive(Default)]
struct Tally<'a>(BTreeMap<&'a str, usize>);

impl<'a> Tally<'a> {
    fn add(&mut self, value: &'a str) {
        if self.0.len() <= MAX_VALUES {
            *self.0.entry(value).or_default() += 1;
        }
    }

    /// The counts, greatest first, and their text, if they are worth showing.
    fn summary(&self) -> Option<(Vec<usize>, String)> {
        let total: usize = self.0.values().sum();
        let is_status =
            |value: &&str| value.len() <= MAX_VALUE_BYTES && value.contains(char::is_alphanumeric);
        if total < MIN_ROWS
            || !(2..=MAX_VALUES).contains(&self.0.len())
            || !self.0.keys().all(is_status)
        {
            return None;
        }
        let mut values: Vec<_> = self.0.iter().collect();
        values.sort_by_key(|&(_, count)| Reverse(count));
        let counts: Vec<String> = values
            .iter()
            .map(|&(value, &count)| format!("{value} ×{}", grouped(count)))
            .collect();
        Some((
            values.iter().map(|&(_, &count)| count).collect(),
            counts.join(", "),
        ))
    }
}

/// Notes such as `[Field 3 of lines 2-61: Running ×59, Pending ×1]`, in at most `room` with their line ends.
pub(super) fn counts(rows: &[Row], mut room: usize) -> Vec<String> {
    let is_json = |row: &&Row| json::is_member(&row.text);
    let mut columns = if 2 * rows.iter().filter(is_json).count() >= rows.len() {
        by_key(rows)
    } else {
        by_field(rows)
    };
    // A status column has one usual value.
    columns.sort_by_key(|(sizes, _)| {
        Reverse((100 * sizes[0] / sizes.iter().sum::<usize>(), sizes.clone()))
    });
    // Columns with the same counts say the same.
    columns.dedup_by(|a, b| a.0 == b.0);
    let notes = by_path(rows, room)
        .into_iter()
        .chain(columns.into_iter().map(|(_, note)| note));
    let fitting = notes.filter_map(|note| {
        room = room.checked_sub(units(&note) + 1)?;
        Some(note)
    });
    fitting.take(MAX_COLUMNS).collect()
}

/// The file of a search hit, or the folder of a listed file.
pub(super) fn path(line: &str) -> Option<&str> {
    if let Some(file) = HIT.find(line.as_bytes()) {
        return Some(&line[..file.end() - 1]);
    }
    let words = line.split_whitespace();
    let mut outer = words.clone().take(1).chain(words.rev().take(1));
    let word = outer.find(|word| word.contains(SLASHES) && !word.contains(['"', '(', ':']))?;
    Some(&word[..=word.rfind(SLASHES)?])
}

/// For a listing or search: the lines under each file or folder at the first level where paths differ.
fn by_path(rows: &[Row], room: usize) -> Option<String> {
    let lines = rows.iter().filter(|row| row.starts_line);
    let paths: Vec<&str> = lines.clone().filter_map(|row| path(&row.text)).collect();
    if paths.len() < MIN_ROWS || 10 * paths.len() < 9 * lines.count() {
        return None;
    }
    // A listing names its root, and a few files in it, before all the folders that differ.
    let typical = paths[paths.len() / 2];
    let is_shared = |root: &&str| {
        10 * paths.iter().filter(|path| path.starts_with(root)).count() >= 9 * paths.len()
    };
    let roots = typical
        .match_indices(SLASHES)
        .take(MAX_FIELDS)
        .map(|(at, _)| &typical[..=at]);
    let root = roots.take_while(is_shared).last().unwrap_or("");
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in paths
        .iter()
        .filter_map(|path| path.strip_prefix(root)?.split_inclusive(SLASHES).next())
    {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let note = |shown: usize| {
        let named: Vec<String> = counts[..shown]
            .iter()
            .map(|&(name, count)| format!("{name} ×{}", grouped(count)))
            .collect();
        let rest = if shown < counts.len() {
            format!(", and {} more", grouped(counts.len() - shown))
        } else {
            String::new()
        };
        let under = if root.is_empty() { "" } else { " under " };
        format!("[Lines by path{under}{root}: {}{rest}]", named.join(", "))
    };
    (2..=counts.len().min(MAX_PATHS))
        .map(note)
        .take_while(|note| units(note) < room)
        .last()
}

fn by_key(rows: &[Row]) -> Vec<(Vec<usize>, String)> {
    // A member may lie across the pieces of a long line, so lines are put together again.
    let lines = rows
        .iter()
        .flat_map(|row| [&*row.text, if row.ends_line { "\n" } else { "" }]);
    let text: String = lines.collect();
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for member in MEMBER.captures_iter(&text) {
        if let (Some(key), Some(value)) = (member.get(1), member.get(2)) {
            tallies.entry(key.as_str()).or_default().add(value.as_str());
        }
    }
    let note = |(key, tally): (&&str, &Tally)| {
        let (sizes, counts) = tally.summary()?;
        Some((sizes, format!("[All values of \"{key}\": {counts}]")))
    };
    tallies.iter().filter_map(note).collect()
}

/// Counts as `awk` would, from the first to the last row that has about the usual number of fields.
fn by_field(rows: &[Row]) -> Vec<(Vec<usize>, String)> {
    let with_commas = rows
        .iter()
        .filter(|row| row.text.matches(',').count() > row.text.matches(' ').count());
    let is_csv = 2 * with_commas.count() > rows.len();
    let widths: Vec<usize> = rows.iter().map(|row| fields(row, is_csv).len()).collect();
    let rows_of = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let usual = (1..=MAX_FIELDS)
        .max_by_key(|&width| rows_of(width))
        .unwrap_or(1);
    let has_digit = |row: &Row| row.text.contains(|c: char| c.is_ascii_digit());
    let is_in_table = |index: usize| 2 * widths[index] > usual && rows[index].kind != Kind::Exit;
    // A first row without a digit is the table's heading.
    let first =
        (0..rows.len()).find(|&index| is_in_table(index) && (index > 0 || has_digit(&rows[0])));
    let last = (0..rows.len()).rfind(|&index| is_in_table(index));
    let table = first
        .zip(last)
        .and_then(|(first, last)| rows.get(first..=last))
        .unwrap_or_default();
    let is_miscounted = |row: &Row| {
        !row.is_line() || row.first_line < row.last_line || is_csv && row.text.contains('"')
    };
    let is_table =
        10 * (0..rows.len()).filter(|&index| is_in_table(index)).count() >= 9 * rows.len();
    if table.is_empty()
        || !is_table
        || 3 * rows_of(usual) < rows.len()
        || table.iter().any(is_miscounted)
    {
        return Vec::new();
    }
    let mut tallies: Vec<Tally> = (0..usual).map(|_| Tally::default()).collect();
    for row in table.iter().filter(|row| row.kind != Kind::Blank) {
        for (tally, value) in tallies.iter_mut().zip(fields(row, is_csv)) {
            tally.add(value);
        }
    }
    let lines = format!(
        "lines {}-{}",
        table[0].first_line,
        table[table.len() - 1].last_line
    );
    let note = |(tally, field): (&Tally, usize)| {
        let (sizes, counts) = tally.summary()?;
        Some((sizes, format!("[Field {field} of {lines}: {counts}]")))
    };
    tallies.iter().zip(1..).filter_map(note).collect()
}

fn fields<'a>(row: &'a Row, is_csv: bool) -> Vec<&'a str> {
    if is_csv {
        row.text.split(',').take(MAX_FIELDS).collect()
    } else {
        row.text.split_whitespace().take(MAX_FIELDS).collect()
    }
}
