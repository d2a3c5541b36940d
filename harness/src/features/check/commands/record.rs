//! `roledrift record`

use crate::command::sharding::{Joined, Sharding, hand_over};
use crate::command::spending::Spending;
use crate::command::{Context, Ended, Stage};
use crate::error::Result;
use crate::features::check::during_drift;
use crate::features::check::{record, record_shard};
use crate::gate::Run;
use crate::project::Project;
use crate::replay::Loaded;
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// Roles to record [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    /// Record the role as it stands, over its golden
    #[arg(long)]
    force: bool,
    /// Deepen the golden to this many samples a task [default: the suite's `samples`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: Option<u32>,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    spending: Spending,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let names = project.select(&args.roles)?;
    let options = record::RecordOptions { force: args.force, samples: args.samples };
    args.spending.run(&project, async |engine| {
        // The run that held a lock may have written a golden, so those are read afterwards.
        engine.lock(&names).await?;
        let roles = Loaded::read_all(&project, &names)?;
        let findings = cx.hooks.review(Stage::Record, &project, &roles)?.findings;
        during_drift::refuse_record_during_drift(engine, &cx.hooks, &roles, options)?;
        let Some(slice) = args.sharding.shard else {
            let results = record::record(engine, &roles, options).await?;
            return Ok(Run { findings, ..Run::new("record", results) }.into());
        };
        let (results, parts) = record_shard::draw(engine, &roles, options, slice).await?;
        let parts = parts.iter().map(|part| json!(part)).collect();
        hand_over(&project, &roles, slice, (options, parts), Run::new("record", results))
            .map(Ended::from)
    })
}

pub fn merge(_: &Context, project: &Project, joined: Joined) -> Result<Ended> {
    let (roles, options, parts) = joined.take()?;
    let names: Vec<String> = roles.iter().map(|it| it.role.name.clone()).collect();
    let results = Spending::NOTHING.run(project, async |engine| {
        engine.lock(&names).await?;
        record_shard::join(engine, &roles, options, &parts).await
    })?;
    Ok(Run::new("record", results).into())
}
