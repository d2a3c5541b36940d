//! The parts of a change to a pipeline: each member, and the wiring.

use crate::role::{Definition, Part as Passed, Pipeline, Step};
use serde_json::{Value, json};

pub fn step<'a>(definition: &'a Definition, id: &str) -> Option<&'a Step> {
    definition.pipeline.as_ref()?.steps.iter().find(|step| step.id == id)
}

/// The steps whose member can be swapped alone. One that is passed other things goes with the
/// wiring, since its templates are made for those.
pub fn swapped(old: &Definition, new: &Definition) -> Vec<String> {
    let passed = |step: &Step| step.pass.iter().map(Passed::to_string).collect::<Vec<_>>();
    let is_swapped = |is: &&Step| {
        step(old, &is.id).is_some_and(|was| {
            passed(was) == passed(is) && was.member_fingerprint() != is.member_fingerprint()
        })
    };
    let steps = new.pipeline.iter().flat_map(|it| &it.steps);
    steps.filter(is_swapped).map(|step| step.id.clone()).collect()
}

/// Has the step that `from` stands for run `from`'s member.
pub fn swap(pipeline: &mut Pipeline, from: &Step) {
    for step in pipeline.steps.iter_mut().filter(|step| step.id == from.id) {
        let Step { needs, checkpoint, digest_limit, .. } = step.clone();
        *step = Step { needs, checkpoint, digest_limit, ..from.clone() };
    }
}

/// Null for a role that is no pipeline.
pub fn wiring(definition: &Definition) -> Value {
    let of = |pipeline: &Pipeline| {
        let steps = pipeline.steps.iter().map(|step| (step.id.clone(), step.wiring()));
        pipeline.with_merge(json!({"steps": Value::Object(steps.collect())}))
    };
    definition.pipeline.as_ref().map_or(Value::Null, of)
}

pub fn member(step: &Step) -> Value {
    json!({"role": step.role, "version": step.version, "fingerprint": step.member_fingerprint()})
}
