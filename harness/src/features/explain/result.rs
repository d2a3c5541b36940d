//! What `explain` found.

use crate::error::Exit;
use crate::gate::{Behavior, Detail, GoldenReplay, RoleResult};
use crate::stats::Interval;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One part of a change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cause {
    /// `prompt`, `examples`, `model`, `temperature` and so on.
    pub part: String,
    pub before: Value,
    pub after: Value,
    /// Where a hunk of the prompt, or the first of one file's code, now stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The entry of a catalog that it is, or whose description it is a sentence of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// The step whose member it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// In a cause of several parts, how often replies moved under the others alone, if those can be replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without: Option<Interval>,
}

impl Cause {
    pub fn new(part: &str, before: Value, after: Value) -> Self {
        Cause { part: part.into(), before, after, ..Cause::default() }
    }
}

/// How a cause was looked for. Each share is of fresh samples of `tasks` that moved the way of the shift.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explanation {
    /// How many the change has.
    pub parts: usize,
    pub tasks: Vec<String>,
    /// `outcome`, or the name of the measure that was followed.
    pub measure: String,
    /// The share under no part, the cause, and every part.
    pub none: Option<Interval>,
    pub cause: Option<Interval>,
    pub all: Option<Interval>,
    /// Where no cause was proven, the parts that the search had come down to.
    pub suspects: Vec<Cause>,
    /// An agent's edited files, where no replay can put them back.
    pub code: Vec<String>,
    /// The search may cost what a golden of this depth does.
    pub samples: u32,
}

/// The guilty parts of the change. Empty where none is proven.
impl Detail for Vec<Cause> {
    const KEY: &'static str = "cause";
}

impl Detail for Explanation {
    const KEY: &'static str = "explanation";
}

/// A shift that the search can blame neither on a part of the change nor on the carrier is undecided.
pub fn exit(result: &RoleResult) -> Exit {
    let is_unexplained = result.behavior == Behavior::Shifted
        && result.details.has::<Explanation>()
        && result.details.get::<Vec<Cause>>().is_none_or(|it| it.is_empty())
        && result.golden_replay != Some(GoldenReplay::Moved);
    result.usual_exit().worst(if is_unexplained { Exit::Undecided } else { Exit::Passed })
}
