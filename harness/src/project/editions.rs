//! Which edition of the rules a role's files are read under.

use super::config::Project;
use crate::role::{Edition, Head, Scorer};
use crate::store::goldens;
use semver::Version;

/// What a role's recorded versions say of editions.
pub struct Recorded {
    /// Of its definition.
    pub edition: Edition,
    golden: Option<Head>,
}

impl Recorded {
    /// A role keeps its edition while it shares a golden, so that both sides of a check are sent alike.
    /// A file that is damaged says nothing here: whatever needs it reports that.
    pub fn of(project: &Project, role: &str, declared: &Version) -> Recorded {
        let head = |version: &Version| goldens::head(&project.root, role, version).ok();
        let versions = goldens::versions(&project.root, role).unwrap_or_default();
        let latest = versions.last().and_then(head);
        let line = |version: &Version| (version.major, version.minor);
        let shared = latest.as_ref().filter(|it| line(&it.version) >= line(declared));
        let restored = project.restoring.as_ref().filter(|(name, _)| name == role);
        let edition = restored.map(|it| it.1).or(shared.map(|it| it.definition.edition));
        let golden = latest.and_then(|it| match &it.patch {
            Some(patch) => head(&patch.golden),
            None => Some(it),
        });
        Recorded { edition: edition.unwrap_or(Edition::LATEST), golden }
    }

    /// Makes `scorer` read as the golden's did. One that was edited needs upkeep anyway, and takes the latest.
    pub fn fit(&self, scorer: &mut Scorer) {
        scorer.set_edition(Edition::LATEST);
        let Some(golden) = &self.golden else { return };
        scorer.recounted = golden.scorer.recounted;
        if scorer.hash() == golden.scorer_hash {
            scorer.set_edition(golden.scorer.edition);
        }
    }
}
