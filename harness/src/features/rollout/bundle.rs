//! A release as JSON that a program in any language can load, call and stamp from.

use super::routing::Canary;
use crate::error::Result;
use crate::role::{Release, Renderer, Step, hash};
use serde_json::{Value, json};

const FORMAT: u32 = 1;

/// The bundle's text. Its checksum is the SHA-256 of that text with the checksum's digits taken out,
/// since no two languages write the same JSON back.
pub fn text(release: &Release, canary: Option<(&Canary, &Release)>) -> Result<String> {
    let mut bundle = joined(json!({ "format": FORMAT }), content(release)?);
    if let Some((canary, on_trial)) = canary {
        let routing = json!({
            "percent": canary.percent,
            "buckets": canary.percent.buckets(),
            "salt": canary.salt(&release.role),
        });
        bundle["canary"] = joined(routing, content(on_trial)?);
    }
    bundle["checksum"] = "".into();
    bundle["checksum"] = hash::of_bytes(format!("{bundle:#}")).into();
    Ok(format!("{bundle:#}\n"))
}

fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

fn content(release: &Release) -> Result<Value> {
    let Release { definition, scorer, carrier, .. } = release;
    let contract = json!({
        "labels": definition.contract.labels,
        "schema": definition.contract.schema,
        "inputs": Renderer::new(definition)?.inputs(),
    });
    if let Some(pipeline) = &definition.pipeline {
        let step = |step: &Step| {
            let mut place = joined(json!({ "id": step.id }), step.wiring());
            step.adapter.iter().for_each(|adapter| place["adapter"] = json!(adapter));
            Ok(joined(place, content(&release.of_step(step))?))
        };
        let steps = pipeline.steps.iter().map(step).collect::<Result<Vec<_>>>()?;
        return Ok(pipeline.with_merge(
            json!({ "stamp": release.stamp(), "contract": contract, "steps": steps }),
        ));
    }
    let turn = |role: &str, content: &str| json!({ "role": role, "content": content });
    let system = Some(&definition.prompt).filter(|it| !it.is_empty()).map(|it| turn("system", it));
    let examples = definition.example_messages().into_iter().map(|it| it.as_chat());
    Ok(json!({
        "stamp": release.stamp(),
        "messages": system.into_iter().chain(examples).collect::<Vec<_>>(),
        "template": definition.template,
        "input": definition.input,
        "variables": definition.variables,
        "tools": definition.tools,
        "structured": definition.structured,
        "front_matter": definition.front_matter,
        "carrier": carrier.spec,
        "contract": contract,
        "verdict": { "field": scorer.field(), "pattern": scorer.pattern },
    }))
}
