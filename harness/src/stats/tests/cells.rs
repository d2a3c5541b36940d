//! One cell of the calibration: a kind of role, a kind of golden, and a change whose size is known.
//! The `calibration` benchmark shares this file.

use super::replies::usual_depth;
use super::replies::{Check, Golden, Planner, TASKS, Trials};
use super::simulation::{Shape, Suite};
use crate::role::{Observation, Settings, UNREADABLE};
use crate::stats::{Decision, golden_depth, shallow_depth, stayed_steady};
use fastrand::Rng;
use std::array::from_fn;

const LABELS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
/// The share of shifts of the margin that may pass.
const MISSES: f64 = 0.05;

/// The chance of each of `LABELS`.
pub type Chances = [f64; LABELS.len()];

/// A shape moves `even`, and so shifts a role of any number of labels as it does one of two.
#[derive(Clone)]
pub struct Task {
    /// The chance of a label at an even place.
    even: f64,
    /// Which label it is, at an even place and at an odd one.
    sides: [Chances; 2],
    expected: Option<usize>,
}

impl Task {
    /// `place` spreads over the `labels` where tasks go when they leave their own.
    pub fn new(chances: Chances, expected: Option<usize>, labels: usize, place: usize) -> Self {
        let mass = |side: usize| chances.iter().skip(side).step_by(2).sum::<f64>();
        let side = |side: usize| {
            let spare = side + 2 * (place / 2 % (labels - side).div_ceil(2));
            from_fn(|label| match mass(side) {
                0.0 => f64::from(label == spare),
                mass => f64::from(label % 2 == side) * chances[label] / mass,
            })
        };
        Task { even: mass(0) / (mass(0) + mass(1)), sides: [side(0), side(1)], expected }
    }

    fn chances(&self, even: f64) -> Chances {
        from_fn(|label| even * self.sides[0][label] + (1.0 - even) * self.sides[1][label])
    }
}

/// Tasks of `suite` over so many labels. A wavering one has up to four of them, and each of the
/// others leaves its label with a chance of `slips`.
pub fn made_up(suite: Suite, labels: usize, slips: f64, rng: &mut Rng) -> Vec<Task> {
    let evens = suite.role(rng);
    let task = |(place, even): (usize, f64)| {
        let (wavers, even) = (even.fract() > 0.0, even.clamp(slips, 1.0 - slips));
        let mut chances = Chances::default();
        for (side, mass) in [even, 1.0 - even].into_iter().enumerate() {
            let first = if wavers { rng.f64() } else { 1.0 };
            for part in [first, 1.0 - first] {
                chances[side + 2 * rng.usize(..(labels - side).div_ceil(2))] += mass * part;
            }
        }
        let likeliest = (0..labels).max_by(|&a, &b| chances[a].total_cmp(&chances[b]));
        let expected = likeliest.map(|label| (label + usize::from(place % 5 == 0)) % labels);
        Task::new(chances, expected.filter(|_| suite.expected), labels, place)
    };
    evens.into_iter().enumerate().map(task).collect()
}

#[derive(Clone)]
pub struct Role {
    pub tasks: Vec<Task>,
    /// Whether replies have the planner's measures, and the first task is critical.
    is_measured: bool,
    /// The chance of a further label in every tenth task.
    rare: f64,
    unreadable: f64,
}

impl Role {
    pub fn reply(&self, place: usize, rng: &mut Rng) -> Observation {
        let task = &self.tasks[place];
        let outcome = if rng.f64() < self.unreadable {
            UNREADABLE
        } else if place % 10 == 5 && rng.f64() < self.rare {
            "rare"
        } else {
            let (chances, mut left) = (task.chances(task.even), rng.f64());
            let label = chances.iter().position(|chance| {
                left -= chance;
                left < 0.0
            });
            LABELS[label.unwrap_or_default()]
        };
        if self.is_measured {
            Observation { outcome: outcome.into(), ..Planner::USUAL.reply(place % TASKS, rng) }
        } else {
            Observation::of(outcome)
        }
    }

    fn shifted(&self, shape: Shape, size: f64) -> Option<Role> {
        let evens: Vec<f64> = self.tasks.iter().map(|task| task.even).collect();
        let evens = shape.shift_until(&evens, |new| self.distance(new) >= size - 1e-12)?;
        let moved = |(task, even): (&Task, f64)| Task { even, ..task.clone() };
        Some(Role { tasks: self.tasks.iter().zip(evens).map(moved).collect(), ..*self })
    }

    /// The largest of the true rates, accuracy, churn and agreement.
    fn distance(&self, evens: &[f64]) -> f64 {
        let (mut rates, mut accuracy, mut churn, mut agreement) =
            (Chances::default(), 0.0, 0.0, 0.0);
        for (task, &even) in self.tasks.iter().zip(evens) {
            let (old, new) = (task.chances(task.even), task.chances(even));
            for (label, rate) in rates.iter_mut().enumerate() {
                let change = new[label] - old[label];
                *rate += change;
                accuracy += if task.expected == Some(label) { change } else { 0.0 };
                churn += change * change / 2.0;
                agreement += change * old[label];
            }
        }
        let sums = rates.into_iter().chain([accuracy, churn, agreement]);
        sums.map(f64::abs).fold(0.0, f64::max) / self.tasks.len() as f64
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    None,
    /// A shift of exactly the margin.
    Shift(Shape),
    /// A label that had 4% of the samples vanishes.
    Vanish,
    /// The margin's share of every task's replies turns unreadable.
    Unreadable,
}

impl Change {
    /// Those that must not pass: the shapes, and then the other two.
    pub fn harmful() -> impl Iterator<Item = Change> {
        Shape::ALL.map(Change::Shift).into_iter().chain([Change::Vanish, Change::Unreadable])
    }

