//! What tells a task's new prose from its old, so that a fresh sample can be counted as having moved or not.

use crate::role::{MEANING, MeaningCounts, PartCounts, ProseCounts, TermId, TermSet, WORDING};
use crate::stats::comparison::{Pair, PartShift};
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub enum ProseMarks {
    Wording(WordingMarks),
    /// The golden's replies, and halfway between the likeness that each side has with them.
    Meaning(MeaningCounts, f64),
}

impl ProseMarks {
    /// `None` unless `measure` is one of prose.
    pub fn of(measure: &str, part: &PartShift, pair: &Pair) -> Option<Self> {
        let (before, after) = (&pair.before.parts, &pair.after.parts);
        let likeness = |side: &MeaningCounts| {
            let each = side
                .counts
                .iter()
                .map(|(it, &count)| f64::from(count) * before.meaning.likeness(it));
            each.sum::<f64>() / f64::from(side.samples().max(1))
        };
        match measure {
            WORDING => {
                Some(Self::Wording(WordingMarks::of(part.term, &before.prose, &after.prose)))
            }
            MEANING => {
                let line = likeness(&before.meaning).midpoint(likeness(&after.meaning));
                Some(Self::Meaning(before.meaning.clone(), line))
            }
            _ => None,
        }
    }

    pub fn hits(&self, parts: &PartCounts) -> u32 {
        match self {
            Self::Wording(marks) => marks.hits(&parts.prose),
            Self::Meaning(golden, line) => {
                let counts = parts.meaning.counts.iter();
                counts.filter(|it| golden.likeness(it.0) < *line).map(|it| it.1).sum()
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct WordingMarks {
    terms: Vec<TermId>,
    /// Halfway between how many of them a reply has on each side.
    line: f64,
    rose: bool,
}

impl WordingMarks {
    /// By the `term` that moved, or else by the golden's usual words that the later side lost.
    fn of(term: Option<TermId>, before: &ProseCounts, after: &ProseCounts) -> Self {
        let share = |side: &ProseCounts, term| {
            f64::from(side.having(term)) / f64::from(side.samples().max(1))
        };
        let lost = || {
            let words = BTreeSet::from_iter(before.counts.keys().flat_map(TermSet::words).copied());
            let is_lost =
                |it: &TermId| share(before, *it) >= 0.5 && share(after, *it) < share(before, *it);
            words.into_iter().filter(is_lost).collect()
        };
        let terms: Vec<TermId> = term.map_or_else(lost, |it| vec![it]);
        let [old, new] =
            [before, after].map(|side| terms.iter().map(|it| share(side, *it)).sum::<f64>());
        let line = if term.is_some() { 0.5 } else { old.midpoint(new) };
        WordingMarks { terms, line, rose: new > old }
    }

    fn hits(&self, prose: &ProseCounts) -> u32 {
        let has_moved = |set: &TermSet| {
            let count = self.terms.iter().filter(|it| set.has(**it)).count() as f64;
            if self.rose { count > self.line } else { count < self.line }
        };
        prose.counts.iter().filter(|it| has_moved(it.0)).map(|it| it.1).sum()
    }
}
