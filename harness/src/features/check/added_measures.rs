//! Upkeep for a golden that was recorded before some measures were: its replies are read again for them.

use crate::error::Result;
use crate::gate::RoleResult;
use crate::replay::Engine;
use crate::replay::sampler::{Sampler, Subject};
use crate::role::{CarrierRecord, PartCounts, Record, Renderer, Role, Tally, Task, WORDING};
use crate::stats;
use crate::store::golden_purpose;
use std::collections::BTreeMap;

/// What was found for one of a golden's carriers.
#[derive(Default)]
pub struct AddedMeasures {
    /// By task.
    pub parts: BTreeMap<String, PartCounts>,
    /// What it took, or in a dry run what it would.
    pub paid: RoleResult,
}

/// One for each of the golden's carriers. The golden's other counts stay as they are.
pub async fn read(engine: &Engine<'_>, role: &Role, golden: &Record) -> Result<Vec<AddedMeasures>> {
    let mut all = Vec::new();
    for recorded in &golden.carriers {
        all.push(of_carrier(engine, role, golden, recorded).await?);
    }
    Ok(all)
}

async fn of_carrier(
    engine: &Engine<'_>,
    role: &Role,
    golden: &Record,
    recorded: &CarrierRecord,
) -> Result<AddedMeasures> {
    let renderer = Renderer::new(&golden.definition)?;
    let tallies = || recorded.tasks.iter().map(|it| &it.tally);
    let (settings, embedder) = (&role.settings, role.scorer.embedder.as_ref());
    let gates_prose = embedder.is_some() || settings.gates_in(WORDING, tallies());
    let lacks_meaning = |tally: &Tally| {
        let is_by_another =
            |hash| tally.parts.having(WORDING) > 0 && tally.parts.meaning.embedder != hash;
        embedder.is_some_and(|it| tally.lacks_meaning() || is_by_another(it.spec.embedder_hash()))
    };
    let lacks_text = |tally: &Tally| {
        settings.keep_replies == Some(true)
            && tally.parts.having(WORDING) > 0
            && tally.parts.prose.texts.is_empty()
    };
    let lacks = |tally: &Tally| {
        tally.lacks_parts()
            || lacks_meaning(tally)
            || gates_prose && (tally.lacks_prose() || lacks_text(tally))
    };
    let lacking = role.tasks.iter().filter_map(|task| {
        let counts = recorded.task(&task.id).filter(|it| lacks(&it.tally))?;
        (counts.hash == renderer.task_hash(task, &golden.scorer))
            .then_some((task, counts.tally.samples()))
    });
    let (tasks, depths): (Vec<&Task>, Vec<u32>) = lacking.unzip();
    // Under another scorer, upkeep reads every reply again in any case.
    if tasks.is_empty() || golden.scorer_hash != role.scorer.hash() {
        return Ok(AddedMeasures::default());
    }
    let subject = Subject::of_golden(engine, role, golden, recorded);
    let mut sampler = Sampler::new(engine, subject, tasks, &golden_purpose(golden))?;
    let expected = sampler.lacking(&depths)?.expected(u64::MAX, Some(recorded));
    // Calls are paid only for a measure that would gate.
    let would_gate =
        !stats::unrecorded(tallies(), settings).is_empty() || tallies().any(lacks_meaning);
    if expected.most_calls > 0 && !would_gate {
        return Ok(AddedMeasures::default());
    }
    if engine.is_dry_run() {
        let paid = RoleResult { expected: Some(expected), ..RoleResult::default() };
        return Ok(AddedMeasures { paid, ..AddedMeasures::default() });
    }
    let error = sampler.draw_to(&depths).await.err().map(Into::into);
    let counted = sampler.tasks.iter().zip(&sampler.tallies);
    let parts = counted.map(|(task, tally)| (task.id.clone(), tally.parts.clone())).collect();
    Ok(AddedMeasures { parts, paid: RoleResult { error, ..sampler.result() } })
}
