//! Two arms that saw different tasks, as a canary's do. Only rates can be compared.
//!
//! The task is the unit: each counts once, by its shares of outcomes, however many samples it has.
//! Intervals are Newcombe's hybrid score intervals, and the test assigns whole tasks anew between the arms.

use super::rng::SeededRng;
use super::{Comparison, Coverage, Decision, Estimate, Evidence, Rate, Rounded};
use crate::role::{Settings, Tally};
use std::collections::BTreeSet;

const Z: f64 = 2.0;
const ROUNDING: f64 = 1e-9;
/// The most steps that the draws may take: a count and not a time, so that every machine decides alike.
const STEPS: f64 = 2e8;
const DRAWS: f64 = 100_000.0;
/// The part of the level that goes to the tail bound, which spares clear cases the draws.
const BOUND_PART: f64 = 0.05;

/// One task in one arm. It has at least one sample.
#[derive(Clone, Copy, Debug)]
pub struct Served<'a> {
    pub tally: &'a Tally,
    pub expected: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unpaired {
    pub comparison: Comparison,
    /// When undecided: about how many tasks in each arm would settle it, at the present split.
    pub tasks_to_settle: Option<[u64; 2]>,
}

/// A task's part in each measure that it has a part in. Outcomes come first, and accuracy last.
type TaskScores = Vec<(usize, f64)>;

/// One outcome's share, or accuracy, in both arms.
#[derive(Clone, Copy, Default)]
struct ArmShares {
    sums: [f64; 2],
    tasks: [f64; 2],
}

/// Each arm has at least one task. The order of the tasks changes nothing.
pub fn compare_unpaired(arms: [&[Served]; 2], settings: &Settings) -> Unpaired {
    let all = || arms.into_iter().flatten();
    let outcomes: BTreeSet<&str> =
        all().flat_map(|it| it.tally.outcomes.keys()).map(|it| &**it).collect();
    let outcomes = Vec::from_iter(outcomes);
    let sizes = arms.map(|arm| arm.len() as f64);
    let mut measures = vec![ArmShares { tasks: sizes, ..ArmShares::default() }; outcomes.len()];
    measures.push(ArmShares::default());
    let mut scores = arms.map(|arm| arm.iter().map(|it| it.scores(&outcomes)).collect::<Vec<_>>());
    for (arm, tasks) in scores.iter_mut().enumerate() {
        tasks.sort_by(|a, b| a.partial_cmp(b).expect("a share is a number"));
        for &(at, share) in tasks.iter().flatten() {
            measures[at].sums[arm] += share;
            measures[at].tasks[arm] += f64::from(at == outcomes.len());
        }
    }
    // Centred, a task with no `expected` pulls accuracy neither way.
    let accuracy = measures[outcomes.len()];
    let is_accuracy = |score: &&mut (usize, f64)| score.0 == outcomes.len();
    scores
        .iter_mut()
        .flatten()
        .flatten()
        .filter(is_accuracy)
        .for_each(|it| it.1 -= accuracy.pooled());
    if accuracy.tasks.contains(&0.0) {
        measures.pop();
    }

    let names = outcomes.iter().copied().chain(["correct"]);
    let mut rates: Vec<Rate> = measures.iter().zip(names).map(|(it, name)| it.rate(name)).collect();
    let margin = settings.margin;
    let is_large = |rate: &Rate| size(rate) >= margin / 2.0 - ROUNDING;
    let is_open = |rate: &Rate| bound(rate) >= margin - ROUNDING;
    let decision = if rates.iter().any(is_large)
        && rejects(scores, outcomes.len() + 1, settings.false_alarms)
    {
        Decision::Shifted
    } else if rates.iter().any(is_open) {
        Decision::Undecided
    } else {
        Decision::Same
    };
    let mut told: Vec<(usize, &Rate)> = rates.iter().enumerate().collect();
    told.retain(
        |(_, rate)| if decision == Decision::Shifted { is_large(rate) } else { is_open(rate) },
    );
    told.sort_by_key(|(_, rate)| -(size(rate) / ROUNDING).round() as i64);
    let evidence = Evidence {
        tasks: arms[0].len() + arms[1].len(),
        arms: Some(arms.map(<[_]>::len)),
        size: rates.iter().map(size).fold(0.0, f64::max),
        bound: rates.iter().map(bound).fold(0.0, f64::max),
        reasons: told
            .iter()
            .map(|(at, rate)| reason(rate, *at == outcomes.len(), decision))
            .collect(),
        accuracy: rates.split_off(outcomes.len()).pop(),
        rates,
        coverage: Coverage::of_outcomes(
            all().map(|it| it.tally),
            decision,
            "only verdicts are compared across different tasks",
        ),
        ..Evidence::default()
    };
    let tasks_to_settle = (decision == Decision::Undecided).then(|| {
        let growth = measures.iter().map(|it| it.growth_to_settle(margin)).fold(1.5, f64::max);
        sizes.map(|tasks| (tasks * growth).ceil() as u64)
    });
    Unpaired { comparison: Comparison { decision, evidence, moved: Vec::new() }, tasks_to_settle }
}

fn size(rate: &Rate) -> f64 {
    rate.estimate.change.abs()
}

fn bound(rate: &Rate) -> f64 {
    rate.estimate.high.max(-rate.estimate.low)
}

fn reason(rate: &Rate, is_accuracy: bool, decision: Decision) -> String {
    let name = if is_accuracy { "accuracy".into() } else { format!("`{}`", rate.name) };
    if decision != Decision::Shifted {
        return format!("{name} may have moved by up to {:.0} points", 100.0 * bound(rate));
    }
    let Rounded { change, decimals, .. } = Rounded::of(rate);
    format!(
        "{name} {} {:.decimals$} points",
        if change > 0.0 { "rose" } else { "fell" },
        change.abs()
    )
}

