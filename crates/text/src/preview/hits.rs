//! Previews of search output: every file with its count, then the hits that show the most.

use rustc_hash::FxHashMap;

use super::{
    clean::printable,
    counted,
    excerpt::surroundings,
    folders::{File, Folders},
    listing::is_path,
    picker::Picker,
    units,
};
use crate::cut::{grouped, opening};

const HIT_CHARS: usize = 100;
/// How many hits of one file, and of all files, compete for the room.
const OFFERED_PER_FILE: usize = 40;
const OFFERED: usize = 2_000;
/// The most that file names take, in percent of the room.
const NAMES_PERCENT: usize = 75;

/// A line of search output.
pub(super) enum SearchLine<'a> {
    /// `path:12:text`, or `path:text` with no number; under a heading, `12:text` or `Line 12: text` with no path.
    Hit {
        path: &'a str,
        number: &'a str,
        text: &'a str,
    },
    /// `path-12-text`, `12-text` or `--`.
    Context,
    Other,
}

pub(super) fn parse(line: &str) -> SearchLine<'_> {
    let is_number = |digits: &str| {
        (1..10).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_file = |path: &str| {
        is_path(path) && path.contains(['/', '\\', '.']) && path.contains(char::is_alphabetic)
    };
    // The colon of a Windows drive belongs to the path.
    let drive = if matches!(
        line.as_bytes(),
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..]
    ) {
        2
    } else {
        0
    };
    let split = line[drive..]
        .find(':')
        .map(|colon| (&line[..drive + colon], &line[drive + colon + 1..]));
    if let Some((path, rest)) = split {
        let number = path.strip_prefix("Line ").unwrap_or(path);
        let numbered = rest.split_once(':').filter(|(number, _)| is_number(number));
        match numbered {
            // With a second number, this would be a time of day.
            None if is_number(number) => {
                return SearchLine::Hit {
                    path: "",
                    number,
                    text: rest,
                };
            }
            Some((number, text)) if is_file(path) || path.ends_with("file") && is_path(path) => {
                return SearchLine::Hit { path, number, text };
            }
            _ => {}
        }
    }
    let mut parts = line[..line.floor_char_boundary(300)].split('-');
    let before_number = parts
        .by_ref()
        .take_while(|part| !is_number(part))
        .map(|part| part.len() + 1)
        .sum::<usize>();
    let numbered = parts.next().is_some();
    if line == "--"
        || numbered
            && (before_number == 0 && !starts_with_date(line)
                || has_extension(&line[..before_number.max(1) - 1]))
    {
        return SearchLine::Context;
    }
    match split {
        Some((path, text)) if has_extension(path) && !text.is_empty() => SearchLine::Hit {
            path,
            number: "",
            text,
        },
        _ => SearchLine::Other,
    }
}

fn starts_with_date(line: &str) -> bool {
    matches!(
        line.as_bytes(),
        [_, _, _, _, b'-', b'0' | b'1', b'0'..=b'9', b'-', ..]
    )
}

fn has_extension(path: &str) -> bool {
    let is_extension =
        |end: &str| end.len() <= 6 && end.starts_with(|c: char| c.is_ascii_lowercase());
    !path.contains(' ')
        && path
            .rsplit_once('.')
            .is_some_and(|(_, end)| is_extension(end))
        && is_path(path)
}

struct Matches {
    path: String,
    line: usize,
    count: usize,
    /// The first hits, as they would be shown.
    hits: Vec<String>,
}

