//! How far each size may lie from its estimate.

use super::Look;
use super::table::{Tables, TaskTable};

/// Standard errors in a bound. The `calibration` benchmark measures the misses that it leaves.
pub const Z: f64 = 2.0;
/// The same at a look at pairs. Those are many, and a shift is slow to be proven on them, so each must miss less.
const Z_OF_PAIRS: f64 = 2.5;
/// The same at an interim look, for the variance that was seen. At `Z`, a suite whose tasks all waver alike misses about 5%.
const Z_OF_INTERIM: f64 = 2.3;

/// The sampling noise of a mean over tasks, as sums over those tasks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    pub variance: f64,
    /// The sum of 1/n + 1/j. It keeps a bound honest where no variation was seen.
    pub weight: f64,
    pub tasks: f64,
}

impl Noise {
    pub fn over(tasks: f64, variance: f64, weight: f64) -> Noise {
        Noise { variance, weight, tasks }
    }

    /// The distance from an estimate to its bound.
    pub fn radius(&self) -> f64 {
        let squared = self.tasks * self.tasks;
        let unseen = Z * Z * self.weight / squared / 2.0;
        unseen + (unseen * unseen + Z * Z * self.variance / squared).sqrt()
    }

    /// A deep and steady golden dilutes the pooled variance of the few stray samples that make up a
    /// `change`. They are at least as noisy as a count of that many.
    pub fn at_change(self, change: f64) -> Noise {
        Noise { variance: self.variance.max(change.abs() * self.weight), ..self }
    }

    /// Scaling the noise gives the radius that more standard errors would.
    fn at_look(self, look: Look) -> Noise {
        let [seen, unseen] = match look {
            Look::Paired { .. } => [Z_OF_PAIRS; 2],
            Look::Interim => [Z_OF_INTERIM, Z],
            _ => [Z; 2],
        }
        .map(|z| (z / Z).powi(2));
        Noise { variance: self.variance * seen, weight: self.weight * unseen, ..self }
    }

    /// Churn is noisier the larger it is.
    pub fn at_churn(self, churn: f64) -> Noise {
        Noise { variance: self.variance + churn.max(0.0) * self.weight, ..self }
    }
}

pub struct Noises {
    /// One for each outcome.
    pub rates: Vec<Noise>,
    pub accuracy: Option<Noise>,
    pub churn: Noise,
    pub agreement: Noise,
}

impl Noises {
    /// The noise if each side of each task had at least `depth` samples; 0 takes them as they are.
    pub fn of(tables: &Tables, margin: f64, depth: u32) -> Self {
        Noises::at(tables, margin, depth, Look::Only)
    }

    /// The same, as it is bounded at `look`.
    pub fn at(tables: &Tables, margin: f64, depth: u32, look: Look) -> Self {
        let mut rates = vec![0.0; tables.outcomes.len()];
        let (mut weight, mut churn, mut agreement) = (0.0, 0.0, 0.0);
        let mut accuracy = Noise::default();
        for table in &tables.tasks {
            let n = f64::from(table.before.max(depth));
            let w = 1.0 / n + 1.0 / f64::from(table.after.max(depth));
            let unbias = table.pooled() as f64 / (table.pooled() - 1) as f64;
            let (mut spread, mut squares, mut cubes) = (0.0, 0.0, 0.0);
            for cell in &table.cells {
                let p = table.share(cell);
                let variance = p * (1.0 - p) * unbias;
                rates[cell.outcome] += variance * w;
                if cell.correct {
                    accuracy.variance += variance * w;
                }
                spread += variance;
                squares += p * p;
                cubes += p * p * p;
            }
            // A shift adds no more than the shallower side's variance. The sum of both is room to spare, which only a deep golden can afford.
            let unseen = if look.is_of_even_sides() { (1.0 / n).max(w - 1.0 / n) } else { w };
            weight += unseen;
            if table.has_expected {
                accuracy.weight += unseen;
            }
            churn += (w * spread) * (w * spread) / 2.0;
            agreement += if n > 1.0 {
                w * ((cubes - squares * squares).max(0.0) + 2.0 * spread * spread / n)
            } else {
                // Raw disagreement stands in, and a share's variance is below its mean.
                disagreement(table)
            };
        }
        let noise =
            |variance| Noise { variance, weight, tasks: tables.tasks.len() as f64 }.at_look(look);
        Noises {
            rates: rates.into_iter().map(noise).collect(),
            accuracy: accuracy_tasks(tables, margin)
                .map(|tasks| Noise { tasks, ..accuracy }.at_look(look)),
            churn: noise(churn),
            agreement: noise(agreement),
        }
    }

    pub fn widest(&self) -> f64 {
        let all = self.rates.iter().chain(&self.accuracy).chain([&self.churn, &self.agreement]);
        all.map(Noise::radius).fold(0.0, f64::max)
    }
}

/// The chance that a sample of one side differs from a sample of the other.
pub fn disagreement(table: &TaskTable) -> f64 {
    let alike: f64 = table.cells.iter().map(|c| f64::from(c.before) * f64::from(c.after)).sum();
    1.0 - alike / (f64::from(table.before) * f64::from(table.after))
}

/// How many tasks the gate spreads a change of accuracy over: those with `expected`, but no fewer
/// than 2/margin where the suite has them. Otherwise, to give two tasks of a large suite an
/// `expected` would leave every check undecided.
pub fn accuracy_tasks(tables: &Tables, margin: f64) -> Option<f64> {
    let expected = tables.tasks.iter().filter(|table| table.has_expected).count();
    let fewest = (2.0 / margin).round().min(tables.tasks.len() as f64);
    (expected > 0).then_some(fewest.max(expected as f64))
}

/// About how many samples a side would narrow every bound to half the margin.
pub fn samples_to_settle(tables: &Tables, margin: f64) -> Option<u32> {
    depth_for(tables, |depth| Noises::of(tables, margin, depth).widest() <= margin / 2.0)
}

/// The least depth that is `enough`.
pub fn depth_for(tables: &Tables, enough: impl Fn(u32) -> bool) -> Option<u32> {
    // What is in hand did not settle it, so a sample or two more would not either.
    let in_hand = tables.tasks.iter().map(TaskTable::smaller_side).min()?;
    let mut low = in_hand.saturating_add(in_hand.div_ceil(2));
    let mut high = low;
    while !enough(high) {
        low = high;
        high = high.checked_mul(2)?;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if enough(middle) { high = middle } else { low = middle }
    }
    Some(high)
}

/// How much a part's own noise widens its margin. Without it, some one of many wavering parts would
/// keep nearly every check from `same`. A part that is a coin toss in every task gets the most.
const WIDENING: f64 = 4.0;
const MOST_WIDENING: f64 = 2.0;

pub fn widening(disagreement: f64) -> f64 {
    (WIDENING * disagreement).min(MOST_WIDENING)
}
