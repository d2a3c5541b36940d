//! `roledrift accept`

use crate::command::live_prompt::LivePrompt;
use crate::command::spending::Spending;
use crate::command::{Context, Ended, Stage};
use crate::error::Result;
use crate::features::check::accept;
use crate::gate::Run;
use crate::replay::Loaded;
use crate::role::Bump;

#[derive(clap::Args)]
pub struct Args {
    /// Roles to accept [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    /// Bump by at least this much. The evidence may call for more
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    bump: Option<BumpFlag>,
    /// Why, for the changelog
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Record a golden even if its replies are empty or have no verdict
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    live: LivePrompt,
    #[command(flatten)]
    spending: Spending,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BumpFlag {
    Patch,
    Minor,
    Major,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let mut project = cx.open_project()?;
    let names = project.select(&args.roles)?;
    args.live.stage(&mut project, &names)?;
    let bump = match args.bump {
        None => Bump::None,
        Some(BumpFlag::Patch) => Bump::Patch,
        Some(BumpFlag::Minor) => Bump::Minor,
        Some(BumpFlag::Major) => Bump::Major,
    };
    let options = accept::AcceptOptions { bump, message: args.message.clone(), force: args.force };
    let mut findings = Vec::new();
    let mut results = args.spending.run(&project, async |engine| {
        engine.lock(&names).await?;
        let roles = Loaded::read_all(&project, &names)?;
        findings = cx.hooks.review(Stage::Record, &project, &roles)?.findings;
        accept::accept(engine, &cx.hooks, roles, &options).await
    })?;
    args.live.mend_advice(&mut results);
    Ok(Run { findings, ..Run::new("accept", results) }.into())
}
