//! Steps between versions.

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    #[default]
    None,
    Patch,
    Minor,
    Major,
}

impl Bump {
    /// The step up from `from` to `to`. The rules are the same for 0.x.
    pub fn between(from: &Version, to: &Version) -> Bump {
        if to <= from {
            Bump::None
        } else if to.major > from.major {
            Bump::Major
        } else if to.minor > from.minor {
            Bump::Minor
        } else {
            Bump::Patch
        }
    }

    pub fn apply(self, to: &Version) -> Version {
        match self {
            Bump::None => to.clone(),
            Bump::Patch => Version::new(to.major, to.minor, to.patch.saturating_add(1)),
            Bump::Minor => Version::new(to.major, to.minor.saturating_add(1), 0),
            Bump::Major => Version::new(to.major.saturating_add(1), 0, 0),
        }
    }
}

impl fmt::Display for Bump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Bump::None => "none",
            Bump::Patch => "patch",
            Bump::Minor => "minor",
            Bump::Major => "major",
        })
    }
}

/// What `parse_version` takes, for a JSON Schema.
pub const VERSION_PATTERN: &str = r"^\s*[vV]?[0-9]+\.[0-9]+\.[0-9]+\s*$";

/// Reads `major.minor.patch`, with or without a `v`. The rules have no place for a pre-release.
pub fn parse_version(text: &str) -> Option<Version> {
    let version = Version::parse(text.trim().trim_start_matches(['v', 'V'])).ok()?;
    (version.pre.is_empty() && version.build.is_empty()).then_some(version)
}

/// Reads `2`, `v2`, `2.x` or a whole version as its major.
pub fn parse_major(text: &str) -> Option<u64> {
    let number = text.trim().trim_start_matches(['v', 'V']).trim_end_matches(".x");
    number.parse().ok().or(parse_version(text).map(|version| version.major))
}
