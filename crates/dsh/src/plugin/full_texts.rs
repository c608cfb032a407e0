//! One conversation's use of the [store of full texts](Outputs).

use std::io;
use std::path::PathBuf;

use tideline_core::model::{FullText, History, SessionInfo};
use tideline_core::plan::Uncut;

use super::HostMessage;
use super::protocol::Location;
use crate::home::{self, Outputs};

pub(super) struct FullTexts {
    pub outputs: Outputs,
    home: PathBuf,
    log: Option<PathBuf>,
    session: String,
    has_claimed: bool,
}

impl FullTexts {
    pub fn new(info: &SessionInfo, location: Location) -> Self {
        let home = PathBuf::from(location.home);
        let log = location.log.map(PathBuf::from);
        Self {
            outputs: Outputs::in_home(&home),
            home,
            log,
            session: info.id.clone(),
            has_claimed: false,
        }
    }

    /// Claims the texts that the log names, once. A fork's were stored by another conversation.
    pub fn claim_inherited(&mut self, history: &History) -> io::Result<()> {
        if self.has_claimed {
            return Ok(());
        }
        for node in history.all_originals() {
            if let Some(FullText::Stored { key, .. }) = &node.full_text {
                self.outputs
                    .claim(key, &self.session, self.log.as_deref())?;
            }
        }
        self.has_claimed = true;
        Ok(())
    }

    /// Returns the texts that were stored, and what went wrong.
    pub fn store(&self, texts: &[Uncut]) -> (Vec<Uncut>, Option<HostMessage>) {
        let (mut stored, mut warning) = (Vec::new(), None);
        for uncut in texts {
            match self
                .outputs
                .save(&uncut.key, &uncut.text, &self.session, self.log.as_deref())
            {
                Ok(()) => stored.push(uncut.clone()),
                Err(error) => {
                    warning = Some(HostMessage::OutputNotStored {
                        cause: error.to_string(),
                    })
                }
            }
        }
        if let Err(error) = home::sweep(&self.home) {
            warning.get_or_insert(HostMessage::OutputsNotSwept {
                cause: error.to_string(),
            });
        }
        (stored, warning)
    }
}
