//! What a golden says about the checks to come, found by simulating harmless edits on it.

use super::quiet::wavers;
use super::rng::SeededRng;
use super::sequential::Depths;
use super::series::Series;
use super::sizes::{Sizes, self_agreement};
use super::table::{Tables, TaskTable};
use super::{DecisionRule, Forecast, Pair, critical, looks, loss, wanted};
use crate::role::{Settings, Tally};
use std::collections::BTreeMap;
use std::iter::once;

/// Tasks simulated in all. A large suite needs few simulations, since they all come out alike.
const SIMULATED_TASKS: usize = 10_000;
const MOST_SIMULATIONS: usize = 200;
/// `detectable` is the bound that this many harmless edits in ten stay under.
const IN_TEN: usize = 9;

/// Only each pair's `before` is read.
pub fn forecast(golden: &[Pair], rule: DecisionRule) -> Forecast {
    let nothing = Tally::default();
    let fresh: Vec<Pair> = golden.iter().map(|&pair| Pair { after: &nothing, ..pair }).collect();
    let truth = GoldenModel::of(golden, rule.settings);
    let stage = |rounds| {
        let depths = wanted(&fresh, rule, rounds);
        SimulatedLook { calls: depths.iter().copied().map(u64::from).sum(), depths }
    };
    let stages: Vec<SimulatedLook> = looks(rule.settings.samples).into_iter().map(stage).collect();
    let most_calls = stages.last().map_or(0, |stage| stage.calls);

    let coin_tosses = golden.iter().filter(|pair| is_coin_toss(pair.before));
    let mut coin_tosses: Vec<String> = coin_tosses.map(|pair| pair.task.to_owned()).collect();
    coin_tosses.sort_unstable();
    if golden.is_empty() || truth.outcomes.tasks.len() < golden.len() {
        return Forecast { detectable: 1.0, calls: most_calls, most_calls, coin_tosses };
    }

    let mut rng = SeededRng::seeded_by(&truth.outcomes.tasks);
    // Each part costs about as much to simulate as the outcomes.
    let parts = truth.series.iter().filter(|it| it.part.is_named()).count();
    let count = (SIMULATED_TASKS / golden.len() / (1 + parts / 4)).clamp(1, MOST_SIMULATIONS);
    let mut simulations: Vec<Simulation> =
        (0..count).map(|_| simulate(&truth, &stages, rule.settings, &mut rng)).collect();
    simulations.sort_by(|a, b| a.last_bound.total_cmp(&b.last_bound));
    Forecast {
        detectable: simulations[count * IN_TEN / 10].last_bound,
        calls: simulations.iter().map(|one| one.calls).sum::<u64>().div_ceil(count as u64),
        most_calls,
        coin_tosses,
    }
}

/// The chance that two samples of a task agree, as a mean over the tasks that have two.
pub fn steadiness(tallies: &[&Tally]) -> Option<f64> {
    let agreement = |tally: &&Tally| self_agreement(tally.outcomes.values().copied());
    let mut each: Vec<f64> = tallies.iter().filter_map(agreement).collect();
    each.sort_by(f64::total_cmp);
    (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64)
}

/// The two commonest outcomes split 60 to 40, or closer.
fn is_coin_toss(tally: &Tally) -> bool {
    let mut counts: Vec<u64> = tally.outcomes.values().copied().map(u64::from).collect();
    counts.sort_unstable();
    matches!(counts[..], [.., second, first] if second > 0 && 2 * first <= 3 * second)
}

/// What a check has drawn by one look.
struct SimulatedLook {
    calls: u64,
    /// In the order of the golden.
    depths: Vec<u32>,
}

struct Simulation {
    calls: u64,
    /// The bound at the last look, had the check gone that far.
    last_bound: f64,
}

/// The golden, as the truth that simulations draw from.
struct GoldenModel<'a> {
    outcomes: Tables<'a>,
    /// The gated ones.
    series: Vec<Series<'a>>,
    /// For the outcomes and then each series, one for each table.
    slots: Vec<Vec<TaskSlot>>,
}

struct TaskSlot {
    /// The task's place in a stage.
    place: usize,
    /// The share of its samples that have the measure.
    share: f64,
}

