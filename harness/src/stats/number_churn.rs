//! Numbers compared task by task, for moves that cancel in their mean.
//!
//! It is churn with a distance in place of "differs": the square of the difference in scores, as a
//! share of that of `reach`, and 1 beyond it.

use super::bounds::Noise;
use super::numbers::Scale;
use super::table::{OutcomeCounts, Tables, TaskTable};

/// An estimate of churn, and its noise.
pub struct NumberChurn {
    pub change: f64,
    pub noise: Noise,
}

type Side = fn(&OutcomeCounts) -> f64;
const BEFORE: Side = |cell| cell.before.into();
const AFTER: Side = |cell| cell.after.into();
const POOLED: Side = |cell| cell.pooled() as f64;

impl Scale {
    /// The difference in scores at which two values count as wholly different: at the default
    /// margin, a factor of 3.
    pub fn reach(numeric_margin: f64) -> f64 {
        5.0 * numeric_margin.ln_1p()
    }

    pub const USUAL_REACH: f64 = 1.116;

    /// The sum of the distances between each sample of `one` and each of `other`, in linear time.
    fn distances(&self, table: &TaskTable, [one, other]: [Side; 2], reach: f64) -> f64 {
        let least = self.scores[table.cells[0].outcome];
        let score = |cell: &OutcomeCounts| (self.scores[cell.outcome] - least) / reach;
        let powers = |cell: &OutcomeCounts| {
            [1.0, score(cell), score(cell).powi(2)].map(|it| it * other(cell))
        };
        let all: f64 = table.cells.iter().map(other).sum();
        // Sums over the cells from `low` to `high`, which are those within reach.
        let (mut near, mut low, mut high, mut sum) = ([0.0; 3], 0, 0, 0.0);
        for cell in &table.cells {
            let own = score(cell);
            while let Some(next) = table.cells.get(high).filter(|it| score(it) < own + 1.0) {
                near.iter_mut().zip(powers(next)).for_each(|(sum, it)| *sum += it);
                high += 1;
            }
            while low < high && score(&table.cells[low]) <= own - 1.0 {
                near.iter_mut().zip(powers(&table.cells[low])).for_each(|(sum, it)| *sum -= it);
                low += 1;
            }
            let squares = (near[0] * own * own - 2.0 * own * near[1] + near[2]).max(0.0);
            sum += one(cell) * (squares + all - near[0]);
        }
        sum
    }

    /// The mean distance between two different samples of a side, if it has two.
    fn spread(&self, table: &TaskTable, side: Side, reach: f64) -> Option<f64> {
        let samples: f64 = table.cells.iter().map(side).sum();
        (samples > 1.0)
            .then(|| self.distances(table, [side; 2], reach) / (samples * (samples - 1.0)))
    }

    /// That of the golden, as a mean over the tasks that show it.
    pub fn golden_spread(&self, tables: &Tables, reach: f64) -> f64 {
        let each: Vec<f64> =
            tables.tasks.iter().filter_map(|it| self.spread(it, BEFORE, reach)).collect();
        each.iter().sum::<f64>() / each.len().max(1) as f64
    }

    /// A side with one sample is taken to vary as the other does. A task with one on each side is left out.
    pub fn task_churn(&self, table: &TaskTable, reach: f64) -> Option<f64> {
        let (old, new) = (self.spread(table, BEFORE, reach), self.spread(table, AFTER, reach));
        let across = self.distances(table, [BEFORE, AFTER], reach)
            / (f64::from(table.before) * f64::from(table.after));
        Some(across - old.or(new)?.midpoint(new.or(old)?))
    }

    /// The noise is that if each side had at least `depth` samples.
    pub fn churn(&self, tables: &Tables, reach: f64, depth: u32) -> NumberChurn {
        let (mut sum, mut noise) = (0.0, Noise { tasks: self.over, ..Noise::default() });
        for table in &tables.tasks {
            let Some(churn) = self.task_churn(table, reach) else { continue };
            let w =
                1.0 / f64::from(table.before.max(depth)) + 1.0 / f64::from(table.after.max(depth));
            sum += churn;
            noise.variance += (w * self.spread(table, POOLED, reach).unwrap_or(0.0)).powi(2) / 2.0;
            noise.weight += w;
        }
        NumberChurn { change: (sum / self.over).max(0.0), noise }
    }

    /// Each task's samples as low or high, cut where the two groups are tightest. The cut depends
    /// on the pooled values alone, so a test of these tables is exact.
    pub fn halves<'a>(&self, tables: &Tables<'a>) -> Tables<'a> {
        let halve = |table: &TaskTable<'a>| {
            let weighted = |cell: &OutcomeCounts| POOLED(cell) * self.scores[cell.outcome];
            let (samples, total) =
                (table.pooled() as f64, table.cells.iter().map(weighted).sum::<f64>());
            let (mut below, mut sum, mut best) = (0.0, 0.0, (0.0, 0));
            for (at, cell) in table.cells[..table.cells.len() - 1].iter().enumerate() {
                (below, sum) = (below + POOLED(cell), sum + weighted(cell));
                let between = (sum - below * total / samples).powi(2) / (below * (samples - below));
                if between > best.0 {
                    best = (between, at + 1);
                }
            }
            let count = |cells: &[OutcomeCounts]| {
                cells
                    .iter()
                    .fold([0, 0], |[before, after], it| [before + it.before, after + it.after])
            };
            let (low, high) = table.cells.split_at(best.1);
            TaskTable::of_counts(table.task, [(0, count(low)), (1, count(high))])
        };
        let mut tasks: Vec<TaskTable> = tables.tasks.iter().map(halve).collect();
        tasks.sort_unstable();
        Tables { outcomes: vec!["low", "high"], tasks }
    }
}
