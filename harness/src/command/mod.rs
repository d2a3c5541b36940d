//! What every command is made from, and what a feature gives the program.

mod context;
mod definition;
mod feature;
mod hooks;
pub mod live_prompt;
pub mod output;
mod progress;
pub mod saved_runs;
mod schema;
pub mod shard_files;
pub mod sharding;
pub mod spending;

pub use context::{Context, note};
pub use definition::{Command, Ended, Work};
pub use feature::{Feature, Features};
pub use hooks::{
    FeatureFindings, Hook, Hooks, Inventory, Stage, StandingDrift, StoredArtifact, Tee,
};
pub use schema::{Describe, SchemaPart};
