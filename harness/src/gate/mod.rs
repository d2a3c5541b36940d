//! Evidence and a declared version in, findings out. No I/O.

pub mod adapter;
mod answer;
mod attempts;
pub mod base;
mod block;
mod changes;
pub mod contract;
mod coverage;
mod detail;
mod details;
mod entry;
mod finding;
mod judgment;
mod outline;
mod plan;
mod result;
pub mod routing;
pub mod rules;
mod shard;
mod summary;
pub mod unseen;

pub use answer::{Answer, AnyAnswer};
pub use changes::{Change, changes, changes_between, sent_changes};
pub use coverage::{covers, pairs, recorded_pairs, steady_tasks};
pub use detail::{GoingOn, GoldenReplay, Replies, TaskOutcomes, TypicalReply, excerpt};
pub use entry::entry;
pub use finding::{
    Advice, Finding, Level, Place, Rule, command, listed, plural, quoted, subcommand,
};
pub use judgment::judge;
pub use outline::{Outline, StepOutline, outline};
pub use plan::{CarrierPlan, Plan, PriorEvidence};
pub use result::{
    Accepted, Behavior, ExitPolicy, Expected, Failure, Recorded, RoleResult, Run, Share,
};
pub use shard::{Shard, Slice, require_whole};
pub use summary::{
    edit_not_recorded, mix, served_model_changed, summarize, unknown_name, withhold_blind_pass,
};

pub use attempts::empty_replies;
pub use block::Block;
pub use details::Detail;
pub(crate) use finding::declare_rules;
