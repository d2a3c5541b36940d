//! Reading a role's recorded versions back, with no call.

use super::result::{Distance, Log, Logged, ShownCarrier, ShownVersion, Summary};
use crate::command::Hooks;
use crate::error::Result;
use crate::features::diff::paired::{self, Versioned};
use crate::gate::Run;
use crate::project::Project;
use crate::store::changelog::Changelog;
use crate::store::goldens;
use semver::Version;

/// `versions` is all that `role` has, lowest first, and at least one.
pub fn log(project: &Project, hooks: &Hooks, role: &str, versions: &[Version]) -> Result<Run> {
    let root = &project.root;
    let changelog = Changelog::read(&root.join(project.changelog_file(role)))?;
    let lifecycle = hooks.first(|it| it.lifecycle(project))?.unwrap_or_default();
    let mut notes = Vec::new();
    // A broken suite is a reason to want the log.
    let mut first = Versioned::read(project, role, &versions[0]).or_else(|error| {
        notes.push(format!(
            "distances use the project's settings, since the suite cannot be read: {}",
            error.message
        ));
        goldens::history_at(root, role, &versions[0]).map(|it| Versioned::alone(project, role, it))
    })?;
    let (mut logged, mut previous) = (Vec::new(), None::<Versioned>);
    for version in versions {
        let this = first.with(goldens::history_at(root, role, version)?);
        if first.record.version.major != version.major {
            first = this.clone();
        }
        let results = match first.record.version == *version {
            true => Vec::new(),
            false => paired::versions(&first, &this, &this.settings)?,
        };
        logged.push(Logged {
            summary: Summary::new(
                previous.as_ref().map(|it| &it.record),
                &this.record,
                lifecycle.ending(role, version),
            ),
            carriers: this.record.carriers.iter().map(|it| it.name.clone()).collect(),
            message: changelog.message(version),
            distance: Distance::new(&first.record, &this.record, &results),
        });
        previous = Some(this);
    }
    logged.reverse();
    let log = Log { role: role.into(), versions: logged };
    Ok(Run { notes, ..Run::answering("log", log) })
}

pub fn show(
    project: &Project,
    hooks: &Hooks,
    role: &str,
    version: &Version,
) -> Result<ShownVersion> {
    let root = &project.root;
    let history = goldens::history_at(root, role, version)?;
    let record = history.latest.as_ref().expect("a history at a version holds that version");
    let previous = goldens::versions(root, role)?.into_iter().rfind(|it| it < version);
    let previous = previous.map(|it| goldens::read(root, role, &it)).transpose()?;
    Ok(ShownVersion {
        role: role.into(),
        summary: Summary::new(
            previous.as_ref(),
            record,
            hooks.first(|it| it.lifecycle(project))?.unwrap_or_default().ending(role, version),
        ),
        definition: record.definition.clone(),
        scorer: record.scorer.clone(),
        carriers: record
            .carriers
            .iter()
            .map(|it| ShownCarrier::new(it, history.golden()))
            .collect(),
        entry: Changelog::read(&root.join(project.changelog_file(role)))?.entry(version),
    })
}
