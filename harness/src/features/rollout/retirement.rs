//! Deprecating and retiring a version, with no call.

use super::endings::{self, Blocker, Candidate, Kept, VersionState};
use super::rules::{RETENTION_DOUBTFUL, VERSION_RETIRED};
use super::{environments_file, lifecycle_file};
use crate::command::{Hooks, StoredArtifact};
use crate::error::{Error, Result};
use crate::gate::{Finding, Level, Run, command, plural};
use crate::project::Project;
use crate::replay::Loaded;
use crate::role::{Definition, Ending, Lifecycle, Retention};
use crate::store::{Commit, goldens};
use jiff::Timestamp;
use jiff::civil::Date;
use semver::Version;

/// The warnings that using a version earns. Using a retired one is an error.
pub fn on_use(
    project: &Project,
    role: &str,
    version: &Version,
    definition: &Definition,
) -> Result<Vec<Finding>> {
    endings::allow(endings::in_version(
        &lifecycle_file::read(&project.root)?,
        role,
        version,
        definition,
    ))
}

/// What is to be said of the versions that the pipelines among `roles` pin.
pub fn in_pins(project: &Project, roles: &[Loaded]) -> Result<Vec<Finding>> {
    let lifecycle = lifecycle_file::read(&project.root)?;
    let of = |it: &Loaded| endings::in_pins(&lifecycle, &it.role.name, &it.role.definition);
    Ok(roles.iter().flat_map(of).collect())
}

/// The warnings of [`in_pins`], for a command that must not record a pin of a retired version.
pub fn allow_pins(project: &Project, roles: &[Loaded]) -> Result<Vec<Finding>> {
    endings::allow(in_pins(project, roles)?)
}

/// What is to be said of a live prompt that is each of `versions`: nothing while one is in good standing.
pub fn of_prompt(project: &Project, role: &str, versions: &[Version]) -> Result<Vec<Finding>> {
    let lifecycle = lifecycle_file::read(&project.root)?;
    let best = versions
        .iter()
        .max_by_key(|it| (lifecycle.is_live(role, it), lifecycle.ending(role, it).is_none()));
    Ok(best
        .map(|it| endings::in_version(&lifecycle, role, it, &Definition::default()))
        .unwrap_or_default())
}

/// One recorded version. The caller holds the lock that promotions take.
pub struct Retirement<'a> {
    project: &'a Project,
    role: &'a str,
    version: &'a Version,
    recorded: Vec<Version>,
    lifecycle: Lifecycle,
    now: Timestamp,
}

impl<'a> Retirement<'a> {
    pub fn new(project: &'a Project, role: &'a str, version: &'a Version) -> Result<Self> {
        let (recorded, lifecycle) =
            (goldens::versions(&project.root, role)?, lifecycle_file::read(&project.root)?);
        Ok(Retirement { project, role, version, recorded, lifecycle, now: Timestamp::now() })
    }

    /// Says what still uses it, as a list of what to do before `retire`.
    pub fn deprecate(&self, reason: Option<&str>) -> Result<Run> {
        let old = self.ending().cloned();
        let mut ending =
            old.unwrap_or(Ending { deprecated: self.today(), retired: None, reason: None });
        ending.reason =
            reason.map(str::trim).filter(|it| !it.is_empty()).map(String::from).or(ending.reason);
        let candidate = self.candidate()?;
        let blockers = self.users(&candidate)?;
        let findings = blockers.iter().map(|it| candidate.finding(it, Level::Notice)).collect();
        let next =
            format!("next: {}", command("retire", &format!("{}@{}", self.role, self.version)));
        let notes = ending.retired.is_none().then_some(next).into_iter().collect();
        Ok(Run { findings, notes, ..self.set("deprecate", Some(ending), blockers)? })
    }

    pub fn revive(&self) -> Result<Run> {
        self.set("deprecate", None, Vec::new())
    }

    pub fn retire(&self, hooks: &Hooks) -> Result<Run> {
        let old = self.ending().cloned();
        if !self.lifecycle.is_live(self.role, self.version) {
            return self.set("retire", old, Vec::new());
        }
        let candidate = self.candidate()?;
        let mut blockers = Vec::from_iter(old.is_none().then_some(Blocker::NotDeprecated));
        blockers.extend(self.users(&candidate)?);
        let stored = self.stored(hooks, &candidate)?;
        blockers.extend((stored.kept.count > 0).then_some(Blocker::Artifacts(stored.kept)));
        let mut findings: Vec<Finding> =
            blockers.iter().map(|it| candidate.finding(it, Level::Error)).collect();
        findings.extend(stored.doubt);
        let is_free = blockers.is_empty() && stored.unknown.is_none();
        if is_free {
            findings.extend(self.stranded_pipelines(&candidate)?);
        }
        let ending = old.map(|it| Ending { retired: is_free.then(|| self.today()), ..it });
        Ok(Run {
            findings,
            error: stored.unknown.map(Into::into),
            ..self.set("retire", ending, blockers)?
        })
    }

    fn ending(&self) -> Option<&Ending> {
        self.lifecycle.ending(self.role, self.version)
    }

    fn today(&self) -> Date {
        jiff::tz::Offset::UTC.to_datetime(self.now).date()
    }

