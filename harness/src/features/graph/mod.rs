//! The provenance graph of stored artifacts: `graph` and `migrate`.

pub mod commands;
pub mod feed;
pub mod flowchart;
pub mod hook;
pub mod migrate;
pub mod mirror;
pub mod model;
pub mod rules;
pub mod settings;
pub mod store;
pub mod view;

use crate::command::{Command, Feature, SchemaPart};

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&hook::Provenance),
    schemas: SCHEMAS,
    ..Feature::EMPTY
};

const SCHEMAS: &[SchemaPart] = &[
    SchemaPart::file::<settings::VocabularyFile>("vocabulary", "vocabulary.toml"),
    SchemaPart::table::<settings::GraphTable>("graph"),
    SchemaPart::answer::<model::GraphAnswer>("graph"),
    SchemaPart::answer::<model::migration::Migration>("migration"),
];

fn commands() -> Vec<Command> {
    vec![
        Command::new(
            "graph",
            "Which stored artifacts came from which version, and what was built on them",
            commands::run,
        ),
        Command::new(
            "migrate",
            "Rewrite stored artifacts under another major's contract, keeping each original",
            migrate::run,
        ),
    ]
}
