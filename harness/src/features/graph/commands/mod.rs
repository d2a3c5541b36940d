//! `roledrift graph`

mod export;
mod health;
mod ingest;
pub mod opened;
mod question;
mod review;

use super::mirror;
use crate::command::{Context, Ended};
use crate::error::Result;
use opened::Opened;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: GraphCommand,
}

#[derive(clap::Subcommand)]
enum GraphCommand {
    /// Add artifacts and claims, one JSON object a line
    Ingest(ingest::Args),
    /// The versions, carriers and artifacts behind an artifact
    Why(question::Why),
    /// All that is downstream of a version, a carrier, a model or an artifact
    Impact(question::Impact),
    /// One node, with what is said of it and its history
    Show(question::Show),
    /// List what is ambiguous, or settle it
    Review(review::Args),
    /// Make two names of one type one node
    Merge(review::MergeArgs),
    /// Undo a merge: part a name from those it is merged with
    Split(review::SplitArgs),
    /// The review queue, rejected writes and freshness; exits 1 if the graph is stale or empty
    Health,
    /// Write every ingested artifact and claim back out as JSONL
    Export(export::Args),
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let (project, output) = (cx.open_project()?, cx.output);
    let opened = || mirror::open(&project).map(|graph| Opened { project: &project, graph });
    match &args.command {
        GraphCommand::Ingest(args) => ingest::run(args, &opened()?),
        GraphCommand::Why(args) => question::why(args, &opened()?, output),
        GraphCommand::Impact(args) => question::impact(args, &opened()?, output),
        GraphCommand::Show(args) => question::show(args, &opened()?),
        GraphCommand::Review(args) => review::run(args, &opened()?),
        GraphCommand::Merge(args) => review::merge(args, &opened()?),
        GraphCommand::Split(args) => review::split(args, &opened()?),
        GraphCommand::Health => health::run(&opened()?),
        GraphCommand::Export(args) => export::run(args, &project, output),
    }
}
