//! A golden recorded on several machines, each taking some of the tasks.

use super::record::{self, RecordOptions};
use crate::error::Result;
use crate::gate::{self, Behavior, RoleResult, Slice};
use crate::replay::{Engine, Loaded};
use crate::role::CarrierRecord;
use serde::{Deserialize, Serialize};

/// One shard's tasks of one role on one carrier.
#[derive(Serialize, Deserialize)]
pub struct RecordShard {
    result: RoleResult,
    carrier_record: CarrierRecord,
}

/// Draws the tasks of `slice`, and writes nothing.
pub async fn draw(
    engine: &Engine<'_>,
    roles: &[Loaded],
    options: RecordOptions,
    slice: Slice,
) -> Result<(Vec<RoleResult>, Vec<RecordShard>)> {
    let (mut results, mut parts) = (Vec::new(), Vec::new());
    let roles = super::editions::for_record(engine.project, roles, options.force)?;
    for plan in super::cases::plans(&roles)? {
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
            let mut carrier_record = sampler.take_record();
            carrier_record.tasks = slice.of(carrier_record.tasks).collect();
            results.push(result.clone());
            parts.push(RecordShard { result, carrier_record });
        }
    }
    Ok((results, parts))
}

/// Writes the goldens that `parts` add up to. A role of which a shard failed gets that failure instead.
pub async fn join(
    engine: &Engine<'_>,
    roles: &[Loaded],
    options: RecordOptions,
    parts: &[RecordShard],
) -> Result<Vec<RoleResult>> {
    let mut results = Vec::new();
    let roles = super::editions::for_record(engine.project, roles, options.force)?;
    for plan in super::cases::plans(&roles)? {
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
                .filter(|part| part.carrier_record.name == carrier)
                .for_each(|part| sampler.adopt(&part.carrier_record, &part.result));
        }
        results.extend(record::finish(engine, &plan, draft).await?);
    }
    Ok(results)
}
