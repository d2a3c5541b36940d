//! Tasks as tables of counts, in an order that depends on the counts alone.

use super::Pair;
use std::collections::{BTreeMap, BTreeSet};

/// For each value, how many samples have it before and after.
pub type Counts<Value> = BTreeMap<Value, [u32; 2]>;

/// One outcome of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OutcomeCounts {
    /// An index into `Tables::outcomes`.
    pub outcome: usize,
    pub before: u32,
    pub after: u32,
    /// Whether this is the task's `expected`.
    pub correct: bool,
}

impl OutcomeCounts {
    pub fn pooled(&self) -> u64 {
        u64::from(self.before) + u64::from(self.after)
    }
}

/// One task, with a cell for each outcome that it had.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskTable<'a> {
    pub cells: Vec<OutcomeCounts>,
    pub has_expected: bool,
    pub is_critical: bool,
    /// Samples on each side.
    pub before: u32,
    pub after: u32,
    /// On each side, the samples that stand in for a lost attempt.
    pub redrawn: [u32; 2],
    /// Last, so that a name orders only tables that are otherwise equal.
    pub task: &'a str,
}

impl<'a> TaskTable<'a> {
    /// A table of another measure than the outcome.
    pub fn of_counts(task: &'a str, counts: impl IntoIterator<Item = (usize, [u32; 2])>) -> Self {
        let cell = |(outcome, [before, after]): (_, [u32; 2])| OutcomeCounts {
            outcome,
            before,
            after,
            correct: false,
        };
        let cells: Vec<OutcomeCounts> =
            counts.into_iter().map(cell).filter(|it| it.pooled() > 0).collect();
        TaskTable {
            before: cells.iter().map(|cell| cell.before).sum(),
            after: cells.iter().map(|cell| cell.after).sum(),
            cells,
            has_expected: false,
            is_critical: false,
            redrawn: [0, 0],
            task,
        }
    }

    pub fn pooled(&self) -> u64 {
        u64::from(self.before) + u64::from(self.after)
    }

    /// The cell's share of the samples of both sides together.
    pub fn share(&self, cell: &OutcomeCounts) -> f64 {
        cell.pooled() as f64 / self.pooled() as f64
    }

    /// The cell's share of the candidate's samples, less its share of the golden's.
    pub fn change(&self, cell: &OutcomeCounts) -> f64 {
        f64::from(cell.after) / f64::from(self.after)
            - f64::from(cell.before) / f64::from(self.before)
    }

    pub fn smaller_side(&self) -> u32 {
        self.before.min(self.after)
    }

    /// Whether the two sides share no outcome.
    pub fn is_disjoint(&self) -> bool {
        self.smaller_side() > 1 && self.cells.iter().all(|it| it.before == 0 || it.after == 0)
    }

    pub fn is_unanimous(&self) -> bool {
        self.cells.len() < 2
    }
}

#[derive(Clone)]
pub struct Tables<'a> {
    /// Sorted.
    pub outcomes: Vec<&'a str>,
    /// Sorted, so that even the rounding of a sum is the same in any order of tasks.
    pub tasks: Vec<TaskTable<'a>>,
}

impl<'a> Tables<'a> {
    /// The pairs that have samples on both sides.
    pub fn of(pairs: impl IntoIterator<Item = Pair<'a>>) -> Self {
        let sampled = |pair: &Pair| pair.before.samples() > 0 && pair.after.samples() > 0;
        let pairs: Vec<Pair> = pairs.into_iter().filter(sampled).collect();
        let mut outcomes = BTreeSet::new();
        outcomes.extend(pairs.iter().flat_map(seen));
        let outcomes: Vec<&str> = outcomes.into_iter().collect();
        let mut tasks: Vec<TaskTable> = pairs.iter().map(|pair| table(pair, &outcomes)).collect();
        tasks.sort_unstable();
        Tables { outcomes, tasks }
    }

    /// Tables whose outcomes are a facet's values.
    pub fn of_values(tasks: Vec<(&'a str, Counts<&'a str>)>) -> Self {
        let seen = tasks.iter().flat_map(|(_, counts)| counts).filter(|(_, it)| **it != [0, 0]);
        let outcomes = Vec::from_iter(seen.map(|(value, _)| *value).collect::<BTreeSet<_>>());
        let place = |(value, count)| (outcomes.partition_point(|&other| other < value), count);
        let table = |(task, counts): (_, Counts<_>)| {
            TaskTable::of_counts(task, counts.into_iter().map(place))
        };
        let mut tasks: Vec<TaskTable> = tasks.into_iter().map(table).collect();
        tasks.sort_unstable();
        Tables { outcomes, tasks }
    }

    /// Whether any permutation differs from another.
    pub fn varies(&self) -> bool {
        self.tasks.iter().any(|table| !table.is_unanimous())
    }
}

pub fn redrawn(pair: &Pair) -> [u32; 2] {
    [pair.before, pair.after].map(|it| it.lost.samples.min(it.samples()))
}

fn seen<'a>(pair: &Pair<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let counts = pair.before.outcomes.iter().chain(&pair.after.outcomes);
    counts.filter(|&(_, &count)| count > 0).map(|(name, _)| name.as_str())
}

fn table<'a>(pair: &Pair<'a>, outcomes: &[&str]) -> TaskTable<'a> {
    let cell = |name: &str| OutcomeCounts {
        outcome: outcomes.partition_point(|&other| other < name),
        before: pair.before.outcomes.get(name).copied().unwrap_or(0),
        after: pair.after.outcomes.get(name).copied().unwrap_or(0),
        correct: pair.expected == Some(name),
    };
    let mut cells: Vec<OutcomeCounts> = seen(pair).map(cell).collect();
    cells.sort_unstable();
    cells.dedup();
    TaskTable {
        cells,
        has_expected: pair.expected.is_some(),
        is_critical: pair.critical,
        before: pair.before.samples(),
        after: pair.after.samples(),
        redrawn: redrawn(pair),
        task: pair.task,
    }
}
