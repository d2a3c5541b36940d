//! What other commands are told of stored artifacts.

use super::model::{State, time};
use super::rules::GRAPH_STALE;
use super::store::Graph;
use super::{feed, mirror, settings};
use crate::command::{Hook, Inventory, StoredArtifact, Tee};
use crate::error::Result;
use crate::gate::{Finding, Level};
use crate::project::Project;
use jiff::Timestamp;
use semver::Version;

pub struct Provenance;

impl Hook for Provenance {
    fn validate(&self, project: &Project) -> Result<()> {
        settings::of(project).map(drop)
    }

    fn copy_artifacts(&self, project: &Project, tee: &mut Tee) {
        feed::attach(project, tee);
    }

    /// A night's answer stands whatever is wrong with the graph.
    fn made_since(
        &self,
        project: &Project,
        role: &str,
        date: &str,
    ) -> Option<(Option<u64>, Option<Finding>)> {
        Some(made_since(project, role, date).unwrap_or_else(|error| {
            let message = format!("cannot count the stored artifacts: {}", error.message);
            (None, Some(GRAPH_STALE.finding_at(Level::Warning, message)))
        }))
    }

    fn inventory(
        &self,
        project: &Project,
        (role, versions): (&str, &[&Version]),
        visit: &mut dyn FnMut(&Version, StoredArtifact),
    ) -> Result<Option<Inventory>> {
        let settings = settings::of(project)?;
        if Graph::existing(&project.root, settings.path.as_deref())?.is_none() {
            return Ok(None);
        }
        let graph = mirror::open(project)?;
        let freshness = graph.freshness_of_artifacts(settings.stale_after)?;
        graph.count_question(&freshness);
        for version in versions {
            graph.each_artifact(role, version, |it| visit(version, it))?;
        }
        let gap = match freshness.state {
            State::Fresh => None,
            State::Stale => Some("the graph is stale"),
            State::Empty => Some("the graph holds no artifact"),
        };
        Ok(Some(Inventory {
            gap,
            count: graph.count_since(role, Timestamp::MIN)?,
            rejects: graph.rejects(),
        }))
    }
}

fn made_since(project: &Project, role: &str, date: &str) -> Result<(Option<u64>, Option<Finding>)> {
    let settings = settings::of(project)?;
    let graph = Graph::existing(&project.root, settings.path.as_deref())?;
    let Some((graph, since)) = graph.zip(time::parse(date)) else { return Ok((None, None)) };
    let freshness = graph.freshness_of_artifacts(settings.stale_after)?;
    if freshness.last_ingested.is_none() {
        return Ok((None, None));
    }
    let warning = freshness.finding().map(|it| Finding { level: Level::Warning, ..it });
    Ok((Some(graph.count_since(role, since)?), warning))
}
