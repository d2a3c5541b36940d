//! A reply to an artifact.

use crate::measure::payload;
use crate::role::{Artifact, Details, Release, Reply};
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

/// The standard library keys its hashers from the system's randomness, so no two processes share these.
pub fn unique() -> u128 {
    use std::hash::{BuildHasher, RandomState};
    let half = || u128::from(RandomState::new().hash_one(()));
    half() << 64 | half()
}
