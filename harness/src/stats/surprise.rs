//! The statistic that sees tasks move in any direction: the sum of −log of each table's chance.

use super::statistic::{Statistic, observed};
use super::table::TaskTable;
use statrs::function::factorial::ln_binomial;
use std::collections::BTreeMap;

/// Exponents for Chernoff's bound. Each gives a true bound; the likeliest to suffice come first.
const TILTS: [f64; 12] = [0.5, 1.0, 0.25, 2.0, 0.7, 0.35, 0.18, 0.12, 0.06, 0.03, 4.0, 8.0];
/// Above this many terms, a task's moment is bounded and not summed.
const MOST_TERMS: f64 = 20_000.0;

/// A table's chance is the number of ways to assign it, over a total that no permutation changes.
pub struct Surprise {
    /// For each cell in turn, the log of the ways to assign it each count.
    ways: Vec<f64>,
    /// Where each cell starts in `ways`.
    starts: Vec<usize>,
    /// The log of the ways to assign the data, with room for rounding so that ties count.
    observed: f64,
    /// How many tasks have each set of margins.
    margins: BTreeMap<Margins, f64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Margins {
    pooled: Vec<u64>,
    side_size: u64,
}

impl Surprise {
    pub fn of(tables: &[&TaskTable]) -> Self {
        let (mut ways, mut starts, mut margins) = (Vec::new(), Vec::new(), BTreeMap::new());
        for table in tables {
            let side_size = u64::from(table.smaller_side());
            let mut pooled: Vec<u64> = table.cells.iter().map(|cell| cell.pooled()).collect();
            for &count in &pooled {
                starts.push(ways.len());
                ways.extend(
                    (0..=count.min(side_size)).map(|assigned| ln_binomial(count, assigned)),
                );
            }
            pooled.sort_unstable();
            *margins.entry(Margins { pooled, side_size }).or_default() += 1.0;
        }
        let mut surprise = Surprise { ways, starts, observed: 0.0, margins };
        surprise.observed = surprise.log_ways(&observed(tables)) * (1.0 + 1e-10) + 1e-9;
        surprise
    }

    fn log_ways(&self, assigned: &[u32]) -> f64 {
        let (ways, mut sum) = (self.ways.as_slice(), 0.0);
        for (start, &count) in self.starts.iter().zip(assigned) {
            sum += ways[start + count as usize];
        }
        sum
    }
}

impl Statistic for Surprise {
    fn tail_is_below(&self, level: f64) -> bool {
        TILTS.iter().any(|&tilt| {
            let moments = self.margins.iter().map(|(m, tasks)| tasks * m.log_moment(tilt));
            moments.sum::<f64>() + tilt * self.observed <= level.ln()
        })
    }

    fn is_as_extreme(&self, assigned: &[u32]) -> bool {
        self.log_ways(assigned) <= self.observed
    }
}

impl Margins {
    /// At least the log of the mean, over permutations, of ways^−tilt.
    fn log_moment(&self, tilt: f64) -> f64 {
        let all_ways = ln_binomial(self.pooled.iter().sum(), self.side_size);
        let choices = |count: &u64| (*count.min(&self.side_size) + 1) as f64;
        // The commonest outcome takes what the others leave.
        let Some((&commonest, others)) = self.pooled.split_last() else { return 0.0 };
        if others.iter().map(choices).sum::<f64>() * self.side_size as f64 > MOST_TERMS {
            // Jensen: the sum is largest if all tables are equally likely.
            let tables: f64 = others.iter().map(|count| choices(count).ln()).sum();
            return if tilt <= 1.0 { tilt * (tables - all_ways) } else { f64::INFINITY };
        }
        let term = |count, assigned: usize| (1.0 - tilt) * ln_binomial(count, assigned as u64);
        let side_size = self.side_size as usize;
        // By the number of samples assigned so far, the log of the sum of ways^(1 − tilt).
        let mut sums = vec![0.0];
        for &count in others {
            let most = side_size.min(count as usize);
            let mut next = vec![f64::NEG_INFINITY; (sums.len() + most).min(side_size + 1)];
            for assigned in 0..=most {
                let term = term(count, assigned);
                for (total, sum) in next[assigned..].iter_mut().zip(&sums) {
                    *total = log_add(*total, sum + term);
                }
            }
            sums = next;
        }
        let whole = sums
            .iter()
            .enumerate()
            .filter(|(assigned, _)| side_size - assigned <= commonest as usize);
        let whole = whole.map(|(assigned, sum)| sum + term(commonest, side_size - assigned));
        whole.fold(f64::NEG_INFINITY, log_add) - all_ways
    }
}

/// log(eᵃ + eᵇ), for a finite `b`.
fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
