//! The sizes of a shift: rates, churn and agreement, each with its interval.

use super::Look;
use super::bounds::{Noise, Noises, accuracy_tasks, disagreement};
use super::quiet::Quiet;
use super::table::{OutcomeCounts, Tables, TaskTable};
use super::unseen::{Unseen, shares};
use super::{Estimate, Rate};

/// The name of the rate of samples that match their task's `expected`.
const CORRECT: &str = "correct";
/// One flip among 20 tasks is half of a 10% margin, however the sums were rounded.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub enum SizeMeasure<'a> {
    Rate(&'a str),
    Accuracy,
    Churn,
    Agreement,
}

/// A measure as the gate compares it with the margin.
#[derive(Clone, Copy, Debug)]
pub struct Gauge<'a> {
    pub measure: SizeMeasure<'a>,
    pub change: f64,
    pub bound: f64,
}

impl Gauge<'_> {
    pub fn is_large(&self, margin: f64) -> bool {
        self.change.abs() >= margin / 2.0 - ROUNDING
    }

    pub fn is_within(&self, margin: f64) -> bool {
        self.bound < margin - ROUNDING
    }
}

pub struct Sizes<'a> {
    pub rates: Vec<Rate>,
    pub accuracy: Option<Rate>,
    pub churn: Option<Estimate>,
    pub agreement: Option<Estimate>,
    pub gauges: Vec<Gauge<'a>>,
    pub unseen: Unseen,
}

impl<'a> Sizes<'a> {
    /// There must be at least one task.
    pub fn of(tables: &Tables<'a>, margin: f64) -> Self {
        Sizes::at(tables, margin, Look::Only)
    }

    /// With the bounds of `look`.
    pub fn at(tables: &Tables<'a>, margin: f64, look: Look) -> Self {
        let sums = Sums::of(tables);
        let noises = Noises::at(tables, margin, 0, look);
        let tasks = tables.tasks.len() as f64;
        let unseen = Unseen::of(tables);
        let quiet = Quiet::of(tables).filter(|_| unseen.share == 0.0 && !look.is_of_even_sides());
        let tighten = |usual: Noise, noise: &Noise, churn: f64| {
            let usual = unseen.added_to(usual).radius();
            quiet.as_ref().map_or(usual, |quiet| quiet.radius(noise, churn).min(usual))
        };
        let bound = |noise: &Noise, change: f64| {
            change.abs() + tighten(noise.at_change(change), noise, 0.0)
        };
        let mut gauges = Vec::new();
        let mut gauge = |measure, change: f64, bound: f64| {
            let hidden = match measure {
                SizeMeasure::Rate(_) => unseen.share,
                SizeMeasure::Accuracy => unseen_in_accuracy(tables, margin),
                SizeMeasure::Churn | SizeMeasure::Agreement => unseen.in_products,
            };
            gauges.push(Gauge { measure, change, bound: (bound + hidden).clamp(0.0, 1.0) });
        };

        let mut rates = Vec::new();
        for ((name, shares), noise) in tables.outcomes.iter().zip(&sums.rates).zip(&noises.rates) {
            let rate = shares.rate(name, tasks, noise.radius());
            let change = rate.estimate.change;
            gauge(SizeMeasure::Rate(name), change, bound(noise, change));
            rates.push(rate);
        }

        let accuracy = noises.accuracy.zip(accuracy_tasks(tables, margin)).map(|(noise, over)| {
            let change = (sums.correct.after - sums.correct.before) / over;
            gauge(SizeMeasure::Accuracy, change, bound(&noise, change));
            sums.correct.rate(CORRECT, sums.expected, noise.radius() * over / sums.expected)
        });

        let (change, most) = (sums.churn / tasks, sums.churn_at_most / tasks);
        let radius = noises.churn.at_churn(most).radius();
        // True churn is never negative, so an estimate below zero is no sign of a shift.
        gauge(
            SizeMeasure::Churn,
            change.max(0.0),
            most + tighten(noises.churn.at_churn(most), &noises.churn, most),
        );
        let churn = Estimate {
            change: change.max(0.0),
            low: (change - radius).max(0.0),
            high: (most + radius).clamp(0.0, 1.0),
        };

        let change = sums.agreement / tasks;
        let unknown = sums.agreement_unknown / tasks;
        let radius = unknown + noises.agreement.radius();
        gauge(SizeMeasure::Agreement, change, unknown + bound(&noises.agreement, change));

        let any = |has: fn(&TaskTable) -> bool| tables.tasks.iter().any(has);
        Sizes {
            rates,
            accuracy,
            churn: any(|table| table.pooled() > 2).then_some(churn),
            agreement: any(|table| table.before > 1).then_some(around(change, radius)),
            gauges,
            unseen,
        }
    }

