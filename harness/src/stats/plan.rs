//! When to look, how many samples to have by then, and what each look may spend.

use super::bounds::Noise;
use super::critical::is_provable;
use super::{DecisionRule, Look, Pair};
use crate::role::Settings;
use std::collections::{BTreeMap, BTreeSet};

/// How much each look adds. More looks stop sooner, but thin out the false-alarm budget.
const GROWTH: f64 = 1.55;
/// The most families of tests that share a look: outcomes, critical tasks, lost labels, measures.
pub(super) const FAMILIES: usize = 4;
/// A golden cannot know how many comparisons the runs to come will have.
const MOST_COMPARISONS: usize = 100;

/// The numbers of rounds after which a check looks. The last is `samples`.
pub fn looks(samples: u32) -> Vec<u32> {
    let mut looks = Vec::new();
    let mut rounds = 1u32;
    // A look just short of the last would spend budget to save next to nothing.
    while f64::from(rounds) * 1.15 < f64::from(samples) {
        looks.push(rounds);
        rounds = (f64::from(rounds) * GROWTH).round() as u32;
    }
    looks.push(samples.max(1));
    looks
}

/// The first of `looks` after `rounds`. Past the last, they grow as they did.
pub(super) fn next_look(looks: &[u32], rounds: u32) -> u32 {
    let next = looks.iter().copied().find(|&it| it > rounds);
    next.unwrap_or((f64::from(rounds) * GROWTH).ceil() as u32)
}

/// How many candidate samples each task should have, in all, at the look after `rounds`.
pub fn wanted(pairs: &[Pair], rule: DecisionRule, rounds: u32) -> Vec<u32> {
    let level = critical_level(rule, pairs.iter().filter(|pair| pair.critical).count());
    let most = golden_depth(true, pairs.len(), rule.settings);
    // A critical task takes enough in each round to prove a flip. No candidate sample has a say.
    let depth = |pair: &Pair| {
        let each = (1..most).find(|&after| is_provable(pair.before.samples(), after, level));
        each.unwrap_or(most).saturating_mul(rounds).min(most).max(rounds)
    };
    pairs.iter().map(|pair| if pair.critical { depth(pair) } else { rounds }).collect()
}

/// How many samples a task needs in a golden.
pub fn golden_depth(critical: bool, tasks: usize, settings: &Settings) -> u32 {
    if !critical {
        return settings.samples;
    }
    let level = critical_level(DecisionRule { settings, comparisons: MOST_COMPARISONS }, tasks);
    let mut depths = settings.samples..Settings::MOST_SAMPLES;
    depths.find(|&depth| is_provable(depth, depth, level)).unwrap_or(settings.samples)
}

/// The tasks that had one outcome throughout a golden and a check, given the counts of each. There are
/// none if many others left their one outcome, since the change may then have unsettled any task.
pub fn stayed_steady<'a, Task: Ord>(
    tasks: impl Iterator<Item = (Task, &'a BTreeMap<String, u32>, &'a BTreeMap<String, u32>)>,
) -> BTreeSet<Task> {
    let (stayed, left): (Vec<_>, Vec<_>) = tasks
        .filter(|(_, before, _)| before.len() == 1)
        .partition(|(_, before, after)| before.keys().eq(after.keys()));
    let is_settled = stayed.len() >= 2 * left.len();
    stayed.into_iter().filter(|_| is_settled).map(|(task, ..)| task).collect()
}

/// How many samples are enough in a golden for a task that earlier samples, which that golden does not hold,
/// showed to be steady. A suite so small that it would then lose its one-round pass gets the full depth.
pub fn shallow_depth(tasks: usize, settings: &Settings) -> u32 {
    const FEWEST: u32 = 7;
    let depth = settings.samples.div_ceil(3).max(FEWEST);
    let one_round = Noise::over(tasks as f64, 0.0, tasks as f64 * (1.0 + 1.0 / f64::from(depth)));
    if one_round.radius() < settings.margin {
        depth.min(settings.samples)
    } else {
        settings.samples
    }
}

/// The least that one of so many critical tasks may spend at a look.
fn critical_level(rule: DecisionRule, tasks: usize) -> f64 {
    level(rule, Look::After(1)) / (FAMILIES * tasks.max(1)) as f64
}

/// The chance of a false alarm that this one look of this one comparison may spend.
pub(super) fn level(rule: DecisionRule, look: Look) -> f64 {
    let looks = match look {
        Look::Only => 1,
        Look::After(_) | Look::Interim => looks(rule.settings.samples).len(),
        Look::Shallow { shares } | Look::Paired { shares, .. } => shares.max(1) as usize,
    };
    rule.settings.false_alarms / (looks as f64 * rule.comparisons.max(1) as f64)
}

pub(super) fn is_last(rule: DecisionRule, look: Look) -> bool {
    match look {
        Look::Only => true,
        Look::After(rounds) => rounds >= rule.settings.samples,
        Look::Interim | Look::Shallow { .. } => false,
        Look::Paired { is_last, .. } => is_last,
    }
}
