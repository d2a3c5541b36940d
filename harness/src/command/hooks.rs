//! How a feature takes part in another's command, so that neither imports the other.

use crate::error::Result;
use crate::gate::rules::UNKNOWN_NAME;
use crate::gate::{AnyAnswer, Finding, RoleResult, Run};
use crate::project::Project;
use crate::replay::Loaded;
use crate::role::{Definition, Lifecycle};
use jiff::Timestamp;
use semver::Version;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Each method's default is to have nothing to add.
pub trait Hook: Sync {
    /// Refuses a mistake in the feature's tables of the config, whatever the command.
    fn validate(&self, _: &Project) -> Result<()> {
        Ok(())
    }

    /// Adds what the feature has to say of these roles, with no call.
    fn review(&self, _: Stage, _: &Project, _: &[Loaded], _: &mut FeatureFindings) -> Result<()> {
        Ok(())
    }

    /// A drift of one of the role's carriers that was reported, and not yet accepted.
    fn standing_drift(&self, _: &Project, _: &Loaded) -> Result<Option<StandingDrift>> {
        Ok(None)
    }

    /// The versions that are deprecated or retired.
    fn lifecycle(&self, _: &Project) -> Result<Option<Lifecycle>> {
        Ok(None)
    }

    /// The warnings that using a role's version earns. An error forbids it.
    fn on_use(&self, _: &Project, _: (&str, &Version), _: &Definition) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    /// What is left to do once an old version of a role is back as the version `new`.
    fn after_rollback(
        &self,
        _: &Project,
        _: (&str, &Version),
        _new: &Version,
    ) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Has a copy of each artifact that `run` writes sent to the feature.
    fn copy_artifacts(&self, _: &Project, _: &mut Tee) {}

    /// How many of a role's stored artifacts were made since a date, and why that may be too few.
    fn made_since(
        &self,
        _: &Project,
        _role: &str,
        _date: &str,
    ) -> Option<(Option<u64>, Option<Finding>)> {
        None
    }

    /// Visits the stored artifacts of these versions of a role.
    fn inventory(
        &self,
        _: &Project,
        _: (&str, &[&Version]),
        _: VisitArtifact,
    ) -> Result<Option<Inventory>> {
        Ok(None)
    }
}

type VisitArtifact<'a> = &'a mut dyn FnMut(&Version, StoredArtifact);

/// The command that asks for a review.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage<'a> {
    Check,
    /// With the roles that were named, if any were.
    Status(&'a [String]),
    /// `record` and `accept`, which an error stops.
    Record,
}

#[derive(Default)]
pub struct FeatureFindings {
    /// About no one result.
    pub findings: Vec<Finding>,
    /// Each with the name of its role.
    pub of_roles: Vec<(String, Vec<Finding>)>,
    /// Closing lines for a person.
    pub notes: Vec<String>,
    pub answer: Option<AnyAnswer>,
    /// Each is given every result, once that is known.
    pub amendments: Vec<Amendment>,
}

type Amendment = Box<dyn Fn(&mut RoleResult)>;

impl FeatureFindings {
    /// A role's findings go to its first result.
    pub fn add_to(mut self, mut run: Run) -> Run {
        for (role, findings) in self.of_roles {
            if let Some(result) = run.results.iter_mut().find(|result| result.role == role) {
                result.findings.extend(findings);
            }
        }
        self.amendments.iter().for_each(|amend| run.results.iter_mut().for_each(amend));
        self.findings.sort_by_key(|it| it.is(UNKNOWN_NAME));
        run.findings.extend(self.findings);
        run.notes.extend(self.notes);
        Run { answer: self.answer, ..run }
    }
}

pub struct StandingDrift {
    pub began: String,
    /// Whether the role is as it was recorded on that carrier, so that the drift is all there is to accept.
    pub is_unedited: bool,
}

/// Where the artifacts of `run` go.
pub struct Tee {
    pub out: Box<dyn Write>,
    /// Each waits for the last lines once `out` is dropped, and gives a warning if it lost any.
    pub endings: Vec<Box<dyn FnOnce() -> Option<String>>>,
}

/// An artifact as one line gave it. An id that waits for review has several.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredArtifact {
    pub id: String,
    /// Its own time, or else the time at which it came in.
    pub at: Timestamp,
    /// The majors that it has been migrated to, lowest first.
    pub migrated_to: Vec<u64>,
}

/// How far a store of artifacts can be trusted to have all of a role's.
pub struct Inventory {
    /// Why it may lack some, as in "the graph is stale".
    pub gap: Option<&'static str>,
    /// Of any version.
    pub count: u64,
    /// Where lines that it refused are kept.
    pub rejects: Option<PathBuf>,
}

/// Those of all features.
pub struct Hooks(pub(super) Vec<&'static dyn Hook>);

impl Hooks {
    pub fn open(&self, root: &Path) -> Result<Project> {
        let project = Project::open(root)?;
        self.0.iter().try_for_each(|it| it.validate(&project)).map(|()| project)
    }

    pub fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
    ) -> Result<FeatureFindings> {
        let mut review = FeatureFindings::default();
        self.0.iter().try_for_each(|it| it.review(stage, project, roles, &mut review))?;
        Ok(review)
    }

    pub fn each(&self) -> impl Iterator<Item = &dyn Hook> {
        self.0.iter().copied()
    }

    /// The answer of the first feature that has one.
    pub fn first<T>(
        &self,
        mut ask: impl FnMut(&dyn Hook) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.each().find_map(|it| ask(it).transpose()).transpose()
    }

    /// The answers of all features, end to end.
    pub fn all<T>(&self, ask: impl Fn(&dyn Hook) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let answers: Vec<Vec<T>> = self.each().map(ask).collect::<Result<_>>()?;
        Ok(answers.into_iter().flatten().collect())
    }
}
