//! What roledrift keeps: goldens and changelogs, which are committed, and samples, which are not.

pub mod changelog;
mod commit;
mod draft;
pub mod goldens;
mod layout;
mod lock;
mod naming;
pub mod replies;
mod report_file;
mod samples;
mod waiting;

pub use commit::{Commit, create_all};
pub use draft::replace;
pub use lock::{RoleLock, RunLocks};
pub use naming::{UNFINISHED, golden_purpose, new_record};
pub use report_file::ReportFile;
pub use samples::{CallId, LostAttempt, Sample, Stream, open_at_line_start};
pub use waiting::Waiting;

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

pub const PRIVATE: &str = ".roledrift";

/// A folder under `.roledrift/`, made if need be. That folder tells git to ignore it.
pub fn private_dir(root: &Path, name: impl AsRef<Path>) -> Result<PathBuf> {
    let dir = root.join(PRIVATE).join(name);
    std::fs::create_dir_all(&dir).map_err(|cause| Error::writing(&dir, cause))?;
    let ignore = root.join(PRIVATE).join(".gitignore");
    // A full disk leaves it empty.
    if !ignore.metadata().is_ok_and(|it| it.len() > 0) {
        std::fs::write(&ignore, "*\n").map_err(|cause| Error::writing(&ignore, cause))?;
    }
    Ok(dir)
}

/// Refuses a file that a later release wrote.
pub fn check_format(file: &Path, found: u64, known: u32) -> Result<()> {
    if found <= u64::from(known) {
        return Ok(());
    }
    let message = format!("has format {found}, and this roledrift reads up to format {known}");
    Err(Error::in_file(file, message).remedy("upgrade roledrift"))
}

/// The time, to the millisecond, as it is stored.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
