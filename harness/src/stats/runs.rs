//! Whether whole runs differ more than independent samples would.

use super::rng::SeededRng;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How often independent runs may be said to move together.
const LEVEL: f64 = 0.01;
const PERMUTATIONS: f64 = 2_000.0;
/// So many samples of wavering tasks show any effect that matters, and bound the work.
const MOST_SAMPLES: usize = 10_000;
/// The commonest outcomes, which are tallied one by one.
const OUTCOMES: usize = 7;

/// What a sample adds to its run: one score for each outcome, and how usual it is in its task.
/// Each is less its mean in the task.
type RunScores = [f64; OUTCOMES + 1];

struct RunSamples {
    runs: Vec<usize>,
    run_scores: Vec<RunScores>,
}

/// Each run is its samples, as task and outcome. `sides` recordings share the level.
pub fn move_together(runs: &[Vec<(&str, &str)>], sides: usize) -> bool {
    let mut by_task = by_task(runs);
    let mut variances = vec![RunScores::default(); runs.len()];
    for task_samples in &by_task {
        for score in 0..=OUTCOMES {
            let squares: f64 = task_samples
                .run_scores
                .iter()
                .map(|sample_scores| sample_scores[score] * sample_scores[score])
                .sum();
            task_samples.runs.iter().for_each(|&run| {
                variances[run][score] += squares / task_samples.run_scores.len() as f64
            });
        }
    }
    variances.truncate(
        by_task.iter().flat_map(|task_samples| &task_samples.runs).max().map_or(0, |run| run + 1),
    );
    // With room for rounding, so that ties count.
    let observed = spread(&by_task, &variances) * (1.0 - 1e-9);
    let too_many = (LEVEL / sides as f64 * (PERMUTATIONS + 1.0)) as u32;
    let (mut rng, mut hits) = (SeededRng::seeded_by(&[]), 0);
    for _ in 0..PERMUTATIONS as u32 {
        for RunSamples { run_scores, .. } in &mut by_task {
            (1..run_scores.len()).rev().for_each(|last| run_scores.swap(last, rng.below(last + 1)));
        }
        hits += u32::from(spread(&by_task, &variances) >= observed);
        if hits >= too_many {
            return false;
        }
    }
    true
}

/// The sum over runs and scores of the squared, standardized totals.
fn spread(by_task: &[RunSamples], variances: &[RunScores]) -> f64 {
    let mut totals = vec![RunScores::default(); variances.len()];
    for (&run, sample_scores) in by_task
        .iter()
        .flat_map(|task_samples| task_samples.runs.iter().zip(&task_samples.run_scores))
    {
        totals[run].iter_mut().zip(sample_scores).for_each(|(total, score)| *total += score);
    }
    let each = totals.as_flattened().iter().zip(variances.as_flattened());
    each.filter(|(_, variance)| **variance > 1e-12)
        .map(|(total, variance)| total * total / variance)
        .sum()
}

/// One for each task that wavers. Runs are numbered anew, as they are met.
fn by_task(runs: &[Vec<(&str, &str)>]) -> Vec<RunSamples> {
    let mut tasks: BTreeMap<&str, Vec<(usize, &str)>> = BTreeMap::new();
    for (run, samples) in runs.iter().enumerate() {
        for &(task, outcome) in samples {
            tasks.entry(task).or_default().push((run, outcome));
        }
    }
    tasks.retain(|_, samples| samples.iter().any(|(_, outcome)| *outcome != samples[0].1));
    let mut commonest = Vec::from_iter(counts(tasks.values().flatten()));
    commonest.sort_by_key(|&(_, count)| Reverse(count));
    commonest.truncate(OUTCOMES);

    let (mut by_task, mut numbers, mut left) = (Vec::new(), BTreeMap::new(), MOST_SAMPLES);
    for mut samples in tasks.into_values() {
        samples.truncate(left);
        left -= samples.len();
        let counts = counts(&samples);
        let share =
            |outcome| counts.get(outcome).map_or(0.0, |&it| it as f64 / samples.len() as f64);
        let agreement: f64 = counts.keys().map(|&outcome| share(outcome).powi(2)).sum();
        let mut task_samples = RunSamples { runs: Vec::new(), run_scores: Vec::new() };
        for &(run, own) in &samples {
            let mut sample_scores = RunScores::default();
            for (score, &(outcome, _)) in sample_scores.iter_mut().zip(&commonest) {
                *score = f64::from(own == outcome) - share(outcome);
            }
            sample_scores[OUTCOMES] = share(own) - agreement;
            let next = numbers.len();
            task_samples.runs.push(*numbers.entry(run).or_insert(next));
            task_samples.run_scores.push(sample_scores);
        }
        by_task.push(task_samples);
        if left == 0 {
            break;
        }
    }
    by_task
}

fn counts<'a, 'b: 'a>(
    samples: impl IntoIterator<Item = &'a (usize, &'b str)>,
) -> BTreeMap<&'b str, usize> {
    let mut counts = BTreeMap::new();
    samples.into_iter().for_each(|&(_, outcome)| *counts.entry(outcome).or_default() += 1);
    counts
}
