//! What a node stands for.

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct Entity {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(rename = "id")]
    pub name: String,
}

impl Entity {
    pub const ARTIFACT: &str = "artifact";
    pub const CARRIER: &str = "carrier";
    pub const CONSUMER: &str = "consumer";
    pub const MODEL: &str = "model";
    pub const PIPELINE: &str = "pipeline";
    pub const ROLE: &str = "role";
    pub const RUN: &str = "run";
    /// Plain text or a number, as the object of a claim.
    pub const VALUE: &str = "value";
    pub const VERSION: &str = "version";

    pub fn new(kind: &str, name: impl Into<String>) -> Entity {
        Entity { kind: kind.into(), name: name.into() }
    }

    pub fn version(role: &str, version: &Version) -> Entity {
        Entity::new(Entity::VERSION, format!("{role}@{version}"))
    }

    /// A stamp may name what the gate never records, such as `1.2.0+draft`.
    pub fn stamped_version(text: &str) -> Option<Version> {
        Version::parse(text.trim().trim_start_matches(['v', 'V'])).ok()
    }

    /// The parts of `role@version`.
    pub fn split_version(name: &str) -> Option<(&str, Version)> {
        let (role, version) = name.rsplit_once('@')?;
        Some((role, Entity::stamped_version(version)?)).filter(|_| !role.is_empty())
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.name)
    }
}
