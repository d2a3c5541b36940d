//! What goes into a decision, and what comes out.

use crate::role::{Lost, Settings, Tally, TermId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One task on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub task: &'a str,
    pub before: &'a Tally,
    pub after: &'a Tally,
    pub expected: Option<&'a str>,
    pub critical: bool,
    pub tags: &'a [String],
}

/// The rule that one comparison is decided by.
#[derive(Clone, Copy, Debug)]
pub struct DecisionRule<'a> {
    pub settings: &'a Settings,
    /// How many comparisons of this run share `settings.false_alarms`.
    pub comparisons: usize,
}

/// Which of a rule's looks this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// The only one, as in `diff`. It spends the whole false-alarm budget.
    Only,
    /// The look after this many rounds: one of `looks(settings.samples)`.
    After(u32),
    /// An `After` between a check's first and last, which passes less. Each is one more chance to miss a shift.
    Interim,
    /// One of `shares` looks at the candidate against a shallow golden. Pairs follow the last of them.
    Shallow { shares: u32 },
    /// One of `shares` looks at pairs.
    Paired { shares: u32, is_last: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Same,
    Shifted,
    /// Before the last look, this means "go on".
    Undecided,
}

/// A change, after less before, with its interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub change: f64,
    pub low: f64,
    pub high: f64,
}

/// A share of the samples, as a mean over tasks, on both sides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub name: String,
    pub before: f64,
    pub after: f64,
    #[serde(flatten)]
    pub estimate: Estimate,
}

/// A task whose outcomes differ between the sides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moved {
    pub task: String,
    pub before: BTreeMap<String, u32>,
    pub after: BTreeMap<String, u32>,
    /// The chance of a difference this large in this task alone, had nothing changed.
    pub p: f64,
    /// Whether that still stands after Holm's correction over all tasks.
    pub proven: bool,
}

/// Something that the replies held, and that nothing gated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotCompared {
    /// A measure, or a path under one.
    pub measure: String,
    pub why: String,
}

/// What a decision is about, by the measures' names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    pub compared: Vec<String>,
    pub not_compared: Vec<NotCompared>,
    pub shifted: Vec<String>,
    /// Fields that nearly every earlier reply had and no later one has, where there is no schema.
    pub gone: Vec<String>,
}

/// One task in which a part moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskShift {
    pub task: String,
    /// The value that fell most, a number's median, or for `wording` a typical reply if its text is at hand.
    pub before: String,
    /// The value that rose most, a number's median, or for `wording` a typical reply.
    pub after: String,
    /// The commonest sequence of tool calls on each side.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps_before: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps_after: Vec<String>,
}

/// A part of a measure that moved or may have, such as one field, tool or argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartShift {
    /// As `ignore` takes it.
    pub name: String,
    /// Where the part is a set, the member that came or went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    #[serde(skip)]
    pub term: Option<TermId>,
    /// Whether it was compared by its size.
    pub is_number: bool,
    /// What this part alone says, if it is gated.
    pub behavior: Option<Decision>,
    /// How it moved, for a person.
    pub says: String,
    /// The first of the tasks in which it moved most.
    pub tasks: Vec<TaskShift>,
}

/// A measure beside the verdict. A numeric field is listed under its own path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measured {
    /// As `ignore` takes it.
    pub name: String,
    /// What this measure alone says, if it is gated.
    pub behavior: Option<Decision>,
    /// The share of each value. For `fields`, of each field that varies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rates: Vec<Rate>,
    /// A number's typical value on each side, and its relative change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<Rate>,
    /// The first of its parts that moved or may have. One that is `same` changed in too few tasks to count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartShift>,
}

/// The tasks of one tag. It describes a shift, and is no test of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tagged {
    pub tag: String,
    pub tasks: usize,
    pub rates: Vec<Rate>,
    pub accuracy: Option<Rate>,
    /// Those that shifted in the whole suite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<Measured>,
}

/// One step of a pipeline, on both sides. It says where a shift began, and gates nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepShift {
    pub step: String,
    pub behavior: Decision,
    pub size: f64,
    pub bound: f64,
    pub rates: Vec<Rate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<Measured>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LostAttempts {
    pub before: Lost,
    pub after: Lost,
}

impl LostAttempts {
    pub(super) fn of(pairs: &[Pair]) -> Option<LostAttempts> {
        let before = Lost::in_all(pairs.iter().map(|pair| pair.before));
        let lost =
            LostAttempts { before, after: Lost::in_all(pairs.iter().map(|pair| pair.after)) };
        (lost != LostAttempts::default()).then_some(lost)
    }
}

/// A decision with all that a report says about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub tasks: usize,
    /// Where the sides saw different tasks, how many each saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arms: Option<[usize; 2]>,
    /// Where either side lost an attempt. `bound` allows for the worst that they can have been.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<LostAttempts>,
    /// For the outcomes: the largest of churn, absolute agreement and the absolute rates.
    pub size: f64,
    /// The largest upper bound of those.
    pub bound: f64,
    /// One for each outcome that either side has, sorted by name.
    pub rates: Vec<Rate>,
    /// Where tasks have `expected`.
    pub accuracy: Option<Rate>,
    pub churn: Option<Estimate>,
    pub agreement: Option<Estimate>,
    /// Those that vary within some task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<Measured>,
    /// Sorted by tag.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tagged>,
    /// For a pipeline, sorted by id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepShift>,
    /// Why it is `shifted` or `undecided`, in a few plain words each.
    pub reasons: Vec<String>,
    /// When undecided: about how many samples a task, on both sides, would settle it.
    pub samples_to_settle: Option<u32>,
    /// A result has these as fields of its own.
    #[serde(skip)]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub decision: Decision,
    pub evidence: Evidence,
    /// Strongest evidence first.
    pub moved: Vec<Moved>,
}

/// What a golden lets a check do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    /// The smallest shift that a check can rule out by its last look. Above the margin,
    /// a harmless edit will often be `undecided`.
    pub detectable: f64,
    /// About how many calls the check of a harmless edit takes.
    pub calls: u64,
    /// The most calls that a check can take, before any that settle the blame for a shift.
    pub most_calls: u64,
    /// Under `samples = "auto"`, where a deep golden would pay for itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deep: Option<DeepGolden>,
    /// Tasks whose two commonest outcomes are nearly as likely as each other.
    pub coin_tosses: Vec<String>,
}

/// What deepening a shallow golden would cost, and save.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeepGolden {
    /// For `record --samples`.
    pub samples: u32,
    /// The calls that this would take.
    pub golden_calls: u64,
    /// About how many calls a harmless check would take then.
    pub calls: u64,
    /// After so many checks, it has been the cheaper way.
    pub checks: u64,
}

impl Look {
    /// Whether the sides are deepened alike, in whole rounds.
    pub(super) fn is_of_even_sides(self) -> bool {
        matches!(self, Look::Shallow { .. } | Look::Paired { .. })
    }
}
