//! Which consumers can work with which versions, and the adapters between a role's majors.

pub mod adapt;
pub mod command;
pub mod matrix;
pub mod readers;
pub mod rules;
pub mod step_readers;
pub mod view;

use crate::command::{Command, Feature, FeatureFindings, Hook, SchemaPart, Stage};
use crate::error::Result;
use crate::gate::unknown_name;
use crate::project::Project;
use crate::project::adapters_file;
use crate::replay::{Loaded, cores};
use crate::store::goldens;
use readers::Readers;

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&Consumers),
    schemas: SCHEMAS,
    ..Feature::EMPTY
};

const SCHEMAS: &[SchemaPart] = &[
    SchemaPart::file::<adapters_file::AdapterFile>("adapter", "adapters/ROLE.toml"),
    SchemaPart::answer::<Vec<matrix::Matrix>>("compat"),
];

fn commands() -> Vec<Command> {
    vec![Command::new(
        "compat",
        "Say which consumers can work with which versions, and in what order to roll out",
        command::run,
    )]
}

struct Consumers;

impl Hook for Consumers {
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        if stage == Stage::Record {
            return Ok(());
        }
        let readers = Readers::of(project)?;
        let read: Vec<&Loaded> = roles.iter().filter(|it| readers.concern(&it.role.name)).collect();
        let findings =
            |it: &&Loaded| Ok((it.role.name.clone(), readers.matrix(&it.role)?.findings()));
        review.of_roles.extend(cores::map(&read, findings)?);
        let names = project.role_names()?;
        for name in adapters_file::roles(&project.root).iter().filter(|it| !names.contains(it)) {
            // A role that was removed still has stored replies to be read.
            if goldens::versions(&project.root, name)?.is_empty() {
                let message = format!("{} is no role's", adapters_file::file(name));
                review.findings.push(unknown_name(message, name, &names));
            }
        }
        Ok(())
    }
}
