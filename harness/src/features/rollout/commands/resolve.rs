//! `roledrift resolve`

use super::choice::{VersionChoice, task_id};
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::features::rollout::deployments::Resolved;
use crate::gate::Run;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: VersionChoice,
    /// The task's id, which routes it while a canary is open
    #[arg(long, value_name = "ID", value_parser = task_id, allow_hyphen_values = true)]
    task: Option<String>,
}

pub fn run(Args { choice, task }: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, deployment) = (choice.role(&project), choice.deployment(&project)?);
    let version = match task {
        Some(task) => deployment.route(role, task),
        None if deployment.canary.is_none() => &deployment.version,
        None => {
            return Err(Error::input(format!("{role} has a canary open there ({deployment})"))
                .remedy("say which task to route with --task ID"));
        }
    };
    let canary = choice.deployed(&project)?.and_then(|it| it.canary);
    let resolved = Resolved {
        stamp: choice.release(&project, version)?.stamp(),
        canary: canary.is_some_and(|canary| canary.version == *version),
        version: version.clone(),
    };
    Ok(Run::answering("resolve", resolved).into())
}
