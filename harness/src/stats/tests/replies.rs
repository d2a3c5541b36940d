//! Checks of made-up replies through the real plan and decision, and a role that has every measure.
//! The benchmarks share this file.

use crate::role::{FIELDS, FORM, OUTPUT_TOKENS, Observation, SCHEMA, Settings, Tally};
use crate::stats::{AUTO_DEPTH, Draws, PairSet, Tested, test_edit};
use crate::stats::{Comparison, Decision, DecisionRule, Pair, SequentialTest, golden_depth};
use fastrand::Rng;
use futures_util::FutureExt;
use statrs::distribution::{Binomial, DiscreteCDF};
use std::convert::Infallible;

pub const TASKS: usize = 50;

/// A role: one sample of the task with this number.
pub type Replies<'a> = &'a dyn Fn(usize, &mut Rng) -> Observation;

pub fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// A planner in which every measure wavers. Its first task is critical, and steady 19 times in 20.
#[derive(Clone, Copy)]
pub struct Planner {
    /// The chance that the critical task says `yes`.
    pub critical: f64,
    /// The chance that one of every tenth task says `escalate`.
    pub escalates: f64,
    pub fenced: f64,
    pub invalid: f64,
    /// The chance of the optional field `note`.
    pub notes: f64,
    /// Factors on the numbers.
    pub length: f64,
    pub cost: f64,
}

impl Planner {
    pub const USUAL: Planner = Planner {
        critical: 0.95,
        escalates: 0.3,
        fenced: 0.03,
        invalid: 0.02,
        notes: 0.1,
        length: 1.0,
        cost: 1.0,
    };
    /// One change at a time, each of the least size that must not pass.
    pub const SHIFTS: [(&str, Planner); 7] = [
        ("The critical task, 95% to 20%", Planner { critical: 0.2, ..Self::USUAL }),
        ("A label of 3% vanishes", Planner { escalates: 0.0, ..Self::USUAL }),
        ("Fenced, 3% to 13%", Planner { fenced: 0.13, ..Self::USUAL }),
        ("Invalid, 2% to 12%", Planner { invalid: 0.12, ..Self::USUAL }),
        ("An optional field, 10% to 20%", Planner { notes: 0.2, ..Self::USUAL }),
        ("25% longer", Planner { length: 1.25, ..Self::USUAL }),
        ("A heavy-tailed field, 25% larger", Planner { cost: 1.25, ..Self::USUAL }),
    ];

    pub fn reply(&self, task: usize, rng: &mut Rng) -> Observation {
        let mut either = |chance, this, that| if rng.f64() < chance { this } else { that };
        let mut reply = Observation::of(match task % 10 {
            _ if task == 0 => either(self.critical, "yes", "no"),
            1 => either(self.escalates, "escalate", "no"),
            2 => either(0.5, "yes", "no"),
            other => ["yes", "no"][other % 2],
        });
        let facets = [
            (FORM, either(self.fenced, "fenced JSON", "bare JSON")),
            (SCHEMA, either(self.invalid, "invalid", "valid")),
            (FIELDS, either(self.notes, "cost, note, verdict", "cost, verdict")),
        ];
        reply.facets.extend(facets.map(|(name, value)| (name.into(), value.into())));
        let length = self.length * (100 + 5 * task) as f64 * (0.3 * normal(rng)).exp();
        let spike = if rng.f64() < 0.01 { 100.0 } else { 1.0 };
        let cost = self.cost * (20 + task) as f64 * (0.3 * normal(rng)).exp() * spike;
        reply.numbers.extend([(OUTPUT_TOKENS.into(), length.round()), ("cost".into(), cost)]);
        reply
    }

    /// Checks of this planner against new goldens of the usual one.
    pub fn trials(&self, settings: &Settings, trials: u32, rng: &mut Rng) -> Trials {
        let trial = |_| {
            let usual = |task, rng: &mut Rng| Planner::USUAL.reply(task, rng);
            let golden = Golden::record(&usual, 1, settings.clone(), rng);
            let (comparison, calls) =
                golden.check_edit(&usual, &|task, rng| self.reply(task, rng), rng);
            Check { decision: comparison.decision, calls, golden_calls: golden.calls() }
        };
        Trials { checks: (0..trials).map(trial).collect() }
    }
}

pub struct Golden {
    names: Vec<String>,
    pub tallies: Vec<Tally>,
    pub expected: Vec<Option<&'static str>>,
    /// How many of the first tasks are critical.
    critical: usize,
    pub settings: Settings,
}

impl Golden {
    /// Of [`TASKS`] tasks, at the usual depth.
    pub fn record(role: Replies, critical: usize, settings: Settings, rng: &mut Rng) -> Self {
        let depths = (0..TASKS).map(|task| usual_depth(task < critical, TASKS, &settings));
        Golden::of_depths(depths.collect(), role, critical, settings, rng)
    }

    pub fn of_depths(
        depths: Vec<u32>,
        role: Replies,
        critical: usize,
        settings: Settings,
        rng: &mut Rng,
    ) -> Self {
        let tasks = depths.len();
        let mut tallies = vec![Tally::default(); tasks];
        draw(&mut tallies, depths, role, rng);
        let names = (0..tasks).map(|task| format!("t{task:02}")).collect();
        Golden { names, tallies, expected: vec![None; tasks], critical, settings }
    }

    pub fn calls(&self) -> u32 {
        self.tallies.iter().map(Tally::samples).sum()
    }

    /// A whole check, in which `old` is the golden's own definition: its last look, and the calls that it took.
    pub fn check_edit(&self, old: Replies, new: Replies, rng: &mut Rng) -> (Comparison, u32) {
        let reply = |task, at: Moment, rng: &mut Rng| {
            if at.is_old { old(task, rng) } else { new(task, rng) }
        };
        let (tested, calls) = self.test_edit(&reply, rng);
        (tested.comparison, calls)
    }

