//! What the nights of `drift` have found for one role on one carrier.

use crate::gate::{Behavior, Detail};
use crate::stats::{Estimate, Rate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Drift {
    /// The history, from the project's root.
    pub file: String,
    /// A proven move of half of this is a shift, and a smaller one a notice.
    pub margin: f64,
    /// Oldest first. Where `baseline` changes, sizes start again from zero.
    pub nights: Vec<Night>,
    /// The move that stands proven as of the last night that is not a gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shift: Option<Shift>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub served_changes: Vec<ServedChange>,
    /// How many artifacts of the role the graph holds from the day that `shift` began onward.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<u64>,
}

/// One run of `drift`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Night {
    /// In UTC, as in `2026-03-14`. Two runs on one day have the same.
    pub date: String,
    /// The version that it was compared with.
    pub baseline: String,
    /// What was reported that night, the nights before it included. A gap is `undecided`.
    pub behavior: Behavior,
    /// Whether a move below half the margin stood proven.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub notice: bool,
    pub samples: u64,
    /// The size of this night's shift alone, never negative. `None` for a gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Estimate>,
    /// Each outcome's share in the baseline and on this night.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rates: Vec<Rate>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub served: BTreeSet<String>,
    /// Why the night has no result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

/// A proven move away from the baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shift {
    /// The date of the night on which it most likely began.
    pub began: String,
    /// The date of the night that first reported it.
    pub reported: String,
    /// Whether the last night was the first to report it.
    pub is_new: bool,
    /// Whether it is below half the margin, and so only a notice.
    pub is_small: bool,
    /// How many nights `size` and the result's evidence rest on.
    pub nights: usize,
    pub size: Estimate,
}

/// A night on which the carrier named a model that it had not on the night before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServedChange {
    pub date: String,
    pub before: BTreeSet<String>,
    pub after: BTreeSet<String>,
}

impl Detail for Drift {
    const KEY: &'static str = "drift";
}
