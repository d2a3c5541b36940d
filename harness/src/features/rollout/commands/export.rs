//! `roledrift export`

use super::choice::{VersionChoice, task_id};
use crate::command::{Context, note, output};
use crate::error::Result;
use crate::features::rollout::bundle;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: VersionChoice,
    /// Export only the version that this task is routed to [default: both arms of a canary]
    #[arg(long, value_name = "ID", value_parser = task_id, allow_hyphen_values = true)]
    task: Option<String>,
}

/// Writes the bundle to `file`, or else to stdout.
pub fn run(Args { choice, task }: &Args, cx: &Context, file: Option<&Path>) -> Result<()> {
    let project = cx.open_project()?;
    let deployment = choice.deployment(&project)?;
    let (version, canary) = match task {
        Some(task) => (deployment.route(choice.role(&project), task), None),
        None => (&deployment.version, deployment.canary.as_ref()),
    };
    let release = choice.release(&project, version)?;
    let on_trial = canary.map(|canary| choice.release(&project, &canary.version)).transpose()?;
    choice.edits_left_out(&project, &release).inspect(|edits| note(edits));
    let text = bundle::text(&release, canary.zip(on_trial.as_ref()))?;
    output::put(&text, file)
}
