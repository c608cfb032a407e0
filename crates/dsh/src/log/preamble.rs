//! The first line of a log file.

use serde::Deserialize;
use serde_json::Value;

use super::from_js;
use tideline_core::model::{Handle, SessionInfo};
use tideline_text::cut;

/// What a log file says of itself.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preamble {
    /// The format's version.
    pub version: u64,
    /// The session.
    #[serde(flatten)]
    pub info: SessionInfo,
    /// Before format 2, how many events were copied from another session. Later formats log an event instead.
    pub seed_length: Option<Handle>,
    #[serde(default)]
    is_seeded: bool,
    origin: Option<String>,
}

/// A first line that opens no log that can be read.
#[derive(Debug, thiserror::Error)]
pub enum PreambleError {
    /// Some other kind of file, which opens with this.
    #[error("not a DSH session log: it opens with `{0}`, where a session header should be")]
    Absent(String),
    /// Written by a later DSH.
    #[error("the log has format version {0}, and this release reads 0 to {newest}: update Tideline", newest = Preamble::NEWEST)]
    Newer(u64),
    /// A field has the wrong type.
    #[error("the session header is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl Preamble {
    /// The newest format that the [`Decoder`](super::Decoder) knows.
    pub const NEWEST: u64 = 4;

    /// Reads a log's first line.
    pub fn read(line: &str) -> Result<Self, PreambleError> {
        let header = match from_js::<Value>(line) {
            Ok(header) if header["type"] == "session" => header,
            Err(error) if line.starts_with(r#"{"type":"session""#) => return Err(error.into()),
            _ => return Err(PreambleError::Absent(cut::opening(line, 30))),
        };
        match header["version"].as_u64() {
            Some(version) if version > Self::NEWEST => Err(PreambleError::Newer(version)),
            _ => Ok(Self::deserialize(header)?),
        }
    }

    /// Whether the session works for another.
    pub fn is_subagent(&self) -> bool {
        self.origin.as_deref() == Some("subagent")
    }

    /// Whether the session began as a copy of another.
    pub fn is_fork(&self) -> bool {
        self.is_seeded || self.seed_length.is_some()
    }

    /// Whether every line has a number, one more than the last. Older formats pack several events into a line.
    pub fn numbers_every_line(&self) -> bool {
        self.version >= 2
    }
}
