//! The parts of a result that show single tasks.

use crate::stats::Pair;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One task's outcomes on both sides, moved or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskOutcomes {
    pub task: String,
    pub before: BTreeMap<String, u32>,
    pub after: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

impl From<&Pair<'_>> for TaskOutcomes {
    fn from(pair: &Pair) -> Self {
        TaskOutcomes {
            task: pair.task.into(),
            before: pair.before.outcomes.clone(),
            after: pair.after.outcomes.clone(),
            expected: pair.expected.map(String::from),
            tags: pair.tags.into(),
        }
    }
}

/// A moved task, with a typical reply from each side that has one to hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replies {
    pub task: String,
    pub input: String,
    pub before: Option<TypicalReply>,
    pub after: Option<TypicalReply>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypicalReply {
    pub outcome: String,
    pub text: String,
}

/// As much of a task or a reply as a result holds.
pub fn excerpt(text: &str) -> String {
    const MOST_BYTES: usize = 2000;
    match text.len() > MOST_BYTES {
        true => format!("{}…", &text[..text.floor_char_boundary(MOST_BYTES)]),
        false => text.into(),
    }
}

/// What the golden's own definition did when it was replayed beside the edit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", tag = "found", content = "why")]
#[schemars(extend("type" = "object", "properties" = {}))]
pub enum GoldenReplay {
    Held,
    Moved,
    Both,
    Undecided,
    Failed(String),
}

/// What it would take to go on from an undecided check.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoingOn {
    /// The samples a task that the check came to.
    pub from: u32,
    /// For `check --samples`: about how many would settle it.
    pub samples: u32,
    /// The most calls that this adds.
    pub calls: u64,
    /// Their cost in dollars, where there are prices.
    pub cost: Option<f64>,
}

impl GoingOn {
    pub const MOST_SAMPLES: u32 = 10_000;
}
