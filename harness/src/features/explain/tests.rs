//! The search against known truths. `cargo test --lib explain -- --nocapture` prints its rates.

use super::parts::Subset;
use super::search::{Search, SearchResult, SubsetSampler, Terms, Use};
use crate::error::Result;
use crate::stats::Hits;
use futures_util::FutureExt;
use std::collections::BTreeMap;

const TRIALS: u64 = 200;
/// A golden of 50 tasks, less a check of two rounds.
const BUDGET: u64 = 900;

/// A task's chance of moving, given which of the guilty parts are applied.
type Truth = fn(usize, &[bool]) -> f64;

struct Simulated {
    truth: Truth,
    guilty: Vec<usize>,
    tasks: usize,
    rng: fastrand::Rng,
    drawn: BTreeMap<(Use, Subset), Vec<Hits>>,
}

impl SubsetSampler for Simulated {
    async fn draw(&mut self, used: Use, subset: &Subset, rounds: u32) -> Result<Option<Vec<Hits>>> {
        let applied: Vec<bool> = self.guilty.iter().map(|it| subset.contains(it)).collect();
        let unsampled = vec![Hits { hits: 0, samples: 0 }; self.tasks];
        let tasks = self.drawn.entry((used, subset.clone())).or_insert(unsampled);
        for (at, task) in tasks.iter_mut().enumerate() {
            let moves = (self.truth)(at, &applied);
            task.hits += (task.samples..rounds).filter(|_| self.rng.f64() < moves).count() as u32;
            task.samples = rounds;
        }
        Ok(Some(tasks.clone()))
    }
}

#[derive(Debug, Default)]
struct Rates {
    exact: u64,
    /// Trials that named a part that does nothing.
    wrong: u64,
    mean_samples: u64,
}

fn trials(name: &str, (parts, guilty, tasks): (usize, usize, usize), truth: Truth) -> Rates {
    let mut rates = Rates::default();
    for seed in 0..TRIALS {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut places: Vec<usize> = (0..parts).collect();
        rng.shuffle(&mut places);
        let cause: Subset = places[..guilty].iter().copied().collect();
        let guilty = places[..guilty].to_vec();
        let mut sampler = Simulated { truth, guilty, tasks, rng, drawn: BTreeMap::new() };
        let terms = Terms { parts, tasks: tasks as u64, budget: BUDGET, false_alarms: 0.01 };
        let found = Search::new(&mut sampler, terms).run().now_or_never().unwrap().unwrap();
        if let SearchResult::Cause(named, _) = found {
            rates.exact += u64::from(named == cause);
            rates.wrong += u64::from(!named.is_subset(&cause));
        }
        let samples: u64 = sampler.drawn.values().flatten().map(|it| u64::from(it.samples)).sum();
        assert!(samples <= BUDGET);
        rates.mean_samples += samples;
    }
    rates.mean_samples /= TRIALS;
    println!("{name}: {rates:?} of {TRIALS}");
    rates
}

fn either(is_moved: bool, moved: f64, unmoved: f64) -> f64 {
    if is_moved { moved } else { unmoved }
}

#[test]
fn it_names_the_cause_in_nineteen_of_twenty_trials() {
    let cases: [(&str, _, Truth); 8] = [
        ("one of 8, steady", (8, 1, 8), |_, has| either(has[0], 1.0, 0.0)),
        ("one of 8, wavering", (8, 1, 8), |_, has| either(has[0], 0.8, 0.2)),
        ("one of 8, half the tasks picked by luck", (8, 1, 10), |at, has| {
            either(has[0] && at < 5, 0.9, 0.2)
        }),
        ("one of 8, one task", (8, 1, 1), |_, has| either(has[0], 0.95, 0.05)),
        ("one of 64", (64, 1, 8), |_, has| either(has[0], 0.9, 0.1)),
        ("two of 8 together", (8, 2, 8), |_, has| either(has[0] && has[1], 0.9, 0.1)),
        ("three of 8 together", (8, 3, 8), |_, has| either(has == [true; 3], 0.9, 0.1)),
        ("two of 8, each its own tasks", (8, 2, 12), |at, has| either(has[at % 2], 0.95, 0.05)),
    ];
    let rates = cases.map(|(name, shape, truth)| trials(name, shape, truth));
    assert!(rates.iter().all(|it| it.exact >= TRIALS * 19 / 20), "{rates:?}");
}

#[test]
fn with_little_or_nothing_to_find_it_blames_no_innocent_part() {
    let cases: [(&str, _, Truth); 3] = [
        ("one of 8, faint", (8, 1, 8), |_, has| either(has[0], 0.15, 0.0)),
        ("one of 8, faint and wavering", (8, 1, 8), |_, has| either(has[0], 0.55, 0.35)),
        ("none of 8", (8, 0, 8), |_, _| 0.4),
    ];
    let rates = cases.map(|(name, shape, truth)| trials(name, shape, truth));
    assert!(rates.iter().all(|it| it.wrong <= TRIALS / 100), "{rates:?}");
}
