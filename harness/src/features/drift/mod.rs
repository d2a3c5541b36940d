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

use crate::command::{Command, Feature, FeatureFindings, Hook, SchemaPart, Stage, StandingDrift};
use crate::error::Result;
use crate::gate::{self, Behavior, ExitPolicy, RoleResult};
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
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        found: &mut FeatureFindings,
    ) -> Result<()> {
        for loaded in roles.iter().filter(|_| matches!(stage, Stage::Status(_))) {
            // A damaged history is for `drift` to report.
            let Ok(Some(drift)) = baseline::reported(project, loaded) else { continue };
            let name = &loaded.role.name;
            found.notes.push(format!(
                "the carrier of {name} has drifted since {}: pin it to a dated model, or run {}",
                drift.began,
                gate::command("accept", name)
            ));
        }
        Ok(())
    }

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
