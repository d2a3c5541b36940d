//! Which recorded version to run: one that is named, the highest, or an environment's.

use super::environments_file;
use super::routing::{Deployment, Environments};
use crate::error::{Error, Result};
use crate::gate::adapter::Offer;
use crate::gate::{command, quoted};
use crate::project::adapters;
use crate::project::{Project, versions};
use crate::role::{Adapter, Release, draft};
use crate::store::goldens;
use semver::Version;

pub fn deployment<'a>(all: &'a Environments, role: &str, name: &str) -> Result<&'a Deployment> {
    let unknown = || Error::unknown("environment", name, all.names());
    all.get(name).ok_or_else(unknown)?.roles.get(role).ok_or_else(|| {
        Error::input(format!("{name} runs no version of {role}")).remedy(format!(
            "give it one: {}@VERSION --env {}",
            command("promote", role),
            quoted(name)
        ))
    })
}

pub fn deployed(project: &Project, role: &str, environment: &str) -> Result<Deployment> {
    versions::versions(project, role)?;
    deployment(&environments_file::read(&project.root)?, role, environment).cloned()
}

/// A recorded version on the carrier of this name, or else on its first. A retired one is an error.
pub fn recorded(
    project: &Project,
    role: &str,
    version: &Version,
    carrier: Option<&str>,
) -> Result<Release> {
    let record = goldens::head(&project.root, role, version)?;
    super::retirement::on_use(project, role, version, &record.definition)?;
    let at = place(carrier, record.carriers.iter().map(|it| it.name.as_str()))?;
    Ok(Release {
        role: role.into(),
        version: version.clone(),
        definition: record.definition.clone(),
        scorer: record.scorer.clone(),
        carrier: project.carrier_of(&record.carriers[at]),
    })
}

/// The role as it stands, stamped so that it cannot pass for a recorded version.
pub fn as_it_stands(project: &Project, role: &str, carrier: Option<&str>) -> Result<Release> {
    project.select(&[role.into()])?;
    let mut role = project.role(role)?;
    let at = place(carrier, role.carriers.iter().map(|it| it.name.as_str()))?;
    Ok(Release {
        version: draft(&role.version),
        carrier: role.carriers.swap_remove(at),
        role: role.name,
        definition: role.definition,
        scorer: role.scorer,
    })
}

/// What makes a release's replies those of `major`, unless that is its own.
pub fn adapter(project: &Project, release: &Release, major: u64) -> Result<Option<Adapter>> {
    let own = Offer::new(release.version.clone(), &release.definition, &release.scorer);
    adapters::adapter((&project.root, &release.role), own, Some(major), &[])
}

/// Whether the role's files say something else than `release` does. Files that cannot be read say nothing.
pub fn is_edited_since(project: &Project, release: &Release) -> bool {
    let print = release.stamp().fingerprint;
    project.role(&release.role).is_ok_and(|role| {
        role.carriers.iter().all(|it| role.definition.fingerprint(&it.spec) != print)
    })
}

fn place<'a>(asked: Option<&str>, known: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    let Some(asked) = asked else { return Ok(0) };
    known.clone().position(|it| it == asked).ok_or_else(|| Error::unknown("carrier", asked, known))
}
