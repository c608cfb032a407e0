//! Session logs on disk: finding them, and reading each into the core.

mod frames;
mod reader;
mod select;

use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use tideline_core::model::Counting;
use tideline_core::policy::Settings;
use tideline_core::session::Conversation;
use tideline_dsh::home::StoredRecords;
use tideline_dsh::log::{Decoder, Depth, Preamble};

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

/// How much of a log to take in, quickest first.
#[derive(Clone, Copy)]
pub enum Extent {
    /// The model calls, without the text of replies and results.
    Calls,
    /// Every message, with no token counted.
    Texts,
    /// All that the plugin would know.
    All,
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

    pub fn read(
        &self,
        extent: Extent,
        settings: &Settings,
        stored: &StoredRecords,
    ) -> Read<Conversation> {
        let (depth, counting) = match extent {
            Extent::Calls => (Depth::Skim, Counting::Rough),
            Extent::Texts => (Depth::Whole, Counting::Rough),
            Extent::All => (Depth::Whole, Counting::Exact),
        };
        let info = &self.preamble.info;
        let mut conversation = Conversation::new(info.clone(), counting);
        let notices = Reader::open(&self.path)?.events(Decoder::new(info, depth), |event| {
            conversation.log.follow(event)
        })?;
        conversation.settings = settings.clone();
        conversation.records = stored.of(&conversation.log.history);
        Ok((conversation, notices))
    }
}
