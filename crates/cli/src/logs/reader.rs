//! One log file, line by line, within stated limits.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use tideline_core::model::{Body, Event, Handle, HistoryError};
use tideline_dsh::log::{Decoder, Preamble, PreambleError};

use super::frames::{Frames, MAGIC};
use crate::error::{Error, Result};
use crate::home::{open, utf8};

const MOST_LINE_BYTES: u64 = 256 << 20;
const MOST_LOG_BYTES: u64 = 4 << 30;
const MOST_LINES: u64 = 20_000_000;
const BUFFER_BYTES: usize = 128 << 10;

pub struct Reader<'a> {
    path: &'a Path,
    source: Box<dyn BufRead>,
    line: Vec<u8>,
    number: u64,
    bytes: u64,
    is_torn: bool,
}

impl<'a> Reader<'a> {
    /// Opens a plain or compressed log, whatever its name.
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, open(path)?);
        let failed = |error| Error::file(path, error);
        let source: Box<dyn BufRead> = match file.fill_buf().map_err(failed)?.starts_with(&MAGIC) {
            true => Box::new(BufReader::with_capacity(
                BUFFER_BYTES,
                Frames::new(file).map_err(failed)?,
            )),
            false => Box::new(file),
        };
        Ok(Self {
            path,
            source,
            line: Vec::new(),
            number: 0,
            bytes: 0,
            is_torn: false,
        })
    }

    fn error(&self, cause: impl ToString) -> Error {
        // The parser sees one line at a time, so its own line number would mislead.
        let cause = cause
            .to_string()
            .replace(" at line 1 column ", " at column ");
        Error::Line {
            path: self.path.to_owned(),
            line: self.number,
            cause,
        }
    }

    /// Moves to the next line that is not blank. False at the end.
    fn advance(&mut self) -> Result<bool> {
        while !self.is_torn {
            self.line.clear();
            self.number += 1;
            match (&mut self.source)
                .take(MOST_LINE_BYTES + 1)
                .read_until(b'\n', &mut self.line)
            {
                Ok(0) => break,
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.is_torn = true,
                Err(error) => return Err(self.error(error)),
            }
            self.bytes += self.line.len() as u64;
            if self.line.len() as u64 > MOST_LINE_BYTES {
                return Err(self.error(format!(
                    "the line is longer than the limit of {} MiB",
                    MOST_LINE_BYTES >> 20
                )));
            }
            if self.bytes > MOST_LOG_BYTES || self.number > MOST_LINES {
                let limits = format!(
                    "{} GiB or {} million lines",
                    MOST_LOG_BYTES >> 30,
                    MOST_LINES / 1_000_000
                );
                return Err(self.error(format!("the log is larger than the limit of {limits}")));
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the first line.
    pub fn preamble(&mut self) -> Result<Preamble> {
        let path = self.path;
        let other_file = |cause: String| Error::NotALog {
            path: path.to_owned(),
            cause,
        };
        if !self.advance()? {
            return Err(other_file("the file holds no whole line".to_owned()));
        }
        match Preamble::read(utf8(&self.line).map_err(|cause| self.error(cause))?) {
            Ok(preamble) => Ok(preamble),
            Err(absent @ PreambleError::Absent(_)) => Err(other_file(absent.to_string())),
            Err(error) => Err(self.error(error)),
        }
    }

    /// Passes every whole event to `follow`. Returns what the user should know about the file.
    pub fn events(
        mut self,
        mut decoder: Decoder,
        mut follow: impl FnMut(Event) -> std::result::Result<(), HistoryError>,
    ) -> Result<Vec<String>> {
        let preamble = self.preamble()?;
        let (mut seed_length, mut next_seq, mut gap): (_, u64, _) = (preamble.seed_length, 0, None);
        while self.advance()? {
            let decoded = utf8(&self.line).and_then(|line| {
                decoder
                    .decode(line.trim_ascii())
                    .map_err(|error| error.to_string())
            });
            let event = match decoded {
                Ok(event) => event,
                Err(_) if !self.line.ends_with(b"\n") => {
                    self.is_torn = true;
                    break;
                }
                Err(cause) => return Err(self.error(cause)),
            };
            if event.handle.0 < next_seq && !matches!(event.body, Body::Other) {
                return Err(self.error(format!(
                    "event {} comes after event {}",
                    event.handle.0,
                    next_seq - 1
                )));
            }
            if event.handle.0 > next_seq && preamble.numbers_every_line() {
                gap.get_or_insert(format!(
                    "event {next_seq} is missing before line {}",
                    self.number
                ));
            }
            next_seq = next_seq.max(event.handle.0.saturating_add(1));
            if seed_length
                .take_if(|length| event.handle >= *length)
                .is_some()
            {
                follow(Event {
                    body: Body::Inherited,
                    ..event
                })
                .map_err(|error| self.error(error))?;
            }
            follow(event).map_err(|error| self.error(error))?;
        }
        if seed_length.is_some() {
            follow(Event {
                handle: Handle(next_seq),
                time: 0,
                body: Body::Inherited,
            })
            .map_err(|error| self.error(error))?;
        }
        let torn = "the log ends in the middle of a write. Every whole event before that was read";
        Ok(gap
            .into_iter()
            .chain(self.is_torn.then(|| torn.to_owned()))
            .collect())
    }
}
