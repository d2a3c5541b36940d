//! What a new record and its samples are called.

use super::now;
use crate::role::{Record, Role};
use semver::Version;

/// Samples wait here until their golden is written, so that a killed run resumes
/// and a finished one is never taken for a fresh recording.
pub const UNFINISHED: &str = "golden";

pub fn golden_purpose(golden: &Record) -> String {
    format!("{UNFINISHED}@{}", golden.identity())
}

pub fn new_record(role: &Role, version: Version) -> Record {
    Record {
        format: Record::FORMAT,
        version,
        recorded_at: now(),
        tool: env!("CARGO_PKG_VERSION").into(),
        patch: None,
        restores: None,
        scorer: crate::role::Scorer { embedder: None, ..role.scorer.clone() },
        scorer_hash: role.scorer.hash(),
        definition: role.definition.clone(),
        carriers: Vec::new(),
    }
}
