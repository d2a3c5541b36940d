//! What a command is given beside its arguments.

use super::hooks::Hooks;
use super::output::Output;
use crate::error::Result;
use crate::project::Project;
use crate::report::printable;
use std::io::Write;

pub struct Context<'a> {
    pub hooks: Hooks,
    pub output: &'a Output,
}

impl Context<'_> {
    /// The project that the working folder is in, with any writes of a killed run finished.
    pub fn open_project(&self) -> Result<Project> {
        let root = Project::find()?;
        crate::store::Commit::recover(&root)?;
        self.hooks.open(&root)
    }
}

/// A line for a person, from a command whose stdout is for a program.
pub fn note(text: &str) {
    drop(writeln!(anstream::stderr(), "note: {}", printable(text)));
}
