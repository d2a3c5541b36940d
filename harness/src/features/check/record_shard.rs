//! A golden recorded on several machines, each taking some of the tasks.

use super::record::{self, Options};
use crate::error::Result;
use crate::gate::{self, Behavior, RoleResult, Slice};
use crate::replay::{Engine, Loaded};
use crate::role::Track;
use serde::{Deserialize, Serialize};

/// One shard's tasks of one role on one carrier.
#[derive(Serialize, Deserialize)]
pub struct Part {
    result: RoleResult,
    track: Track,
}

/// Draws the tasks of `slice`, and writes nothing.
pub async fn draw(
    engine: &Engine<'_>,
    roles: &[Loaded],
    options: Options,
    slice: Slice,
) -> Result<(Vec<RoleResult>, Vec<Part>)> {
    let (mut results, mut parts) = (Vec::new(), Vec::new());
    for plan in super::cases::plans(roles)? {
        let Some(mut draft) = record::draft(engine, &plan, options)? else {
            results.extend(gate::judge(&plan, Vec::new()));
            continue;
        };
        let depths: Vec<u32> = (0..)
            .zip(&draft.depths)
            .map(|(at, &depth)| if slice.has(at) { depth } else { 0 })
            .collect();
        for sampler in &mut draft.samplers {
            let error = sampler.draw_to(&depths).await.err().map(Into::into);
            let (role, version) = (plan.role.name.clone(), plan.role.version.to_string());
            let result = RoleResult {
                role,
                version,
                behavior: Behavior::Untouched,
                error,
                ..sampler.result()
            };
            let mut track = sampler.take_track();
            track.tasks = slice.of(track.tasks).collect();
            results.push(result.clone());
            parts.push(Part { result, track });
        }
    }
    Ok((results, parts))
}

/// Writes the goldens that `parts` add up to. A role of which a shard failed gets that failure instead.
pub async fn join(
    engine: &Engine<'_>,
    roles: &[Loaded],
    options: Options,
    parts: &[Part],
) -> Result<Vec<RoleResult>> {
    let mut results = Vec::new();
    for plan in super::cases::plans(roles)? {
        let own = || parts.iter().filter(|part| part.result.role == plan.role.name);
        if let Some(failed) = own().find(|part| part.result.error.is_some()) {
            results.push(failed.result.clone());
            continue;
        }
        let Some(mut draft) = record::draft(engine, &plan, options)? else {
            results.extend(gate::judge(&plan, Vec::new()));
            continue;
        };
        for sampler in &mut draft.samplers {
            let carrier = sampler.result().carrier;
            own()
                .filter(|part| part.track.name == carrier)
                .for_each(|part| sampler.adopt(&part.track, &part.result));
        }
        results.extend(record::finish(engine, &plan, draft).await?);
    }
    Ok(results)
}
