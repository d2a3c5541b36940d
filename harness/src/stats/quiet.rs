//! A tighter bound, for when the tasks that waver have been sampled deeper than the rest, and none of the rest has budged.
//!
//! A shift is then partly hidden in steady tasks, none of whose samples showed it, and partly in the noise of
//! the others. The chance of both is a product, and the bound is the largest shift that leaves it as likely as
//! the usual bound's miss.

use super::bounds::{Noise, Z};
use super::table::{Tables, TaskTable};
use statrs::function::erf::erfc;

/// Ways to split a shift between the two kinds of task, beside that which leaves all of it in the steady ones.
const SPLITS: u32 = 20;

pub struct Quiet {
    /// The fewest samples on a side of any steady task.
    depth: f64,
    /// The largest 1/n + 1/j of any wavering task.
    weight: f64,
}

/// Whether a task's golden has more than one outcome.
pub fn wavers(table: &TaskTable) -> bool {
    table.cells.iter().all(|cell| cell.before < table.before)
}

fn has_stayed(table: &TaskTable) -> bool {
    table.cells.iter().any(|cell| cell.pooled() == table.pooled())
}

/// Whether each task that is steady in the golden has stayed so.
pub fn is_quiet(tables: &Tables) -> bool {
    tables.tasks.iter().all(|table| table.before > 1 && (wavers(table) || has_stayed(table)))
}

/// The log of the chance that a standard normal is above `z`.
fn log_tail(z: f64) -> f64 {
    (erfc(z / std::f64::consts::SQRT_2) / 2.0).ln()
}

/// How many whole tasks' worth of shift can hide from so many samples of each steady task.
pub fn hidden(depth: f64) -> f64 {
    -log_tail(Z) / depth
}

impl Quiet {
    pub fn of(tables: &Tables) -> Option<Quiet> {
        let kind = |wavering| tables.tasks.iter().filter(move |table| wavers(table) == wavering);
        let depth = kind(false).map(TaskTable::smaller_side).min()?;
        let leads = kind(true).map(|table| table.after).min()? > depth;
        let weight =
            |table: &TaskTable| 1.0 / f64::from(table.before) + 1.0 / f64::from(table.after);
        let weight = kind(true).map(weight).fold(0.0, f64::max);
        (leads && is_quiet(tables)).then_some(Quiet { depth: depth.into(), weight })
    }

    /// The distance from an estimate to its bound. `churn` is the estimate, where the measure is churn.
    pub fn radius(&self, noise: &Noise, churn: f64) -> f64 {
        let variance = noise.variance + churn.max(0.0) * noise.tasks * self.weight;
        let split = |step: u32| {
            let z = Z * f64::from(step) / f64::from(SPLITS);
            let unseen = z * z * self.weight / 2.0;
            let in_wavering = unseen + (unseen * unseen + z * z * variance).sqrt();
            in_wavering + hidden(self.depth) + log_tail(z) / self.depth
        };
        (1..=SPLITS).map(split).fold(hidden(self.depth), f64::max) / noise.tasks
    }
}
