//! How unusual each row is among the others, in any language.
//!
//! Rows with the same punctuation and numbers in the same places share a shape, and so form a table. A row is rare by
//! its shape, by a value or number in one of that table's columns, or by a word that few rows have.

use rustc_hash::FxHashMap;

use super::{clean::message, hash, rows::Row, rules::Kind};

/// Fewer values than this have no "usual".
const MIN_VALUES: usize = 12;
/// In running text, only the first words stand in columns.
const WORD_COLUMNS: usize = 4;
/// A longer number is an id.
const MAX_NUMBER_BYTES: usize = 12;
/// A number is an outlier this many spreads beyond the bulk of its column, on a scale of ratios.
const OUTLIER_SPREADS: f32 = 1.0;
/// The least spread, a ratio of 1.4, so that steady numbers make no outlier of a small change.
const MIN_SPREAD: f32 = 0.5;
/// What the least and the greatest number of a column are worth, even if they are no outliers.
const EXTREME_BITS: f32 = 3.0;

/// Surprise in bits: 5 is one row in 32.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rarity {
    /// The greatest surprise of any sort.
    pub bits: f32,
    /// As `bits`, but less for each earlier row that is rare for the same reason, and more for a second reason.
    pub novelty: f32,
    /// The row has a number far above the rest of its column, as a slow test does.
    pub has_peak: bool,
    best_two: [f32; 2],
}

impl Rarity {
    /// Records a surprise that `earlier` rows have had for the same reason.
    fn add(&mut self, bits: f32, earlier: usize) {
        self.bits = self.bits.max(bits);
        let fresh = bits - 0.5 * (1.0 + earlier as f32).log2();
        let [first, second] = self.best_two;
        self.best_two = [first.max(fresh), second.max(first.min(fresh))];
        self.novelty = self.best_two[0] + 0.25 * self.best_two[1];
    }
}

/// One place in all rows of one shape, or the values of one key.
#[derive(Default)]
struct Column {
    /// Each row's index and the hash of its value.
    values: Vec<(usize, u64)>,
    numbers: Vec<(usize, f32)>,
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    /// The word before it in `key: value` or `key=value`.
    key: Option<&'a str>,
    place: usize,
    text: &'a str,
}

pub(super) fn of(rows: &[Row]) -> Vec<Rarity> {
    let mut shapes = Vec::new();
    let mut columns: FxHashMap<u64, Column> = FxHashMap::default();
    let mut word_counts: FxHashMap<&str, usize> = FxHashMap::default();
    let mut cells = Vec::new();
    for (index, row) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.kind != Kind::Blank)
    {
        let shape = split(message(&row.text), &mut cells);
        shapes.push((index, shape));
        for &Cell {
            key,
            place,
            text: cell,
        } in &cells
        {
            let column = columns
                .entry(key.map_or(hash((shape, place)), hash))
                .or_default();
            if let Some(number) = number(cell) {
                column.numbers.push((index, number));
                column.values.push((index, hash(cell)));
            } else {
                // The last word of a path is its extension.
                column.values.push((index, hash(words(cell).next_back())));
            }
        }
        for word in words(&row.text) {
            *word_counts.entry(word).or_default() += 1;
        }
    }

    let mut rarity = vec![Rarity::default(); rows.len()];
    mark_rare(counted(&shapes), &mut rarity);
    for column in columns
        .into_values()
        .filter(|column| column.values.len() >= MIN_VALUES)
    {
        mark_rare(counted(&column.values), &mut rarity);
        mark_outliers(column.numbers, &mut rarity);
    }
    shapes.sort_unstable_by_key(|&(_, shape)| shape);
    for table in shapes
        .chunk_by(|a, b| a.1 == b.1)
        .filter(|table| table.len() >= MIN_VALUES)
    {
        let rarest_word = |&(index, _): &(usize, u64)| {
            let counts = words(&rows[index].text).map(|word| (word_counts[word], word));
            let (count, word) = counts.min()?;
            Some((index, count, hash(word)))
        };
        mark_rare(table.iter().filter_map(rarest_word).collect(), &mut rarity);
    }
    rarity
}

