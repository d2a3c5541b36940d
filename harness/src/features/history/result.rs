//! What `log` and `show` say of recorded versions.

use crate::gate::{Behavior, RoleResult, Share, changes_between, mix, pairs};
use crate::role::{
    Bump, CarrierRecord, CarrierSpec, Definition, Ending, Record, Scorer, Tally, Task,
};
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Log {
    pub role: String,
    /// Newest first.
    pub versions: Vec<Logged>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Logged {
    #[serde(flatten)]
    pub summary: Summary,
    pub carriers: Vec<String>,
    /// The reason that its changelog entry gives.
    pub message: Option<String>,
    /// `None` for the first version of a major.
    pub distance: Option<Distance>,
}

/// A version, and how it came from the one before.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Summary {
    #[schemars(with = "String")]
    pub version: Version,
    pub recorded_at: String,
    pub bump: Bump,
    /// The version whose golden it shares, which may be itself.
    #[schemars(with = "String")]
    pub golden: Version,
    #[schemars(with = "Option<String>")]
    pub restores: Option<Version>,
    /// Where it is deprecated or retired.
    pub ending: Option<Ending>,
    /// One line each.
    pub changes: Vec<String>,
}

/// How far a version is from the first of its major, on the carrier where that is farthest.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Distance {
    #[schemars(with = "String")]
    pub from: Version,
    pub carrier: String,
    pub behavior: Behavior,
    /// How many tasks both have. With none, there is no `size` or `bound`.
    pub tasks: usize,
    pub moved: usize,
    pub size: Option<f64>,
    pub bound: Option<f64>,
    /// Whether a move may be the scorer's.
    pub scorers_differ: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ShownVersion {
    pub role: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// As a golden stores it.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub definition: Definition,
    /// As a golden stores it.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub scorer: Scorer,
    pub carriers: Vec<ShownCarrier>,
    /// Its changelog entry, as Markdown.
    pub entry: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ShownCarrier {
    pub name: String,
    /// As a golden stores it.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub carrier: CarrierSpec,
    pub fingerprint: String,
    pub served: BTreeSet<String>,
    /// These three are of its golden.
    pub tasks: usize,
    pub samples: u64,
    pub mix: Vec<Share>,
}

impl Summary {
    pub fn new(previous: Option<&Record>, record: &Record, ending: Option<&Ending>) -> Summary {
        let changes = previous.map(|it| changes_between(it, record)).unwrap_or_default();
        Summary {
            version: record.version.clone(),
            recorded_at: record.recorded_at.clone(),
            bump: previous.map_or(Bump::None, |it| Bump::between(&it.version, &record.version)),
            golden: record.patch.as_ref().map_or(&record.version, |it| &it.golden).clone(),
            restores: record.restores.clone(),
            ending: ending.cloned(),
            changes: changes.into_iter().map(|it| it.summary).collect(),
        }
    }

    pub fn date(&self) -> &str {
        self.recorded_at.split('T').next().unwrap_or_default()
    }
}

impl Distance {
    /// `results` compares `record` with `first`, on each carrier.
    pub fn new(first: &Record, record: &Record, results: &[RoleResult]) -> Option<Distance> {
        let size = |result: &RoleResult| result.evidence.as_ref().map_or(-1.0, |it| it.size);
        let farthest = results.iter().rev().max_by(|a, b| size(a).total_cmp(&size(b)))?;
        let evidence = farthest.evidence.as_ref();
        Some(Distance {
            from: first.version.clone(),
            carrier: farthest.carrier.clone(),
            behavior: farthest.behavior,
            tasks: evidence.map_or(0, |it| it.tasks),
            moved: farthest.moved.len(),
            size: evidence.map(|it| it.size),
            bound: evidence.map(|it| it.bound),
            scorers_differ: first.scorer_hash != record.scorer_hash,
        })
    }
}

impl ShownCarrier {
    pub fn new(carrier_record: &CarrierRecord, golden: Option<&Record>) -> ShownCarrier {
        let counted = golden.map_or(carrier_record, |it| {
            it.baseline(&carrier_record.name, &carrier_record.carrier)
        });
        let tasks: Vec<Task> =
            counted.tasks.iter().map(|it| Task { id: it.id.clone(), ..Task::default() }).collect();
        let nothing = Tally::default();
        ShownCarrier {
            name: carrier_record.name.clone(),
            carrier: carrier_record.carrier.clone(),
            fingerprint: carrier_record.fingerprint.clone(),
            served: if carrier_record.served.is_empty() {
                &counted.served
            } else {
                &carrier_record.served
            }
            .clone(),
            tasks: tasks.len(),
            samples: counted.tasks.iter().map(|it| u64::from(it.tally.samples())).sum(),
            mix: mix(&pairs(&tasks, counted, |_, _| Some(&nothing))),
        }
    }
}
