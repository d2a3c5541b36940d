//! `init`: starting a project from an example, from prompt files, or from another tool's config.

pub mod adopt;
pub mod adoption;
pub mod ci;
pub mod ci_files;
pub mod command;
mod gitlab;
pub mod pattern;
pub mod pattern_files;
pub mod starter;

use crate::command::{Command, Feature};

pub const FEATURE: Feature = Feature { commands, ..Feature::EMPTY };

fn commands() -> Vec<Command> {
    vec![Command::new(
        "init",
        "Start a project, with an example role or with your own prompt files",
        command::run,
    )]
}
