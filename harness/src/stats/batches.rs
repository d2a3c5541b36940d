//! A permutation test that deals whole batches of samples between the sides, where those of one batch may move together.
//!
//! A batch is a run, or one run's samples of a group of tasks. Batches are dealt among those that share tasks.

use super::disjoint_sets::root;
use super::rng::SeededRng;
use crate::role::{Observation, Settings, VERDICT, members, split_part};
use statrs::function::factorial::ln_binomial;
use std::collections::{BTreeMap, BTreeSet};

/// Up to so many deals are all made, so that a p-value near the level does not hang on a draw.
const MOST_DEALS: f64 = 20_000.0;
/// The most steps that drawn deals may take, beyond the fewest that reach the level.
const STEPS: f64 = 2e8;

pub struct Batch<'a> {
    pub is_after: bool,
    /// Each with its task.
    pub samples: Vec<(&'a str, &'a Observation)>,
}

/// Whether there are enough for a p-value to reach `false_alarms`.
pub fn can_be_dealt(batches: &[Batch], settings: &Settings) -> bool {
    least_p(batches, &strata(batches)) <= settings.false_alarms
}

/// Whether the sides differ, with a chance of at most `false_alarms` of saying so when they do not.
pub fn batches_differ(batches: &[Batch], critical: &BTreeSet<&str>, settings: &Settings) -> bool {
    let (strata, level) = (strata(batches), settings.false_alarms);
    let scores = Scores::of(batches, critical, settings);
    let observed: Vec<bool> = batches.iter().map(|it| it.is_after).collect();
    let steps: usize = scores.by_batch.iter().map(|it| it.len() + 1).sum();
    let most = (STEPS / steps as f64).min(MOST_DEALS).max(3.0 / level);
    let deals = Deals { strata: &strata, observed: &observed, most };

    // Each statistic is measured by its own spread over the deals, and the largest counts.
    let (mut count, mut moments) = (0f64, vec![(0f64, 0f64); 2 * scores.measures]);
    deals.each(|deal| {
        count += 1.0;
        for (moments, it) in moments.iter_mut().zip(scores.statistics(deal)) {
            *moments = (moments.0 + it, moments.1 + it * it);
        }
    });
    let largest = |deal: &[bool]| {
        let each =
            scores.statistics(deal).into_iter().zip(&moments).filter_map(|(it, (sum, squares))| {
                let (mean, variance) = (sum / count, squares / count - (sum / count).powi(2));
                (variance > 1e-9 * (1.0 + mean * mean)).then(|| (it - mean) / variance.sqrt())
            });
        each.fold(f64::MIN, f64::max)
    };
    let (threshold, mut hits) = (largest(&observed) - 1e-7, 0f64);
    deals.each(|deal| hits += f64::from(largest(deal) >= threshold));
    hits / count <= level
}

/// The batches that are linked by tasks, by their places.
fn strata(batches: &[Batch]) -> Vec<Vec<usize>> {
    let (mut links, mut first) = (Vec::from_iter(0..batches.len()), BTreeMap::new());
    for (at, batch) in batches.iter().enumerate() {
        for (task, _) in &batch.samples {
            let (own, other) =
                (root(&mut links, at), root(&mut links, *first.entry(task).or_insert(at)));
            links[own] = other;
        }
    }
    let mut strata: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..batches.len()).for_each(|at| strata.entry(root(&mut links, at)).or_default().push(at));
    strata.into_values().collect()
}

/// The p-value of the plainest shift. A batch that is far smaller than the others hardly matters to a deal, and does not count.
fn least_p(batches: &[Batch], strata: &[Vec<usize>]) -> f64 {
    let (mut log_deals, mut is_mirrored) = (0.0, true);
    for stratum in strata {
        let own = || stratum.iter().map(|&at| &batches[at]);
        let largest = own().map(|it| it.samples.len()).max().unwrap_or(0);
        let full = || own().filter(|it| 2 * it.samples.len() > largest);
        let (all, after) = (full().count() as u64, full().filter(|it| it.is_after).count() as u64);
        log_deals += ln_binomial(all, after);
        is_mirrored &= all == 2 * after;
    }
    (-log_deals).exp() * if is_mirrored { 2.0 } else { 1.0 }
}

