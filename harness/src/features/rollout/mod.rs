//! Putting recorded versions to use, and taking them out of it.

pub mod artifacts_file;
pub mod bundle;
pub mod commands;
pub mod deployments;
pub mod endings;
pub mod environments_file;
pub mod hook;
pub mod in_order;
pub mod lifecycle_file;
pub mod pipeline_task;
pub mod promotion;
pub mod releases;
pub mod retirement;
pub mod routing;
pub mod rules;
pub mod serve;
pub mod stamping;
pub mod verify;
pub mod view;

use crate::command::{Command, Feature, SchemaPart};

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&hook::Rollout),
    schemas: SCHEMAS,
    ..Feature::EMPTY
};

const SCHEMAS: &[SchemaPart] = &[
    SchemaPart::file::<environments_file::EnvironmentsFile>("environments", "environments.toml"),
    SchemaPart::file::<lifecycle_file::LifecycleFile>("lifecycle", "lifecycle.toml"),
    SchemaPart::answer::<deployments::Deployed>("environments"),
    SchemaPart::answer::<deployments::Promoted>("promoted"),
    SchemaPart::answer::<deployments::Resolved>("resolved"),
    SchemaPart::answer::<deployments::Verified>("verified"),
    SchemaPart::answer::<endings::VersionState>("lifecycle"),
];

fn commands() -> Vec<Command> {
    vec![
        Command::data(
            "run",
            "Run a version on new tasks, and write one stamped artifact a line",
            commands::run::run,
        ),
        Command::new(
            "promote",
            "Make an environment run a version, for all its tasks or as a canary",
            commands::promote::run,
        ),
        Command::new(
            "resolve",
            "Print the version that an environment gives a task",
            commands::resolve::run,
        ),
        Command::data(
            "export",
            "Write a version as a JSON bundle that any program can load",
            commands::export::run,
        ),
        Command::new(
            "verify",
            "Say which recorded version a live prompt is, with no call",
            commands::verify::run,
        ),
        Command::new("deprecate", "Warn whoever still uses a version", commands::deprecate::run),
        Command::new(
            "retire",
            "End a deprecated version's life, once nothing needs it",
            commands::retire::run,
        ),
    ]
}
