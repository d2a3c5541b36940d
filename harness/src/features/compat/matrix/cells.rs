//! The matrix of versions and consumers, as it is reported.

use crate::role::ConsumerKind;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

/// Versions × consumers, for one role.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Matrix {
    pub role: String,
    /// Lowest first.
    #[schemars(with = "Vec<String>")]
    pub versions: Vec<Version>,
    /// The last of `versions`, where that is the role as it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub unrecorded: Option<Version>,
    pub consumers: Vec<Column>,
    /// The majors that have an adapter, and the one that those lead to.
    pub adapted: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical: Option<u64>,
    /// How to bring the highest version into use, in order.
    pub rollout: Vec<RolloutStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Column {
    pub name: String,
    pub kind: ConsumerKind,
    pub range: String,
    /// The major as which it asks for live replies.
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub as_major: Option<u64>,
    /// Where it is a step, its pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    #[serde(skip)]
    pub declared_at: String,
    /// One for each version.
    pub cells: Vec<Compatibility>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Compatibility {
    #[schemars(with = "String")]
    pub version: Version,
    pub in_range: bool,
    pub holds: bool,
    pub faults: Vec<Incompatibility>,
    /// The major as which the consumer can read this version, through adapters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mended_as: Option<u64>,
    /// Fields that the consumer reads, and of which this version's contract says nothing either way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Incompatibility {
    pub direction: BreakDirection,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BreakDirection {
    NewProducerOldReader,
    OldProducerNewReader,
    CommandNotUnderstood,
    StoredReplyLaterReader,
}

impl std::fmt::Display for BreakDirection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            BreakDirection::NewProducerOldReader => "new producer, old reader",
            BreakDirection::OldProducerNewReader => "old producer, new reader",
            BreakDirection::CommandNotUnderstood => "command not understood",
            BreakDirection::StoredReplyLaterReader => "stored reply, later reader",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RolloutStep {
    /// A consumer, or the role.
    pub who: String,
    pub action: String,
}
