//! A DSH home, and the small files in it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tideline_dsh::home::{self, StoredRecords, read_record};
use tideline_dsh::log::from_js;

use crate::error::{Error, Result};

/// For settings, manifests and stored records.
const MOST_DOCUMENT_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Home(pub PathBuf);

impl Home {
    /// The given folder, or the one that DSH would use.
    pub fn locate(given: Option<PathBuf>) -> Self {
        Self(home::locate(given))
    }

    /// The home in which a log lies.
    pub fn of_log(log: &Path) -> Option<Self> {
        home::of_log(log).map(Self)
    }

    /// The stored records, and why any could not be read.
    pub fn records(&self) -> (StoredRecords, Vec<Error>) {
        let (mut stored, mut errors) = (StoredRecords::default(), Vec::new());
        for path in self.documents("tideline/conversations") {
            let record = |document: Value| {
                read_record(document["record"].clone()).map_err(|error| Error::file(&path, error))
            };
            match read_json(&path).and_then(record) {
                Ok(record) => stored.records.push(record),
                Err(error) => errors.push(error),
            }
        }
        let annotation = |path: PathBuf| {
            Some((
                path.file_stem()?.to_str()?.to_owned(),
                read_json(&path).ok()?,
            ))
        };
        stored.annotations = self
            .documents("cco_annotations/annotations")
            .filter_map(annotation)
            .collect();
        (stored, errors)
    }

    fn documents(&self, table: &str) -> impl Iterator<Item = PathBuf> {
        let paths = children(&self.0.join("storages").join(table)).into_iter();
        paths.filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
    }
}

/// What a folder holds, in order. One that is absent holds nothing.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|e| e.path())
        .collect();
    paths.sort();
    paths
}

/// All of `source`, or a refusal if it has more than `most` bytes.
pub fn read_at_most(source: impl Read, name: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(most + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::file(name, error))?;
    if bytes.len() as u64 > most {
        return Err(Error::file(
            name,
            format!("it is larger than the limit of {} MiB", most >> 20),
        ));
    }
    Ok(bytes)
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::file(path, error))
}

/// `bytes` as text, without a byte order mark.
pub fn utf8(bytes: &[u8]) -> std::result::Result<&str, String> {
    let text = str::from_utf8(bytes)
        .map_err(|error| format!("the text is not UTF-8 ({error}): save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

fn read_document<E: ToString>(
    path: &Path,
    parse: fn(&str) -> std::result::Result<Value, E>,
) -> Result<Value> {
    let bytes = read_at_most(open(path)?, path, MOST_DOCUMENT_BYTES)?;
    parse(utf8(&bytes).map_err(|error| Error::file(path, error))?)
        .map_err(|error| Error::file(path, error))
}

pub fn read_json(path: &Path) -> Result<Value> {
    read_document(path, from_js)
}

pub fn read_yaml(path: &Path) -> Result<Value> {
    // YAML's own value type refuses a repeated key, as DSH does.
    read_document(path, |text| {
        serde_norway::from_str::<serde_norway::Value>(text).and_then(serde_norway::from_value)
    })
}
