//! A role as it stands in a project, with its suite.

use super::{Definition, NamedCarrier, Renderer, Scorer, Settings, Task, hash};
use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;

/// What an edit that leaves behavior the same asks of the version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Edits {
    #[default]
    Warn,
    RequirePatch,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    pub version: Version,
    pub definition: Definition,
    /// At least one.
    pub carriers: Vec<NamedCarrier>,
    pub scorer: Scorer,
    pub settings: Settings,
    pub edits: Edits,
    /// At least one, sorted by id.
    pub tasks: Vec<Task>,
    /// The suite's file, from the project's root.
    pub suite_file: String,
}

impl Role {
    /// The hash of all in the tasks that a decision rests on.
    pub fn tasks_hash(&self, renderer: &Renderer) -> String {
        let line = |task: &Task| {
            hash::short(&(
                &task.id,
                renderer.task_hash(task, &self.scorer),
                &task.expected,
                task.critical,
            ))
        };
        hash::of_bytes(self.tasks.iter().map(line).collect::<String>())
    }
}
