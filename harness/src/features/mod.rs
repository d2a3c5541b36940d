//! One folder a feature. Each imports the kernel, and other features only as `docs/architecture.md` lists.

pub mod agent;
pub mod catalog;
pub mod check;
pub mod compare;
pub mod compat;
pub mod diff;
pub mod drift;
pub mod explain;
pub mod graph;
pub mod history;
pub mod init;
pub mod lint;
pub mod pipeline;
pub mod probe;
pub mod rollout;

use crate::command::Features;

pub const ALL: Features = Features(&[
    init::FEATURE,
    check::FEATURE,
    diff::FEATURE,
    compare::FEATURE,
    pipeline::FEATURE,
    catalog::FEATURE,
    drift::FEATURE,
    explain::FEATURE,
    probe::FEATURE,
    history::FEATURE,
    compat::FEATURE,
    rollout::FEATURE,
    graph::FEATURE,
    lint::FEATURE,
    agent::FEATURE,
]);
