//! What one side's samples of a task have and the other's lack, among the measures that the gate compares.
//!
//! A mark is picked for looking different, so it steers a search and proves nothing.

use crate::gate::listed;
use crate::measure::{set_members, spellings};
use crate::role::{
    FIELDS, LAYOUT, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Observation, STEPS, Settings, Tally, TermId,
    VALUES, VERDICT, WORDING, members, split_part,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The length of a shorter reply says little.
const LONG_ENOUGH: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// A measure or a part has this value or member.
    Value {
        name: String,
        value: String,
    },
    Above {
        name: String,
        limit: f64,
    },
    /// The prose has half of these words or more.
    Words(Vec<(TermId, String)>),
}

/// A mark, and how well it tells the sides apart so far.
#[derive(Clone, Debug)]
pub struct Lead {
    pub mark: Mark,
    /// The side that has it: 0 before, or 1 after.
    pub side: usize,
    /// The difference between the sides' shares.
    pub gap: f64,
    /// The gap, less for the kinds of mark that often differ by chance.
    pub strength: f64,
}

/// How a role's samples are read for marks.
pub struct Marking<'a> {
    pub settings: &'a Settings,
    /// Words of the change. One of them in a reply is seldom chance.
    pub words: Vec<String>,
}

impl Marking<'_> {
    /// The strongest lead in the samples of one task.
    pub fn lead(&self, sides: [&[&Observation]; 2]) -> Option<Lead> {
        let mut leads = Vec::new();
        for side in [0, 1] {
            let (more, fewer) = (sides[side], sides[1 - side]);
            let marks = self.value_marks(more).into_iter().chain(self.number_marks(more, fewer));
            for (mark, weight) in marks.chain(self.word_mark(more, fewer)) {
                let gap =
                    share(more, |it| self.has(it, &mark)) - share(fewer, |it| self.has(it, &mark));
                leads.push(Lead { mark, side, gap, strength: gap * weight });
            }
        }
        leads
            .into_iter()
            .filter(|it| it.gap >= 0.5)
            .max_by(|a, b| a.strength.total_cmp(&b.strength))
    }

    pub fn has(&self, sample: &Observation, mark: &Mark) -> bool {
        match mark {
            Mark::Value { name, value } => {
                values(sample).any(|it| it == (name.as_str(), value.as_str()))
            }
            Mark::Above { name, limit } => number(sample, name).is_some_and(|it| it > *limit),
            Mark::Words(words) => {
                2 * words.iter().filter(|it| uses(sample, it.0)).count() >= words.len()
            }
        }
    }

    fn gates_part(&self, name: &str, sample: &Observation) -> bool {
        // Whether prose is gated depends on what else the sample has.
        let mut tally = Tally::default();
        if [WORDING, LAYOUT].contains(&split_part(name).0) {
            tally.add(sample.clone());
        }
        self.settings.gates_in(name, [&tally].into_iter())
    }

    fn value_marks(&self, samples: &[&Observation]) -> Vec<(Mark, f64)> {
        let mut found = BTreeSet::new();
        for sample in samples {
            found.extend(values(sample).filter(|&(name, value)| match name {
                VERDICT => true,
                STEPS | WORDING => false,
                FIELDS if self.settings.ignores_field(value) => false,
                _ => self.gates_part(name, sample),
            }));
        }
        let mark = |(name, value): (&str, &str)| {
            (
                Mark::Value { name: name.into(), value: value.into() },
                if name == VERDICT { 1.0 } else { 0.9 },
            )
        };
        found.into_iter().map(mark).collect()
    }

    fn number_marks(&self, more: &[&Observation], fewer: &[&Observation]) -> Vec<(Mark, f64)> {
        let settings = self.settings;
        let mut names = BTreeSet::new();
        for sample in more {
            let is_gated = |name: &&String| {
                *name != OUTPUT_TOKENS
                    && !settings.ignores(name)
                    && settings.gates(name)
                    && (*name == OUTPUT_CHARACTERS
                        || !settings.ignores_part(&format!("{VALUES}.{name}")))
            };
            names.extend(sample.numbers.keys().filter(is_gated));
            let parts = sample.parts.iter().flat_map(|it| it.numbers.keys());
            names.extend(parts.filter(|name| self.gates_part(name, sample)));
        }
        let mark = |name: &String| {
            let (high, low) = (median(more, name)?, median(fewer, name)?);
            let is_length = name == OUTPUT_CHARACTERS;
            let counts = !is_length || high >= LONG_ENOUGH || settings.gates_any_length();
            let mark = Mark::Above { name: name.clone(), limit: high.midpoint(low) };
            (counts && high - low > settings.numeric_margin * low.abs())
                .then_some((mark, if is_length { 0.6 } else { 0.8 }))
        };
        names.into_iter().filter_map(mark).collect()
    }

    fn word_mark(&self, more: &[&Observation], fewer: &[&Observation]) -> Option<(Mark, f64)> {
        let gated = more.iter().filter(|it| self.gates_part(WORDING, it));
        let prose = gated.filter_map(|it| it.parts.as_ref()?.prose.as_ref()).next()?;
        let tells = |word: TermId| {
            share(more, |it| uses(it, word)) - share(fewer, |it| uses(it, word)) > 0.6
        };
        let words = BTreeMap::from_iter(spellings(&prose.text, |it| it.is_word() && tells(it)));
        let is_gated =
            |it: &(TermId, String)| !self.settings.ignores_part(&format!("{WORDING}.{}", it.1));
        let (named, others): (Vec<_>, Vec<_>) =
            words.into_iter().filter(is_gated).partition(|it| self.words.contains(&it.1));
        if !named.is_empty() {
            return Some((Mark::Words(named), 0.85));
        }
        let weight = (3.0 * others.len() as f64 / prose.terms.words().len() as f64).min(0.7);
        (!others.is_empty()).then_some((Mark::Words(others), weight))
    }
}

/// Each category and each member of a set, with the name of its measure or part.
fn values(sample: &Observation) -> impl Iterator<Item = (&str, &str)> {
    let facets = sample
        .facets
        .iter()
        .flat_map(|(name, it)| set_members(it).map(move |it| (name.as_str(), it)));
    let parts = sample.parts.iter().flat_map(|it| &it.values);
    let parts = parts.flat_map(|(name, it)| members(it).map(move |it| (name.as_str(), it)));
    [(VERDICT, sample.outcome.as_str())].into_iter().chain(facets).chain(parts)
}

fn number(sample: &Observation, name: &str) -> Option<f64> {
    sample.numbers.get(name).or_else(|| sample.parts.as_ref()?.numbers.get(name)).copied()
}

fn median(samples: &[&Observation], name: &str) -> Option<f64> {
    let mut numbers: Vec<f64> = samples.iter().filter_map(|it| number(it, name)).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied()
}

fn uses(sample: &Observation, word: TermId) -> bool {
    sample.parts.iter().flat_map(|it| &it.prose).any(|it| it.terms.has(word))
}

fn share(samples: &[&Observation], has: impl Fn(&Observation) -> bool) -> f64 {
    samples.iter().filter(|it| has(it)).count() as f64 / samples.len().max(1) as f64
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Mark::Value { name, value } if name == VERDICT => write!(out, "`{value}`"),
            Mark::Value { name, value } => write!(out, "{name} {value}"),
            Mark::Above { name, limit } => {
                write!(out, "{name} above {}", (limit * 1e4).round() / 1e4)
            }
            Mark::Words(words) => write!(
                out,
                "{WORDING} with {}",
                listed(words.iter().map(|it| format!("`{}`", it.1)))
            ),
        }
    }
}
