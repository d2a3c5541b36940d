//! The gate itself: `record`, `check`, `accept` and `status`.

pub mod accept;
pub mod added_measures;
mod base;
pub mod cases;
pub mod commands;
mod depths;
mod during_drift;
pub mod editions;
mod kept_replies;
mod keys;
pub mod record;
pub mod record_shard;
pub mod review;
pub mod rules;
pub mod sequence;
mod soundness;
pub mod strays;
pub mod trial;

use crate::command::{Command, Feature};
use crate::gate::ExitPolicy;
use commands::{accept as accept_command, check, record as record_command, status};

pub const FEATURE: Feature =
    Feature { commands, rules: rules::RULES, hook: Some(&review::RoleReview), ..Feature::EMPTY };

fn commands() -> Vec<Command> {
    vec![Command::new("status", "Say what changed and what is stale, with no call", status::run).exits(status::POLICY), Command::new("record", "Write missing goldens, and fill in new tasks", record_command::run).kept().sharded(record_command::merge), Command::new("check", "The gate: replay changed roles, and check that their versions fit the result", check::run).kept().exits(ExitPolicy::GATE).sharded(check::merge), Command::new("accept", "Give a change the bump that its evidence calls for, with a golden and a changelog entry", accept_command::run).kept()]
}
