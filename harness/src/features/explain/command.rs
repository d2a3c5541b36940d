//! `roledrift explain`

use super::replay::explain;
use crate::command::live_prompt::LivePrompt;
use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::gate::{Run, command};
use crate::role::parse_version;
use crate::store::goldens;
use semver::Version;

#[derive(clap::Args)]
pub struct Args {
    /// The role whose change to take apart
    role: String,
    /// Take apart all that changed since this recorded version [default: the latest]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    since: Option<Version>,
    /// Let the search cost what a golden of N samples a task does [default: the suite's `samples`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: Option<u32>,
    #[command(flatten)]
    live: LivePrompt,
    #[command(flatten)]
    spending: Spending,
}

fn version(text: &str) -> Result<Version, &'static str> {
    parse_version(text).ok_or("write three numbers, as in 1.2.0")
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let mut project = cx.open_project()?;
    let names = project.select(std::slice::from_ref(&args.role))?;
    args.live.stage(&mut project, &names)?;
    let mut results = args.spending.run(&project, async |engine| {
        engine.lock_to_read(&names).await?;
        let role = project.role(&args.role)?;
        let history = match &args.since {
            Some(version) => goldens::history_at(&project.root, &role.name, version)?,
            None => goldens::history(&project.root, &role.name)?,
        };
        let golden = history.golden().ok_or_else(|| {
            Error::input(format!("{} has no golden to compare a change with", role.name))
                .remedy(format!("{} writes one", command("record", &role.name)))
        })?;
        let accepted = history.latest.as_ref().unwrap_or(golden);
        explain(engine, &role, (golden, accepted), args.samples.unwrap_or(role.settings.samples))
            .await
    })?;
    args.live.mend_advice(&mut results);
    Ok(Run::new("explain", results).into())
}
