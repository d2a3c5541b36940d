//! A reply to an artifact.

use crate::error::Result;
use crate::gate::adapter::LiveAdapter;
use crate::measure::payload;
use crate::role::{ANSWERED, Adaptation, Adapter, Artifact, Details, Observation, Release, Reply};
use crate::store;

/// It has no verdict yet.
pub fn artifact(release: &Release, task: &str, reply: &Reply) -> Artifact {
    let (payload, text) = payload(reply, &release.definition.contract, release.scorer.edition);
    Artifact {
        id: format!("{:032x}", unique()),
        task: task.into(),
        produced_by: release.stamp(),
        payload,
        derived_from: Vec::new(),
        at: store::now(),
        verdict: None,
        details: Details {
            format: Artifact::FORMAT,
            text,
            tool_calls: reply.tool_calls.clone(),
            finish: reply.finish,
            served: reply.model.clone(),
            ..Details::default()
        },
    }
}

/// Notes what `adapter` made of an artifact's reply. With no `adaptation`, it had no verdict and was left alone.
pub fn mark(artifact: &mut Artifact, adapter: &Adapter, adaptation: Option<&Adaptation>) {
    match adaptation {
        Some(Adaptation::Done { payload, verdict }) => {
            artifact.produced_by.adapted_to = Some(adapter.version.major.to_string());
            artifact.produced_by.adapter = Some(adapter.hash());
            artifact.details.original =
                Some(serde_json::json!({"payload": payload, "verdict": verdict}));
        }
        Some(Adaptation::Failed(why)) => {
            let major = adapter.version.major;
            artifact.details.not_adapted =
                Some(format!("the reply cannot be read as major {major}: {why}"));
        }
        None => {}
    }
}

/// The artifact of a reply whose outcome is known, as another major if there is an adapter.
pub fn scored(
    (release, adapter): (&Release, Option<&Adapter>),
    task: &str,
    mut reply: Reply,
    outcome: Option<&str>,
) -> Result<Artifact> {
    let source = (&release.definition.contract, release.scorer.edition);
    let live = adapter.map(|it| LiveAdapter::new(it, source)).transpose()?;
    let mut observation = Observation::of(outcome.unwrap_or(ANSWERED));
    let adaptation = live.and_then(|it| it.apply(&mut reply, &mut observation));
    let mut artifact = artifact(release, task, &reply);
    artifact.verdict = outcome.map(|_| observation.outcome);
    adapter.inspect(|it| mark(&mut artifact, it, adaptation.as_ref()));
    Ok(artifact)
}

/// The standard library keys its hashers from the system's randomness, so no two processes share these.
pub fn unique() -> u128 {
    use std::hash::{BuildHasher, RandomState};
    let half = || u128::from(RandomState::new().hash_one(()));
    half() << 64 | half()
}
