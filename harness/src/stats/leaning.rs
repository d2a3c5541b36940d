//! Which way each task moved in a shift, so that a fresh sample can be counted as having moved or not.

use super::ids::numbers_of;
use super::wording::ProseMarks;
use super::{Comparison, Decision, DecisionRule, Hits, Look, Pair, PartShift, compare};
use crate::role::{TOOLS, Tally, is_under, members};
use std::collections::{BTreeMap, BTreeSet};

/// What a shift is followed by.
#[derive(Clone, Debug, PartialEq)]
pub enum Followed {
    Outcome,
    Facet(String),
    Number {
        name: String,
        rose: bool,
    },
    /// Each task by the first of these that moved in it.
    Parts {
        name: String,
        parts: Vec<PartShift>,
    },
}

/// What tells one task's new samples from its old ones.
#[derive(Clone, Debug)]
pub struct Leaning<'a> {
    pub task: &'a str,
    /// The outcomes, or the facet's values, that grew commoner. `None` is a reply without the facet.
    values: BTreeSet<Option<String>>,
    /// For a number, halfway between the sides.
    line: f64,
    rose: bool,
    /// The place of its part, where parts are followed.
    part: Option<usize>,
    prose: Option<ProseMarks>,
    /// How much commoner such samples grew.
    gap: f64,
}

impl Followed {
    /// The outcome where it shifted, and otherwise `tools` or the first measure that did.
    pub fn of(pairs: &[Pair], shift: &Comparison, rule: DecisionRule) -> Followed {
        let measures = shift.evidence.measures.iter();
        let shifted = measures.filter(|it| it.behavior == Some(Decision::Shifted));
        // A skipped tool also shortens the run, and says more than its length does.
        let Some(measure) = shifted.min_by_key(|it| it.name != TOOLS) else {
            return Followed::Outcome;
        };
        let bare = |tally: &Tally| Tally { outcomes: tally.outcomes.clone(), ..Tally::default() };
        let tallies: Vec<_> = pairs.iter().map(|it| (bare(it.before), bare(it.after))).collect();
        let outcomes = pairs.iter().zip(&tallies);
        let outcomes: Vec<Pair> =
            outcomes.map(|(it, (before, after))| Pair { before, after, ..*it }).collect();
        let name = measure.name.clone();
        match &measure.number {
            _ if compare(&outcomes, rule, Look::Only).decision == Decision::Shifted => {
                Followed::Outcome
            }
            _ if measure.parts.iter().any(|it| it.behavior.is_some()) => {
                let parts = measure.parts.iter().filter(|it| it.behavior.is_some());
                Followed::Parts { name, parts: parts.cloned().collect() }
            }
            Some(number) => Followed::Number { name, rose: number.estimate.change > 0.0 },
            None => Followed::Facet(name),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Followed::Outcome => "outcome",
            Followed::Facet(name)
            | Followed::Number { name, .. }
            | Followed::Parts { name, .. } => name,
        }
    }

    /// At `most` so many of the tasks that moved furthest, in the order of `pairs`.
    pub fn leanings<'a>(
        &self,
        pairs: &[Pair<'a>],
        shift: &Comparison,
        most: usize,
    ) -> Vec<Leaning<'a>> {
        let mut all: Vec<Leaning> = pairs.iter().map(|pair| self.leaning(pair)).collect();
        let moved: BTreeSet<&str> = shift.moved.iter().map(|it| it.task.as_str()).collect();
        if *self == Followed::Outcome && !moved.is_empty() {
            all.retain(|it| moved.contains(it.task));
        }
        let widest = all.iter().map(|it| it.gap).fold(0.0, f64::max);
        all.retain(|it| it.gap > 0.0 && it.gap >= widest / 3.0);
        // Evenly, since neighbours are often of one kind, and two causes may each move their own.
        let kept = most.min(all.len());
        (0..kept).map(|at| all[at * all.len() / kept].clone()).collect()
    }

    /// How many of a task's samples moved the way of the shift.
    pub fn hits(&self, leaning: &Leaning, tally: &Tally) -> Hits {
        let part = leaning.part.map(|at| &self.parts()[at]);
        let hits = if let Some(marks) = &leaning.prose {
            marks.hits(&tally.parts)
        } else if matches!(self, Followed::Number { .. }) || part.is_some_and(|it| it.is_number) {
            let is_past =
                |it: &&f64| if leaning.rose { **it > leaning.line } else { **it < leaning.line };
            self.numbers(part, tally).iter().filter(is_past).count() as u32
        } else {
            let counts = self.counts(part, tally);
            leaning.values.iter().filter_map(|value| counts.get(value)).sum()
        };
        Hits { hits, samples: tally.samples() }
    }

    fn parts(&self) -> &[PartShift] {
        if let Followed::Parts { parts, .. } = self { parts } else { &[] }
    }

    fn leaning<'a>(&self, pair: &Pair<'a>) -> Leaning<'a> {
        let place =
            self.parts().iter().position(|it| it.tasks.iter().any(|it| it.task == pair.task));
        let part = place.map(|at| &self.parts()[at]);
        let (before, mut after) = (self.counts(part, pair.before), self.counts(part, pair.after));
        let share = |hits, tally: &Tally| Hits { hits, samples: tally.samples() }.share();
        after.retain(|value, count| {
            share(*count, pair.after) > share(before.get(value).copied().unwrap_or(0), pair.before)
        });
        let [old, new] = [pair.before, pair.after].map(|tally| {
            let sorted = self.numbers(part, tally);
            sorted.get(sorted.len() / 2).copied().unwrap_or(0.0)
        });
        let rose = if let Followed::Number { rose, .. } = self { *rose } else { new > old };
        let (values, line) = (after.into_keys().collect(), old.midpoint(new));
        let prose = part.and_then(|it| ProseMarks::of(self.name(), it, pair));
        let leaning = Leaning { task: pair.task, values, line, rose, part: place, prose, gap: 0.0 };
        let gap =
            self.hits(&leaning, pair.after).share() - self.hits(&leaning, pair.before).share();
        Leaning { gap, ..leaning }
    }

    fn numbers<'t>(&self, part: Option<&PartShift>, tally: &'t Tally) -> &'t [f64] {
        let name = part.map_or(self.name(), |it| &it.name);
        tally.numbers.get(name).map_or(numbers_of(tally, name), Vec::as_slice)
    }

    fn counts(&self, part: Option<&PartShift>, tally: &Tally) -> BTreeMap<Option<String>, u32> {
        let named = match (self, part) {
            (Followed::Outcome, _) => Some(&tally.outcomes),
            (_, Some(it)) => {
                tally.parts.values.get(if is_under(&it.name, TOOLS) { TOOLS } else { &it.name })
            }
            _ => tally.facets.get(self.name()),
        };
        let mut counts: BTreeMap<_, u32> = BTreeMap::new();
        for (value, count) in named.into_iter().flatten() {
            let value = match part.and_then(|it| it.member.as_ref()) {
                Some(member) if members(value).any(|it| it == member) => member,
                Some(_) => continue,
                None => value,
            };
            *counts.entry(Some(value.clone())).or_default() += count;
        }
        let rest = tally.samples().saturating_sub(counts.values().sum());
        counts.insert(None, rest);
        counts
    }
}
