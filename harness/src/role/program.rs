//! A program of the user's.

use super::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A program of the user's, as a scorer or as a carrier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub arguments: Vec<String>,
    /// The SHA-256 of each argument that names a file of the project, so that an edit of it is seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, String>,
}
