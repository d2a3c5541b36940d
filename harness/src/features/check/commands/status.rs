//! `roledrift status`

use crate::command::{Context, Ended, Stage};
use crate::error::{Exit, Result};
use crate::features::check::cases;
use crate::gate::{ExitPolicy, Level, Run};
use crate::replay::Loaded;

#[derive(clap::Args)]
pub struct Args {
    /// Roles to look at [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    /// Exit 1 unless `check` would pass with no call
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let roles = Loaded::read_all(&project, &project.select(&args.roles)?)?;
    let review = cx.hooks.review(Stage::Status(&args.roles), &project, &roles)?;
    let mut run = review.add_to(Run::new("status", cases::status(&roles)?));
    let needs_replay = run.results.iter().any(|result| result.needs_replay);
    if needs_replay {
        run.notes.push("next: roledrift check".into());
    }
    let is_open = needs_replay
        || run.findings.iter().any(|it| it.level == Level::Error)
        || run.results.iter().any(|result| result.usual_exit() != Exit::Passed);
    Ok(Ended { exit: (args.strict && is_open).then_some(Exit::RuleBroken), run })
}

/// It only looks, so nothing that it finds fails it.
pub const POLICY: ExitPolicy =
    ExitPolicy { findings_fail: false, of_result: |_| Exit::Passed, ..ExitPolicy::USUAL };
