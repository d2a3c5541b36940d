//! The one value that every report and the exit code are views of.

use super::answer::{Answer, AnyAnswer};
use super::changes::Change;
use super::detail::{GoingOn, GoldenReplay, Replies, TaskOutcomes};
use super::details::FeatureDetails;
use super::finding::{Finding, Level};
use super::rules::WORDING_MOVED;
use super::shard::Shard;
use crate::error::{Error, Exit};
use crate::role::{Bump, Spent, WORDING};
use crate::stats::{Comparison, Decision, Evidence, Forecast, Moved, NotCompared, Pair};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(
    title = "What roledrift prints under --format json",
    description = "Later releases may add fields."
)]
pub struct Run {
    #[schemars(extend("const" = Run::FORMAT))]
    pub format: u32,
    pub command: String,
    pub results: Vec<RoleResult>,
    #[serde(flatten, skip_deserializing)]
    #[schemars(skip)]
    pub answer: Option<AnyAnswer>,
    /// What rules found that is about no one result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Closing lines for a person.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Why the command as a whole could not go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(skip)]
    pub policy: ExitPolicy,
}

/// How a command's results come to its exit code.
#[derive(Clone, Copy, Debug)]
pub struct ExitPolicy {
    /// Whether exit 0 is worth calling a pass.
    pub is_gate: bool,
    /// Whether results of one role and carrier are told apart by their versions.
    pub lists_versions: bool,
    /// Whether an error that is about no one result fails the run.
    pub findings_fail: bool,
    /// What one result calls for, its own failure aside.
    pub of_result: fn(&RoleResult) -> Exit,
}

impl ExitPolicy {
    pub const USUAL: ExitPolicy = ExitPolicy {
        is_gate: false,
        lists_versions: false,
        findings_fail: true,
        of_result: RoleResult::usual_exit,
    };
    pub const GATE: ExitPolicy = ExitPolicy { is_gate: true, ..ExitPolicy::USUAL };
}

impl Default for ExitPolicy {
    fn default() -> Self {
        ExitPolicy::USUAL
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    Untouched,
    Same,
    Shifted,
    #[default]
    Undecided,
}

/// One role on one carrier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RoleResult {
    pub role: String,
    pub version: String,
    pub carrier: String,
    pub behavior: Behavior,
    pub required_bump: Bump,
    pub declared_bump: Bump,
    /// Calls that this run paid for, lost attempts included.
    pub calls: u64,
    /// Further attempts, which failed before any reply was written.
    #[serde(skip_serializing_if = "crate::role::is_default")]
    pub turned_away: u64,
    /// Replies that an earlier run had paid for.
    pub reused: u64,
    pub seconds: f64,
    /// Dollars that this run paid, where the carrier has `prices`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Totals over the samples behind this result, reused or not.
    pub spent: Spent,
    pub served: BTreeSet<String>,
    /// What it was held against, as in `1.2.0 on local`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// Whether `check` would have to replay it. Only `status` leaves that undone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_replay: bool,
    pub changes: Vec<Change>,
    /// The measures that were gated.
    pub compared: Vec<String>,
    /// What the replies held and nothing gated.
    pub not_compared: Vec<NotCompared>,
    /// The measures that shifted.
    pub shifted_measures: Vec<String>,
    /// With no schema, the fields that nearly every reply had and none has any more. They break the contract.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields_gone: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// Tasks that only one side of a `diff` has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<usize>,
    pub moved: Vec<Moved>,
    /// Every task that was compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskOutcomes>,
    /// For the first of `moved`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Replies>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub golden_replay: Option<GoldenReplay>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub going_on: Option<GoingOn>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub details: FeatureDetails,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Recorded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Accepted>,
    /// Under `--dry-run`, in place of a decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// What a run is likely to take, and the most that it can. Costs are dollars, where there are prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Expected {
    pub calls: u64,
    pub most_calls: u64,
    pub cost: Option<f64>,
    pub most_cost: Option<f64>,
    /// Where no reply has measured the tokens, `cost` is a guess, and this is the least and the most that it may come to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_range: Option<[f64; 2]>,
}

impl Expected {
    /// This so many times over: `likely` times for what is expected, and `most` times at most.
    pub fn times(self, likely: f64, most: f64) -> Expected {
        Expected {
            calls: (self.calls as f64 * likely).round() as u64,
            most_calls: (self.most_calls as f64 * most).round() as u64,
            cost: self.cost.map(|it| it * likely),
            most_cost: self.most_cost.map(|it| it * most),
            cost_range: self.cost_range.filter(|_| likely > 0.0).map(|it| it.map(|it| it * likely)),
        }
    }

    /// This, and `more`, which is due only if it is `certain`.
    pub fn and(self, more: Expected, certain: bool) -> Expected {
        let sum =
            |a: Option<f64>, b: Option<f64>| [a, b].into_iter().flatten().reduce(|a, b| a + b);
        let ends = |it: Expected| it.cost_range.unwrap_or([it.cost.unwrap_or(0.0); 2]);
        let both = std::array::from_fn(|at| ends(self)[at] + ends(more)[at]);
        Expected {
            cost_range: if certain {
                self.cost_range.or(more.cost_range).and(Some(both))
            } else {
                self.cost_range
            },
            calls: self.calls + if certain { more.calls } else { 0 },
            most_calls: self.most_calls + more.most_calls,
            cost: sum(self.cost, more.cost.map(|cost| if certain { cost } else { 0.0 })),
            most_cost: sum(self.most_cost, more.most_cost),
        }
    }
}

