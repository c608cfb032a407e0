//! What we keep in a DSH home, outside the session logs.

mod outputs;
mod records;

use std::path::{Path, PathBuf};

pub use outputs::{Outputs, sweep};
pub(crate) use records::optimizer_marks;
pub use records::{RecordError, StoredRecords, read_record};

/// The given folder, or the one that DSH would use.
pub fn locate(given: Option<PathBuf>) -> PathBuf {
    let named =
        || std::env::var_os("DSH_HOME").filter(|path| !path.to_string_lossy().trim().is_empty());
    let path = given
        .or_else(|| named().map(PathBuf::from))
        .unwrap_or_else(|| "~/.dsh".into());
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(user)) => user.join(rest),
        _ => path,
    }
}

/// The home in which a log lies, as `sessions/<workspace>/<id>/<file>`.
pub fn of_log(log: &Path) -> Option<PathBuf> {
    let log = std::path::absolute(log).ok()?;
    let sessions = log
        .ancestors()
        .nth(3)
        .filter(|folder| folder.ends_with("sessions"))?;
    sessions.parent().map(Path::to_owned)
}
