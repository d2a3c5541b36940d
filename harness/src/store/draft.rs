//! Writing one file so that a kill leaves no half of it, and no draft where it would be committed.

use super::PRIVATE;
use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

const PREFIX: &str = ".roledrift-draft-";

/// Replaces one file atomically, keeping its permissions and any link to it.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let from = |drafts: &Path| rename_from(drafts, &path, content.as_ref());
        // There may be no project here, or its private folder may be on another disk.
        match folder.ancestors().map(|it| it.join(PRIVATE)).find(|it| it.is_dir()) {
            Some(private) => from(&private).or_else(|_| from(folder)),
            None => from(folder),
        }
    };
    write().map_err(|cause| Error::writing(path, cause))
}

fn rename_from(drafts: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    sweep(drafts);
    let mut draft =
        tempfile::Builder::new().prefix(PREFIX).make_in(drafts, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    // Where a disk has no locks, no draft is swept either.
    draft.as_file().lock().ok();
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Removes the drafts of runs that were killed. A live run has locked its own before its first byte.
fn sweep(drafts: &Path) {
    let is_abandoned = |path: &Path| -> io::Result<bool> {
        let file = File::open(path)?;
        let found = file.metadata()?;
        let is_old = found.modified()?.elapsed().is_ok_and(|it| it.as_secs() > 60);
        Ok((found.len() > 0 || is_old) && file.try_lock().is_ok())
    };
    for entry in fs::read_dir(drafts).into_iter().flatten().flatten() {
        let is_a_draft = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_a_draft && is_abandoned(&entry.path()).unwrap_or(false) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_killed_runs_draft_is_swept_and_a_live_ones_is_not() {
        for drafts in ["", PRIVATE] {
            let root = tempfile::tempdir().unwrap();
            fs::create_dir_all(root.path().join(drafts)).unwrap();
            let [dead, live] =
                ["a", "b"].map(|it| root.path().join(drafts).join(format!("{PREFIX}{it}")));
            [&dead, &live].into_iter().for_each(|it| fs::write(it, "half").unwrap());
            let writer = File::open(&live).unwrap();
            writer.lock().unwrap();
            replace(&root.path().join("file"), "whole").unwrap();
            assert_eq!((dead.exists(), live.exists()), (false, true));
            assert_eq!(fs::read_to_string(root.path().join("file")).unwrap(), "whole");
        }
    }
}
