//! The statistic that sees many tasks lean one way: the largest of several excesses over what
//! chance would give, each summed over tasks (Cochran–Mantel–Haenszel).
//!
//! Excesses are ranked by the exponent of Bennett's inequality. For a common outcome that is
//! z²/2. For a rare one it is far less, so one stray `(unreadable)`, whose z is above 4 whenever
//! it is assigned to the candidate, cannot drown out the rest.

use super::statistic::{Statistic, observed};
use super::table::{OutcomeCounts, TaskTable};

pub struct Excess {
    /// One for each outcome, then accuracy, then agreement.
    sums: Vec<Sum>,
}

#[derive(Clone, Default)]
struct Sum {
    terms: Vec<Term>,
    mean: f64,
    variance: f64,
    /// The variance if samples were drawn with replacement, for which the inequality is proven.
    loose_variance: f64,
    /// The most that one sample can change the sum.
    reach: f64,
    /// How far from its mean the sum is as extreme as the data's most extreme.
    threshold: f64,
}

#[derive(Clone)]
struct Term {
    /// The cell's place in a permutation.
    place: usize,
    weight: f64,
}

impl Excess {
    pub fn of(tables: &[&TaskTable], outcomes: usize) -> Self {
        let mut sums = vec![Sum::default(); outcomes];
        let (mut accuracy, mut agreement) = (Sum::default(), Sum::default());
        let mut first = 0;
        for table in tables {
            let cells = || (first..).zip(&table.cells);
            for (place, cell) in cells() {
                sums[cell.outcome].add(table, [(place, cell, 1.0)]);
                if cell.correct {
                    accuracy.add(table, [(place, cell, 1.0)]);
                }
            }
            // Less the smallest share, which moves no excess and keeps the reach tight.
            let least = table.cells.iter().map(|cell| table.share(cell)).fold(1.0, f64::min);
            agreement.add(table, cells().map(|(at, cell)| (at, cell, table.share(cell) - least)));
            first += table.cells.len();
        }
        sums.extend([accuracy, agreement]);
        Excess::of_sums(tables, sums)
    }

    /// The one sum of a number's scores, which rise with the cells.
    pub fn of_scores(tables: &[&TaskTable], scores: &[f64]) -> Self {
        let (mut sum, mut first) = (Sum::default(), 0);
        for table in tables {
            let score =
                |cell: &OutcomeCounts| scores[cell.outcome] - scores[table.cells[0].outcome];
            sum.add(table, (first..).zip(&table.cells).map(|(at, cell)| (at, cell, score(cell))));
            first += table.cells.len();
        }
        Excess::of_sums(tables, vec![sum])
    }

    fn of_sums(tables: &[&TaskTable], mut sums: Vec<Sum>) -> Self {
        sums.retain(|sum| sum.variance > 0.0);

        let data = observed(tables);
        let exponents = sums.iter().map(|sum| sum.exponent(sum.excess(&data), sum.variance));
        let largest = exponents.fold(0.0, f64::max);
        for sum in &mut sums {
            // Room for rounding, so that ties count.
            sum.threshold = (sum.excess_at(largest) - 1e-6).max(0.0);
        }
        Excess { sums }
    }
}

impl Statistic for Excess {
    fn tail_is_below(&self, level: f64) -> bool {
        let both_tails = |sum: &Sum| 2.0 * (-sum.exponent(sum.threshold, sum.loose_variance)).exp();
        !self.sums.is_empty() && self.sums.iter().map(both_tails).sum::<f64>() <= level
    }

    fn is_as_extreme(&self, assigned: &[u32]) -> bool {
        self.sums.is_empty() || self.sums.iter().any(|sum| sum.excess(assigned) >= sum.threshold)
    }
}

impl Sum {
    /// Adds one task: the places, cells and weights of its outcomes that count.
    fn add<'a>(
        &mut self,
        table: &TaskTable,
        cells: impl IntoIterator<Item = (usize, &'a OutcomeCounts, f64)>,
    ) {
        // What the golden is assigned, the candidate is not.
        let sign = if table.after == table.smaller_side() { 1.0 } else { -1.0 };
        let (mut mean, mut square) = (0.0, 0.0);
        for (place, cell, weight) in cells.into_iter().filter(|&(_, _, weight)| weight > 0.0) {
            self.terms.push(Term { place, weight: sign * weight });
            self.reach = self.reach.max(weight);
            mean += table.share(cell) * weight;
            square += table.share(cell) * weight * weight;
        }
        let (side_size, pool_size) = (f64::from(table.smaller_side()), table.pooled() as f64);
        let loose_variance = side_size * (square - mean * mean);
        self.mean += sign * side_size * mean;
        self.loose_variance += loose_variance;
        self.variance += loose_variance * (pool_size - side_size) / (pool_size - 1.0);
    }

    fn excess(&self, assigned: &[u32]) -> f64 {
        let mut sum = 0.0;
        for term in &self.terms {
            sum += term.weight * f64::from(assigned[term.place]);
        }
        (sum - self.mean).abs()
    }

    /// Bennett: an excess this large on one side has a chance of at most e^−exponent.
    fn exponent(&self, excess: f64, variance: f64) -> f64 {
        let u = self.reach * excess / variance;
        variance / (self.reach * self.reach) * ((1.0 + u) * u.ln_1p() - u)
    }

    /// The inverse of `exponent`.
    fn excess_at(&self, exponent: f64) -> f64 {
        // Bernstein's weaker inequality gives the upper end.
        let mut high = (2.0 * self.variance * exponent).sqrt() + self.reach * exponent;
        let mut low = 0.0f64;
        for _ in 0..60 {
            let middle = low.midpoint(high);
            if self.exponent(middle, self.variance) < exponent {
                low = middle
            } else {
                high = middle
            }
        }
        low
    }
}
