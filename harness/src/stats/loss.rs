//! A rare label that the candidate never gives.

use super::Rate;
use super::table::Tables;
use super::unseen::shares;
use crate::role::{ANSWERED, REFUSED, TRUNCATED, UNREADABLE};
use statrs::function::factorial::ln_binomial;

/// The share of the golden from which a label's loss is a shift.
const RAREST: f64 = 0.02;

/// A label that some permutation of the samples would lose.
#[derive(Clone, Copy)]
pub struct AtRisk<'a> {
    pub label: &'a str,
    /// Its share of the golden, in such a permutation.
    pub share: f64,
    /// The log of the chance of such a permutation.
    log_chance: f64,
    /// Whether the data is one.
    pub is_missing: bool,
    /// How much of its share may have gone to the candidate's lost attempts.
    unseen: f64,
}

impl AtRisk<'_> {
    pub fn is_lost(&self, level: f64) -> bool {
        self.is_missing && self.unseen < self.share / 2.0 && self.log_chance <= level.ln()
    }

    /// With sides of equal depth, each sample of the label halves the chance.
    pub fn samples_to_prove(&self, tasks: usize, level: f64) -> u32 {
        (-level.log2() / (self.share * tasks as f64)).ceil() as u32
    }
}

/// Which labels these are depends on the pooled counts alone, so they may share a budget. The loss
/// of one as common as the margin is a shift in its rate, and takes none.
pub fn at_risk<'a>(tables: &Tables<'a>, margin: f64) -> Vec<AtRisk<'a>> {
    let unseen =
        |&label| Some(AtRisk { label, share: 0.0, log_chance: 0.0, is_missing: true, unseen: 0.0 });
    let mut labels: Vec<Option<AtRisk>> = tables.outcomes.iter().map(unseen).collect();
    for table in &tables.tasks {
        for cell in &table.cells {
            let label = &mut labels[cell.outcome];
            label.take_if(|_| cell.pooled() > u64::from(table.before));
            let Some(label) = label else { continue };
            let side_size = u64::from(table.after);
            label.share +=
                cell.pooled() as f64 / f64::from(table.before) / tables.tasks.len() as f64;
            label.log_chance += ln_binomial(table.pooled() - cell.pooled(), side_size)
                - ln_binomial(table.pooled(), side_size);
            let share = cell.pooled() as f64 / f64::from(table.before);
            label.unseen += shares(table)[1].min(share) / tables.tasks.len() as f64;
            label.is_missing &= cell.after == 0;
        }
    }
    labels
        .into_iter()
        .flatten()
        .filter(|it| (RAREST - 1e-9..margin).contains(&it.share) && is_label(it.label))
        .collect()
}

fn is_label(outcome: &str) -> bool {
    ![UNREADABLE, REFUSED, TRUNCATED, ANSWERED].contains(&outcome)
}

/// Whether the candidate never gave a label that was common enough to count as lost.
pub fn is_missing(rate: &Rate) -> bool {
    rate.after == 0.0 && rate.before >= RAREST - 1e-9 && is_label(&rate.name)
}

/// Whether the candidate never gave a label that so few `samples` of the old side may have shown too seldom.
pub fn may_hide_a_loss(rates: &[Rate], samples: u64) -> bool {
    // Past this, a label's share is known about as well as a golden of the usual depth knows it.
    const ENOUGH: f64 = 8.0 / RAREST;
    let samples = samples as f64;
    let may_be_common = |rate: &Rate| {
        let seen = rate.before * samples;
        seen + 2.0 + 2.0 * (seen + 1.0).sqrt() >= RAREST * samples
    };
    samples < ENOUGH
        && rates.iter().any(|it| it.after == 0.0 && is_label(&it.name) && may_be_common(it))
}
