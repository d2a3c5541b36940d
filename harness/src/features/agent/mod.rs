//! `capture`: a program's model calls, written down as traces.

mod capture;
mod transcript;

use crate::command::{Command, Feature};

pub const FEATURE: Feature = Feature { commands, ..Feature::EMPTY };

fn commands() -> Vec<Command> {
    vec![Command::data(
        "capture",
        "Run any program, and write its model calls as traces",
        capture::run,
    )]
}
