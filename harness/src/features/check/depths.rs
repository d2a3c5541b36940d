//! How many samples each task gets in a golden.

use crate::gate::recorded_pairs;
use crate::role::{Api, CarrierSpec, Definition, MEANING, Record, Role, Settings, WORDING};
use crate::stats::{self, AUTO_DEPTH, PROSE_DEPTH};

/// One for each task. `samples` is the depth that was asked for, and `kept` the golden that this is upkeep of.
pub fn of(role: &Role, samples: Option<u32>, kept: Option<&Record>) -> Vec<u32> {
    let settings = &role.settings;
    let depth = samples.unwrap_or_else(|| match settings.is_auto {
        true => on_demand(role).max(kept.map_or(0, |it| depth_of(role, it))),
        false => settings.samples,
    });
    // No pair makes up for a critical task's golden, which says what its usual outcome is.
    let critical = if settings.is_auto { depth.max(settings.samples) } else { depth };
    let critical = Settings { samples: critical, ..settings.clone() };
    let critical = stats::golden_depth(true, role.tasks.len(), &critical);
    role.tasks.iter().map(|task| if task.critical { critical } else { depth }).collect()
}

/// A new task gets the depth of the others, which may have been deepened on request.
fn depth_of(role: &Role, golden: &Record) -> u32 {
    let counts = &golden.carriers[0];
    let mut recorded = recorded_pairs(&role.tasks, counts);
    recorded.retain(|it| !it.critical);
    // A task that was critical once is deeper than the rest.
    recorded.sort_by_key(|it| it.before.samples());
    let has_spared = counts.tasks.iter().any(|it| it.shallow);
    recorded
        .get(if has_spared { recorded.len().saturating_sub(1) } else { recorded.len() / 2 })
        .map_or(0, |it| it.before.samples())
}

fn on_demand(role: &Role) -> u32 {
    let Role { definition, scorer, settings, .. } = role;
    let has_no_verdict = definition.contract.labels.is_empty()
        && scorer.pattern.is_none()
        && scorer.command.is_none();
    let is_free_text =
        has_no_verdict && definition.tools.is_empty() && definition.contract.schema.is_none();
    if role.carriers.iter().any(|it| runs_a_program(definition, &it.spec)) {
        // Its files can be had from git, but not its libraries or the services that it calls.
        settings.samples
    } else if is_free_text || settings.also.contains(WORDING) || settings.also.contains(MEANING) {
        PROSE_DEPTH
    } else {
        AUTO_DEPTH
    }
}

fn runs_a_program(definition: &Definition, carrier: &CarrierSpec) -> bool {
    match &definition.pipeline {
        Some(pipeline) => {
            pipeline.steps.iter().any(|it| runs_a_program(&it.definition, &it.carrier))
        }
        None => carrier.api == Api::Command,
    }
}