struct Deals<'a> {
    strata: &'a [Vec<usize>],
    observed: &'a [bool],
    most: f64,
}

impl Deals<'_> {
    /// Visits the data's own deal and the others: all of them if they are few, and else the same draw of them each time.
    fn each(&self, mut visit: impl FnMut(&[bool])) {
        let side =
            |stratum: &Vec<usize>| Vec::from_iter(stratum.iter().map(|&at| self.observed[at]));
        let mut sides: Vec<Vec<bool>> = self.strata.iter().map(side).collect();
        let ways = |it: &Vec<bool>| {
            ln_binomial(it.len() as u64, it.iter().filter(|it| **it).count() as u64)
        };
        let all = sides.iter().map(ways).sum::<f64>().exp().round();
        let (mut deal, mut rng) = (self.observed.to_vec(), SeededRng::of_seed(0));
        for _ in 0..all.min(self.most) as u64 {
            visit(&deal);
            if all <= self.most {
                // Like an odometer: the next stratum turns when this one has come round.
                for (stratum, sides) in self.strata.iter().zip(&mut sides) {
                    next_arrangement(sides);
                    if stratum.iter().zip(sides).any(|(&at, side)| self.observed[at] != *side) {
                        break;
                    }
                }
            } else {
                for sides in &mut sides {
                    (1..sides.len()).rev().for_each(|last| sides.swap(last, rng.below(last + 1)));
                }
            }
            let places = self.strata.iter().flatten().zip(sides.iter().flatten());
            places.for_each(|(&at, &side)| deal[at] = side);
        }
    }
}

/// The next in lexicographic order, and after the last the first.
fn next_arrangement(sides: &mut [bool]) {
    let Some(rise) = sides.windows(2).rposition(|it| !it[0] && it[1]) else {
        return sides.reverse();
    };
    let last = sides.iter().rposition(|it| *it).unwrap_or(rise);
    sides.swap(rise, last);
    sides[rise + 1..].reverse();
}

/// One value of one task: an outcome, a member of a part, or a number.
struct Cell {
    measure: usize,
    /// The same value in every task has one.
    value: usize,
    /// Its mean in the task, for a value that a sample has or lacks.
    share: f64,
}

/// What each batch adds to each cell, beyond its share of the task's samples.
struct Scores {
    cells: Vec<Cell>,
    by_batch: Vec<Vec<(usize, f64)>>,
    /// For each value, its measure.
    values: Vec<usize>,
    measures: usize,
}

/// A part's name, and one of its values or else `None` for its number.
type Value<'a> = (&'a str, Option<&'a str>);

/// What one sample has of the gated measures, and how much of each.
fn values_of<'a>(sample: &'a Observation, settings: &Settings) -> Vec<(Value<'a>, f64)> {
    let mut all = vec![((VERDICT, Some(sample.outcome.as_str())), 1.0)];
    all.extend(sample.facets.iter().map(|(name, it)| ((name.as_str(), Some(it.as_str())), 1.0)));
    let parts = sample.parts.iter();
    for (name, value) in parts.clone().flat_map(|it| &it.values) {
        all.extend(members(value).map(|it| ((name.as_str(), Some(it)), 1.0)));
    }
    let numbers = sample.numbers.iter().chain(parts.flat_map(|it| &it.numbers));
    all.extend(numbers.map(|(name, it)| ((name.as_str(), None), it.asinh())));
    all.retain(|((name, _), _)| {
        *name == VERDICT || settings.gates(name) && !settings.ignores(name)
    });
    all
}

