//! The time of one look, and of a forecast.

use criterion::{BenchmarkId, Criterion};
use fastrand::Rng;
use roledrift::role::{Settings, Tally};
use roledrift::stats::{DecisionRule, Look, Pair, compare, forecast};

struct Task {
    name: String,
    before: Tally,
    after: Tally,
}

/// Wavering tasks with a golden of 20 samples, and one round whose rate has moved by `shift`.
fn tasks(count: usize, shift: f64) -> Vec<Task> {
    let mut rng = Rng::with_seed(1);
    let tally = |yes: u32, samples: u32| Tally::of([("yes", yes), ("no", samples - yes)]);
    // Carrying the remainder fixes the shift that is seen, so each case stays the kind it is named.
    let mut owed = 0.0;
    let task = |index| {
        let yes = rng.u32(2..=18);
        owed += f64::from(yes) / 20.0 + shift;
        let says_yes = u32::from(owed >= 0.5);
        owed -= f64::from(says_yes);
        Task { name: format!("t{index}"), before: tally(yes, 20), after: tally(says_yes, 1) }
    };
    (0..count).map(task).collect()
}

fn pairs(tasks: &[Task]) -> Vec<Pair<'_>> {
    let pairs = tasks.iter().map(|Task { name, before, after }| Pair {
        task: name,
        before,
        after,
        expected: Some("yes"),
        critical: false,
        tags: &[],
    });
    pairs.collect()
}

pub fn measure(criterion: &mut Criterion) {
    let settings = Settings::default();
    let rule = |comparisons| DecisionRule { settings: &settings, comparisons };
    let mut group = criterion.benchmark_group("decision");
    for count in [1_000, 10_000, 100_000] {
        // At 1,000 tasks a close shift is the slowest case: it takes every draw.
        for (name, shift) in [("unchanged", 0.0), ("close", 0.062), ("clear", 0.2)] {
            let tasks = tasks(count, shift);
            let pairs = pairs(&tasks);
            for comparisons in [1, 100] {
                let id = BenchmarkId::new(format!("{name}, 1 of {comparisons}"), count);
                let look = || compare(&pairs, rule(comparisons), Look::After(1));
                group.bench_function(id, |bencher| bencher.iter(look));
            }
        }
        let tasks = tasks(count, 0.0);
        let pairs = pairs(&tasks);
        let id = BenchmarkId::new("forecast", count);
        group.bench_function(id, |bencher| bencher.iter(|| forecast(&pairs, rule(1))));
    }
    group.finish();
}
