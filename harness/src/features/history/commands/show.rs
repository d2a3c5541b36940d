//! `roledrift show`

use crate::command::{Context, Ended};
use crate::error::Result;
use crate::features::history::read;
use crate::gate::Run;
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// A recorded version [default: the role's highest]
    #[arg(value_name = "ROLE[@VERSION]")]
    version: String,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, version) = versions::or_highest(&project, &args.version)?;
    let shown = read::show(&project, &cx.hooks, role, &version)?;
    Ok(Run::answering("show", shown).into())
}
