//! Which set of roledrift's own rules a version was recorded under.
//!
//! An edition never changes once it is released. Code that sends, fingerprints, refuses or reads
//! anything otherwise asks first, as in `edition >= Edition::SECOND`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The rules by which files become requests and a fingerprint, and replies become outcomes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "u32")]
pub struct Edition(u32);

impl Edition {
    pub const FIRST: Edition = Edition(1);
    pub const SECOND: Edition = Edition(2);
    pub const LATEST: Edition = Edition::SECOND;
}

/// That of a file which names none.
impl Default for Edition {
    fn default() -> Self {
        Edition::FIRST
    }
}

impl TryFrom<u32> for Edition {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match (Edition::FIRST..=Edition::LATEST).contains(&Edition(number)) {
            true => Ok(Edition(number)),
            false => Err(format!("edition {number} needs a newer roledrift")),
        }
    }
}
