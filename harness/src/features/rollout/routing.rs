//! Which version each environment runs, and which tasks go to a canary.

use crate::role::hash;
use jiff::civil::Date;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Environments {
    /// How long a canary may stay open before that is a warning.
    pub canary_days: u32,
    /// In the order of the file.
    pub all: Vec<Environment>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Environment {
    pub name: String,
    pub roles: BTreeMap<String, Deployment>,
}

/// What one environment runs of one role.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Deployment {
    #[schemars(with = "String")]
    pub version: Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary: Option<Canary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Canary {
    #[schemars(with = "String")]
    pub version: Version,
    pub percent: Percent,
    /// The day on which it opened, in UTC.
    #[schemars(with = "String")]
    pub since: Date,
}

/// A share of the tasks, as a count of [`Percent::BUCKETS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "f64")]
pub struct Percent(u16);

impl Percent {
    pub const BUCKETS: u16 = 10_000;
    pub const NONE: Percent = Percent(0);
    pub const ALL: Percent = Percent(Percent::BUCKETS);

    /// Reads `10`, `10%` or `0.25`: from 0 to 100, with at most two decimals.
    pub fn parse(text: &str) -> Option<Percent> {
        let buckets = 100.0 * text.trim().trim_end_matches('%').trim_end().parse::<f64>().ok()?;
        let is_whole = (buckets - buckets.round()).abs() < 1e-6;
        (is_whole && (0.0..=Percent::BUCKETS.into()).contains(&buckets))
            .then(|| Percent(buckets.round() as u16))
    }

    pub fn buckets(self) -> u16 {
        self.0
    }
}

impl From<Percent> for f64 {
    fn from(percent: Percent) -> f64 {
        f64::from(percent.0) / 100.0
    }
}

impl std::fmt::Display for Percent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", f64::from(*self))
    }
}

impl Canary {
    /// What a task's id is hashed after. With the version in it, each canary gets other tasks.
    pub fn salt(&self, role: &str) -> String {
        format!("{role}@{}:", self.version)
    }

    /// Programs in other languages route by this scheme too: it must never change.
    pub fn takes(&self, role: &str, task: &str) -> bool {
        let bucket = hash::number(self.salt(role) + task) % u64::from(Percent::BUCKETS);
        bucket < self.percent.0.into()
    }
}

impl Deployment {
    pub fn route(&self, role: &str, task: &str) -> &Version {
        let canary = self.canary.as_ref().filter(|canary| canary.takes(role, task));
        canary.map_or(&self.version, |canary| &canary.version)
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        [&self.version].into_iter().chain(self.canary.as_ref().map(|canary| &canary.version))
    }
}

impl std::fmt::Display for Deployment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.version)?;
        self.canary.iter().try_for_each(|it| write!(f, ", {} on {}", it.percent, it.version))
    }
}

impl Environments {
    pub fn get(&self, name: &str) -> Option<&Environment> {
        self.all.iter().find(|environment| environment.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|environment| environment.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canary(minor: u64, percent: &str) -> Canary {
        let percent = Percent::parse(percent).unwrap();
        Canary { version: Version::new(1, minor, 0), percent, since: Date::default() }
    }

    #[test]
    fn a_canary_gets_its_share_and_keeps_its_tasks_when_it_is_raised() {
        let (ten, twenty, next) = (canary(1, "10"), canary(1, "20%"), canary(2, "10"));
        let spellings: [fn(u32) -> String; 2] = [|n| n.to_string(), |n| format!("ticket-{n:06}")];
        for spelled in spellings {
            let ids: Vec<String> = (0..100_000).map(spelled).collect();
            let taken: Vec<&String> = ids.iter().filter(|id| ten.takes("reviewer", id)).collect();
            assert!((9_500..=10_500).contains(&taken.len()), "{}", taken.len());
            assert!(taken.iter().all(|id| twenty.takes("reviewer", id)));
            let raised = ids.iter().filter(|id| twenty.takes("reviewer", id)).count();
            assert!((19_500..=20_500).contains(&raised), "{raised}");
            // Neither the next canary nor another role's falls on the same tasks.
            for (canary, role) in [(&next, "reviewer"), (&ten, "auditor")] {
                let again = taken.iter().filter(|id| canary.takes(role, id)).count();
                assert!((850..=1_150).contains(&again), "{again}");
            }
        }
    }

    #[test]
    fn the_bucket_of_a_task_never_changes() {
        // The first 16 digits of `printf reviewer@1.1.0:t1 | sha256sum` are 5257, modulo 10,000.
        assert!(!canary(1, "52.57").takes("reviewer", "t1"));
        assert!(canary(1, "52.58").takes("reviewer", "t1"));
    }

    #[test]
    fn a_percent_is_read_as_people_type_it_or_not_at_all() {
        let read = |text| Percent::parse(text).map(Percent::buckets);
        let good = ["10", " 10 %", "0.07", "33.33", "100"].map(read);
        assert_eq!(good, [1000, 1000, 7, 3333, 10_000].map(Some));
        assert_eq!(["", "-1", "101", "0.001", "2,5", "NaN", "inf"].map(read), [None; 7]);
    }
}
