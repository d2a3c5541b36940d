//! `roledrift promote`

use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::features::rollout::promotion::{Promotion, PromotionResult};
use crate::features::rollout::routing::Percent;
use crate::gate::Run;
use crate::project::versions;

#[derive(clap::Args)]
pub struct Args {
    /// A recorded version
    #[arg(value_name = "ROLE@VERSION")]
    named: String,
    /// The environment that is to run it
    #[arg(long = "env", value_name = "NAME")]
    environment: String,
    /// Give it only this share of the tasks. 0 ends its canary
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    canary: Option<Percent>,
    /// Make the environment, though its name is like another's
    #[arg(long)]
    new: bool,
}

fn percent(text: &str) -> Result<Percent, &'static str> {
    Percent::parse(text).ok_or("write 0 to 100 with at most two decimals, as in 10 or 0.5")
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, version) = versions::split(&project, &args.named);
    let Some(version) = version else {
        let highest = versions::highest(&project, role)?;
        return Err(Error::input("promote takes ROLE@VERSION")
            .remedy(format!("name the version, as in {role}@{highest}")));
    };
    let percent = args.canary.unwrap_or(Percent::ALL);
    let promotion =
        Promotion { role, version, environment: &args.environment, percent, is_new: args.new };
    Ok(match promotion.apply(&project)? {
        PromotionResult::Promoted(promoted, findings) => {
            Run { findings, ..Run::answering("promote", *promoted) }
        }
        PromotionResult::Refused(findings) => Run { findings, ..Run::new("promote", Vec::new()) },
    }
    .into())
}
