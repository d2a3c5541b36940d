//! `roledrift retire`

use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::rollout::promotion;
use crate::features::rollout::retirement::Retirement;
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// A deprecated version
    #[arg(value_name = "ROLE@VERSION")]
    version: String,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, version) = versions::exact(&project, &args.version)?;
    let _lock = promotion::lock(&project.root)?;
    Ok(Retirement::new(&project, role, &version)?.retire(&cx.hooks)?.into())
}
