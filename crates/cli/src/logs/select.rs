//! From what the user named to the logs that it means.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::Log;
use super::reader::Reader;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::print::Console;

const EXTENSIONS: [&str; 3] = [".jsonl.zstd", ".jsonl.zst", ".jsonl"];

/// The logs of these targets, or of the home, newest first. One that cannot be read is reported and left out.
pub fn select(console: &Console, home: &Home, targets: &[PathBuf]) -> Result<Vec<Log>> {
    let mut logs = Vec::new();
    if targets.is_empty() {
        logs = readable(console, in_home(home));
    }
    for target in targets {
        let found = match target {
            folder if folder.is_dir() => in_folder(folder),
            file if file.exists() => vec![probe(file)],
            id => vec![Ok(by_id(home, &id.to_string_lossy())?)],
        };
        logs.extend(readable(console, found));
    }
    if logs.is_empty() && !console.has_errors() {
        console.warn(format!(
            "there are no session logs in {}",
            targets.first().unwrap_or(&home.0).display()
        ));
    }
    let mut seen = BTreeSet::new();
    logs.retain(|log| seen.insert(log.path.canonicalize().unwrap_or_else(|_| log.path.clone())));
    logs.sort_by_key(|log| std::cmp::Reverse(log.modified));
    Ok(logs)
}

/// The log that was written last, preferring the user's own conversations to subagents.
pub fn newest(logs: Vec<Log>) -> Option<Log> {
    logs.into_iter()
        .max_by_key(|log| (!log.preamble.is_subagent(), log.modified))
}

fn readable(console: &Console, found: Vec<Result<Log>>) -> Vec<Log> {
    found
        .into_iter()
        .filter_map(|log| log.inspect_err(|error| console.error(error)).ok())
        .collect()
}

fn by_id(home: &Home, target: &str) -> Result<Log> {
    let (mut logs, mut errors) = (Vec::new(), Vec::new());
    in_home(home)
        .into_iter()
        .for_each(|found| found.map_or_else(|error| errors.push(error), |log| logs.push(log)));
    let absent = || Error::NoSuchSession {
        target: target.to_owned(),
        home: home.0.clone(),
    };
    if target == "last" {
        return newest(logs).ok_or_else(absent);
    }
    let is_exact = logs.iter().any(|log| log.id() == target);
    logs.retain(|log| {
        if is_exact {
            log.id() == target
        } else {
            starts(log.id(), target)
        }
    });
    if !is_exact && logs.len() > 1 {
        let ids = logs.iter().take(5).map(|log| log.id().to_owned()).collect();
        return Err(Error::Ambiguous {
            target: target.to_owned(),
            ids,
        });
    }
    // A log whose header cannot be read is still known by its folder, and its own error says more.
    let is_meant = |error: &Error| match error {
        Error::File { path, .. } | Error::NotALog { path, .. } | Error::Line { path, .. } => path
            .parent()
            .and_then(Path::file_name)
            .is_some_and(|id| starts(&id.to_string_lossy(), target)),
        _ => false,
    };
    newest(logs).ok_or_else(|| errors.into_iter().find(is_meant).unwrap_or_else(absent))
}

fn starts(id: &str, target: &str) -> bool {
    !target.is_empty()
        && (id.starts_with(target) || id.trim_start_matches("session-").starts_with(target))
}

pub fn in_home(home: &Home) -> Vec<Result<Log>> {
    let sessions = home.0.join("sessions");
    if sessions.is_dir() {
        in_folder(&sessions)
    } else {
        Vec::new()
    }
}

fn in_folder(folder: &Path) -> Vec<Result<Log>> {
    // Beside a home's sessions are its packages and attachments, which are many and hold no logs.
    let sessions = folder.join("sessions");
    let root = if sessions.is_dir() && folder.join("profiles").is_dir() {
        &sessions
    } else {
        folder
    };
    let entries = WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|e| e.file_name() != "node_modules");
    let (mut errors, mut paths, mut generations) = (Vec::new(), Vec::new(), BTreeMap::new());
    for entry in entries {
        let path = match entry {
            Ok(entry) => entry.path().to_owned(),
            Err(error) => {
                errors.push(Err(Error::file(root, error)));
                continue;
            }
        };
        match stem(&path).map(generation) {
            // A migration leaves the older file beside the newer, which holds all of it.
            Some(Some(version)) => {
                let newest = generations
                    .entry(path.with_file_name(""))
                    .or_insert((version, path.clone()));
                *newest = newest.clone().max((version, path));
            }
            Some(None) => paths.push(path),
            None => {}
        }
    }
    paths.extend(generations.into_values().map(|(_, path)| path));
    let logs = paths
        .par_iter()
        .filter(|path| !path.is_dir())
        .filter_map(|path| {
            let is_named_as_one = stem(path).and_then(generation).is_some();
            Some(probe(path))
                .filter(|log| is_named_as_one || !matches!(log, Err(Error::NotALog { .. })))
        });
    errors.par_extend(logs);
    errors
}

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    EXTENSIONS
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
}

/// The format that DSH's name for a log states.
fn generation(stem: &str) -> Option<u32> {
    if stem == "session" {
        Some(0)
    } else {
        stem.strip_prefix("session.v")?.parse().ok()
    }
}

fn probe(path: &Path) -> Result<Log> {
    let metadata = path.metadata().map_err(|error| Error::file(path, error))?;
    if !metadata.is_file() {
        return Err(Error::file(
            path,
            "a log is read more than once, so it must be a regular file",
        ));
    }
    let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let preamble = Reader::open(path)?.preamble()?;
    Ok(Log {
        path: path.to_owned(),
        preamble,
        bytes: metadata.len(),
        modified,
    })
}