    fn set(&self, command: &str, ending: Option<Ending>, blockers: Vec<Blocker>) -> Result<Run> {
        let (root, mut wrote) = (&self.project.root, None);
        if ending.as_ref() != self.ending() {
            let mut commit = Commit::default();
            commit.add_source(&lifecycle_file::with(
                root,
                self.role,
                self.version,
                ending.as_ref(),
            )?);
            wrote = commit.apply(root)?.pop();
        }
        let version_state = VersionState {
            role: self.role.into(),
            version: self.version.clone(),
            ending,
            wrote,
            blockers,
        };
        Ok(Run::answering(command, version_state))
    }

    fn candidate(&self) -> Result<Candidate<'_>> {
        let Retirement { project, role, version, now, .. } = *self;
        let others =
            self.recorded.iter().filter(|it| *it != version && self.lifecycle.is_live(role, it));
        Ok(Candidate {
            role,
            version,
            others: others.collect(),
            retention: lifecycle_file::retention(project, role)?,
            now,
        })
    }

    /// The environments, steps and consumers that need it.
    fn users(&self, candidate: &Candidate) -> Result<Vec<Blocker>> {
        let (project, mut blockers) = (self.project, Vec::new());
        for environment in environments_file::read(&project.root)?.all {
            for (role, deployment) in &environment.roles {
                for version in deployment.versions() {
                    let through = match role == self.role {
                        true if version == self.version => None,
                        false if self.runs_it(candidate, role, version)? => {
                            Some(format!("{role} {version}"))
                        }
                        _ => continue,
                    };
                    blockers.push(Blocker::Environment { name: environment.name.clone(), through });
                }
            }
        }
        for (pipeline, definition) in lifecycle_file::pipelines(project)? {
            for step in definition.pipeline.iter().flat_map(|it| &it.steps) {
                // A pipeline that is not pinned has a suite of its own, and is met there.
                let is_within = step.pinned
                    && step.definition.all_steps().iter().any(|it| candidate.is_run_by(it));
                if is_within || candidate.is_run_by(step) {
                    blockers.push(Blocker::Step {
                        pipeline: pipeline.clone(),
                        step: step.id.clone(),
                        pinned: step.pinned,
                    });
                }
            }
        }
        blockers.extend(
            project.consumers_of(self.role).into_iter().filter_map(|it| candidate.blocker_from(it)),
        );
        Ok(blockers)
    }

    /// Whether a recorded version of another suite has the candidate among its steps.
    fn runs_it(&self, candidate: &Candidate, pipeline: &str, version: &Version) -> Result<bool> {
        let head = goldens::head(&self.project.root, pipeline, version)?;
        Ok(head.definition.all_steps().iter().any(|it| candidate.is_run_by(it)))
    }

    /// Pipelines that have moved on, but whose highest recorded version has not.
    fn stranded_pipelines(&self, candidate: &Candidate) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (pipeline, _) in lifecycle_file::pipelines(self.project)? {
            let Some(highest) = goldens::versions(&self.project.root, &pipeline)?.pop() else {
                continue;
            };
            if self.runs_it(candidate, &pipeline, &highest)? {
                let message = format!(
                    "{pipeline} {highest}, its highest version, has it as a step and can no longer be run"
                );
                let accept = format!("{} --bump patch", command("accept", &pipeline));
                findings.push(
                    VERSION_RETIRED.finding_at(Level::Warning, message).next("next:", accept, ""),
                );
            }
        }
        Ok(findings)
    }

    fn stored(&self, hooks: &Hooks, candidate: &Candidate) -> Result<Stored> {
        let (project, role) = (self.project, self.role);
        let is_unstored = matches!(candidate.retention, Retention::None);
        let mut stored = Stored::default();
        let cannot_know = |why: &str| {
            let message =
                format!("cannot know whether stored artifacts need {role} {}: {why}", self.version);
            let remedy = format!(
                "add them with roledrift graph ingest FILE; if its output is not stored, set retention = \"none\" in suites/{role}.toml"
            );
            (!is_unstored).then(|| Error::unfinished(message).remedy(remedy))
        };
        // What was migrated to this major from a retired version needs the major's last live version.
        let ended: Vec<&Version> =
            self.recorded.iter().filter(|it| !candidate.others.contains(it)).collect();
        let mut count = |version: &Version, it: StoredArtifact| {
            if version == self.version || it.migrated_to.contains(&self.version.major) {
                candidate.count(&mut stored.kept, it.id, it.at, &it.migrated_to);
            }
        };
        let Some(inventory) =
            hooks.first(|it| it.inventory(project, (role, &ended), &mut count))?
        else {
            return Ok(Stored { unknown: cannot_know("there is no graph"), ..stored });
        };
        stored.unknown = inventory.gap.and_then(cannot_know);
        let doubt = match inventory.count {
            0 if !is_unstored && stored.unknown.is_none() => {
                format!("the graph holds no artifact of any version of {role}: are they ingested?")
            }
            count if count > 0 && is_unstored => format!(
                "retention is \"none\", yet the graph holds {} of {role}",
                plural(count, "artifact")
            ),
            _ => match inventory.rejects.filter(|_| !is_unstored) {
                Some(dir) => format!(
                    "the rejected lines in {} were not counted: ingest or remove them",
                    dir.display()
                ),
                None => return Ok(stored),
            },
        };
        Ok(Stored { doubt: Some(RETENTION_DOUBTFUL.finding(doubt)), ..stored })
    }
}

/// What the graph says of a version's artifacts.
#[derive(Default)]
struct Stored {
    kept: Kept,
    /// Why there may be more.
    unknown: Option<Error>,
    /// Where the graph and the suite's `retention` are at odds.
    doubt: Option<Finding>,
}