impl<'a> GoldenModel<'a> {
    fn of(golden: &[Pair<'a>], settings: &Settings) -> Self {
        let pairs: Vec<Pair> = golden.iter().map(|&it| Pair { after: it.before, ..it }).collect();
        let mut series = Series::all(&pairs, settings);
        series.retain(|series| series.is_gated);
        let outcomes = Tables::of(pairs);
        let places: BTreeMap<&str, usize> = golden.iter().map(|pair| pair.task).zip(0..).collect();
        let slot = |table: &TaskTable| {
            let place = places[table.task];
            TaskSlot {
                place,
                share: f64::from(table.before) / f64::from(golden[place].before.samples()),
            }
        };
        let all = once(&outcomes).chain(series.iter().map(|series| &series.tables));
        let slots = all.map(|tables| tables.tasks.iter().map(slot).collect()).collect();
        GoldenModel { outcomes, series, slots }
    }

    /// Calls `draw` with each table of a simulation, and the table and slot that it is drawn from.
    fn each(
        &self,
        drawn: &mut SimulatedSamples,
        mut draw: impl FnMut(&mut TaskTable, &TaskTable, &TaskSlot),
    ) {
        let truths = once(&self.outcomes).chain(self.series.iter().map(|it| &it.tables));
        let drawn =
            once(&mut drawn.outcomes).chain(drawn.series.iter_mut().map(|it| &mut it.tables));
        for ((drawn, truth), slots) in drawn.zip(truths).zip(&self.slots) {
            for ((table, truth), slot) in drawn.tasks.iter_mut().zip(&truth.tasks).zip(slots) {
                draw(table, truth, slot);
            }
        }
    }
}

/// A simulation's samples. Each measure is drawn on its own, since a tally does not join them.
struct SimulatedSamples<'a> {
    outcomes: Tables<'a>,
    series: Vec<Series<'a>>,
}

fn simulate(
    truth: &GoldenModel,
    stages: &[SimulatedLook],
    settings: &Settings,
    rng: &mut SeededRng,
) -> Simulation {
    // The golden is drawn anew too, since its own noise is part of every check.
    let mut drawn =
        SimulatedSamples { outcomes: truth.outcomes.clone(), series: truth.series.clone() };
    truth.each(&mut drawn, |table, truth, _| {
        table.after = 0;
        for cell in &mut table.cells {
            (cell.before, cell.after) = (0, 0);
        }
        for _ in 0..table.before {
            table.cells[sample(truth, rng)].before += 1;
        }
    });
    let mut leads = vec![false; truth.outcomes.tasks.len()];
    for (table, slot) in drawn.outcomes.tasks.iter().zip(&truth.slots[0]) {
        leads[slot.place] = wavers(table);
    }
    let (mut depths_so_far, mut settled_at) = (Depths::new(settings), None);
    loop {
        let depth = |place: usize| {
            stages[if leads[place] { depths_so_far.wavering } else { depths_so_far.steady }].depths
                [place]
        };
        truth.each(&mut drawn, |table, truth, slot| {
            while f64::from(table.after) < f64::from(depth(slot.place)) * slot.share {
                table.cells[sample(truth, rng)].after += 1;
                table.after += 1;
            }
        });
        let calls = (0..leads.len()).map(|place| u64::from(depth(place))).sum();
        let last_look = depths_so_far.is_last();
        let sizes = Sizes::of(&drawn.outcomes, settings.margin);
        let positions: Vec<_> =
            drawn.series.iter().map(|it| it.margin_position(settings, last_look)).collect();
        let measures_are_same = positions.iter().all(|it| it.is_same);
        let is_same = measures_are_same
            && sizes.is_same(settings.margin, last_look)
            && critical::tasks(&drawn.outcomes).all(critical::is_stable)
            && !loss::at_risk(&drawn.outcomes, settings.margin)
                .iter()
                .any(|label| label.is_missing);
        settled_at = settled_at.or(is_same.then_some(calls));
        if last_look {
            let last_bound = positions.iter().map(|it| it.bound).fold(sizes.bound(), f64::max);
            return Simulation { calls: settled_at.unwrap_or(calls), last_bound };
        }
        match settled_at {
            Some(_) => {
                (depths_so_far.steady, depths_so_far.wavering) =
                    (stages.len() - 1, stages.len() - 1)
            }
            None => depths_so_far.advance(&drawn.outcomes, settings.margin, measures_are_same),
        }
    }
}

/// The place of a cell, drawn as often as the golden has it.
fn sample(truth: &TaskTable, rng: &mut SeededRng) -> usize {
    let mut left = rng.below(truth.before as usize);
    let mut place = 0;
    while left >= truth.cells[place].before as usize {
        left -= truth.cells[place].before as usize;
        place += 1;
    }
    place
}
