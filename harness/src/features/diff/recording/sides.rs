//! A recording once it is read.

use crate::measure::Reading;
use crate::role::Observation;
use crate::role::Tally;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// The tasks that have at least one outcome.
    pub tasks: BTreeMap<String, RecordedTask>,
    /// The samples of each value of the `run` column, sorted. Empty without that column.
    pub runs: BTreeMap<String, Vec<RunSample>>,
    /// The samples that have a `run` or a `group`.
    pub rows: Vec<BatchedRow>,
    /// How many rows are failed calls. They are in no tally.
    pub failed_calls: usize,
    /// The tasks whose every call failed or was cached. They are missing evidence, and not in `tasks`.
    pub unanswered: BTreeSet<String>,
    /// How many rows were served from a cache. They are in no tally either.
    pub cached: usize,
    /// Where the outcomes are another tool's scores and not verdicts, which scores.
    pub scores: Option<&'static str>,
    /// Whether some reply came with no verdict, and was read as free text.
    pub has_free_text: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedTask {
    pub tally: Tally,
    pub expected: Option<String>,
    pub tags: Vec<String>,
    pub critical: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunSample {
    pub task: Arc<str>,
    pub outcome: Arc<str>,
}

/// A sample, with what says which others it was drawn with.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchedRow {
    pub task: Arc<str>,
    pub run: Option<Arc<str>>,
    pub group: Option<Arc<str>>,
    pub observation: Arc<Observation>,
}

/// Two recordings that spell each outcome alike. What either says of a task applies to both.
#[derive(Clone, Debug, PartialEq)]
pub struct Sides {
    pub before: Recording,
    pub after: Recording,
}

/// How a row becomes an outcome.
#[derive(Clone, Copy, Default)]
pub struct Verdicts<'a> {
    /// How outcomes are spelled. Empty allows any.
    pub labels: &'a [String],
    /// Reads each row's reply. Without it, the row's own verdict or score counts.
    pub reading: Option<&'a Reading<'a>>,
    /// Among stamped artifacts, the role whose own count.
    pub role: Option<&'a str>,
}
