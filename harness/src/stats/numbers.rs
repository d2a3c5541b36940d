//! The size of a change in a numeric measure.
//!
//! Values are scored as asinh(value / knee). Well above the knee that is a logarithm, so a change
//! is a ratio, each task counts alike, and one huge value counts little. Around zero it is a
//! straight line, so zeros and negative values need no case of their own.

use super::bounds::Noise;
use super::table::{Counts, OutcomeCounts, Tables, TaskTable};
use super::{Estimate, Rate};

/// How many knees make a field's median magnitude. At 3, a field of zeros and ones reaches the
/// default numeric margin when about as many samples change as would reach the outcomes' margin.
const KNEES: f64 = 3.0;
/// Keeps a ratio to the knee, and its square, finite.
const WIDEST_RATIO: f64 = 1e100;

#[derive(Clone)]
pub struct Scale {
    /// For each cell's `outcome`, rising.
    pub scores: Vec<f64>,
    knee: f64,
    /// The slope of asinh against the logarithm, at the median.
    slope: f64,
    /// How many tasks the gate spreads a change over. As with accuracy, a number that few tasks
    /// have must not leave every check undecided.
    pub over: f64,
}

impl Scale {
    /// It depends on the pooled values alone, which no permutation changes.
    pub fn of<'a>(
        tasks: &[(&'a str, [&[f64]; 2])],
        is_length: bool,
        fewest_tasks: f64,
    ) -> (Scale, Tables<'a>) {
        let mut values: Vec<f64> = tasks.iter().flat_map(|(_, sides)| sides.concat()).collect();
        let mut magnitudes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        magnitudes.retain(|&magnitude| magnitude >= f64::MIN_POSITIVE);
        magnitudes.sort_unstable_by(f64::total_cmp);
        let (knee, slope) = match magnitudes.get(magnitudes.len() / 2) {
            Some(median) if !is_length => (median / KNEES, KNEES / KNEES.hypot(1.0)),
            _ => (1.0, 1.0),
        };
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();

        let table = |(task, sides): &(&'a str, [&[f64]; 2])| {
            let mut counts = Counts::new();
            for (side, own) in sides.iter().enumerate() {
                for value in *own {
                    counts.entry(values.partition_point(|it| it < value)).or_default()[side] += 1;
                }
            }
            TaskTable::of_counts(task, counts)
        };
        let mut tables: Vec<TaskTable> = tasks.iter().map(table).collect();
        tables.sort_unstable();
        let score = |value: &f64| (value / knee).clamp(-WIDEST_RATIO, WIDEST_RATIO).asinh() / slope;
        let scores = values.iter().map(score).collect();
        let scale = Scale { scores, knee, slope, over: fewest_tasks.max(tasks.len() as f64) };
        (scale, Tables { outcomes: Vec::new(), tasks: tables })
    }

    fn mean(&self, table: &TaskTable, count: impl Fn(&OutcomeCounts) -> f64) -> f64 {
        let sum: f64 = table.cells.iter().map(|it| count(it) * self.scores[it.outcome]).sum();
        sum / table.cells.iter().map(count).sum::<f64>()
    }

    fn before(&self, table: &TaskTable) -> f64 {
        self.mean(table, |cell| cell.before.into())
    }

    fn after(&self, table: &TaskTable) -> f64 {
        self.mean(table, |cell| cell.after.into())
    }

    /// The value whose score is the mean over tasks of `score`: nearly a geometric mean.
    pub fn typical(&self, tables: &Tables, score: impl Fn(&TaskTable) -> f64) -> f64 {
        self.value(mean_over(tables, score))
    }

    fn value(&self, score: f64) -> f64 {
        // Scores of both signs that cancel leave a little rounding, which is no value.
        let ratio = (score * self.slope).sinh().clamp(-WIDEST_RATIO, WIDEST_RATIO);
        if ratio.abs() < 1e-12 { 0.0 } else { ratio * self.knee }
    }

    /// The log of the ratio, as the gate counts it.
    pub fn change(&self, tables: &Tables) -> f64 {
        tables.tasks.iter().map(|it| self.after(it) - self.before(it)).sum::<f64>() / self.over
    }

    /// From `change` to its bound, if each side had at least `depth` samples.
    pub fn radius(&self, tables: &Tables, depth: u32) -> f64 {
        let mut noise = Noise { tasks: self.over, ..Noise::default() };
        for table in &tables.tasks {
            let w =
                1.0 / f64::from(table.before.max(depth)) + 1.0 / f64::from(table.after.max(depth));
            let mean = self.mean(table, |cell| cell.pooled() as f64);
            let square =
                |it: &OutcomeCounts| it.pooled() as f64 * (self.scores[it.outcome] - mean).powi(2);
            let squares: f64 = table.cells.iter().map(square).sum();
            noise.variance += w * squares / (table.pooled() - 1) as f64;
            noise.weight += w;
        }
        noise.radius()
    }

    /// Typical values, over the tasks that have the number, and their change as a share of the
    /// earlier one's magnitude. Where that is zero, the median magnitude stands in.
    pub fn rate(&self, name: &str, tables: &Tables) -> Rate {
        let before = self.typical(tables, |table| self.before(table));
        let score = mean_over(tables, |table| self.after(table));
        let radius = self.radius(tables, 0) * self.over / tables.tasks.len() as f64;
        let base = if before == 0.0 { self.knee * KNEES } else { before.abs() };
        let [change, low, high] =
            [score, score - radius, score + radius].map(|it| (self.value(it) - before) / base);
        let estimate = Estimate { change, low, high };
        Rate { name: name.to_owned(), before, after: self.value(score), estimate }
    }
}

fn mean_over(tables: &Tables, score: impl Fn(&TaskTable) -> f64) -> f64 {
    tables.tasks.iter().map(score).sum::<f64>() / tables.tasks.len() as f64
}
