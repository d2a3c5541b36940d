//! What lost attempts may hide.
//!
//! A sample's first attempt is a fair draw, and one that takes its place is not, since some replies fail more often
//! than others. So a redrawn sample may have had any outcome, and their share bounds how far a task's true rates lie
//! from those that were seen.

use super::bounds::Noise;
use super::table::{Tables, TaskTable};

/// Means over tasks, with both sides added up. All are zero where no attempt was lost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unseen {
    /// The most that a rate may be off by.
    pub share: f64,
    /// The same for churn and agreement, which move faster in a task whose sides differ already.
    pub in_products: f64,
    /// How much of the difference between the sides may be no more than a picked sample.
    pub excused: f64,
    /// That of `share`, as a sum over tasks.
    variance: f64,
}

/// The share of each side that was redrawn.
pub fn shares(table: &TaskTable) -> [f64; 2] {
    let [before, after] = table.redrawn.map(f64::from);
    [(before / f64::from(table.before)).min(1.0), (after / f64::from(table.after)).min(1.0)]
}

impl Unseen {
    pub fn of(tables: &Tables) -> Unseen {
        let (mut unseen, tasks) = (Unseen::default(), tables.tasks.len() as f64);
        for table in tables.tasks.iter().filter(|table| table.redrawn != [0, 0]) {
            let [before, after] = shares(table);
            let distance = table.cells.iter().map(|it| table.change(it).abs()).sum::<f64>() / 2.0;
            let share = (before + after).min(1.0);
            unseen.share += share / tasks;
            unseen.in_products += (share * (1.0 + 2.0 * distance)).min(1.0) / tasks;
            // The smaller of the two would be too small on average, since both are noisy.
            unseen.excused += if distance > 0.0 { share / tasks } else { 0.0 };
            unseen.variance += before / f64::from(table.before) + after / f64::from(table.after);
        }
        unseen
    }

    /// How many attempts are lost is a matter of chance too.
    pub fn added_to(&self, noise: Noise) -> Noise {
        Noise { variance: noise.variance + self.variance, ..noise }
    }

    /// Whether so many are lost that no depth would bring a bound within `margin`.
    pub fn rules_out_same(&self, tasks: usize, margin: f64) -> bool {
        self.share - self.variance.sqrt() / tasks as f64 >= margin
    }
}
