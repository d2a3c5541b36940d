//! `roledrift compare`

use super::lineup::{Which, lineup};
use super::replay::{CompareOptions, compare};
use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::gate::Run;
use crate::replay::Loaded;
use crate::role::parse_version;

#[derive(clap::Args)]
pub struct Args {
    /// The role to compare
    role: String,
    /// A carrier of roledrift.toml. The others are compared with the first [default: the role's own]
    #[arg(long = "carrier", value_name = "NAME")]
    carriers: Vec<String>,
    /// A recorded version, or `current` for the role as it stands [default: current]
    #[arg(long = "version", value_name = "VERSION", value_delimiter = ',', value_parser = which)]
    versions: Vec<Which>,
    /// Draw this many samples of each task in every cell, instead of stopping at a decision
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: Option<u32>,
    /// Use no golden, and no sample from before today
    #[arg(long)]
    replay: bool,
    #[command(flatten)]
    spending: Spending,
}

fn which(text: &str) -> Result<Which, &'static str> {
    match text {
        "current" => Ok(Which::Current),
        _ => parse_version(text).map(Which::Recorded).ok_or("write three numbers, or `current`"),
    }
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    project.select(std::slice::from_ref(&args.role))?;
    let options = CompareOptions { samples: args.samples, replay: args.replay };
    let results = args.spending.run(&project, async |engine| {
        engine.lock_to_read(std::slice::from_ref(&args.role)).await?;
        let loaded = Loaded::read(&project, &args.role)?;
        let entrants = lineup(&project, &loaded, &args.versions, &args.carriers)?;
        compare(engine, &loaded.role, &entrants, options).await
    })?;
    Ok(Run::new("compare", results).into())
}