pub(super) fn by_file(text: &str, room: usize) -> Option<String> {
    let (found, others) = collect(text);
    let total: usize = found.iter().map(|file| file.count).sum();
    if total == 0 {
        return None;
    }
    let title = format!(
        "{} in {}, with the count per file:\n",
        counted(total, "hit"),
        counted(found.len(), "file")
    );
    let others = surroundings(text, &others, room);
    let room = room.checked_sub(units(&title) + units(&others))?;
    let files: Vec<File> = found
        .iter()
        .map(|file| File::new(&file.path, &grouped(file.count), file.line))
        .collect();
    let folders = Folders::fit(&files, room * NAMES_PERCENT / 100);
    let mut room = room.checked_sub(units(&folders.render(|_| Vec::new())))?;

    let mut picker = Picker::new();
    let shown: Vec<usize> = folders.shown().collect();
    for &file in &shown {
        for (rank, hit) in found[file]
            .hits
            .iter()
            .enumerate()
            .take(OFFERED.div_ceil(shown.len()))
        {
            picker.offer(
                (file, rank),
                hit,
                density(hit) * if rank == 0 { 1.5 } else { 1.0 },
                Some(file),
            );
        }
    }
    let cost = |&(file, rank): &(usize, usize)| units(&found[file].hits[rank]) + "\n  ".len();
    let mut chosen = Vec::new();
    while let Some((hit, _)) = picker.choose(0.0, |hit| cost(hit) <= room) {
        room -= cost(&hit);
        chosen.push(hit);
    }
    chosen.sort_unstable();
    let hits_of = |index| {
        chosen
            .iter()
            .filter(|&&(file, _)| file == index)
            .map(|&(file, rank)| found[file].hits[rank].clone())
            .collect()
    };
    Some(format!("{title}{}{others}", folders.render(hits_of)))
}

/// How many compound names, such as `parseArgs` or `max_size`, a hit shows for its length.
fn density(hit: &str) -> f32 {
    let is_joint = |pair: &[u8]| {
        pair[0].is_ascii_alphabetic() && pair[1] == b'_'
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    let words = hit.split(|c: char| !c.is_alphanumeric() && c != '_');
    let names = words
        .filter(|word| word.as_bytes().windows(2).any(is_joint))
        .count();
    (1 + names) as f32 / (40 + hit.len()) as f32
}

/// The hits by file, and the lines that are no part of the search output.
fn collect(text: &str) -> (Vec<Matches>, Vec<&str>) {
    let mut found: Vec<Matches> = Vec::new();
    let mut positions: FxHashMap<String, usize> = FxHashMap::default();
    let mut others: Vec<&str> = Vec::new();
    let mut heading = String::new();
    let mut after_other = false;
    for (index, raw) in text.lines().enumerate() {
        let line = printable(raw);
        let parsed = parse(&line);
        let is_headed = match parsed {
            SearchLine::Hit { path, .. } => path.is_empty(),
            SearchLine::Context => line.starts_with(|c: char| c.is_ascii_digit()),
            SearchLine::Other => false,
        };
        if is_headed && after_other {
            let path = others.pop_if(|above| is_path(&printable(above)));
            heading = path.map_or_else(String::new, |path| printable(path).into_owned());
        }
        after_other = matches!(parsed, SearchLine::Other) && !line.trim().is_empty();
        if after_other {
            others.push(raw);
        }
        let SearchLine::Hit { path, number, text } = parsed else {
            continue;
        };
        let path = [path, &heading, "(one file)"]
            .into_iter()
            .find(|path| !path.is_empty())
            .unwrap_or_default();
        let position = positions.get(path).copied().unwrap_or_else(|| {
            positions.insert(path.to_owned(), found.len());
            found.push(Matches {
                path: path.to_owned(),
                line: index + 1,
                count: 0,
                hits: Vec::new(),
            });
            found.len() - 1
        });
        let limit = if found.len() == 1 {
            OFFERED / 4
        } else {
            OFFERED_PER_FILE
        };
        let file = &mut found[position];
        file.count += 1;
        if file.hits.len() < limit && position < OFFERED {
            file.hits.push(format!("{number}: {}", whole_words(text)));
        }
    }
    (found, others)
}

/// The opening of a hit, without half an identifier at its end.
fn whole_words(text: &str) -> String {
    let line = opening(text, HIT_CHARS);
    let cut = line
        .strip_suffix('…')
        .map(|start| start.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_'));
    cut.filter(|start| start.len() > HIT_CHARS / 2)
        .map(|start| format!("{start}…"))
        .unwrap_or(line)
}
