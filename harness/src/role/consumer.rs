//! Software that reads a role's replies, and what it says it relies on.

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

/// In the order that they are updated in: a reader of stored replies must be ready first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum ConsumerKind {
    Memory,
    #[default]
    Worker,
    Orchestrator,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Consumer {
    pub name: String,
    pub reads: String,
    pub kind: ConsumerKind,
    /// Any one of these may match. It was written for the lowest version of each.
    pub versions: Vec<VersionReq>,
    /// The labels that it can handle. `None` where it does not act on them.
    pub labels: Option<Vec<String>>,
    pub fields: Vec<Need>,
    /// Whether a field that it does not know breaks it.
    pub strict: bool,
    /// The inputs that it supplies. `None` where it does not call the role.
    pub sends: Option<Vec<Need>>,
    /// Where that is not `versions`, the range whose lowest version it was written for.
    pub written_for: Option<VersionReq>,
    /// The major as which it asks for live replies.
    pub as_major: Option<u64>,
    /// Where it is a step, its pipeline.
    pub pipeline: Option<String>,
    /// Where it is declared, as in `[consumers.bot] in roledrift.toml`.
    pub declared_at: String,
}

/// A field that is read, or an input that is sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub name: String,
    /// Written with a closing `?`: a version may lack it.
    pub is_optional: bool,
}

impl Need {
    pub fn parse(written: &str) -> Need {
        let name = written.trim().trim_end_matches('?');
        Need { name: name.trim_end().into(), is_optional: name != written.trim() }
    }
}

impl Consumer {
    pub fn covers(&self, version: &Version) -> bool {
        self.versions.iter().any(|range| range.matches(version))
    }

    pub fn range(&self) -> String {
        self.versions.iter().map(VersionReq::to_string).collect::<Vec<_>>().join(" || ")
    }
}
