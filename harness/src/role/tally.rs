//! What the samples of one task came to.

use super::parts::{PartCounts, SampleParts, WORDING, marker};
use super::{histograms, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const UNREADABLE: &str = "(unreadable)";
pub const REFUSED: &str = "(refused)";
pub const TRUNCATED: &str = "(truncated)";
/// The outcome of every whole reply of a role that has no labels.
pub const ANSWERED: &str = "(answered)";
/// The numeric measure that every reply with a token count has.
pub const OUTPUT_TOKENS: &str = "output_tokens";
/// The length of any reply. It is compared where tokens cannot be.
pub const OUTPUT_CHARACTERS: &str = "output_characters";
/// The facets: how a reply holds its JSON, which fields that has, and whether it fits the schema.
pub const FORM: &str = "form";
pub const FIELDS: &str = "fields";
pub const SCHEMA: &str = "schema";
/// The form of a reply that holds no JSON but a tool call's arguments.
pub const TOOL_CALL: &str = "tool call";

/// One sample, scored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub outcome: String,
    /// Other things that a reply is one of several of: a facet's name, to its value.
    pub facets: BTreeMap<String, String>,
    /// Numeric measures by name. All are finite.
    pub numbers: BTreeMap<String, f64>,
    /// `None` where no reply was read.
    pub parts: Option<SampleParts>,
    /// In a pipeline, what each step came to, by its id.
    pub steps: BTreeMap<String, Observation>,
}

impl Observation {
    pub fn of(outcome: impl Into<String>) -> Self {
        Observation { outcome: outcome.into(), ..Observation::default() }
    }
}

/// Counts of one task's samples. It does not depend on the order in which they came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub outcomes: BTreeMap<String, u32>,
    /// For each facet, how many samples had each value. The rest had none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub facets: BTreeMap<String, BTreeMap<String, u32>>,
    /// For each numeric measure, its values in rising order.
    #[serde(default, skip_serializing_if = "is_default", with = "histograms")]
    pub numbers: BTreeMap<String, Vec<f64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: PartCounts,
    /// In a pipeline, the same for each step, by its id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: BTreeMap<String, Tally>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: Lost,
}

/// Attempts that failed for a reason which may depend on the reply, and were tried again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lost {
    pub attempts: u32,
    /// The samples that stand in for them.
    pub samples: u32,
}

impl Lost {
    pub fn of_sample(attempts: u32) -> Lost {
        Lost { attempts, samples: attempts.min(1) }
    }

    pub fn in_all<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Lost {
        let mut all = Lost::default();
        tallies.into_iter().for_each(|tally| all += tally.lost);
        all
    }
}

impl std::ops::AddAssign for Lost {
    fn add_assign(&mut self, other: Lost) {
        self.attempts = self.attempts.saturating_add(other.attempts);
        self.samples = self.samples.saturating_add(other.samples);
    }
}

impl Tally {
    /// A tally of outcomes alone.
    pub fn of<'a>(counts: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let counts = counts.into_iter().filter(|&(_, count)| count > 0);
        let outcomes = counts.map(|(outcome, count)| (outcome.to_owned(), count)).collect();
        Tally { outcomes, ..Tally::default() }
    }

    pub fn samples(&self) -> u32 {
        self.outcomes.values().sum()
    }

    pub fn share(&self, outcome: &str) -> f64 {
        f64::from(self.outcomes.get(outcome).copied().unwrap_or(0))
            / f64::from(self.samples().max(1))
    }

    /// Whether its replies were measured by a release that read no parts.
    pub fn lacks_parts(&self) -> bool {
        self.parts.samples == 0 && !(self.numbers.is_empty() && self.facets.is_empty())
    }

    /// Whether its replies held prose whose terms were not kept, since nothing gated them then.
    pub fn lacks_prose(&self) -> bool {
        self.parts.having(WORDING) > self.parts.prose.samples()
    }

    /// Whether its replies held prose that was not embedded.
    pub fn lacks_meaning(&self) -> bool {
        self.parts.having(WORDING) > self.parts.meaning.samples()
    }

    /// Whether it is of a role that has no labels of its own, so that what it writes is its answer.
    pub fn is_free_text(&self) -> bool {
        let prose = self.parts.values.get(WORDING);
        self.outcomes.contains_key(ANSWERED)
            || prose.is_some_and(|it| it.contains_key(marker::JUDGED_TEXT))
    }

    /// The first by name, of those that tie.
    pub fn commonest(&self) -> Option<&String> {
        self.outcomes.iter().rev().max_by_key(|(_, count)| **count).map(|(outcome, _)| outcome)
    }

    /// Adds the samples of `other`.
    pub fn absorb(&mut self, other: &Tally) {
        let add = |all: &mut BTreeMap<String, u32>, more: &BTreeMap<String, u32>| {
            more.iter().for_each(|(value, count)| *all.entry(value.clone()).or_default() += count)
        };
        add(&mut self.outcomes, &other.outcomes);
        self.lost += other.lost;
        self.parts.absorb(&other.parts);
        for (facet, values) in &other.facets {
            add(self.facets.entry(facet.clone()).or_default(), values);
        }
        for (name, numbers) in &other.numbers {
            let sorted = self.numbers.entry(name.clone()).or_default();
            sorted.extend(numbers);
            sorted.sort_by(f64::total_cmp);
        }
        for (id, step) in &other.steps {
            self.steps.entry(id.clone()).or_default().absorb(step);
        }
    }

    pub fn add(&mut self, observation: Observation) {
        *self.outcomes.entry(observation.outcome).or_default() += 1;
        if let Some(parts) = observation.parts {
            self.parts.add(parts);
        }
        for (facet, value) in observation.facets {
            *self.facets.entry(facet).or_default().entry(value).or_default() += 1;
        }
        for (name, number) in observation.numbers {
            let sorted = self.numbers.entry(name).or_default();
            sorted.insert(sorted.partition_point(|&other| other <= number), number);
        }
        for (id, step) in observation.steps {
            self.steps.entry(id).or_default().add(step);
        }
    }
}
