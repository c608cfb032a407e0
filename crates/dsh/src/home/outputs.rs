//! The full texts of results that DSH cut before logging them. This is a stored format.
//!
//! They stay out of the session log, which DSH uploads. Each is one file, `<key>.zst`, and each conversation that holds
//! its result leaves an empty claim beside it, so a fork keeps a text that its parent no longer needs.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tideline_core::lookup::OutputStore;

/// All texts together, compressed. Past it, the oldest go.
const MOST_BYTES: u64 = 1 << 30;
/// Far above what the plugin stores of one result. It bounds what a damaged file can expand to.
const MOST_TEXT_BYTES: u64 = 256 << 20;
/// A temporary file of this age belongs to no write in progress.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

const TEXT: &str = "zst";
const TEMPORARY: &str = "tmp";
/// A claim that ends with its conversation's folder under `sessions/`.
const CLAIM: &str = "ref";
/// The claim of a conversation that is logged elsewhere, so that we cannot tell when it is gone.
const LASTING_CLAIM: &str = "keep";

#[derive(Clone, Debug)]
pub struct Outputs {
    home: PathBuf,
}

impl Outputs {
    pub fn in_home(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
        }
    }

    fn folder(&self) -> PathBuf {
        self.home.join("tideline").join("outputs")
    }

    /// Keys come from logs, so one that could name another file is refused.
    fn path(&self, key: &str, suffix: &str) -> io::Result<PathBuf> {
        if key.is_empty()
            || !key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "the result's id cannot name a file",
            ));
        }
        Ok(self.folder().join(format!("{key}.{suffix}")))
    }

    /// Stores a text for a session, whose `log` is at this path if it is a file.
    pub(crate) fn save(
        &self,
        key: &str,
        text: &str,
        session: &str,
        log: Option<&Path>,
    ) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(self.folder())?;
        // First, or another DSH's sweep could find the text unclaimed.
        self.add_claim(key, session, log)?;
        let temporary = self.path(key, TEMPORARY)?;
        let saved =
            compress(text, &temporary).and_then(|()| fs::rename(&temporary, self.path(key, TEXT)?));
        if saved.is_err() {
            let _ = fs::remove_file(&temporary);
        }
        saved
    }

    /// Keeps a text, if it is still there, for as long as this session exists.
    pub(crate) fn claim(&self, key: &str, session: &str, log: Option<&Path>) -> io::Result<()> {
        if self.path(key, TEXT).is_ok_and(|path| path.exists()) {
            self.add_claim(key, session, log)
        } else {
            Ok(())
        }
    }

    fn add_claim(&self, key: &str, session: &str, log: Option<&Path>) -> io::Result<()> {
        let is_in_home = log
            .and_then(super::of_log)
            .is_some_and(|home| home == self.home);
        let kind = if is_in_home { CLAIM } else { LASTING_CLAIM };
        create_private(&self.path(key, &format!("{}.{kind}", folder_name(session)))?).map(drop)
    }

    fn sweep_to(&self, most_bytes: u64) -> io::Result<()> {
        let files = entries(&self.folder())?;
        if files.is_empty() {
            return Ok(());
        }
        // Listed after the claims, so that every claim's session has had its chance to appear.
        let sessions = self.sessions()?;
        let mut claims: HashMap<String, Vec<PathBuf>> = HashMap::new();
        let mut texts = Vec::new();
        for file in &files {
            let name = file.file_name().to_string_lossy().into_owned();
            let Some((stem, suffix)) = name.rsplit_once('.') else {
                continue;
            };
            let (key, session) = stem.split_once('.').unwrap_or((stem, ""));
            let Ok(metadata) = file.metadata() else {
                continue;
            };
            let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            match suffix {
                TEXT => texts.push((modified, key.to_owned(), metadata.len(), file.path())),
                CLAIM
                    if sessions
                        .as_ref()
                        .is_some_and(|names| !names.contains(session)) =>
                {
                    remove(&file.path())?
                }
                CLAIM | LASTING_CLAIM => {
                    claims.entry(key.to_owned()).or_default().push(file.path())
                }
                TEMPORARY if modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) => {
                    remove(&file.path())?
                }
                _ => {}
            }
        }
        texts.sort();
        let mut kept = 0;
        for (_, key, bytes, path) in texts.into_iter().rev() {
            let claims = claims.remove(&key).unwrap_or_default();
            if !claims.is_empty() {
                kept += bytes;
            }
            if claims.is_empty() || kept > most_bytes {
                remove(&path)?;
                claims.iter().try_for_each(|claim| remove(claim))?;
            }
        }
        Ok(())
    }

    /// The names of the sessions' folders. None where some cannot be seen, as behind a link to a disk that is away.
    fn sessions(&self) -> io::Result<Option<HashSet<String>>> {
        let root = self.home.join("sessions");
        let workspaces: Vec<PathBuf> = entries(&root)?.iter().map(fs::DirEntry::path).collect();
        if !root.exists() || !workspaces.iter().all(|workspace| workspace.exists()) {
            return Ok(None);
        }
        let mut names = HashSet::new();
        for workspace in workspaces.iter().filter(|workspace| workspace.is_dir()) {
            let sessions = entries(workspace)?.into_iter();
            names
                .extend(sessions.map(|session| session.file_name().to_string_lossy().into_owned()));
        }
        Ok(Some(names))
    }
}

