//! A rare label that the candidate never gives.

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
    let is_label = |name| ![UNREADABLE, REFUSED, TRUNCATED, ANSWERED].contains(&name);
    labels
        .into_iter()
        .flatten()
        .filter(|it| (RAREST - 1e-9..margin).contains(&it.share) && is_label(it.label))
        .collect()
}
