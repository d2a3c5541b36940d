//! Whether whole runs differ more than independent samples would.

use super::rng::SeededRng;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How often independent runs may be said to move together.
const LEVEL: f64 = 0.01;
const DEALS: f64 = 2_000.0;
/// So many samples of wavering tasks show any effect that matters, and bound the work.
const MOST_SAMPLES: usize = 10_000;
/// The commonest outcomes, which are tallied one by one.
const OUTCOMES: usize = 7;

/// What a sample adds to its run: one score for each outcome, and how usual it is in its task.
/// Each is less its mean in the task.
type RunScores = [f64; OUTCOMES + 1];

struct RunSamples {
    runs: Vec<usize>,
    cards: Vec<RunScores>,
}

/// Each run is its samples, as task and outcome. `sides` recordings share the level.
pub fn move_together(runs: &[Vec<(&str, &str)>], sides: usize) -> bool {
    let mut decks = decks(runs);
    let mut variances = vec![RunScores::default(); runs.len()];
    for deck in &decks {
        for score in 0..=OUTCOMES {
            let squares: f64 = deck.cards.iter().map(|card| card[score] * card[score]).sum();
            deck.runs
                .iter()
                .for_each(|&run| variances[run][score] += squares / deck.cards.len() as f64);
        }
    }
    variances.truncate(decks.iter().flat_map(|deck| &deck.runs).max().map_or(0, |run| run + 1));
    // With room for rounding, so that ties count.
    let observed = spread(&decks, &variances) * (1.0 - 1e-9);
    let too_many = (LEVEL / sides as f64 * (DEALS + 1.0)) as u32;
    let (mut chance, mut hits) = (SeededRng::seeded_by(&[]), 0);
    for _ in 0..DEALS as u32 {
        for RunSamples { cards, .. } in &mut decks {
            (1..cards.len()).rev().for_each(|last| cards.swap(last, chance.below(last + 1)));
        }
        hits += u32::from(spread(&decks, &variances) >= observed);
        if hits >= too_many {
            return false;
        }
    }
    true
}

/// The sum over runs and scores of the squared, standardized totals.
fn spread(decks: &[RunSamples], variances: &[RunScores]) -> f64 {
    let mut totals = vec![RunScores::default(); variances.len()];
    for (&run, card) in decks.iter().flat_map(|deck| deck.runs.iter().zip(&deck.cards)) {
        totals[run].iter_mut().zip(card).for_each(|(total, score)| *total += score);
    }
    let each = totals.as_flattened().iter().zip(variances.as_flattened());
    each.filter(|(_, variance)| **variance > 1e-12)
        .map(|(total, variance)| total * total / variance)
        .sum()
}

/// One for each task that wavers. Runs are numbered anew, as they are met.
fn decks(runs: &[Vec<(&str, &str)>]) -> Vec<RunSamples> {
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

    let (mut decks, mut numbers, mut left) = (Vec::new(), BTreeMap::new(), MOST_SAMPLES);
    for mut samples in tasks.into_values() {
        samples.truncate(left);
        left -= samples.len();
        let counts = counts(&samples);
        let share =
            |outcome| counts.get(outcome).map_or(0.0, |&it| it as f64 / samples.len() as f64);
        let agreement: f64 = counts.keys().map(|&outcome| share(outcome).powi(2)).sum();
        let mut deck = RunSamples { runs: Vec::new(), cards: Vec::new() };
        for &(run, own) in &samples {
            let mut card = RunScores::default();
            for (score, &(outcome, _)) in card.iter_mut().zip(&commonest) {
                *score = f64::from(own == outcome) - share(outcome);
            }
            card[OUTCOMES] = share(own) - agreement;
            let next = numbers.len();
            deck.runs.push(*numbers.entry(run).or_insert(next));
            deck.cards.push(card);
        }
        decks.push(deck);
        if left == 0 {
            break;
        }
    }
    decks
}

fn counts<'a, 'b: 'a>(
    samples: impl IntoIterator<Item = &'a (usize, &'b str)>,
) -> BTreeMap<&'b str, usize> {
    let mut counts = BTreeMap::new();
    samples.into_iter().for_each(|&(_, outcome)| *counts.entry(outcome).or_default() += 1);
    counts
}
