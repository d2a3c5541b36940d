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
    /// The `at` of the night on which `shift` most likely began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began_at: Option<String>,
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
    /// When it ran, in RFC 3339, if its date has other nights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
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
    /// That night's `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    pub before: BTreeSet<String>,
    pub after: BTreeSet<String>,
}

impl Drift {
    /// A name for each night: its date, and as much of its time as tells it from that day's others.
    pub fn names(&self) -> Vec<String> {
        // Where the minutes, seconds and milliseconds of `11:14:01.123Z` end.
        const ENDS: [usize; 3] = [5, 8, 12];
        fn time(night: &Night, end: usize) -> Option<&str> {
            night.at.as_ref()?.split_once('T')?.1.get(..end)
        }
        let of_day = |day: &[Night]| {
            let tells_apart = |end: &usize| {
                day.iter().map(|it| time(it, *end)).collect::<BTreeSet<_>>().len() == day.len()
            };
            let end = ENDS.into_iter().find(tells_apart).unwrap_or(ENDS[2]);
            let name = |night: &Night| match time(night, end).filter(|_| day.len() > 1) {
                Some(time) => format!("{} {time}", night.date),
                None => night.date.clone(),
            };
            day.iter().map(name).collect::<Vec<_>>()
        };
        self.nights.chunk_by(|a, b| a.date == b.date).flat_map(of_day).collect()
    }

    /// The place of the night that ran `at`. With no time, it is the first of `date`.
    pub fn place(&self, date: &str, at: &Option<String>) -> Option<usize> {
        self.nights.iter().position(|it| it.date == date && (at.is_none() || it.at == *at))
    }

    /// The place of the night on which `shift` began.
    pub fn onset(&self) -> Option<usize> {
        self.place(&self.shift.as_ref()?.began, &self.began_at)
    }
}

impl Detail for Drift {
    const KEY: &'static str = "drift";
}