/// Fills `cells` with those of `line`, and gives the hash of its shape.
fn split<'a>(line: &'a str, cells: &mut Vec<Cell<'a>>) -> u64 {
    let is_separator = |c: char| c.is_whitespace() || ",;:|=\"()[]{}，：（）".contains(c);
    cells.clear();
    let (mut shape, mut place, mut words_in_run) = (0, 0, 0);
    let (mut previous, mut key) = ("", None);
    for part in line.split_inclusive(is_separator) {
        let cell = part.trim_end_matches(is_separator);
        if !cell.is_empty() {
            let is_number = number(cell).is_some();
            if is_number || words_in_run == 0 {
                shape = hash((shape, is_number));
                place += WORD_COLUMNS;
                words_in_run = 0;
            }
            if words_in_run < WORD_COLUMNS {
                cells.push(Cell {
                    key: key.take(),
                    place: place + words_in_run,
                    text: cell,
                });
            }
            previous = cell;
            words_in_run += usize::from(!is_number);
        }
        let separator = part[cell.len()..].trim();
        if !separator.is_empty() {
            shape = hash((shape, separator));
            words_in_run = 0;
        }
        if matches!(separator, ":" | "=") && previous.chars().all(|c| c.is_alphabetic() || c == '_')
        {
            key = Some(previous);
        }
    }
    shape
}

/// The value of a cell such as `12`, `-0.5`, `80%` or `21ms`.
fn number(cell: &str) -> Option<f32> {
    let digits = cell.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    if cell.len() - digits.len() > "MiB".len() || digits.len() > MAX_NUMBER_BYTES {
        return None;
    }
    digits.parse().ok().filter(|value: &f32| value.is_finite())
}

/// Runs of letters. Those that touch a digit are parts of ids, which are all rare.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.filter(|run| !run.is_empty() && !run.bytes().any(|byte| byte.is_ascii_digit()))
}

/// Each row with the number of rows that have its value, and that value.
fn counted(values: &[(usize, u64)]) -> Vec<(usize, usize, u64)> {
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    for &(_, value) in values {
        *counts.entry(value).or_default() += 1;
    }
    values
        .iter()
        .map(|(index, value)| (*index, counts[value], *value))
        .collect()
}

/// A value surprises if it is much rarer than the usual one, and few rows have a value as rare. Among ids none does.
fn mark_rare(mut counts: Vec<(usize, usize, u64)>, rarity: &mut [Rarity]) {
    counts.sort_unstable_by_key(|&(index, count, value)| (count, value, index));
    let Some(&(_, usual, _)) = counts.get(counts.len() / 2) else {
        return;
    };
    let mut as_rare = 0;
    for level in counts
        .chunk_by(|a, b| a.1 == b.1)
        .take_while(|level| level[0].1 < usual)
    {
        as_rare += level.len();
        let contrast = usual as f32 / level[0].1 as f32;
        let bits = contrast.min(counts.len() as f32 / as_rare as f32).log2();
        for same_value in level.chunk_by(|a, b| a.2 == b.2) {
            for (earlier, &(index, ..)) in same_value.iter().enumerate() {
                // What comes again and again, as a field of every record does, needs few examples.
                rarity[index].add(bits, earlier * (1 + same_value.len() / MIN_VALUES).pow(2));
            }
        }
    }
}

fn mark_outliers(mut numbers: Vec<(usize, f32)>, rarity: &mut [Rarity]) {
    numbers.sort_by(|a, b| a.1.total_cmp(&b.1));
    let count = numbers.len();
    if count < MIN_VALUES || numbers[0].1 == numbers[count - 1].1 {
        return;
    }
    // Zero lies one step below the least positive number, whatever the unit.
    let unit = numbers
        .iter()
        .map(|&(_, value)| value)
        .find(|&value| value > 0.0)
        .unwrap_or(1.0);
    let scaled = |value: f32| (1.0 + value.abs() / unit).log2().copysign(value);
    // The bulk is all but a tenth at each end.
    let (low, high) = (
        scaled(numbers[count / 10].1),
        scaled(numbers[count - 1 - count / 10].1),
    );
    let margin = OUTLIER_SPREADS * (high - low).max(MIN_SPREAD);
    let is_peak = |value: f32| scaled(value) > high + margin;
    let is_dip = |value: f32| scaled(value) < low - margin || value == 0.0 && low > 0.0;
    let peaks: Vec<usize> = numbers
        .iter()
        .rev()
        .take_while(|row| is_peak(row.1))
        .map(|row| row.0)
        .collect();
    let dips: Vec<usize> = numbers
        .iter()
        .take_while(|row| is_dip(row.1))
        .map(|row| row.0)
        .collect();
    for outliers in [&peaks, &dips] {
        for (earlier, &index) in outliers.iter().enumerate() {
            rarity[index].add((count as f32 / outliers.len() as f32).log2(), earlier);
        }
    }
    for index in peaks {
        rarity[index].has_peak = true;
    }
    for (index, _) in [numbers[0], numbers[count - 1]] {
        rarity[index].add(EXTREME_BITS, 0);
    }
}
