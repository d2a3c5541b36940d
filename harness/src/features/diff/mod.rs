//! `diff`: comparing samples that were drawn already.

pub mod command;
mod dependence;
pub mod differences;
mod meaning;
pub mod paired;
pub mod recording;
pub mod rules;
pub mod unpaired;

use crate::command::{Command, Feature, SchemaPart};

pub const FEATURE: Feature =
    Feature { commands, rules: rules::RULES, schemas: SCHEMAS, ..Feature::EMPTY };

const SCHEMAS: &[SchemaPart] = &[SchemaPart::answer::<differences::Differences>("differences")];

fn commands() -> Vec<Command> {
    vec![
        Command::new(
            "diff",
            "Compare two recordings or recorded versions, with no call",
            command::run,
        )
        .exits(command::POLICY),
    ]
}
