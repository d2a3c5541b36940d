//! Writing files so that a kill leaves no half of a set.

use super::draft::replace;
use super::{PRIVATE, check_format, private_dir};
use crate::error::{Error, Result};
use crate::role::{Encoding, SourceFile, hash, is_default};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Writes new files and gives their paths, or writes none if one would replace a file that differs.
pub fn create_all(root: &Path, files: Vec<(String, String)>) -> Result<Vec<String>> {
    for (file, text) in &files {
        let path = root.join(file);
        if path.symlink_metadata().is_ok() && hash_of(&path) != Some(hash::of_bytes(text)) {
            return Err(Error::in_file(&path, "exists already, so nothing was written")
                .remedy("move it aside, or run this in another folder"));
        }
    }
    files.into_iter().map(|(file, text)| replace(&root.join(&file), &text).map(|()| file)).collect()
}

/// Files that change together. They are first written down whole in a journal,
/// from which the next run finishes the job if this one is killed.
#[derive(Serialize, Deserialize)]
pub struct Commit {
    format: u32,
    files: Vec<Replacement>,
}

#[derive(Default, Serialize, Deserialize)]
struct Replacement {
    /// From the project's root.
    path: String,
    /// The hash of what the file held, so that a later edit of it is not overwritten.
    was: Option<String>,
    text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    encoding: Encoding,
    /// Whether `text` goes after what the file holds, which then stays out of the journal.
    #[serde(default, skip_serializing_if = "is_default")]
    appends: bool,
}

impl Replacement {
    fn in_the_manner_of(file: &SourceFile, text: &str) -> Replacement {
        let (path, text) = (file.path.clone(), file.with_endings(text));
        Replacement { path, text, encoding: file.encoding, ..Replacement::default() }
    }
}

impl Default for Commit {
    fn default() -> Self {
        Commit { format: Commit::FORMAT, files: Vec::new() }
    }
}

impl Commit {
    const FORMAT: u32 = 1;

    pub fn add(&mut self, path: impl Into<String>, text: String) {
        self.files.push(Replacement { path: path.into(), text, ..Replacement::default() });
    }

    /// Adds a file in its own encoding and line endings.
    pub fn add_source(&mut self, file: &SourceFile) {
        self.files.push(Replacement::in_the_manner_of(file, &file.text));
    }

    /// Adds `text` to the end of a file that may hold a credential.
    pub fn append(&mut self, file: &SourceFile, text: &str) {
        self.files.push(Replacement { appends: true, ..Replacement::in_the_manner_of(file, text) });
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    /// Writes the files, and gives their paths.
    pub fn apply(mut self, root: &Path) -> Result<Vec<String>> {
        let _lock = lock(root)?;
        for file in &mut self.files {
            file.was = hash_of(&root.join(&file.path));
        }
        let journal = serde_json::to_string(&self).expect("text is valid JSON");
        replace(&journal_path(root), &journal)?;
        self.finish(root)?;
        Ok(self.paths())
    }

    /// Finishes what a killed run began.
    pub fn recover(root: &Path) -> Result<()> {
        let path = journal_path(root);
        if !path.exists() {
            return Ok(());
        }
        let _lock = lock(root)?;
        // The run that held the lock may have finished it.
        let Ok(bytes) = fs::read(&path) else { return Ok(()) };
        let commit: Commit = serde_json::from_slice(&bytes)
            .map_err(|cause| Error::in_file(&path, cause).remedy("delete it"))?;
        check_format(&path, commit.format.into(), Commit::FORMAT)?;
        commit.finish(root)
    }

    fn finish(&self, root: &Path) -> Result<()> {
        let journal = journal_path(root);
        let mut unwritten = Vec::new();
        for file in &self.files {
            let path = root.join(&file.path);
            let (now, new) = (fs::read(&path).ok(), file.encoding.encode(&file.text));
            let is_as_it_was = now.as_ref().map(hash::of_bytes) == file.was;
            match now {
                Some(now) if file.appends && is_as_it_was => {
                    unwritten.push((path, [now, new].concat()))
                }
                Some(now) if now == new || file.appends && now.ends_with(&new) => {}
                _ if is_as_it_was => unwritten.push((path, new)),
                _ => {
                    return Err(Error::in_file(
                        &path,
                        "was edited after a run that was writing it stopped",
                    )
                    .remedy(format!(
                        "undo the edit to let roledrift finish, or delete {} to keep it",
                        journal.display()
                    )));
                }
            }
        }
        unwritten.into_iter().try_for_each(|(path, text)| replace(&path, text))?;
        fs::remove_file(&journal).map_err(|cause| Error::writing(&journal, cause))
    }
}

fn hash_of(path: &Path) -> Option<String> {
    fs::read(path).ok().map(hash::of_bytes)
}

fn journal_path(root: &Path) -> PathBuf {
    root.join(PRIVATE).join("journal.json")
}

fn lock(root: &Path) -> Result<File> {
    let path = private_dir(root, "locks")?.join("journal");
    let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|cause| Error::writing(&path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A project whose run was killed after it wrote `a`, and before `b`.
    fn half_written() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        let was = Some(hash::of_bytes("old"));
        let file = |path: &str| Replacement {
            path: path.into(),
            was: was.clone(),
            text: "new".into(),
            ..Replacement::default()
        };
        let commit = Commit { files: vec![file("a"), file("b")], ..Commit::default() };
        replace(&journal_path(root.path()), serde_json::to_string(&commit).unwrap()).unwrap();
        fs::write(root.path().join("a"), "new").unwrap();
        fs::write(root.path().join("b"), "old").unwrap();
        root
    }

    #[test]
    fn the_next_run_finishes_a_killed_one() {
        let root = half_written();
        Commit::recover(root.path()).unwrap();
        assert_eq!(fs::read_to_string(root.path().join("b")).unwrap(), "new");
        assert!(!journal_path(root.path()).exists());
    }

    #[test]
    fn an_addition_is_made_once_however_often_the_run_was_killed() {
        let root = tempfile::tempdir().unwrap();
        let file = SourceFile::new("a", "\u{feff}secret\r\n".into(), Encoding::Utf16Le);
        let old = file.encoding.encode("\u{feff}secret\r\n");
        fs::write(root.path().join("a"), &old).unwrap();
        let mut commit = Commit::default();
        commit.append(&file, "more\n");
        commit.files[0].was = Some(hash::of_bytes(old));
        let journal = serde_json::to_string(&commit).unwrap();
        assert!(!journal.contains("secret"));
        for _ in 0..2 {
            replace(&journal_path(root.path()), &journal).unwrap();
            Commit::recover(root.path()).unwrap();
            let expected = file.encoding.encode("\u{feff}secret\r\nmore\r\n");
            assert_eq!(fs::read(root.path().join("a")).unwrap(), expected);
        }
    }

    #[test]
    fn an_edit_made_since_is_not_overwritten() {
        let root = half_written();
        fs::write(root.path().join("b"), "mine").unwrap();
        assert!(Commit::recover(root.path()).unwrap_err().message.contains("was edited"));
        assert_eq!(fs::read_to_string(root.path().join("b")).unwrap(), "mine");
    }
}
