//! A chain of zstd frames as one stream, which tells a torn end from a damaged middle.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};

use zstd::stream::raw::{Decoder, Operation};

pub const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// A block with a false length swallows at most 128 KiB, so a frame that it hides starts within this of the end.
const HIDDEN_FRAME_BYTES: u64 = 256 << 10;

/// Reading fails with [`ErrorKind::UnexpectedEof`] at a torn end, and with another kind at damage.
pub struct Frames {
    file: BufReader<File>,
    decoder: Decoder<'static>,
    consumed: u64,
    frame_start: u64,
}

impl Frames {
    pub fn new(file: BufReader<File>) -> io::Result<Self> {
        Ok(Self {
            file,
            decoder: Decoder::new()?,
            consumed: 0,
            frame_start: 0,
        })
    }

    fn damage(&self, cause: impl std::fmt::Display) -> io::Error {
        io::Error::other(format!(
            "the zstd frame at byte {} is damaged: {cause}",
            self.frame_start
        ))
    }

    /// Whether a whole frame starts inside the unfinished one.
    fn hides_a_frame(&mut self) -> io::Result<bool> {
        let start = (self.frame_start + 1).max(self.consumed.saturating_sub(HIDDEN_FRAME_BYTES));
        let mut end = Vec::new();
        self.file.seek(SeekFrom::Start(start))?;
        (&mut self.file)
            .take(self.consumed - start)
            .read_to_end(&mut end)?;
        let mut starts = memchr::memmem::find_iter(&end, &MAGIC);
        Ok(starts.any(|at| zstd::zstd_safe::find_frame_compressed_size(&end[at..]).is_ok()))
    }

    /// After a power cut, a file may end in zeros where its last write should be.
    fn only_zeros_follow(&mut self) -> io::Result<bool> {
        self.file.seek(SeekFrom::Start(self.frame_start))?;
        Ok((&mut self.file).bytes().all(|byte| matches!(byte, Ok(0))))
    }
}

impl Read for Frames {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.file.fill_buf()?;
            let is_at_end = input.is_empty();
            let status = match self.decoder.run_on_buffers(input, out) {
                Ok(status) => status,
                Err(_) if self.only_zeros_follow()? => return Err(ErrorKind::UnexpectedEof.into()),
                Err(error) => return Err(self.damage(error)),
            };
            self.file.consume(status.bytes_read);
            self.consumed += status.bytes_read as u64;
            if status.remaining == 0 {
                self.frame_start = self.consumed;
            }
            if status.bytes_written > 0 || is_at_end && self.frame_start == self.consumed {
                return Ok(status.bytes_written);
            }
            if is_at_end {
                let is_damaged = self.hides_a_frame()?;
                return Err(if is_damaged {
                    self.damage("it has no end")
                } else {
                    ErrorKind::UnexpectedEof.into()
                });
            }
        }
    }
}
