//! A project, for a program that embeds roledrift.

use super::{CheckOptions, Error, Report, Result, report};
use crate::error;
use crate::project::{self, CONFIG};
use crate::role::{Release, Stamp};
use crate::store::Commit;
use semver::Version;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// A folder with a `roledrift.toml`. It can be shared between threads.
pub struct Project {
    pub(super) inner: project::Project,
    /// Versions that were read, since a service resolves one for every task.
    pub(super) read: Mutex<HashMap<(String, Version), StampedRelease>>,
}

type StampedRelease = Arc<(Release, Stamp)>;

impl Project {
    /// Opens the project that `folder` is in: that folder, or the nearest above it with a `roledrift.toml`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Project> {
        let folder = folder.as_ref();
        let open = || {
            let start = folder.canonicalize().map_err(|it| error::Error::in_file(folder, it))?;
            let root = start.ancestors().find(|it| it.join(CONFIG).is_file()).ok_or_else(|| {
                error::Error::in_file(folder, format!("no {CONFIG} here or in any folder above"))
            })?;
            Commit::recover(root)?;
            crate::features::ALL.hooks().open(root)
        };
        Ok(Project { inner: open().map_err(Error)?, read: Mutex::default() })
    }

    /// The names of its roles and pipelines, sorted.
    pub fn roles(&self) -> Result<Vec<String>> {
        self.inner.role_names().map_err(Error)
    }

    /// Runs the gate on every role, as `roledrift check` does. It calls a model only for roles that changed.
    pub fn check(&self) -> Result<Report> {
        self.check_with(&CheckOptions::default())
    }

    /// Runs the gate with options. It blocks, and may be called inside an async runtime.
    pub fn check_with(&self, options: &CheckOptions) -> Result<Report> {
        report::check(&self.inner, options).map_err(Error)
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project").field("root", &self.inner.root).finish_non_exhaustive()
    }
}
