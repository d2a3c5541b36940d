//! The prose of each task on both sides, less the terms that `ignore` names.

use super::distance::SuiteSize;
use crate::measure::word_ids;
use crate::role::{ProseCounts, Settings, TermId, WORDING, split_part};
use crate::stats::comparison::Pair;

#[derive(Clone, Copy)]
pub struct ProseTask<'a> {
    pub id: &'a str,
    pub sides: [&'a ProseCounts; 2],
    /// The samples of each side. Neither is 0.
    pub sizes: [f64; 2],
}

impl ProseTask<'_> {
    /// How much noise a mean over its samples has, for a variance of 1.
    pub fn weight(&self) -> f64 {
        1.0 / self.sizes[0] + 1.0 / self.sizes[1]
    }
}

pub struct ProseSides<'a> {
    /// Those that have prose on both sides, by id.
    pub tasks: Vec<ProseTask<'a>>,
    pub suite: SuiteSize,
    ignored: Vec<TermId>,
}

impl<'a> ProseSides<'a> {
    pub fn of(pairs: &[Pair<'a>], settings: &Settings) -> Option<Self> {
        let task = |pair: &Pair<'a>| {
            let sides = [&pair.before.parts.prose, &pair.after.parts.prose];
            let sizes = sides.map(|it| f64::from(it.samples()));
            (!sizes.contains(&0.0)).then_some(ProseTask { id: pair.task, sides, sizes })
        };
        let mut tasks = Vec::from_iter(pairs.iter().filter_map(task));
        tasks.sort_by_key(|it| it.id);
        let named = settings.ignore.iter().map(|it| split_part(it)).filter(|it| it.0 == WORDING);
        let ignored = named.flat_map(|(_, term)| word_ids(term)).collect();
        (!tasks.is_empty()).then(|| ProseSides { tasks, suite: SuiteSize::of(pairs), ignored })
    }

    pub fn ignores(&self, term: TermId) -> bool {
        self.ignored.iter().any(|word| term.involves(*word))
    }

    /// Whether any deal of the samples differs from another.
    pub fn varies(&self) -> bool {
        let is_alike =
            |[a, b]: [&ProseCounts; 2]| a.counts.len() == 1 && a.counts.keys().eq(b.counts.keys());
        !self.tasks.iter().all(|it| is_alike(it.sides))
    }
}
