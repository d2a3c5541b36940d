//! `compare`: versions × carriers, side by side.

pub mod cell;
pub mod command;
pub mod grid;
pub mod html;
pub mod lineup;
pub mod replay;

use crate::command::{Command, Feature, SchemaPart};
use crate::error::Exit;
use crate::gate::{Behavior, Block, ExitPolicy, RoleResult, Run};
use crate::report::{View, Views};
use cell::{CellFigures, CellResult};
use maud::Markup;

pub const FEATURE: Feature =
    Feature { commands, view: Some(&Grid), schemas: SCHEMAS, ..Feature::EMPTY };

const SCHEMAS: &[SchemaPart] = &[SchemaPart::detail::<CellFigures>()];

fn commands() -> Vec<Command> {
    vec![
        Command::new(
            "compare",
            "Replay versions × carriers, and say which can stand in for the first",
            command::run,
        )
        .kept()
        .exits(POLICY),
    ]
}

/// A shift is its answer, and no failure.
const POLICY: ExitPolicy =
    ExitPolicy { lists_versions: true, of_result: |_| Exit::Passed, ..ExitPolicy::USUAL };

struct Grid;

impl View for Grid {
    fn state(&self, result: &RoleResult) -> Option<&'static str> {
        match result.behavior {
            _ if !result.details.has::<CellFigures>() => None,
            Behavior::Untouched => Some("the others are compared with it"),
            Behavior::Undecided => Some("not compared"),
            Behavior::Same | Behavior::Shifted => None,
        }
    }

    fn blocks(&self, run: &Run) -> Vec<Block> {
        CellResult::all(&run.results).map_or(Vec::new(), |all| grid::blocks(&all))
    }

    fn outcomes(&self, result: &RoleResult) -> Vec<String> {
        result
            .details
            .get::<CellFigures>()
            .into_iter()
            .flat_map(|it| it.mix)
            .map(|it| it.name)
            .collect()
    }

    fn lead(&self, run: &Run, views: Views) -> Option<Markup> {
        Some(html::card(&CellResult::all(&run.results)?, views))
    }
}
