//! What other commands are told of environments, and of deprecated and retired versions.

use super::routing::Environment;
use super::{deployments, environments_file, lifecycle_file, promotion, retirement};
use crate::command::{FeatureFindings, Hook, Stage};
use crate::error::Result;
use crate::gate::{AnyAnswer, Finding, unknown_name};
use crate::project::Project;
use crate::replay::Loaded;
use crate::role::{Definition, Lifecycle};
use crate::store::goldens;
use semver::Version;

pub struct Rollout;

impl Hook for Rollout {
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        let names: Vec<String> = roles.iter().map(|it| it.role.name.clone()).collect();
        let (deployed, findings) = match stage {
            Stage::Record => {
                review.findings.extend(retirement::allow_pins(project, roles)?);
                return Ok(());
            }
            Stage::Check => (None, promotion::survey(project, &names)?.1),
            Stage::Status(asked) => promotion::survey(project, asked)?,
        };
        review.answer = deployed.map(AnyAnswer::new);
        review.findings.extend(
            [findings, retirement::in_pins(project, roles)?, unrecorded_endings(project)?].concat(),
        );
        Ok(())
    }

    fn lifecycle(&self, project: &Project) -> Result<Option<Lifecycle>> {
        lifecycle_file::read(&project.root).map(Some)
    }

    fn on_use(
        &self,
        project: &Project,
        (role, version): (&str, &Version),
        definition: &Definition,
    ) -> Result<Vec<Finding>> {
        retirement::on_use(project, role, version, definition)
    }

    /// A rollback changes no environment, which is easy to forget in a hurry.
    fn after_rollback(
        &self,
        project: &Project,
        (role, old): (&str, &Version),
        new: &Version,
    ) -> Result<Vec<String>> {
        let note = |environment: &Environment| {
            let runs = environment.roles.get(role).filter(|it| it.versions().any(|it| it > old))?;
            let promote = deployments::promote_command(role, new, &environment.name);
            Some(format!("{} still runs {runs}: {promote}", environment.name))
        };
        Ok(environments_file::read(&project.root)?.all.iter().filter_map(note).collect())
    }
}

fn unrecorded_endings(project: &Project) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (role, endings) in lifecycle_file::read(&project.root)?.0 {
        let recorded = goldens::versions(&project.root, &role)?;
        for version in endings.keys().filter(|it| !recorded.contains(it)) {
            let message =
                format!("{} ends {role} {version}, which is not recorded", lifecycle_file::FILE);
            let versions: Vec<String> = recorded.iter().map(ToString::to_string).collect();
            findings.push(match recorded.is_empty() {
                true => unknown_name(message, &role, &project.role_names()?),
                false => unknown_name(message, "", &versions),
            });
        }
    }
    Ok(findings)
}
