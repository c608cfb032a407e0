//! Session logs on disk: finding them, and reading each into the core.

mod frames;
mod reader;
mod select;

use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use tideline_core::config::Settings;
use tideline_core::engine::Conversation;
use tideline_core::history::History;
use tideline_core::log::{self, Preamble};
use tideline_core::report::{Ledger, Shelf};

use self::reader::Reader;
pub use self::select::{in_home, newest, select};
use crate::error::Result;

/// A log whose first line has been read.
pub struct Log {
    pub path: PathBuf,
    pub preamble: Preamble,
    /// Its size on disk.
    pub bytes: u64,
    pub modified: SystemTime,
}

/// How a report names a session.
#[derive(Clone, Serialize)]
pub struct Identity {
    pub id: String,
    pub path: String,
}

impl Identity {
    /// Enough of the id to name the session on a command line.
    pub fn short(&self) -> &str {
        let id = self.id.trim_start_matches("session-");
        let is_uuid = id.len() == 36
            && id
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        if is_uuid { &id[..8] } else { &self.id }
    }
}

/// What was read, and what the user should know about the file.
pub type Read<T> = Result<(T, Vec<String>)>;

impl Log {
    pub fn id(&self) -> &str {
        &self.preamble.info.id
    }

    pub fn identity(&self) -> Identity {
        Identity {
            id: self.id().to_owned(),
            path: self.path.display().to_string(),
        }
    }

    /// The quickest read: the model calls, without the text of replies and results.
    pub fn ledger(&self) -> Read<Ledger> {
        let mut ledger = Ledger::new(self.preamble.info.clone());
        let notices = Reader::open(&self.path)?.events(log::skim, |event| ledger.follow(event))?;
        Ok((ledger, notices))
    }

    /// Every message, with no token counted.
    pub fn history(&self) -> Read<History> {
        let mut history = History::new(self.preamble.info.clone());
        let notices = Reader::open(&self.path)?
            .events(log::decode, |event| history.apply(event).map(drop))?;
        Ok((history, notices))
    }

    /// All that the plugin would know.
    pub fn conversation(&self, settings: &Settings, shelf: &Shelf) -> Read<Conversation> {
        let mut conversation = Conversation::new(self.preamble.info.clone());
        let notices =
            Reader::open(&self.path)?.events(log::decode, |event| conversation.follow(event))?;
        conversation.settings = settings.clone();
        conversation.book = shelf.book(&conversation.history);
        Ok((conversation, notices))
    }
}
