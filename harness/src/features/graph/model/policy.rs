//! What stands where one subject has several observations of one predicate.
//!
//! It is worked out from all of them at once, so the order of their arrival cannot matter.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// The value observed last stands, and the others are history.
    Single,
    /// Every value stands, once.
    Multi,
    /// Every observation stands, in order of time.
    Series,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Current,
    /// It waits in the review queue, and counts until then.
    Contested,
    History,
}

pub struct Sighting<V> {
    pub value: V,
    /// The time that the observation itself gives.
    pub at: Option<Timestamp>,
    /// Whether a review went against it.
    pub is_dismissed: bool,
}

impl Policy {
    pub fn standings<V: PartialEq>(self, sightings: &[Sighting<V>]) -> Vec<Standing> {
        let live = || sightings.iter().filter(|it| !it.is_dismissed);
        let latest = live().filter_map(|it| it.at).max();
        // An observation with no time may be the latest, for all that is known.
        let stands = |it: &Sighting<V>| {
            !it.is_dismissed && (self != Policy::Single || it.at.is_none() || it.at == latest)
        };
        let mut values = live().filter(|it| stands(it)).map(|it| &it.value);
        let first = values.next();
        let is_contested = self == Policy::Single && values.any(|it| Some(it) != first);
        let standing = |it| match (stands(it), is_contested) {
            (false, _) => Standing::History,
            (true, true) => Standing::Contested,
            (true, false) => Standing::Current,
        };
        sightings.iter().map(standing).collect()
    }
}
