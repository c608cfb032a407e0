//! Why a command, or its work on one file, failed.

use std::io;
use std::path::{Path, PathBuf};

use tideline_core::lookup::LookupError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// Some other kind of file, which a search of a folder passes over.
    #[error("{}: {cause}", path.display())]
    NotALog { path: PathBuf, cause: String },
    #[error("{}:{line}: {cause}", path.display())]
    Line {
        path: PathBuf,
        line: u64,
        cause: String,
    },
    #[error("{target} is no file or folder, and no session in {} has that id. `tideline sessions` lists them", home.display())]
    NoSuchSession { target: String, home: PathBuf },
    #[error("{target} starts the ids of several sessions ({}): give more of it", ids.join(", "))]
    Ambiguous { target: String, ids: Vec<String> },
    #[error("several sessions have {handle} ({}), and --raw prints one: name it", ids.join(", "))]
    Several { handle: String, ids: Vec<String> },
    #[error("there is no session log to read")]
    NoLog,
    #[error("there is no profile named {name} in {}", home.display())]
    NoSuchProfile { name: String, home: PathBuf },
    #[error("the settings are refused: {}", .0.join("; "))]
    Settings(Vec<String>),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

impl Error {
    pub fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
