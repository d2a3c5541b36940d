mod agents;
mod by_hand;
mod cells;
mod decisions;
mod exactness;
mod lost;
mod measures;
mod months;
mod nightly;
mod parts;
mod pipelines;
mod promises;
mod properties;
mod replies;
mod sequential;
mod simulation;
mod unpaired;

use super::{Comparison, DecisionRule, Look, Pair, compare};
use crate::role::{Settings, Tally};

const LABELS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, Debug)]
struct Task {
    name: String,
    before: Tally,
    after: Tally,
    expected: Option<&'static str>,
}

/// Counts of `LABELS`, in order.
fn tally(counts: &[u32]) -> Tally {
    Tally::of(LABELS.into_iter().zip(counts.iter().copied()))
}

#[derive(Clone, Debug, Default)]
struct Tasks(Vec<Task>);

impl Tasks {
    /// Adds `count` tasks with these counts, named t000, t001 and so on.
    fn and(mut self, count: usize, before: &[u32], after: &[u32]) -> Self {
        for _ in 0..count {
            let name = format!("t{:03}", self.0.len());
            self.0.push(Task { name, before: tally(before), after: tally(after), expected: None });
        }
        self
    }

    /// Gives the first `count` tasks an `expected`.
    fn expecting(mut self, count: usize, label: &'static str) -> Self {
        self.0[..count].iter_mut().for_each(|task| task.expected = Some(label));
        self
    }

    fn pairs(&self) -> Vec<Pair<'_>> {
        let pairs = self.0.iter().map(|Task { name, before, after, expected }| Pair {
            task: name,
            before,
            after,
            expected: *expected,
            critical: false,
            tags: &[],
        });
        pairs.collect()
    }

    fn compare(&self, look: Look) -> Comparison {
        self.compare_among(1, look)
    }

    fn compare_among(&self, comparisons: usize, look: Look) -> Comparison {
        compare(&self.pairs(), DecisionRule { settings: &Settings::default(), comparisons }, look)
    }
}

fn tasks(count: usize, before: &[u32], after: &[u32]) -> Tasks {
    Tasks::default().and(count, before, after)
}

#[track_caller]
fn assert_near(value: f64, right: f64) {
    assert!((value - right).abs() < 1e-9, "{value} should be {right}");
}
