//! `lint`: anti-patterns in how roles are put together. A wrong warning costs more than a missed one, so
//! each rule goes by structure, and by prose only where that is explicit.

pub mod actor;
pub mod agents;
pub mod command;
pub mod pipelines;
pub mod prose;
pub mod read;
pub mod rules;
pub mod scope;
pub mod settings;

use crate::command::{Command, Feature, Hook, SchemaPart};
use crate::error::Result;
use crate::project::Project;

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&Config),
    schemas: SCHEMAS,
    ..Feature::EMPTY
};

const SCHEMAS: &[SchemaPart] = &[SchemaPart::Table("lint", settings::schema)];

fn commands() -> Vec<Command> {
    vec![Command::new(
        "lint",
        "Find anti-patterns in a project, or in a folder of agents and commands, with no call",
        command::run,
    )]
}

struct Config;

impl Hook for Config {
    fn validate(&self, project: &Project) -> Result<()> {
        settings::levels(project).map(drop)
    }
}
