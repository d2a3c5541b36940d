//! A role's recorded versions: `log`, `show` and `rollback`.

pub mod carrier_entry;
pub mod commands;
pub mod new_version;
pub mod read;
pub mod repin;
pub mod restore;
pub mod result;
pub mod rollback;
pub mod rules;
pub mod view;

use crate::command::{Command, Feature, SchemaPart};

pub const FEATURE: Feature =
    Feature { commands, rules: rules::RULES, schemas: SCHEMAS, ..Feature::EMPTY };

const SCHEMAS: &[SchemaPart] =
    &[SchemaPart::answer::<result::Log>("log"), SchemaPart::answer::<result::ShownVersion>("show")];

fn commands() -> Vec<Command> {
    vec![
        Command::new(
            "log",
            "List a role's versions, and how far each is from the first of its major",
            commands::log::run,
        ),
        Command::new("show", "Print a recorded version", commands::show::run),
        Command::new(
            "rollback",
            "Restore an earlier version as a new one, with no call",
            commands::rollback::run,
        ),
    ]
}