impl Served<'_> {
    fn scores(&self, outcomes: &[&str]) -> TaskScores {
        let share = |count: u32| f64::from(count) / f64::from(self.tally.samples());
        let place = |name: &str| outcomes.partition_point(|it| *it < name);
        let shares = self.tally.outcomes.iter().map(|(name, &count)| (place(name), share(count)));
        let correct = self.expected.map(|it| self.tally.outcomes.get(it).copied().unwrap_or(0));
        shares.chain(correct.map(|count| (outcomes.len(), share(count)))).collect()
    }
}

impl ArmShares {
    fn pooled(&self) -> f64 {
        (self.sums[0] + self.sums[1]) / (self.tasks[0] + self.tasks[1])
    }

    fn rate(&self, name: &str) -> Rate {
        let [before, after] = [0, 1].map(|arm| (self.sums[arm] / self.tasks[arm]).min(1.0));
        let (old, new) = (wilson(before, self.tasks[0]), wilson(after, self.tasks[1]));
        let change = after - before;
        let low = change - (after - new.0).hypot(old.1 - before);
        let high = change + (new.1 - after).hypot(before - old.0);
        Rate { name: name.into(), before, after, estimate: Estimate { change, low, high } }
    }

    /// By what factor both arms must grow for the interval to reach half the margin.
    fn growth_to_settle(&self, margin: f64) -> f64 {
        let reach = |growth: f64| {
            let tasks = self.tasks.map(|tasks| tasks * growth);
            bound(&ArmShares { sums: tasks.map(|it| it * self.pooled()), tasks }.rate(""))
        };
        let mut growths = std::iter::successors(Some(1.0), |growth| Some(growth * 1.05)).take(1000);
        growths.find(|&growth| reach(growth) <= margin / 2.0).unwrap_or(f64::MAX)
    }
}

/// A task's share lies in 0 to 1, so it varies no more than a single yes or no, which this is for.
fn wilson(share: f64, tasks: f64) -> (f64, f64) {
    let pull = Z * Z / tasks;
    let radius = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    ((share + pull / 2.0 - radius) / (1.0 + pull), (share + pull / 2.0 + radius) / (1.0 + pull))
}

/// Whether the arms differ, with a chance of at most `level` of saying so when they do not.
/// The statistic is the largest standardized excess of a measure in the smaller arm.
fn rejects([before, after]: [Vec<TaskScores>; 2], measures: usize, level: f64) -> bool {
    let (smaller, larger) =
        if after.len() <= before.len() { (after, before) } else { (before, after) };
    let side_size = smaller.len();
    let mut both_arms: Vec<&TaskScores> = smaller.iter().chain(&larger).collect();
    let (mut means, mut squares) = (vec![0.0; measures], vec![0.0; measures]);
    for &(at, score) in both_arms.iter().copied().flatten() {
        means[at] += score / both_arms.len() as f64;
        squares[at] += score * score / both_arms.len() as f64;
    }
    let varied = (0..measures).map(|at| (at, squares[at] - means[at] * means[at]));
    let varied: Vec<(usize, f64)> = varied.filter(|(_, variance)| *variance > ROUNDING).collect();
    let mut sums = vec![0.0; measures];
    let mut excesses = |assigned: &[&TaskScores], fold: &dyn Fn(f64, f64) -> f64| {
        sums.fill(0.0);
        assigned.iter().copied().flatten().for_each(|&(at, score)| sums[at] += score);
        let each = varied
            .iter()
            .map(|&(at, it)| fold((sums[at] - side_size as f64 * means[at]).abs(), it));
        each.fold(0.0, f64::max)
    };
    let standardized = |excess: f64, variance: f64| excess / variance.sqrt();
    // Bernstein's inequality, which holds for draws without replacement too.
    let exponent = |excess: f64, variance: f64| {
        excess * excess / (2.0 * (side_size as f64 * variance + excess / 3.0))
    };
    let tail = 2.0 * varied.len() as f64 * (-excesses(&both_arms[..side_size], &exponent)).exp();
    let observed = excesses(&both_arms[..side_size], &standardized);

    let mean_scores =
        both_arms.iter().map(|it| it.len()).sum::<usize>() as f64 / both_arms.len() as f64;
    let affordable = STEPS / (side_size as f64 * mean_scores + measures as f64);
    let draws = DRAWS.max(20.0 / level).min(affordable) as u64;
    // p = (hits + 1) / (draws + 1) is within the level while the hits are fewer than this.
    let too_many = (level * (1.0 - BOUND_PART) * (draws + 1) as f64) as u64;
    if varied.is_empty() || too_many == 0 || tail <= level * BOUND_PART {
        return !varied.is_empty() && tail <= level;
    }
    let (mut rng, mut hits) = (SeededRng::of_seed(both_arms.len() as u64), 0);
    for drawn in 1..=draws {
        for taken in 0..side_size {
            let pick = taken + rng.below(both_arms.len() - taken);
            both_arms.swap(taken, pick);
        }
        hits += u64::from(
            excesses(&both_arms[..side_size], &standardized) >= observed * (1.0 - ROUNDING),
        );
        // Giving up on a case that is far from the level cannot raise false alarms.
        if hits >= too_many || hits >= 30 && hits as f64 > 4.0 * level * drawn as f64 {
            return false;
        }
    }
    true
}
