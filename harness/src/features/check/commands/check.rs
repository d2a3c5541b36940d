//! `roledrift check`

use crate::command::live_prompt::LivePrompt;
use crate::command::sharding::{Joined, Sharding};
use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::check::sequence::{Replays, SequenceOptions, check};
use crate::project::Project;
use crate::replay::{Engine, Loaded};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("whole").args(["prompt", "shard"])))]
pub struct Args {
    /// Roles to check [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    /// Also check the change against the goldens, suites and settings of this git branch or commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Replay even a role whose accepted evidence stands
    #[arg(long)]
    replay: bool,
    /// Where it is undecided, go on from the samples in hand, up to this many a task
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: Option<u32>,
    #[command(flatten)]
    live: LivePrompt,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    spending: Spending,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let mut project = cx.open_project()?;
    let names = project.select(&args.roles)?;
    args.live.stage(&mut project, &names)?;
    let options =
        SequenceOptions { base: args.base.clone(), replay: args.replay, samples: args.samples };
    let replays = args.sharding.shard.map_or(Replays::Draw, Replays::DrawShard);
    let mut run = args.spending.run(&project, async |engine| {
        // Shards run side by side, and `merge` refuses any that read other goldens.
        if args.sharding.shard.is_none() {
            engine.lock_to_read(&names).await?;
        }
        check(engine, &cx.hooks, Loaded::read_all(&project, &names)?, &options, replays).await
    })?;
    args.live.mend_advice(&mut run.results);
    Ok(run.into())
}

pub fn merge(cx: &Context, project: &Project, joined: Joined) -> Result<Ended> {
    let (roles, options, replayed) = joined.take()?;
    let merged = async |engine: &Engine<'_>| {
        check(engine, &cx.hooks, roles, &options, Replays::Merged(replayed)).await
    };
    Spending::NOTHING.run(project, merged).map(Ended::from)
}
