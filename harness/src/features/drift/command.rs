//! `roledrift drift`

use super::run::{self, Watched};
use super::tonight::starts_anew;
use crate::command::sharding::{Joined, Sharding, hand_over};
use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::gate::Run;
use crate::project::Project;
use crate::replay::Loaded;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// Roles to replay [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    spending: Spending,
}

#[derive(Serialize, Deserialize)]
struct ShardOptions {
    /// Where the histories stood, since each shard pooled their nights.
    history: String,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let names = project.select(&args.roles)?;
    let ended = args.spending.run(&project, async |engine| {
        engine.lock(&names).await?;
        let roles = Loaded::read_all(&project, &names)?;
        let mut watched = Watched::read(&project, &cx.hooks, &roles)?;
        let drawn = watched.replay(engine, args.sharding.shard).await?;
        let Some(slice) = args.sharding.shard else {
            return Ok(Run::new("drift", watched.judge(drawn)).into());
        };
        let handed =
            (ShardOptions { history: watched.state() }, drawn.iter().map(|it| json!(it)).collect());
        hand_over(&project, &roles, slice, handed, Run::new("drift", watched.judge(drawn)))
            .map(Ended::from)
    });
    ended.map_err(starts_anew)
}

pub fn merge(cx: &Context, project: &Project, joined: Joined) -> Result<Ended> {
    let (roles, options, drawn): (_, ShardOptions, _) = joined.take()?;
    let names: Vec<String> = roles.iter().map(|it| it.role.name.clone()).collect();
    Spending::NOTHING.run(project, async |engine| {
        engine.lock(&names).await?;
        let watched = Watched::read(project, &cx.hooks, &roles)?;
        if watched.state() != options.history {
            return Err(Error::input(
                "the shards are stale: the history has changed since they ran",
            )
            .remedy("if they were merged already, delete them. If not, run them again"));
        }
        Ok(Run::new("drift", watched.record(drawn)?).into())
    })
}

/// What the nights so far have found, for `report`.
pub fn history(cx: &Context, roles: &[String]) -> Result<Run> {
    let project = cx.open_project()?;
    let mut results = Vec::new();
    for loaded in Loaded::read_all(&project, &project.select(roles)?)? {
        results.extend(run::history(&project, &cx.hooks, &loaded)?);
    }
    if results.is_empty() {
        return Err(Error::input("there is no history to report yet")
            .remedy("roledrift drift adds a night to it"));
    }
    let note = "This is the history as of its last night. No model was called.";
    Ok(Run { notes: vec![note.into()], ..Run::new("drift", results) })
}
