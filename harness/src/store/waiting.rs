//! Artifacts that wait for an earlier task's, kept under `.roledrift/waiting/` so that a kill loses none.
//!
//! `run` must also work where nothing can be written, so no fault here stops it.

use super::samples::open_at_line_start;
use super::{PRIVATE, private_dir};
use crate::role::{Artifact, Release, Task, hash};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

const FOLDER: &str = "waiting";

/// The file of one set of tasks on one set of releases. Its lock says that its run is alive.
pub struct Waiting {
    root: PathBuf,
    path: PathBuf,
    file: Option<File>,
}

impl Waiting {
    pub fn of(root: &Path, releases: &[Release], tasks: &[Task]) -> Waiting {
        let stamps: Vec<_> = releases.iter().map(Release::stamp).collect();
        let mut tasks: Vec<_> = tasks.iter().map(|it| (&it.id, it.hash(|_| true))).collect();
        tasks.sort();
        let name = format!("{}.jsonl", hash::short(&(stamps, tasks)));
        Waiting { root: root.into(), path: root.join(PRIVATE).join(FOLDER).join(name), file: None }
    }

    /// What a run of the same tasks left when it was killed.
    pub fn left_over(&self) -> Vec<Artifact> {
        let is_dead = File::open(&self.path).is_ok_and(|file| file.try_lock().is_ok());
        let bytes = if is_dead { fs::read(&self.path).unwrap_or_default() } else { Vec::new() };
        bytes.split(|it| *it == b'\n').filter_map(|it| serde_json::from_slice(it).ok()).collect()
    }

    /// Takes the file, unless a live run has it.
    fn take(&mut self) -> Option<&mut File> {
        if self.file.is_none() {
            private_dir(&self.root, FOLDER).ok()?;
            self.file = open_at_line_start(&self.path).ok().filter(|it| it.try_lock().is_ok());
        }
        self.file.as_mut()
    }

    pub fn add(&mut self, line: &str) {
        if let Some(file) = self.take() {
            file.write_all(line.as_bytes()).ok();
        }
    }

    /// For when all that waited has been written, or is to be drawn anew.
    pub fn clear(&mut self) {
        if self.path.exists() && self.take().is_some() {
            fs::remove_file(&self.path).ok();
            self.file = None;
        }
    }
}
