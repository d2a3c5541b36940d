//! `roledrift deprecate`

use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::rollout::promotion;
use crate::features::rollout::retirement::Retirement;
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// A recorded version
    #[arg(value_name = "ROLE@VERSION")]
    version: String,
    /// Why, for the warning that its users get
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Make it live again, also after it was retired
    #[arg(long, conflicts_with = "message")]
    undo: bool,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, version) = versions::exact(&project, &args.version)?;
    let _lock = promotion::lock(&project.root)?;
    let retirement = Retirement::new(&project, role, &version)?;
    Ok(if args.undo { retirement.revive() } else { retirement.deprecate(args.message.as_deref()) }?
        .into())
}
