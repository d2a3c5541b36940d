//! `drift`: replaying goldens night after night, to see whether their carriers move.

pub mod baseline;
pub mod command;
pub mod history_file;
pub mod html;
pub mod nights;
pub mod result;
pub mod rules;
pub mod run;
pub mod text;
pub mod tonight;

use crate::command::{Command, Feature, Hook, SchemaPart, StandingDrift};
use crate::error::Result;
use crate::gate::{Behavior, ExitPolicy, RoleResult};
use crate::project::Project;
use crate::replay::Loaded;
use crate::report::View;
use crate::report::html::Palette;
use maud::Markup;
use result::Drift;

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&DriftHooks),
    view: Some(&DriftHooks),
    schemas: SCHEMAS,
};

const SCHEMAS: &[SchemaPart] = &[SchemaPart::detail::<Drift>()];

fn commands() -> Vec<Command> {
    vec![
        Command::new(
            "drift",
            "Replay the goldens with new samples, to see whether their carriers have moved",
            command::run,
        )
        .kept()
        .exits(ExitPolicy::GATE)
        .sharded(command::merge),
    ]
}

struct DriftHooks;

impl Hook for DriftHooks {
    fn standing_drift(&self, project: &Project, loaded: &Loaded) -> Result<Option<StandingDrift>> {
        baseline::reported(project, loaded)
    }
}

impl View for DriftHooks {
    fn state(&self, result: &RoleResult) -> Option<&'static str> {
        (result.behavior == Behavior::Undecided && result.details.has::<Drift>())
            .then_some("undecided")
    }

    fn rows(&self, result: &RoleResult) -> Vec<(&'static str, String)> {
        result.details.get().iter().flat_map(text::rows).collect()
    }

    fn outcomes(&self, result: &RoleResult) -> Vec<String> {
        let nights = result.details.get::<Drift>().into_iter().flat_map(|it| it.nights);
        nights.flat_map(|it| it.rates).map(|it| it.name).collect()
    }

    fn section(&self, result: &RoleResult, palette: &Palette) -> Option<Markup> {
        Some(html::section(&result.details.get()?, palette))
    }
}