/// A golden as `record` or `accept` left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recorded {
    pub file: String,
    /// False where the golden was whole already.
    pub written: bool,
    pub tasks: usize,
    pub samples: u64,
    pub mix: Vec<Share>,
    pub accuracy: Option<f64>,
    pub margin: f64,
    pub forecast: Forecast,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    pub name: String,
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    pub from: Option<String>,
    pub to: String,
    pub bump: Bump,
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub exit: u8,
    pub message: String,
    pub remedy: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure { exit: error.exit as u8, message: error.message, remedy: error.remedy }
    }
}

impl Failure {
    fn exit(&self) -> Exit {
        let mut known = [Exit::BadInput, Exit::RuleBroken].into_iter();
        known.find(|exit| *exit as u8 == self.exit).unwrap_or(Exit::Unfinished)
    }
}

impl From<Decision> for Behavior {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Same => Behavior::Same,
            Decision::Shifted => Behavior::Shifted,
            Decision::Undecided => Behavior::Undecided,
        }
    }
}

impl Behavior {
    pub fn required_bump(self) -> Bump {
        match self {
            Behavior::Shifted => Bump::Minor,
            Behavior::Same => Bump::Patch,
            Behavior::Untouched | Behavior::Undecided => Bump::None,
        }
    }
}

impl RoleResult {
    /// Takes the behavior, the evidence and the moved tasks from a comparison.
    pub fn set_comparison(&mut self, mut comparison: Comparison) {
        let coverage = std::mem::take(&mut comparison.evidence.coverage);
        (self.compared, self.not_compared) = (coverage.compared, coverage.not_compared);
        (self.shifted_measures, self.fields_gone) = (coverage.shifted, coverage.gone);
        self.behavior = comparison.decision.into();
        self.required_bump = self.bump_for_behavior();
        self.warn_of_terms(&comparison.evidence);
        self.evidence = Some(comparison.evidence);
        self.moved = comparison.moved;
    }

    /// A shift needs no warning beside it.
    fn warn_of_terms(&mut self, evidence: &Evidence) {
        self.findings.retain(|it| !it.is(WORDING_MOVED));
        let mut parts =
            evidence.measures.iter().filter(|it| it.name == WORDING).flat_map(|it| &it.parts);
        if let Some(part) =
            parts.find(|it| it.behavior.is_none() && self.behavior != Behavior::Shifted)
        {
            let finding = WORDING_MOVED.finding(part.says.clone());
            self.findings.push(finding.next(
                "a shift?",
                "set also = [\"wording\"] under [gate]",
                "gates every term",
            ));
        }
    }

    pub fn bump_for_behavior(&self) -> Bump {
        match self.behavior {
            Behavior::Shifted if !self.fields_gone.is_empty() => Bump::Major,
            behavior => behavior.required_bump(),
        }
    }

    /// Takes a comparison, and the tasks that it was made on.
    pub fn set_compared(&mut self, pairs: &[Pair], comparison: Comparison) {
        self.tasks = pairs.iter().map(TaskOutcomes::from).collect();
        self.set_comparison(comparison);
    }

    /// Counts what `other` paid as paid for this result too.
    pub fn add_cost_of(&mut self, other: &RoleResult) {
        self.calls += other.calls;
        self.reused += other.reused;
        self.turned_away += other.turned_away;
        self.seconds += other.seconds;
        self.cost = [self.cost, other.cost].into_iter().flatten().reduce(|a, b| a + b);
    }

    pub fn usual_exit(&self) -> Exit {
        match self.behavior {
            _ if self.breaks_a_rule() => Exit::RuleBroken,
            Behavior::Undecided if self.accepted.is_none() && self.expected.is_none() => {
                Exit::Undecided
            }
            _ => Exit::Passed,
        }
    }

    pub fn breaks_a_rule(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }
}

impl Run {
    pub const FORMAT: u32 = 1;

    pub fn new(command: &str, results: Vec<RoleResult>) -> Self {
        Run { format: Run::FORMAT, command: command.into(), results, ..Run::default() }
    }

    pub fn answering(command: &str, answer: impl Answer + 'static) -> Self {
        Run { answer: Some(AnyAnswer::new(answer)), ..Run::new(command, Vec::new()) }
    }

    pub fn failed(command: &str, error: Error) -> Self {
        Run { error: Some(error.into()), ..Run::new(command, Vec::new()) }
    }

    pub fn exit(&self) -> Exit {
        let mut own = self.error.as_ref().map_or(Exit::Passed, Failure::exit);
        if self.policy.findings_fail && self.findings.iter().any(|it| it.level == Level::Error) {
            own = own.worst(Exit::RuleBroken);
        }
        self.results.iter().map(|result| self.exit_of(result)).fold(own, Exit::worst)
    }

    pub fn exit_of(&self, result: &RoleResult) -> Exit {
        let failed = result.error.as_ref().map_or(Exit::Passed, Failure::exit);
        failed.worst((self.policy.of_result)(result))
    }
}