/// Removes the texts whose conversations are all gone, and the oldest of the rest past the cap.
pub fn sweep(home: &Path) -> io::Result<()> {
    Outputs::in_home(home).sweep_to(MOST_BYTES)
}

impl OutputStore for Outputs {
    fn load(&self, key: &str) -> Option<String> {
        let file = File::open(self.path(key, TEXT).ok()?).ok()?;
        let mut text = String::new();
        let bytes = zstd::Decoder::new(file)
            .ok()?
            .take(MOST_TEXT_BYTES)
            .read_to_string(&mut text)
            .ok()?;
        Some(text).filter(|_| bytes > 0 && (bytes as u64) < MOST_TEXT_BYTES)
    }
}

fn compress(text: &str, path: &Path) -> io::Result<()> {
    // The quickest level, because the agent's next step waits for this.
    let mut encoder = zstd::Encoder::new(create_private(path)?, 1)?;
    encoder.include_checksum(true)?;
    encoder.write_all(text.as_bytes())?;
    encoder.finish()?.sync_data()
}

/// On Windows a file in the user's profile is private already.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

/// A session's id as DSH spells it in a path.
fn folder_name(session: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("~{unit:04X}"),
    };
    session.encode_utf16().map(spell).collect()
}

/// A folder that is absent holds nothing.
fn entries(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Another DSH may be sweeping too.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| {
        if error.kind() == ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log_of(home: &Path, session: &str) -> PathBuf {
        let folder = home.join("sessions/--work--").join(folder_name(session));
        fs::create_dir_all(&folder).unwrap();
        folder.join("session.v4.jsonl.zstd")
    }

    #[test]
    fn a_text_lasts_as_long_as_any_conversation_that_claims_it() {
        let home = tempfile::tempdir().unwrap();
        let outputs = Outputs::in_home(home.path());
        let [parent, fork] = ["parent", "a.fork/潮"].map(|session| log_of(home.path(), session));
        outputs
            .save("shared", "high tide", "parent", Some(&parent))
            .unwrap();
        outputs.claim("shared", "a.fork/潮", Some(&fork)).unwrap();
        outputs
            .save("in-a-database", "low tide", "other", None)
            .unwrap();
        for (deleted, expected) in [(parent, Some("high tide")), (fork, None)] {
            fs::remove_dir(deleted.parent().unwrap()).unwrap();
            sweep(home.path()).unwrap();
            assert_eq!(outputs.load("shared").as_deref(), expected);
        }
        assert_eq!(outputs.load("in-a-database").as_deref(), Some("low tide"));
        assert_eq!(entries(&outputs.folder()).unwrap().len(), 2);
    }

    #[test]
    fn nothing_is_swept_while_the_sessions_cannot_be_seen() {
        let home = tempfile::tempdir().unwrap();
        let outputs = Outputs::in_home(home.path());
        outputs
            .save(
                "key",
                "high tide",
                "away",
                Some(&log_of(home.path(), "away")),
            )
            .unwrap();
        fs::rename(home.path().join("sessions"), home.path().join("elsewhere")).unwrap();
        sweep(home.path()).unwrap();
        assert!(outputs.load("key").is_some());
    }

    #[test]
    fn past_the_cap_the_oldest_texts_go() {
        let home = tempfile::tempdir().unwrap();
        let outputs = Outputs::in_home(home.path());
        for (age, key) in [(30, "b"), (20, "c"), (10, "a")] {
            outputs.save(key, "the same size", "session", None).unwrap();
            let file = File::options()
                .write(true)
                .open(outputs.path(key, TEXT).unwrap())
                .unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
        }
        outputs
            .sweep_to(2 * outputs.path("a", TEXT).unwrap().metadata().unwrap().len())
            .unwrap();
        assert_eq!(
            ["a", "b", "c"].map(|key| outputs.load(key).is_some()),
            [true, false, true]
        );
        assert_eq!(
            entries(&outputs.folder()).unwrap().len(),
            4,
            "its claim went with it"
        );
    }

    #[test]
    fn a_damaged_text_or_a_key_that_is_a_path_gives_nothing() {
        let home = tempfile::tempdir().unwrap();
        let outputs = Outputs::in_home(home.path());
        outputs
            .save("whole", &"wave ".repeat(9000), "session", None)
            .unwrap();
        assert_eq!(outputs.load("../outputs/whole"), None);
        let path = outputs.path("whole", TEXT).unwrap();
        let bytes = fs::read(&path).unwrap();
        for length in [bytes.len() - 1, bytes.len() / 2, 0] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert_eq!(outputs.load("whole"), None, "{length} bytes");
        }
    }
}