    pub fn size(&self) -> f64 {
        self.gauges.iter().map(|gauge| gauge.change.abs()).fold(0.0, f64::max)
    }

    pub fn bound(&self) -> f64 {
        self.gauges.iter().map(|gauge| gauge.bound).fold(0.0, f64::max)
    }

    /// Whether the estimate is large enough to be a shift, if chance cannot explain it.
    pub fn is_large(&self, margin: f64) -> bool {
        self.gauges.iter().any(|gauge| gauge.is_large(margin))
    }

    /// Whether it is that large even if lost attempts made as much of it as they can.
    pub fn is_surely_large(&self, margin: f64) -> bool {
        self.is_large(margin + 2.0 * self.unseen.excused)
    }

    /// Whether a shift of the margin is ruled out. A large estimate waits for the last look,
    /// since more rounds may yet prove it.
    pub fn is_same(&self, margin: f64, last_look: bool) -> bool {
        self.gauges.iter().all(|gauge| gauge.is_within(margin))
            && (last_look || !self.is_large(margin))
    }
}

fn unseen_in_accuracy(tables: &Tables, margin: f64) -> f64 {
    let expected = tables.tasks.iter().filter(|table| table.has_expected);
    let sum: f64 = expected.map(|table| shares(table).iter().sum::<f64>().min(1.0)).sum();
    sum / accuracy_tasks(tables, margin).unwrap_or(1.0)
}

/// The chance that two different samples agree, without bias. It takes two samples to know.
pub fn self_agreement(counts: impl Iterator<Item = u32>) -> Option<f64> {
    let (mut samples, mut alike) = (0.0, 0.0);
    for count in counts.map(f64::from) {
        samples += count;
        alike += count * (count - 1.0);
    }
    (samples > 1.0).then(|| alike / (samples * (samples - 1.0)))
}

fn around(change: f64, radius: f64) -> Estimate {
    Estimate { change, low: (change - radius).max(-1.0), high: (change + radius).min(1.0) }
}

#[derive(Clone, Copy, Default)]
struct Shares {
    before: f64,
    after: f64,
}

impl Shares {
    fn add(&mut self, table: &TaskTable, cell: &OutcomeCounts) {
        self.before += f64::from(cell.before) / f64::from(table.before);
        self.after += f64::from(cell.after) / f64::from(table.after);
    }

    fn rate(&self, name: &str, tasks: f64, radius: f64) -> Rate {
        let (before, after) = (self.before / tasks, self.after / tasks);
        Rate { name: name.to_owned(), before, after, estimate: around(after - before, radius) }
    }
}

/// Sums over tasks.
#[derive(Default)]
struct Sums {
    rates: Vec<Shares>,
    correct: Shares,
    /// How many tasks have `expected`.
    expected: f64,
    churn: f64,
    /// Churn, if every side with one sample never disagrees with itself.
    churn_at_most: f64,
    agreement: f64,
    /// The most that agreement can have moved in the tasks whose golden has one sample.
    agreement_unknown: f64,
}

impl Sums {
    fn of(tables: &Tables) -> Self {
        let rates = vec![Shares::default(); tables.outcomes.len()];
        let mut sums = Sums { rates, ..Sums::default() };
        for table in &tables.tasks {
            for cell in &table.cells {
                sums.rates[cell.outcome].add(table, cell);
                if cell.correct {
                    sums.correct.add(table, cell);
                }
            }
            sums.expected += f64::from(table.has_expected);

            let across = disagreement(table);
            let old = self_agreement(table.cells.iter().map(|cell| cell.before)).map(|a| 1.0 - a);
            let new = self_agreement(table.cells.iter().map(|cell| cell.after)).map(|a| 1.0 - a);
            if let (Some(old), Some(new)) = (old.or(new), new.or(old)) {
                sums.churn += across - (old + new) / 2.0;
            }
            sums.churn_at_most += across - (old.unwrap_or(0.0) + new.unwrap_or(0.0)) / 2.0;
            match old {
                Some(old) => sums.agreement += old - across,
                // A side disagrees with itself at most twice as often as with any other.
                None => sums.agreement_unknown += across,
            }
        }
        sums
    }
}
