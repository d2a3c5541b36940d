//! What `run`, `resolve` and `export` share: which version of a role is meant.

use crate::error::{Error, Result};
use crate::features::rollout::routing::Deployment;
use crate::features::rollout::{releases, retirement};
use crate::project::{Project, versions};
use crate::report::printable;
use crate::role::Release;
use semver::Version;
use std::io::Write;

#[derive(clap::Args)]
pub struct VersionChoice {
    /// The role [default version: the highest recorded]
    #[arg(value_name = "ROLE[@VERSION]")]
    named: String,
    /// Take the version that this environment gives each task
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
    /// Keep to this version, whatever the environment now runs
    #[arg(long, value_name = "VERSION")]
    pin: Option<String>,
    /// Which of the version's carriers to take [default: its first]
    #[arg(long, value_name = "NAME")]
    pub carrier: Option<String>,
}

impl VersionChoice {
    pub fn role(&self, project: &Project) -> &str {
        versions::split(project, &self.named).0
    }

    /// Whether nothing but the role was named.
    pub fn is_open(&self, project: &Project) -> bool {
        self.role(project) == self.named && self.environment.is_none() && self.pin.is_none()
    }

    /// What `--env` runs, pinned or not.
    pub fn deployed(&self, project: &Project) -> Result<Option<Deployment>> {
        let deployed = |name: &String| releases::deployed(project, self.role(project), name);
        self.environment.as_ref().map(deployed).transpose()
    }

    pub fn deployment(&self, project: &Project) -> Result<Deployment> {
        let (role, named) = versions::split(project, &self.named);
        if named.is_some() && (self.pin.is_some() || self.environment.is_some()) {
            return Err(Error::input("ROLE@VERSION leaves nothing for --env or --pin to choose")
                .remedy("name the role alone"));
        }
        let version = match (named.or(self.pin.as_deref()), self.deployed(project)?) {
            (Some(text), _) => versions::version(project, role, text)?,
            (None, Some(deployed)) => return Ok(deployed),
            (None, None) => versions::highest(project, role)?,
        };
        Ok(Deployment { version, canary: None })
    }

    pub fn release(&self, project: &Project, version: &Version) -> Result<Release> {
        in_use(
            project,
            releases::recorded(project, self.role(project), version, self.carrier.as_deref())?,
        )
    }

    /// A note where the highest recorded version was taken by default, and the role was edited since.
    pub fn edits_left_out(&self, project: &Project, release: &Release) -> Option<String> {
        let Release { role, version, .. } = release;
        (self.is_open(project) && releases::is_edited_since(project, release))
            .then(|| format!("this is {role} {version} as recorded, without the edits since"))
    }
}

/// Warns of a deprecated version or step on stderr, since a program reads what these commands print.
pub fn in_use(project: &Project, release: Release) -> Result<Release> {
    for it in retirement::on_use(project, &release.role, &release.version, &release.definition)? {
        drop(writeln!(anstream::stderr(), "{}[{}]: {}", it.level, it.rule, printable(&it.message)));
    }
    Ok(release)
}

/// Spaces around an id are never meant, as in a task file.
pub fn task_id(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|id| !id.is_empty()).ok_or("a task's id cannot be empty")
}
