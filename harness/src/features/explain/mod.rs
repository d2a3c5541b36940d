//! `explain`: which part of a change moved behavior.

pub mod command;
pub mod parts;
pub mod replay;
pub mod result;
pub mod search;
pub mod subsets;
#[cfg(test)]
mod tests;
pub mod view;

use crate::command::{Command, Feature, SchemaPart};
use crate::gate::{Block, ExitPolicy, Run};
use crate::report::View;

pub const FEATURE: Feature =
    Feature { commands, view: Some(&Causes), schemas: SCHEMAS, ..Feature::EMPTY };

const SCHEMAS: &[SchemaPart] =
    &[SchemaPart::detail::<Vec<result::Cause>>(), SchemaPart::detail::<result::Explanation>()];

fn commands() -> Vec<Command> {
    vec![
        Command::new("explain", "Find which part of a change moved behavior", command::run)
            .kept()
            .exits(POLICY),
    ]
}

const POLICY: ExitPolicy = ExitPolicy { of_result: result::exit, ..ExitPolicy::USUAL };

struct Causes;

impl View for Causes {
    fn blocks(&self, run: &Run) -> Vec<Block> {
        view::blocks(run)
    }
}
