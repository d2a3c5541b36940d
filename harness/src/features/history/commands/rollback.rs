//! `roledrift rollback`

use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::history::rollback::{RollbackOptions, rollback};
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// The recorded version to bring back
    #[arg(value_name = "ROLE@VERSION")]
    version: String,
    /// Why, for the changelog
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Restore a file even if other roles read it too
    #[arg(long)]
    shared: bool,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, version) = versions::exact(&project, &args.version)?;
    let names = project.select(&[role.into()])?;
    let options = RollbackOptions { message: args.message.clone(), shared: args.shared };
    let run = Spending::NOTHING.run(&project, async |engine| {
        engine.lock(&names).await?;
        // The run that held the lock may have added a carrier.
        rollback(&cx.open_project()?, &cx.hooks, role, &version, &options)
    })?;
    Ok(run.into())
}