    pub fn breaks_its_promise(self, trials: &Trials, settings: &Settings) -> bool {
        match self {
            Change::None => trials.exceed(Decision::Shifted, settings.false_alarms),
            _ => trials.exceed(Decision::Same, MISSES),
        }
    }
}

/// How the golden came to be.
#[derive(Clone, Copy)]
pub enum Origin {
    /// `record`.
    Usual,
    /// `record --samples`.
    Recorded(u32),
    /// `accept`, of a swap of the margin.
    Accepted,
}

/// Draws a new role's tasks, those that waver first.
pub type Source = Box<dyn Fn(&mut Rng) -> Vec<Task>>;

pub struct Case {
    pub source: Source,
    pub is_measured: bool,
    pub origin: Origin,
    pub settings: Settings,
}

impl Case {
    /// Verdicts alone, against a golden of the usual depth.
    pub fn of(source: impl Fn(&mut Rng) -> Vec<Task> + 'static) -> Self {
        Case {
            source: Box::new(source),
            is_measured: false,
            origin: Origin::Usual,
            settings: Settings::default(),
        }
    }

    pub fn plain(tasks: usize, wavering: f64, labels: usize) -> Self {
        Case::of(move |rng| made_up(Suite { tasks, wavering, expected: false }, labels, 0.0, rng))
    }

    pub fn role(&self, rng: &mut Rng) -> Role {
        let tasks = (self.source)(rng);
        Role { tasks, is_measured: self.is_measured, rare: 0.0, unreadable: 0.0 }
    }

    /// A role before and after `change`. `None` if the one drawn cannot shift so far in that shape.
    pub fn roles(&self, change: Change, rng: &mut Rng) -> Option<(Role, Role)> {
        let (role, margin) = (self.role(rng), Settings::default().margin);
        Some(match change {
            Change::None => (role.clone(), role),
            Change::Shift(shape) => (role.clone(), role.shifted(shape, margin)?),
            Change::Vanish => (Role { rare: 0.4, ..role.clone() }, role),
            Change::Unreadable => (role.clone(), Role { unreadable: margin, ..role }),
        })
    }

    fn trial(&self, change: Change, rng: &mut Rng) -> Option<Check> {
        let (old, new) = self.roles(change, rng)?;
        let golden = golden(&old, self.origin, &self.settings, rng)?;
        let (last, calls) = golden.check_edit(
            &|task, rng| old.reply(task, rng),
            &|task, rng| new.reply(task, rng),
            rng,
        );
        Some(Check { decision: last.decision, calls, golden_calls: golden.calls() })
    }

    pub fn trials(&self, change: Change, trials: u32, rng: &mut Rng) -> Trials {
        let tries = (0..100 * trials).filter_map(|_| self.trial(change, rng));
        let checks: Vec<Check> = tries.take(trials as usize).collect();
        assert_eq!(checks.len(), trials as usize, "these roles cannot shift by {change:?}");
        Trials { checks }
    }
}

pub fn golden(role: &Role, origin: Origin, settings: &Settings, rng: &mut Rng) -> Option<Golden> {
    let (settings, tasks) = (settings.clone(), role.tasks.len());
    let critical = usize::from(role.is_measured);
    let replies = |task, rng: &mut Rng| role.reply(task, rng);
    let depths = match origin {
        Origin::Usual => {
            (0..tasks).map(|task| usual_depth(task < critical, tasks, &settings)).collect()
        }
        Origin::Recorded(samples) => {
            let settings = Settings { samples, ..Settings::default() };
            (0..tasks).map(|task| golden_depth(task < critical, tasks, &settings)).collect()
        }
        Origin::Accepted => {
            let earlier = role.shifted(Shape::Swap, settings.margin)?;
            let earlier = golden(&earlier, Origin::Recorded(settings.samples), &settings, rng)?;
            let (_, drawn) = earlier.replay(&replies, rng);
            let counts =
                |task: usize| (task, &earlier.tallies[task].outcomes, &drawn[task].outcomes);
            let steady = stayed_steady((0..tasks).map(counts));
            let depth = |task: usize| {
                if task >= critical && steady.contains(&task) {
                    shallow_depth(tasks, &settings)
                } else {
                    golden_depth(task < critical, tasks, &settings)
                }
            };
            (0..tasks).map(depth).collect()
        }
    };
    let mut golden = Golden::of_depths(depths, &replies, critical, settings, rng);
    golden.expected = role.tasks.iter().map(|task| task.expected.map(|it| LABELS[it])).collect();
    Some(golden)
}
