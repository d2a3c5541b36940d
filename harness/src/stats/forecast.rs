//! What a golden says about the checks to come, found by simulating harmless edits on it.

use super::depth::{Schedule, lacks_depth, sees_rare_labels};
use super::quiet::wavers;
use super::rng::SeededRng;
use super::sequential::Depths;
use super::series::Series;
use super::sizes::{Sizes, self_agreement};
use super::table::{Tables, TaskTable};
use super::{DecisionRule, Forecast, Pair, critical, looks, loss, wanted};
use super::{DeepGolden, Look};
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
    let mut forecast = as_recorded(golden, rule);
    forecast.deep = deep_golden(golden, rule, forecast.calls);
    forecast
}

/// What a golden of the usual depth would save on checks that now take `calls`.
fn deep_golden(golden: &[Pair], rule: DecisionRule, calls: u64) -> Option<DeepGolden> {
    if !lacks_depth(golden, rule.settings) || calls <= golden.len() as u64 {
        return None;
    }
    let samples = rule.settings.samples;
    let repeated = |pair: &Pair| {
        let mut tally = pair.before.clone();
        while (1..samples).contains(&tally.samples()) {
            tally.absorb(pair.before);
        }
        tally
    };
    let tallies: Vec<Tally> = golden.iter().map(repeated).collect();
    let deep: Vec<Pair> =
        golden.iter().zip(&tallies).map(|(it, before)| Pair { before, ..*it }).collect();
    let then = as_recorded(&deep, rule).calls;
    let golden_calls: u64 =
        golden.iter().map(|it| u64::from(samples.saturating_sub(it.before.samples()))).sum();
    (then < calls).then(|| DeepGolden {
        samples,
        golden_calls,
        calls: then,
        checks: golden_calls.div_ceil(calls - then),
    })
}