    /// The same, where a reply may depend on when it is drawn.
    pub fn test_edit(
        &self,
        reply: &dyn Fn(usize, Moment, &mut Rng) -> Observation,
        rng: &mut Rng,
    ) -> (Tested, u32) {
        let none = || vec![Tally::default(); self.tallies.len()];
        let mut draws = SimulatedDraws {
            reply,
            rng,
            alone: none(),
            sets: [[none(), none()], [none(), none()]],
        };
        let rule = DecisionRule { settings: &self.settings, comparisons: 1 };
        let tested = test_edit(&self.pairs(&self.tallies), rule, None, &mut draws).now_or_never();
        let Ok(tested) = tested.expect("nothing is waited for");
        let all = draws.sets.iter().flatten().flatten().chain(&draws.alone);
        (tested, all.map(Tally::samples).sum())
    }

    /// The candidate alone: the last look, and the calls that it took.
    pub fn check(&self, role: Replies, rng: &mut Rng) -> (Comparison, u32) {
        let (comparison, drawn) = self.replay(role, rng);
        (comparison, drawn.iter().map(Tally::samples).sum())
    }

    /// The last look, and the samples that it saw.
    pub fn replay(&self, role: Replies, rng: &mut Rng) -> (Comparison, Vec<Tally>) {
        let mut drawn = vec![Tally::default(); self.tallies.len()];
        let mut sequential =
            SequentialTest::new(DecisionRule { settings: &self.settings, comparisons: 1 });
        loop {
            let depths = sequential.wanted(&self.pairs(&drawn));
            draw(&mut drawn, depths, role, rng);
            if let Some(comparison) = sequential.look(&self.pairs(&drawn)) {
                return (comparison, drawn);
            }
        }
    }

    pub fn pairs<'a>(&'a self, drawn: &'a [Tally]) -> Vec<Pair<'a>> {
        let pair = |task: usize| Pair {
            task: &self.names[task],
            before: &self.tallies[task],
            after: &drawn[task],
            expected: self.expected[task],
            critical: task < self.critical,
            tags: &[],
        };
        (0..drawn.len()).map(pair).collect()
    }
}

/// How many samples `record` gives a task.
pub fn usual_depth(critical: bool, tasks: usize, settings: &Settings) -> u32 {
    if settings.is_auto && !critical { AUTO_DEPTH } else { golden_depth(critical, tasks, settings) }
}

/// Where in a check a sample is drawn.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only the calibration benchmark has replies that depend on all of it")]
pub struct Moment {
    pub is_old: bool,
    /// `None` for the candidate alone.
    pub set: Option<PairSet>,
    pub round: u32,
}

struct SimulatedDraws<'a> {
    reply: &'a dyn Fn(usize, Moment, &mut Rng) -> Observation,
    rng: &'a mut Rng,
    alone: Vec<Tally>,
    sets: [[Vec<Tally>; 2]; 2],
}

impl SimulatedDraws<'_> {
    fn draw(&mut self, set: Option<PairSet>, is_old: bool, depths: &[u32]) {
        let tallies =
            set.map_or(&mut self.alone, |set| &mut self.sets[set as usize][usize::from(!is_old)]);
        for (task, (tally, &depth)) in tallies.iter_mut().zip(depths).enumerate() {
            for round in tally.samples()..depth {
                tally.add((self.reply)(task, Moment { is_old, set, round }, self.rng));
            }
        }
    }
}

impl Draws for SimulatedDraws<'_> {
    type Error = Infallible;

    async fn draw_alone(&mut self, depths: &[u32]) -> Result<(), Infallible> {
        self.draw(None, false, depths);
        Ok(())
    }

    async fn draw_pairs(&mut self, set: PairSet, depths: &[u32]) -> Result<bool, Infallible> {
        self.draw(Some(set), true, depths);
        self.draw(Some(set), false, depths);
        Ok(true)
    }

    fn alone(&self) -> &[Tally] {
        &self.alone
    }

    fn pairs(&self, set: PairSet) -> [&[Tally]; 2] {
        self.sets[set as usize].each_ref().map(Vec::as_slice)
    }

    fn stored_rounds(&self) -> u32 {
        0
    }
}

fn draw(tallies: &mut [Tally], depths: Vec<u32>, role: Replies, rng: &mut Rng) {
    for (task, (tally, depth)) in tallies.iter_mut().zip(depths).enumerate() {
        (tally.samples()..depth).for_each(|_| tally.add(role(task, rng)));
    }
}

pub struct Check {
    pub decision: Decision,
    pub calls: u32,
    pub golden_calls: u32,
}

/// Checks that each have a role and a golden of their own.
pub struct Trials {
    pub checks: Vec<Check>,
}

impl Trials {
    fn count(&self, decision: Decision) -> usize {
        self.checks.iter().filter(|check| check.decision == decision).count()
    }

    pub fn share(&self, decision: Decision) -> f64 {
        self.count(decision) as f64 / self.checks.len() as f64
    }

    pub fn mean(&self, of: impl Fn(&Check) -> u32) -> f64 {
        self.checks.iter().map(|check| f64::from(of(check))).sum::<f64>() / self.checks.len() as f64
    }

    pub fn mean_calls(&self) -> f64 {
        self.mean(|check| check.calls)
    }

    /// Whether the whole of the exact 95% interval for the share of `decision` lies above `most`.
    pub fn exceed(&self, decision: Decision, most: f64) -> bool {
        let chance = Binomial::new(most, self.checks.len() as u64).expect("a share is a chance");
        let count = self.count(decision) as u64;
        count > 0 && chance.sf(count - 1) < 0.025
    }
}
