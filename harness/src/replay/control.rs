//! How release 0.1 settled the blame for a shift: did the moved tasks move under the golden's own definition too?
//! It serves only where those samples are stored, so that an upgrade costs no call.

use super::engine::Engine;
use super::rounds;
use super::sampler::{Sampler, Subject};
use crate::error::Result;
use crate::gate::{GoldenReplay, RoleResult, pairs};
use crate::role::{CarrierRecord, Record, Role, Settings};
use crate::stats::{self, Decision, DecisionRule, Evidence, Look, Rate};

pub const PURPOSE: &str = "control";

/// More of the moved tasks would cost calls and tell nothing new.
const MOST_TASKS: usize = 30;

/// Adds to `result`, the shift that `candidate` found, what the golden's definition does today.
pub async fn replay_golden(
    engine: &Engine<'_>,
    role: &Role,
    (golden, baseline): (&Record, &CarrierRecord),
    candidate: &Sampler<'_>,
    result: &mut RoleResult,
) -> Result<()> {
    let moved: Vec<&str> =
        result.moved.iter().take(MOST_TASKS).map(|it| it.task.as_str()).collect();
    let mut settings = role.settings.clone();
    let on_moved = pairs(candidate.tasks.iter().copied(), baseline, |at, task| {
        moved.contains(&task.id.as_str()).then(|| &candidate.tallies[at])
    });
    let there =
        stats::compare(&on_moved, DecisionRule { settings: &settings, comparisons: 1 }, Look::Only);
    let mut tasks = candidate.tasks.clone();
    // Where many tasks lean a little, no few of them carry the shift, and all are replayed.
    // Nor do they where only a measure shifted, since tasks are listed by their outcomes.
    let measures = result.evidence.iter().flat_map(|all| &all.measures);
    let shifted = measures.filter(|it| it.behavior == Some(Decision::Shifted));
    let shifted: Vec<&str> = shifted.map(|it| it.name.as_str()).collect();
    let is_in_a_measure = !shifted.is_empty()
        && result.evidence.as_ref().is_some_and(|all| all.size < settings.margin / 2.0);
    if there.decision == Decision::Shifted && !is_in_a_measure {
        tasks.retain(|task| moved.contains(&task.id.as_str()));
        // They were picked for looking moved, the golden's luck included. So the question is not
        // whether they differ from the golden at all, but whether by half as much as under the edit.
        widen(&mut settings, &there.evidence, &shifted);
    }
    let subject = Subject::of_golden(engine, role, golden, baseline);
    let purpose = format!("{PURPOSE}-{}@{}", &candidate.fingerprint()[..16], golden.identity());
    let mut sampler = Sampler::new(engine, subject, tasks, &purpose)?;
    let decided =
        decide(&mut sampler, baseline, DecisionRule { settings: &settings, comparisons: 1 }).await;
    result.add_cost_of(&sampler.result());
    result.replies.iter_mut().for_each(|it| it.before = sampler.typical_reply(&it.task));
    result.golden_replay = Some(match decided {
        Ok(Decision::Shifted) => GoldenReplay::Moved,
        Ok(Decision::Same) => GoldenReplay::Held,
        Ok(Decision::Undecided) => GoldenReplay::Undecided,
        Err(error) => GoldenReplay::Failed(error.message),
    });
    Ok(())
}

/// Sets both margins to what the edit did to the moved tasks. `shifted` names the whole suite's measures that did.
fn widen(settings: &mut Settings, there: &Evidence, shifted: &[&str]) {
    let margin = there.size.min(0.9).max(settings.margin);
    let usual = settings.numeric_margin.ln_1p();
    let log_ratio = |number: &Rate| number.estimate.change.max(-0.9).ln_1p().abs();
    let measures = there.measures.iter().filter(|it| shifted.contains(&it.name.as_str()));
    let numbers = measures.filter_map(|it| it.number.as_ref()).map(log_ratio);
    // So few tasks cannot hold a number to its usual margin, and need not if it did not shift.
    let widened = numbers.reduce(f64::max).unwrap_or(usual * margin / settings.margin);
    (settings.margin, settings.numeric_margin) = (margin, widened.max(usual).exp_m1());
}

async fn decide(
    sampler: &mut Sampler<'_>,
    baseline: &CarrierRecord,
    rule: DecisionRule<'_>,
) -> Result<Decision> {
    let mut sequential = stats::SequentialTest::new(rule);
    loop {
        sampler.draw_to(&sequential.wanted(&rounds::paired(sampler, baseline))).await?;
        if let Some(comparison) = sequential.look(&rounds::paired(sampler, baseline)) {
            return Ok(comparison.decision);
        }
    }
}