fn as_recorded(golden: &[Pair], rule: DecisionRule) -> Forecast {
    let nothing = Tally::default();
    let fresh: Vec<Pair> = golden.iter().map(|&pair| Pair { after: &nothing, ..pair }).collect();
    let truth = GoldenModel::of(golden, rule.settings);
    let stage = |rounds| {
        let depths = wanted(&fresh, rule, rounds);
        SimulatedLook { calls: depths.iter().copied().map(u64::from).sum(), depths }
    };
    let schedule = Schedule::of(golden, rule.settings);
    let stages = |rounds| Vec::from_iter(looks(rounds).into_iter().map(stage));
    let paired = if rule.settings.is_auto { stages(schedule.paired) } else { Vec::new() };
    let plan = SimulatedPlan { alone: stages(schedule.alone), paired, schedule };
    let calls = |stages: &[SimulatedLook]| stages.last().map_or(0, |stage| stage.calls);
    let most_calls = calls(&plan.alone) + 2 * calls(&plan.paired);

    let coin_tosses = golden.iter().filter(|pair| is_coin_toss(pair.before));
    let mut coin_tosses: Vec<String> = coin_tosses.map(|pair| pair.task.to_owned()).collect();
    coin_tosses.sort_unstable();
    if golden.is_empty() || truth.outcomes.tasks.len() < golden.len() {
        return Forecast {
            detectable: 1.0,
            calls: most_calls,
            most_calls,
            deep: None,
            coin_tosses,
        };
    }

    let mut rng = SeededRng::seeded_by(&truth.outcomes.tasks);
    // Each part costs about as much to simulate as the outcomes.
    let parts = truth.series.iter().filter(|it| it.part.is_named()).count();
    let count = (SIMULATED_TASKS / golden.len() / (1 + parts / 4)).clamp(1, MOST_SIMULATIONS);
    let mut simulations: Vec<Simulation> =
        (0..count).map(|_| simulate(&truth, &plan, rule.settings, &mut rng)).collect();
    simulations.sort_by(|a, b| a.last_bound.total_cmp(&b.last_bound));
    Forecast {
        detectable: simulations[count * IN_TEN / 10].last_bound,
        calls: simulations.iter().map(|one| one.calls).sum::<u64>().div_ceil(count as u64),
        most_calls,
        deep: None,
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

struct SimulatedPlan {
    alone: Vec<SimulatedLook>,
    /// Empty where a harmless check draws no pair.
    paired: Vec<SimulatedLook>,
    schedule: Schedule,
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

    /// `depths` gives, for a task's place, the samples before beyond the golden's, and those after.
    fn deepen(
        &self,
        drawn: &mut SimulatedSamples,
        depths: impl Fn(usize) -> [u32; 2],
        rng: &mut SeededRng,
    ) {
        self.each(drawn, |table, truth, slot| {
            let [more, after] = depths(slot.place).map(|it| f64::from(it) * slot.share);
            while f64::from(table.before - truth.before) < more {
                table.cells[sample(truth, rng)].before += 1;
                table.before += 1;
            }
            while f64::from(table.after) < after {
                table.cells[sample(truth, rng)].after += 1;
                table.after += 1;
            }
        });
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
    plan: &SimulatedPlan,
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
    let (stages, schedule) = (&plan.alone, plan.schedule);
    let (mut depths_so_far, mut settled_at) =
        (Depths::new(&schedule.settings_alone(settings)), None);
    loop {
        let depth = |place: usize| {
            stages[if leads[place] { depths_so_far.wavering } else { depths_so_far.steady }].depths
                [place]
        };
        truth.deepen(&mut drawn, |place| [0, depth(place)], rng);
        let calls = (0..leads.len()).map(|place| u64::from(depth(place))).sum();
        let last_look = depths_so_far.is_last();
        let look = if schedule.is_shallow { schedule.shallow_look() } else { depths_so_far.look() };
        let seen = drawn.look(settings, look, last_look && !schedule.is_shallow);
        settled_at = settled_at.or(seen.is_same.then_some(calls));
        match settled_at {
            // Under `auto` a check goes on until it can say `same`, which is all that its bound tells.
            Some(calls) if settings.is_auto => {
                return Simulation { calls, last_bound: settings.margin };
            }
            _ if last_look && settings.is_auto => {
                return simulate_pairs(truth, plan, settings, drawn, rng);
            }
            _ if last_look => {
                return Simulation { calls: settled_at.unwrap_or(calls), last_bound: seen.bound };
            }
            Some(_) => {
                (depths_so_far.steady, depths_so_far.wavering) =
                    (stages.len() - 1, stages.len() - 1)
            }
            None => {
                let is_hopeful = seen.measures_are_same && !schedule.is_shallow;
                depths_so_far.advance(&drawn.outcomes, settings.margin, is_hopeful)
            }
        }
    }
}

/// Goes on from the last look at the candidate alone.
fn simulate_pairs(
    truth: &GoldenModel,
    plan: &SimulatedPlan,
    settings: &Settings,
    mut drawn: SimulatedSamples,
    rng: &mut SeededRng,
) -> Simulation {
    let alone = &plan.alone[plan.alone.len() - 1];
    let mut simulation = Simulation { calls: alone.calls, last_bound: 1.0 };
    for (at, SimulatedLook { calls, depths }) in plan.paired.iter().enumerate() {
        truth.deepen(&mut drawn, |place| [depths[place], alone.depths[place] + depths[place]], rng);
        let is_last = at + 1 == plan.paired.len();
        let seen = drawn.look(settings, Look::Paired { shares: 1, is_last }, is_last);
        simulation = Simulation {
            calls: alone.calls + 2 * calls,
            last_bound: seen.bound.max(settings.margin),
        };
        if seen.is_same {
            break;
        }
    }
    simulation
}

/// What a simulated look comes to.
struct Seen {
    is_same: bool,
    measures_are_same: bool,
    bound: f64,
}

impl SimulatedSamples<'_> {
    fn look(&self, settings: &Settings, look: Look, is_last: bool) -> Seen {
        let (outcomes, margin) = (&self.outcomes, settings.margin);
        let sizes = Sizes::at(outcomes, margin, look);
        let positions: Vec<_> =
            self.series.iter().map(|it| it.margin_position(settings, look, is_last)).collect();
        let measures_are_same = positions.iter().all(|it| it.is_same);
        let before = outcomes.tasks.iter().map(|it| u64::from(it.before)).sum();
        let is_same = measures_are_same
            && sizes.is_same(margin, is_last)
            && critical::tasks(outcomes).all(critical::is_stable)
            && !loss::at_risk(outcomes, margin).iter().any(|label| label.is_missing)
            && (!look.is_of_even_sides() || sees_rare_labels(before, margin));
        Seen {
            is_same,
            measures_are_same,
            bound: positions.iter().map(|it| it.bound).fold(sizes.bound(), f64::max),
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
