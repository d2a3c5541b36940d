//! One suite, opened. The files beside this one each read a part of it.

use super::file::{SuiteFile, suite_file};
use crate::error::{Reason, Result};
use crate::project::config::Project;
use crate::project::editions::Recorded;
use crate::project::paths;
use crate::project::toml_file::TomlFile;
use crate::role::{Definition, Edition, Renderer, parse_version};
use semver::Version;

pub struct SuiteReader<'a> {
    pub project: &'a Project,
    pub file: TomlFile,
    pub suite: SuiteFile,
    /// A pipeline's members and a role's judge are read under the same.
    pub edition: Edition,
}

impl<'a> SuiteReader<'a> {
    pub fn open(project: &'a Project, name: &str) -> Result<Self> {
        let file = TomlFile::staged(&project.root, &suite_file(name), &project.staged)?;
        Ok(SuiteReader { project, suite: file.parse()?, file, edition: Edition::LATEST })
    }

    pub fn open_other(&self, name: &str) -> Result<Self> {
        Ok(SuiteReader { edition: self.edition, ..SuiteReader::open(self.project, name)? })
    }

    /// Reads under the role's recorded edition. An edit that only the latest can read takes that.
    pub fn under_recorded<T>(
        mut self,
        name: &str,
        read: impl Fn(&Self, &Recorded) -> Result<T>,
    ) -> Result<T> {
        let recorded = Recorded::of(self.project, name, &self.version()?);
        self.edition = recorded.edition;
        match read(&self, &recorded) {
            Err(error) if self.edition < Edition::LATEST => {
                self.edition = Edition::LATEST;
                read(&self, &recorded).map_err(|_| error)
            }
            read => read,
        }
    }

    pub fn version(&self) -> Result<Version> {
        parse_version(&self.suite.version).ok_or_else(|| {
            self.file
                .error(&["version"], format!("`{}` is not a version", self.suite.version))
                .remedy("write three numbers and no suffix, as in \"1.0.0\"")
        })
    }

    /// The path from the root of a file that `key` names, which must exist.
    pub fn path(&self, key: &str, written: &str) -> Result<String> {
        let path = paths::from_root("suites", written);
        // The root itself is the empty path.
        if path.is_empty() && key == "catalog"
            || self.project.root.join(&path).exists()
            || self.project.staged.has(&path)
        {
            return Ok(path);
        }
        Err(self
            .file
            .error(&[key], format!("`{key}` names {path}, which does not exist"))
            .remedy("paths are relative to the suite's file"))
    }

    pub fn renderer<'d>(&self, definition: &'d Definition) -> Result<Renderer<'d>> {
        Renderer::new(definition).map_err(|error| {
            let key = if error.reason == Reason::InputTemplate { "input" } else { "template" };
            self.file.place(&[key], error)
        })
    }
}
