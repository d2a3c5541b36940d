//! What the measures that have named parts found: in one sample, and counted over a task's.
//!
//! A part's name is its measure's, then a path, as in `arguments.refund.amount`. Its value in a
//! sample is a set, which mostly has one member.

use super::meaning::MeaningCounts;
use super::wording::{Prose, ProseCounts};
use super::{histograms, is_default};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const VALUES: &str = "values";
pub const TOOLS: &str = "tools";
pub const TOOL_ORDER: &str = "tool_order";
pub const ARGUMENTS: &str = "arguments";
pub const MODEL_CALLS: &str = "model_calls";
pub const INPUT_TOKENS: &str = "input_tokens";
pub const WORDING: &str = "wording";
pub const MEANING: &str = "meaning";
/// Each of several judges is a measure under this, as `judge.tone` is.
pub const JUDGE: &str = "judge";
pub const LAYOUT: &str = "layout";
/// The tools that a sample called, a step a line. Reports show it, and nothing compares it.
pub const STEPS: &str = "steps";

/// What stands for a value that is not kept. Text that is kept is in single quotes.
pub mod marker {
    pub const LIST: &str = "(list)";
    pub const OBJECT: &str = "(object)";
    pub const TEXT: &str = "(text)";
    pub const LONG_TEXT: &str = "(long text)";
    /// Prose that is a role's whole answer, though a judge gives it a label.
    pub const JUDGED_TEXT: &str = "(judged text)";
    pub const TIME_TEXT: &str = "(time)";
    pub const NUMBER: &str = "(number)";
    pub const RANDOM_NUMBER: &str = "(random number)";
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SampleParts {
    /// Each has its members on a line each.
    pub values: BTreeMap<String, String>,
    pub numbers: BTreeMap<String, f64>,
    pub prose: Option<Prose>,
    pub meaning: MeaningCounts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartCounts {
    /// How many samples were read for parts. Those of a golden from an earlier release were not.
    pub samples: u32,
    /// For each part, how many samples had each value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: BTreeMap<String, BTreeMap<String, u32>>,
    /// For each numeric part, its values in rising order.
    #[serde(default, skip_serializing_if = "is_default", with = "histograms")]
    pub numbers: BTreeMap<String, Vec<f64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prose: ProseCounts,
    #[serde(default, skip_serializing_if = "is_default")]
    pub meaning: MeaningCounts,
}

impl PartCounts {
    pub fn add(&mut self, sample: SampleParts) {
        self.samples += 1;
        if let Some(prose) = sample.prose {
            self.prose.add(prose);
        }
        self.meaning.absorb(&sample.meaning);
        for (name, value) in sample.values {
            *self.values.entry(name).or_default().entry(value).or_default() += 1;
        }
        for (name, number) in sample.numbers {
            let sorted = self.numbers.entry(name).or_default();
            sorted.insert(sorted.partition_point(|&other| other <= number), number);
        }
    }

    pub fn absorb(&mut self, other: &PartCounts) {
        self.samples += other.samples;
        self.prose.absorb(&other.prose);
        self.meaning.absorb(&other.meaning);
        for (name, counts) in &other.values {
            let own = self.values.entry(name.clone()).or_default();
            counts
                .iter()
                .for_each(|(value, count)| *own.entry(value.clone()).or_default() += count);
        }
        for (name, numbers) in &other.numbers {
            let sorted = self.numbers.entry(name.clone()).or_default();
            sorted.extend(numbers);
            sorted.sort_by(f64::total_cmp);
        }
    }

    /// How many samples have a value of a part.
    pub fn having(&self, name: &str) -> u32 {
        self.values.get(name).map_or(0, |counts| counts.values().sum())
    }

    /// Whether no part is in more samples than there are, nor those more than `most`.
    pub fn is_possible(&self, most: u32) -> bool {
        let total =
            |counts: &BTreeMap<String, u32>| counts.values().map(|&it| u64::from(it)).sum::<u64>();
        self.samples <= most
            && self.prose.samples().max(self.meaning.samples()) <= self.samples
            && self.values.values().all(|it| total(it) <= self.samples.into())
    }
}

pub fn members(value: &str) -> std::str::Lines<'_> {
    value.lines()
}

pub fn set_of<Member: AsRef<str>>(members: &BTreeSet<Member>) -> String {
    Vec::from_iter(members.iter().map(AsRef::as_ref)).join("\n")
}

/// A part's measure, and its path under that.
pub fn split_part(name: &str) -> (&str, &str) {
    let (measure, path) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
    (measure, path.strip_prefix('.').unwrap_or(path))
}

/// The measure that a part counts towards in a result.
pub fn measure_of(name: &str) -> &str {
    match split_part(name).0 {
        JUDGE => name,
        measure => measure,
    }
}

/// Whether `name` is `prefix`, or a path under it.
pub fn is_under(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The member of `tools` that a sample has if it called `tool` at least so many times.
pub fn called(tool: &str, times: usize) -> String {
    if times == 1 { tool.into() } else { format!("{tool} ×{times}") }
}

/// The tool that such a member names, and the number of calls if that is more than one.
pub fn tool_of(member: &str) -> (&str, Option<&str>) {
    member.rsplit_once(" ×").map_or((member, None), |(tool, times)| (tool, Some(times)))
}
