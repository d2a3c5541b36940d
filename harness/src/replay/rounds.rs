//! Drawing in rounds until the statistics decide.

use super::sampler::Sampler;
use crate::error::Result;
use crate::gate::{Expected, Replies, RoleResult, pairs, sent_changes};
use crate::role::{CarrierRecord, DecidedAt};
use crate::stats::{self, Comparison, Decision, DecisionRule, Pair, SequentialTest};

pub struct Decided {
    pub comparison: Comparison,
    pub at: DecidedAt,
    /// The share of empty replies, where those may be all that stands in the way of `same`.
    pub outage: Option<f64>,
}

/// `baseline` has every one of the sampler's tasks.
pub async fn decide(
    sampler: &mut Sampler<'_>,
    baseline: &CarrierRecord,
    rule: DecisionRule<'_>,
) -> Result<Decided> {
    sampler.renew_if_outdated()?;
    let mut sequential = SequentialTest::new(rule);
    loop {
        sampler.draw_to(&sequential.wanted(&paired(sampler, baseline))).await?;
        let rounds = sequential.rounds();
        if let Some(comparison) = sequential.look(&paired(sampler, baseline)) {
            let outage = sampler.outage(Some(baseline), rule.settings.margin / 2.0);
            let outage = outage.filter(|_| comparison.decision != Decision::Same);
            if outage.is_some() {
                sampler.set_outage_aside()?;
            }
            return Ok(Decided {
                comparison,
                outage,
                at: DecidedAt { rounds, comparisons: rule.comparisons },
            });
        }
    }
}

/// Puts a comparison into `result`, with every task's counts and the replies of those that moved most.
pub fn describe(
    sampler: &Sampler,
    baseline: &CarrierRecord,
    comparison: Comparison,
    result: &mut RoleResult,
) {
    result.set_compared(&paired(sampler, baseline), comparison);
    result.changes.extend(sent_changes(&baseline.sent, &sampler.sent()));
    result.replies = replies(sampler, &result.moved);
}

pub fn replies(sampler: &Sampler, moved: &[stats::Moved]) -> Vec<Replies> {
    const MOST_REPLIES: usize = 30;
    let replies = |moved: &stats::Moved| {
        let input = sampler.input(&moved.task)?;
        Some(Replies {
            task: moved.task.clone(),
            input,
            before: None,
            after: sampler.typical_reply(&moved.task),
        })
    };
    moved.iter().take(MOST_REPLIES).filter_map(replies).collect()
}

/// What is left to pay for a decision, if behavior is the same.
pub fn expected(
    sampler: &Sampler,
    baseline: &CarrierRecord,
    rule: DecisionRule,
) -> Result<Expected> {
    let pairs = paired(sampler, baseline);
    let forecast = stats::forecast(&pairs, rule);
    let lacking = sampler.lacking(&stats::wanted(&pairs, rule, rule.settings.samples))?;
    let drawn: u64 = sampler.tallies.iter().map(|tally| u64::from(tally.samples())).sum();
    Ok(lacking.expected(forecast.calls.saturating_sub(drawn).max(1), Some(baseline)))
}

pub fn paired<'a>(sampler: &'a Sampler, baseline: &'a CarrierRecord) -> Vec<Pair<'a>> {
    pairs(sampler.tasks.iter().copied(), baseline, |at, _| Some(&sampler.tallies[at]))
}
