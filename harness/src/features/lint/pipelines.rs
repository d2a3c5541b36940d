//! The rules about a pipeline's steps, and what its golden says of them.

use super::actor::{Actor, warning};
use super::rules::{
    MERGE_NEAR_CONTEXT, NEEDLESS_TEAM, NESTED_TEAM, REDUNDANT_FAN_OUT, UNCHECKED_SEQUENCE,
};
use crate::gate::{Finding, Place, listed};
use crate::role::{CarrierRecord, Merge, Part, Pipeline, ROUNDS, Step, Tally, TaskCounts};
use crate::stats::percent;

const NEARLY_ALWAYS: f64 = 0.95;
/// With fewer, agreement says more of the tasks than of the members.
const FEWEST_TASKS: usize = 20;
const FEWEST_RUNS: u32 = 20;
const NEARLY_FULL: f64 = 0.8;

pub fn findings(actor: &Actor) -> Vec<Finding> {
    let Some(pipeline) = &actor.pipeline else { return Vec::new() };
    let mut found = Vec::from_iter(sequence(actor, pipeline));
    found.extend(nested_team(actor, pipeline));
    if let Some(golden) = &actor.golden {
        found.extend(match pipeline.rounds {
            Some(_) => needless_team(actor, golden),
            None => agreement(actor, pipeline, golden),
        });
        found.extend(pipeline.steps.iter().filter_map(|step| context(actor, step, golden)));
    }
    found
}

pub fn unchecked(place: Place, message: String) -> Finding {
    warning(
        UNCHECKED_SEQUENCE,
        place,
        format!("{message}, each building on the last, with no checkpoint"),
        "an early mistake is restated as fact, and every later call is spent on it",
        "put a checkpoint between the steps, or give each the source rather than a retelling",
    )
}

/// A label is no retelling, so a step that is passed only that breaks the chain.
fn sequence(actor: &Actor, pipeline: &Pipeline) -> Option<Finding> {
    let mut chains: Vec<Vec<&str>> = Vec::new();
    for step in &pipeline.steps {
        let told = step.pass.iter().filter(|part| part.field.as_deref() != Some(Part::VERDICT));
        let tellers = told.filter_map(|part| pipeline.position(&part.step));
        let unchecked = tellers.filter(|&at| !pipeline.steps[at].checkpoint);
        let longest = unchecked.filter_map(|at| chains.get(at)).max_by_key(|chain| chain.len());
        chains.push([longest.map_or(&[][..], |it| it), &[&step.id]].concat());
    }
    let chain = chains.into_iter().max_by_key(Vec::len).filter(|chain| chain.len() >= 3)?;
    let message = format!("`{}` runs {}", actor.name(), chain.join(" → "));
    Some(unchecked(actor.place_of("[[steps]]"), message))
}

fn agreement(actor: &Actor, pipeline: &Pipeline, golden: &CarrierRecord) -> Option<Finding> {
    let votes = |step: &&Step| match &pipeline.merge {
        Merge::Of(last) => {
            pipeline.steps.iter().any(|it| it.id == *last && it.needs.contains(&step.id))
        }
        _ => true,
    };
    let voters: Vec<&Step> =
        pipeline.steps.iter().filter(votes).filter(|it| !it.labels().is_empty()).collect();
    let is_apart = |step: &&Step| voters.iter().all(|other| !step.needs.contains(&other.id));
    if voters.len() < 2 || !voters.iter().all(is_apart) {
        return None;
    }
    // Given the task, steps that run side by side are independent.
    let chance = |task: &TaskCounts| {
        let tallies: Vec<&Tally> =
            voters.iter().map(|it| task.tally.steps.get(&it.id)).collect::<Option<_>>()?;
        let share = |tally: &Tally, label| {
            f64::from(tally.outcomes.get(label).copied().unwrap_or(0)) / f64::from(tally.samples())
        };
        let all_give = |label| tallies.iter().map(|tally| share(tally, label)).product::<f64>();
        Some(voters[0].labels().iter().map(all_give).sum::<f64>())
    };
    let chances: Vec<f64> = golden.tasks.iter().filter_map(chance).collect();
    let mean = chances.iter().sum::<f64>() / chances.len() as f64;
    (chances.len() >= FEWEST_TASKS && mean >= NEARLY_ALWAYS).then(|| {
        warning(
            REDUNDANT_FAN_OUT,
            actor.place_of("[merge]"),
            format!(
                "{} agree in {} of the golden's runs",
                listed(voters.iter().map(|it| &it.id)),
                percent(mean)
            ),
            &format!("{} calls a task for what one would say", voters.len()),
            "keep one of them, or add tasks on which they should differ",
        )
    })
}

fn nested_team(actor: &Actor, pipeline: &Pipeline) -> Option<Finding> {
    let rounds_of = |step: &Step| step.definition.pipeline.as_ref()?.rounds;
    let (outer, (step, inner)) = pipeline.rounds.zip(pipeline.steps.iter().find_map(|step| {
        Some((
            step,
            rounds_of(step)
                .or_else(|| step.definition.all_steps().into_iter().find_map(rounds_of))?,
        ))
    }))?;
    Some(warning(
        NESTED_TEAM,
        actor.place_of(&format!("role = \"{}", step.role)),
        format!("the team `{}` has a team inside it, in `{}`", actor.name(), step.id),
        &format!(
            "up to {} rounds of the inner team a task, whose arguments no one outside it hears",
            outer * inner
        ),
        "make one team of the members",
    ))
}

fn needless_team(actor: &Actor, golden: &CarrierRecord) -> Option<Finding> {
    let rounds =
        || golden.tasks.iter().filter_map(|it| it.tally.parts.values.get(ROUNDS)).flatten();
    let runs: u32 = rounds().map(|it| it.1).sum();
    (runs >= FEWEST_RUNS && rounds().all(|it| it.0 == "1")).then(|| {
        warning(
            NEEDLESS_TEAM,
            actor.place_of("rounds"),
            format!("the first round settles all {runs} runs of the golden of `{}`", actor.name()),
            "a call for each member, for what one would say",
            "keep one member, or add tasks on which they should differ",
        )
    })
}

fn context(actor: &Actor, step: &Step, golden: &CarrierRecord) -> Option<Finding> {
    let (input, context) = (*golden.longest_inputs.get(&step.id)?, *actor.contexts.get(&step.id)?);
    let merges = step.merges || step.pass.iter().any(|part| part.step != step.pass[0].step);
    (merges && input as f64 >= NEARLY_FULL * context as f64).then(|| {
        warning(
            MERGE_NEAR_CONTEXT,
            actor.place_of(&format!("role = \"{}", step.role)),
            format!(
                "`{}` was sent {input} tokens, and its carrier's context is {context}",
                step.id
            ),
            "a longer reply from any member is cut off or refused",
            "pass it fewer fields, or set a digest_limit on its members",
        )
    })
}
