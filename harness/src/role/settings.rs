//! A suite's gate settings.

use super::parts::{
    ARGUMENTS, INPUT_TOKENS, LAYOUT, MEANING, MODEL_CALLS, TOOL_ORDER, TOOLS, VALUES, WORDING,
    is_under, split_part,
};
use super::tally::{FIELDS, FORM, OUTPUT_CHARACTERS, OUTPUT_TOKENS, SCHEMA, Tally};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const NUMERIC_MARGIN: f64 = 0.25;

/// The outcome's name among the measures.
pub const VERDICT: &str = "verdict";
/// In the order that a result lists them.
pub const MEASURE_NAMES: &[&str] = &[
    VERDICT,
    FORM,
    SCHEMA,
    FIELDS,
    VALUES,
    TOOLS,
    TOOL_ORDER,
    ARGUMENTS,
    super::team::ROUNDS,
    MODEL_CALLS,
    WORDING,
    MEANING,
    LAYOUT,
    OUTPUT_TOKENS,
    OUTPUT_CHARACTERS,
    INPUT_TOKENS,
];
/// Those that are gated only where `also` names them.
const ON_REQUEST: &[&str] = &[MEANING, INPUT_TOKENS];
/// Those that are so in a role with labels, where prose is beside the point.
const OF_PROSE: &[&str] = &[WORDING, LAYOUT];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The size of shift that must not pass.
    pub margin: f64,
    /// How often a run may say `shifted` when nothing changed.
    pub false_alarms: f64,
    /// The depth of a golden, and the most rounds a check takes.
    pub samples: u32,
    /// Whether `samples` was `"auto"`: a golden is shallow, and a check deepens both sides. All else goes by the usual number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_auto: bool,
    /// The relative change in a number that must not pass.
    #[serde(skip_serializing_if = "is_default_numeric_margin")]
    pub numeric_margin: f64,
    /// Measures that are reported, and not gated.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ignore: BTreeSet<String>,
    /// Measures to gate that are otherwise only reported.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub also: BTreeSet<String>,
    /// Whether typical replies are kept beside the golden. It has no say in a decision, and so none in a hash.
    #[serde(skip)]
    pub keep_replies: Option<bool>,
    /// The carrier that embeds replies for `meaning`. The counts say which model made them, so it is in no hash.
    #[serde(skip)]
    pub embedder: Option<String>,
}

fn is_default_numeric_margin(margin: &f64) -> bool {
    *margin == NUMERIC_MARGIN
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            margin: 0.10,
            false_alarms: 0.01,
            samples: 20,
            is_auto: false,
            numeric_margin: NUMERIC_MARGIN,
            ignore: BTreeSet::new(),
            also: BTreeSet::new(),
            keep_replies: None,
            embedder: None,
        }
    }
}

impl Settings {
    /// More than any task of a sound golden has.
    pub const MOST_SAMPLES: u32 = 1_000_000;

    /// Either name of a reply's length stands for both, since the carrier picks the unit.
    pub fn ignores(&self, measure: &str) -> bool {
        let lengths = [OUTPUT_TOKENS, OUTPUT_CHARACTERS];
        self.ignore.contains(measure)
            || lengths.contains(&measure) && lengths.iter().any(|it| self.ignore.contains(*it))
    }

    /// Whether `ignore` has a part's name, or a path that the part lies under. A field or an
    /// argument may be named without its measure and tool, and a tool's order by that tool.
    pub fn ignores_part(&self, name: &str) -> bool {
        let (measure, path) = split_part(name);
        let after_tool = path.split_once('.').map_or("", |(_, rest)| rest);
        self.ignore.iter().any(|entry| {
            let is_bare = !entry.is_empty() && !MEASURE_NAMES.contains(&entry.as_str());
            is_under(name, entry)
                || match measure {
                    VALUES => is_bare && is_under(path, entry),
                    ARGUMENTS => is_bare && is_under(after_tool, entry),
                    TOOL_ORDER => split_part(entry) == (TOOL_ORDER, after_tool),
                    _ => false,
                }
        })
    }

    /// Whether it does not count that a reply has the field at `path`.
    pub fn ignores_field(&self, path: &str) -> bool {
        let mut entries = self.ignore.iter().map(|entry| split_part(entry));
        entries.any(
            |it| matches!(it, (FIELDS | VALUES, own) if !own.is_empty() && is_under(path, own)),
        )
    }

    /// Whether a measure with parts, or a part of one, is gated.
    pub fn gates(&self, name: &str) -> bool {
        let measure = split_part(name).0;
        !self.ignores_part(name) && (!ON_REQUEST.contains(&measure) || self.also.contains(measure))
    }

    /// The same, in the role that these are the counts of.
    pub fn gates_in<'a>(&self, name: &str, mut tallies: impl Iterator<Item = &'a Tally>) -> bool {
        let measure = split_part(name).0;
        self.gates(name)
            && (!OF_PROSE.contains(&measure)
                || self.also.contains(measure)
                || tallies.any(Tally::is_free_text))
    }

    /// Drops the terms and embeddings of prose that is not gated, which would be most of a golden. A step's never is.
    pub fn drop_ungated_prose(&self, tallies: &mut [&mut Tally]) {
        let is_gated =
            self.gates(MEANING) || self.gates_in(WORDING, tallies.iter().map(|it| &**it));
        for tally in tallies {
            tally.steps.values_mut().for_each(|step| step.parts.prose = Default::default());
            if !self.gates(MEANING) {
                tally.parts.meaning = Default::default();
            }
            if !is_gated {
                tally.parts.prose = Default::default();
            }
        }
    }

    /// Whether the length of even a short reply is gated.
    pub fn gates_any_length(&self) -> bool {
        self.also.contains(OUTPUT_TOKENS) || self.also.contains(OUTPUT_CHARACTERS)
    }

    /// The first setting that is out of its range.
    pub fn flaw(&self) -> Option<Flaw> {
        let flaw = |key, range, remedy| Some(Flaw { key, range, remedy });
        if !(self.margin > 0.0 && self.margin < 1.0) {
            flaw("margin", "above 0 and below 1", "it is a share: write 0.10 for 10%")
        } else if !(1e-4..=0.5).contains(&self.false_alarms) {
            flaw("false_alarms", "from 0.0001 to 0.5", "it is a share: write 0.01 for 1%")
        } else if !(1..=10_000).contains(&self.samples) {
            flaw(
                "samples",
                "from 1 to 10000",
                "20 suits most roles, and \"auto\" draws only as many as a check needs",
            )
        } else if !(self.numeric_margin > 0.0 && self.numeric_margin < 10.0) {
            flaw("numeric_margin", "above 0 and below 10", "it is a share: write 0.25 for 25%")
        } else if !self.also.iter().all(|name| MEASURE_NAMES.contains(&name.as_str())) {
            flaw("also", "a list of measures", "write, for one, also = [\"input_tokens\"]")
        } else {
            None
        }
    }
}

pub struct Flaw {
    pub key: &'static str,
    range: &'static str,
    pub remedy: &'static str,
}

impl Flaw {
    pub fn message(&self) -> String {
        format!("`{}` must be {}", self.key, self.range)
    }
}
