//! `roledrift log`

use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::history::read;
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// The role or pipeline
    role: String,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    versions::highest(&project, &args.role)?;
    Ok(read::log(&project, &cx.hooks, &args.role, &versions::versions(&project, &args.role)?)?
        .into())
}
