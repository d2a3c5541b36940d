//! A recorded version: a golden, or a patch with its evidence.

use super::call_totals::CallTotals;
use super::{
    CarrierSpec, Definition, NamedCarrier, Reply, Scorer, SentPrompt, Settings, Tally, Usage, hash,
    is_default,
};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub format: u32,
    pub version: Version,
    /// When it was first recorded. Upkeep leaves this alone.
    pub recorded_at: String,
    /// The version of roledrift that wrote it.
    pub tool: String,
    /// `None` for a golden.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patch: Option<Patch>,
    /// The version that a rollback restored as this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restores: Option<Version>,
    pub scorer: Scorer,
    pub scorer_hash: String,
    pub definition: Definition,
    pub carriers: Vec<CarrierRecord>,
}

/// What a patch's counts were compared with. They stand while these hashes do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub golden: Version,
    pub golden_hash: String,
    pub tasks_hash: String,
    pub settings_hash: String,
}

/// One carrier's part of a record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CarrierRecord {
    pub name: String,
    pub carrier: CarrierSpec,
    /// The name of the key's variable, for when the project no longer has this carrier.
    #[serde(default, skip_serializing_if = "is_default")]
    pub api_key_env: Option<String>,
    pub fingerprint: String,
    /// The model ids that the carrier said it served.
    pub served: BTreeSet<String>,
    pub spent: Spent,
    /// For each step of a pipeline, the most tokens that one call sent it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub longest_inputs: BTreeMap<String, u64>,
    /// What the calls of the role, or of each step, and of its judges took. Estimates go by it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub totals: BTreeMap<String, CallTotals>,
    /// Under `through`, the first few prompts that the program sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent: Vec<SentPrompt>,
    /// For a patch's counts, the look at which they were decided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub look: Option<DecidedAt>,
    /// Where those were decided on pairs, the samples of the golden's own definition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old_side: Option<Box<CarrierRecord>>,
    /// Sorted by id. Empty for a patch whose requests are the golden's own.
    pub tasks: Vec<TaskCounts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecidedAt {
    pub rounds: u32,
    /// How many comparisons shared the false-alarm budget.
    pub comparisons: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stage: Stage,
}

/// The part of a check that a look belongs to. `shares` looks split that part's false alarms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The candidate alone, up to the suite's `samples`.
    #[default]
    Golden,
    /// The same under `auto`, up to the golden's depth.
    Deep { depth: u32 },
    /// The same against a golden of a few samples.
    Shallow { shares: u32 },
    /// Whole rounds of pairs, pooled with all that came before them or not.
    Paired { shares: u32, is_last: bool, is_pooled: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskCounts {
    pub id: String,
    pub hash: String,
    /// Whether it was given fewer samples, for having been steady in the version before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shallow: bool,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Totals over some samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spent {
    pub samples: u64,
    pub calls: u64,
    /// Those of the calls that counted them.
    tokens: Usage,
    /// Calls whose tokens are unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    uncounted: u64,
    pub milliseconds: u64,
}

impl Spent {
    pub fn on_call(reply: &Reply, milliseconds: u64) -> Spent {
        let (tokens, uncounted) = reply.tokens().map_or((Usage::default(), 1), |it| (it, 0));
        Spent { samples: 0, calls: 1, tokens, uncounted, milliseconds }
    }

    /// `None` unless every call counted its tokens.
    pub fn tokens(&self) -> Option<Usage> {
        (self.uncounted == 0 && self.tokens.input > 0).then_some(self.tokens)
    }
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Spent) {
        self.samples = self.samples.saturating_add(other.samples);
        self.calls = self.calls.saturating_add(other.calls);
        self.tokens += other.tokens;
        self.uncounted = self.uncounted.saturating_add(other.uncounted);
        self.milliseconds = self.milliseconds.saturating_add(other.milliseconds);
    }
}

impl CarrierRecord {
    /// A carrier's carrier record with no counts.
    pub fn empty(carrier: &NamedCarrier, fingerprint: String) -> CarrierRecord {
        CarrierRecord {
            name: carrier.name.clone(),
            carrier: carrier.spec.clone(),
            api_key_env: carrier.connection.api_key_env.clone(),
            fingerprint,
            ..CarrierRecord::default()
        }
    }

    pub fn drop_ungated_prose(&mut self, settings: &Settings) {
        self.old_side.iter_mut().for_each(|it| it.drop_ungated_prose(settings));
        settings
            .drop_ungated_prose(&mut Vec::from_iter(self.tasks.iter_mut().map(|it| &mut it.tally)));
    }

    pub fn task(&self, id: &str) -> Option<&TaskCounts> {
        let at = self.tasks.binary_search_by(|task| task.id.as_str().cmp(id)).ok()?;
        Some(&self.tasks[at])
    }
}

impl Record {
    /// 2 adds editions, lost attempts and more measures. A file of 1 is one that has none of them.
    pub const FORMAT: u32 = 2;

    /// The hash of a golden's counts and of what they are counts of.
    pub fn counts_hash(&self) -> String {
        let carrier_record = |carrier_record: &CarrierRecord| {
            let tasks: String = carrier_record.tasks.iter().map(hash::short).collect();
            (carrier_record.fingerprint.clone(), hash::of_bytes(tasks))
        };
        hash::of(&(&self.scorer_hash, self.carriers.iter().map(carrier_record).collect::<Vec<_>>()))
    }

    /// The day of `recorded_at`, in UTC.
    pub fn date(&self) -> &str {
        self.recorded_at.split('T').next().unwrap_or_default()
    }

    /// Tells this recording from any other of the same version, and outlasts upkeep.
    pub fn identity(&self) -> String {
        hash::short(&(&self.version, &self.recorded_at))
    }

    /// The carrier record that a carrier is compared with: its own, or else the first, so
    /// that a swap under a new name is caught.
    pub fn baseline(&self, name: &str, carrier: &CarrierSpec) -> &CarrierRecord {
        let same_spec =
            self.carriers.iter().find(|carrier_record| carrier_record.carrier == *carrier);
        let same_name = || self.carriers.iter().find(|carrier_record| carrier_record.name == name);
        same_spec.or_else(same_name).unwrap_or(&self.carriers[0])
    }
}

/// A record whose carriers have no tasks: all that it says but the counts. It is never written.
#[derive(Clone, Debug, PartialEq)]
pub struct Head(Record);

impl From<Record> for Head {
    fn from(mut record: Record) -> Self {
        record.carriers.iter_mut().for_each(|carrier_record| carrier_record.tasks = Vec::new());
        Head(record)
    }
}

impl std::ops::Deref for Head {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.0
    }
}

/// A role's highest recorded version, and the golden that it stands on.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub latest: Option<Record>,
    /// Where `latest` is a patch, its golden, if that is still there.
    pub patched: Option<Record>,
}

impl History {
    pub fn golden(&self) -> Option<&Record> {
        self.latest.as_ref().filter(|latest| latest.patch.is_none()).or(self.patched.as_ref())
    }

    /// The golden that `version` shares, which is one of the same `major.minor`.
    pub fn golden_for(&self, version: &Version) -> Option<&Record> {
        let line = |version: &Version| (version.major, version.minor);
        self.golden().filter(|golden| line(&golden.version) == line(version))
    }
}