impl Scores {
    fn of(batches: &[Batch], critical: &BTreeSet<&str>, settings: &Settings) -> Scores {
        let mut by_task: BTreeMap<&str, Vec<(usize, &Observation)>> = BTreeMap::new();
        for (at, batch) in batches.iter().enumerate() {
            batch
                .samples
                .iter()
                .for_each(|&(task, it)| by_task.entry(task).or_default().push((at, it)));
        }
        let (mut measures, mut values) = (BTreeMap::new(), BTreeMap::new());
        let (mut cells, mut by_batch) = (Vec::new(), vec![Vec::new(); batches.len()]);
        for (task, samples) in by_task {
            let mut sizes: BTreeMap<usize, f64> = BTreeMap::new();
            let mut sums: BTreeMap<Value, BTreeMap<usize, f64>> = BTreeMap::new();
            for &(batch, sample) in &samples {
                *sizes.entry(batch).or_default() += 1.0;
                for (value, amount) in values_of(sample, settings) {
                    *sums.entry(value).or_default().entry(batch).or_default() += amount;
                }
            }
            // What one batch alone has, such as an id, is as good as the same in every deal.
            for ((name, member), sums) in
                sums.into_iter().filter(|((name, _), it)| it.len() > 1 || *name == VERDICT)
            {
                let mean = sums.values().sum::<f64>() / samples.len() as f64;
                let excess = |(&batch, size): (&usize, &f64)| {
                    (batch, sums.get(&batch).unwrap_or(&0.0) - size * mean)
                };
                if sizes.iter().map(excess).all(|(_, it)| it.abs() < 1e-9) {
                    continue;
                }
                sizes
                    .iter()
                    .map(excess)
                    .for_each(|(batch, it)| by_batch[batch].push((cells.len(), it)));
                // Critical tasks are a measure of their own, so that the others cannot drown out a flip.
                let key = (
                    split_part(name).0,
                    member.is_some(),
                    name == VERDICT && critical.contains(task),
                );
                let (next_measure, next_value) = (measures.len(), values.len());
                let measure = *measures.entry(key).or_insert(next_measure);
                let value = *values.entry((measure, name, member)).or_insert(next_value);
                cells.push(Cell {
                    measure,
                    value,
                    share: if member.is_some() { mean } else { 0.0 },
                });
            }
        }
        let mut of_value = vec![0; values.len()];
        values.into_iter().for_each(|((measure, ..), value)| of_value[value] = measure);
        Scores { cells, by_batch, values: of_value, measures: measures.len() }
    }

    /// Two for each measure: one sees tasks move in any direction, and the other sees many lean one way.
    fn statistics(&self, deal: &[bool]) -> Vec<f64> {
        let mut excesses = vec![0.0; self.cells.len()];
        for (scores, _) in self.by_batch.iter().zip(deal).filter(|(_, is_after)| **is_after) {
            scores.iter().for_each(|&(cell, score)| excesses[cell] += score);
        }
        let mut all = vec![0.0; 2 * self.measures];
        let (mut leans, mut agreements) = (vec![0.0; self.values.len()], vec![0.0; self.measures]);
        for (cell, excess) in self.cells.iter().zip(excesses) {
            all[2 * cell.measure] += excess * excess;
            leans[cell.value] += excess;
            agreements[cell.measure] += excess * cell.share;
        }
        for (measure, lean) in
            self.values.iter().copied().zip(leans).chain(agreements.into_iter().enumerate())
        {
            all[2 * measure + 1] += lean * lean;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_deal_is_made_once() {
        let (strata, observed) =
            ([vec![0, 2, 3, 5], vec![1, 4, 6]], [true, false, false, true, true, false, false]);
        let mut seen = Vec::new();
        Deals { strata: &strata, observed: &observed, most: 100.0 }
            .each(|it| seen.push(it.to_vec()));
        assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (6 * 3, 6 * 3));
        assert_eq!(seen[0], observed);
    }
}
