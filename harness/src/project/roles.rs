//! Reading a project's roles.

use super::{Project, suite};
use crate::error::Result;
use crate::role::{Edition, Role};

impl Project {
    /// A role, under the edition that it was recorded under.
    pub fn role(&self, name: &str) -> Result<Role> {
        suite::read(self, name)
    }

    pub fn role_under(&self, name: &str, edition: Edition) -> Result<Role> {
        suite::read_under(self, name, edition)
    }

    /// Gives each unpinned step its member's version as it is now, which `accept` may just have raised.
    pub fn refresh_members(&self, definition: &mut crate::role::Definition) -> Result<()> {
        let steps = definition.pipeline.iter_mut().flat_map(|pipeline| &mut pipeline.steps);
        for step in steps.filter(|step| !step.pinned) {
            step.version = suite::version(self, &step.role)?;
            self.refresh_members(&mut step.definition)?;
        }
        Ok(())
    }

    /// The version in a role's suite.
    pub fn declared_version(&self, name: &str) -> Result<semver::Version> {
        suite::version(self, name)
    }
}
