//! What `probe` found.

use crate::error::Exit;
use crate::gate::{Answer, Block, Detail, RoleResult, TypicalReply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Edit,
    Unedited,
    FirstSuite,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Probe {
    pub mode: Mode,
    /// The carrier that wrote the tasks.
    pub writer: String,
    /// The most calls that the search could take, the writer's included.
    pub budget: u64,
    /// How many usable tasks the writer gave.
    pub written: usize,
    pub skipped: Skipped,
    /// The inputs on which the two definitions differ.
    pub confirmed: Vec<Difference>,
    /// How many more seemed to differ, and were not confirmed.
    pub unconfirmed: usize,
    /// With no edit, what came of deleting each part.
    pub parts: Vec<PromptPart>,
    /// The labels that no task reaches.
    pub unreached: Vec<String>,
    /// The ids of the tasks that were kept.
    pub kept: Vec<String>,
}

/// The writer's output that was of no use. A reply that holds no list of tasks counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Skipped {
    pub malformed: usize,
    pub repeated: usize,
    /// Too long, or past twice the number that was asked for.
    pub oversized: usize,
}

/// An input on which fresh samples of two definitions differ.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub task: String,
    pub input: String,
    /// What one side's replies have and the other's lack.
    pub mark: String,
    /// Of each side.
    pub samples: u32,
    /// How many samples had the mark, before and after.
    pub marked: [u32; 2],
    /// The chance of so large a difference, had the definitions been alike.
    pub p: f64,
    pub before: TypicalReply,
    pub after: TypicalReply,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// A task noticed that it was deleted.
    Guarded,
    /// Every task was tried, and none noticed.
    Unguarded,
    /// The budget ran out first.
    #[default]
    Unsettled,
    /// The template does not work without it.
    Inseparable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PromptPart {
    /// `prompt`, `examples`, `tools`, or a catalog's `entry`.
    pub part: String,
    /// The lines of the prompt, or the entry's name.
    pub text: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub guard: Guard,
    /// The suite's task that noticed.
    pub guarded_by: Option<String>,
    /// Inputs of the writer's that would notice. Their `after` is without the part.
    pub would_notice: Vec<Difference>,
}

impl Detail for Probe {
    const KEY: &'static str = "probe";
}

/// What an edit that passed has added, and no task comes near.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Untested {
    pub words: Vec<String>,
    /// The command that looks further.
    pub next: String,
}

impl Detail for Untested {
    const KEY: &'static str = "untested";
}

/// The tasks that `probe` kept, as rows of a task file. They make its JSON output one too.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct KeptTasks(pub Vec<Map<String, Value>>);

impl Answer for KeptTasks {
    fn key(&self) -> &'static str {
        "tasks"
    }

    fn blocks(&self) -> Vec<Block> {
        Vec::new()
    }
}

/// A search that finds nothing has not decided anything, and has not failed either.
pub fn exit(result: &RoleResult) -> Exit {
    if result.breaks_a_rule() { Exit::RuleBroken } else { Exit::Passed }
}
