//! What `migrate` did.

use super::exact::Exact;
use crate::features::graph::rules::NOT_MIGRATED;
use crate::gate::{Answer, Block, Finding, listed, plural};
use jiff::Timestamp;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

/// An artifact's payload under another major's contract.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Migrated {
    pub major: u64,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub payload: Exact,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Migration {
    pub role: String,
    pub to: u64,
    pub migrated: u64,
    /// Those that an earlier run had migrated.
    pub already: u64,
    pub failed: Vec<Failed>,
}

/// The artifacts of one version that one cause left as they were.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Failed {
    #[schemars(with = "String")]
    pub version: Version,
    pub why: String,
    pub count: u64,
    /// The first of them.
    pub ids: Vec<String>,
}

impl Migration {
    const CAUSES_LISTED: usize = 50;
    const IDS_LISTED: usize = 100;

    pub fn fail(&mut self, version: &Version, id: String, why: String) {
        let place = |all: &[Failed], why: &str| {
            all.iter().position(|it| it.version == *version && it.why == why)
        };
        let is_listed =
            self.failed.len() < Self::CAUSES_LISTED || place(&self.failed, &why).is_some();
        let why = if is_listed { why } else { "other causes".into() };
        let at = place(&self.failed, &why).unwrap_or_else(|| {
            self.failed.push(Failed { version: version.clone(), why, count: 0, ids: Vec::new() });
            self.failed.len() - 1
        });
        let Failed { count, ids, .. } = &mut self.failed[at];
        *count += 1;
        ids.extend((ids.len() < Self::IDS_LISTED).then_some(id));
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |Failed { version, why, count, ids }: &Failed| {
            let (count, ids) = (plural(count, "artifact"), listed(ids));
            let message =
                format!("{count} of {} {version} ({ids}) could not be migrated: {why}", self.role);
            NOT_MIGRATED.finding(message)
        };
        self.failed.iter().map(finding).collect()
    }
}

impl Answer for Migration {
    fn key(&self) -> &'static str {
        "migration"
    }

    fn blocks(&self) -> Vec<Block> {
        let Migration { role, to, migrated, already, failed } = self;
        let failed: u64 = failed.iter().map(|it| it.count).sum();
        let mut line = format!("migrated {} of {role} to major {to}", plural(migrated, "artifact"));
        for (count, what) in [(*already, "done before"), (failed, "failed")] {
            line.extend((count > 0).then(|| format!("; {count} {what}")));
        }
        if migrated + already + failed == 0 {
            line = format!("the graph holds no artifact of {role} to migrate to major {to}");
        }
        vec![Block::Lines(vec![line])]
    }
}
