//! What the commands that take `--shard` share.

use super::shard_files;
use crate::error::{Error, Result};
use crate::gate::{Run, Shard, Slice};
use crate::project::Project;
use crate::replay::Loaded;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

#[derive(clap::Args)]
pub struct Sharding {
    /// Do one of N parts, and leave it in reports/shards/ for `merge`
    #[arg(long, value_name = "I/N", conflicts_with = "dry_run")]
    pub shard: Option<Slice>,
}

/// Ends a shard's run: `run` gets what `merge` will need, and is written for it.
pub fn hand_over(
    project: &Project,
    roles: &[Loaded],
    slice: Slice,
    (options, parts): (impl Serialize, Vec<serde_json::Value>),
    mut run: Run,
) -> Result<Run> {
    let names = roles.iter().map(|it| it.role.name.clone()).collect();
    run.shard = Some(Shard {
        slice,
        roles: names,
        state: Loaded::state(roles)?,
        options: json!(options),
        parts,
    });
    let file = shard_files::write(&project.root, &run, slice)?;
    run.notes
        .push(format!("wrote {file}. This is shard {slice} alone: roledrift merge joins them all"));
    Ok(run)
}

/// A whole set of shards, for their command to join.
pub struct Joined {
    pub roles: Vec<Loaded>,
    pub options: serde_json::Value,
    pub parts: Vec<serde_json::Value>,
}

impl Joined {
    pub fn take<O: DeserializeOwned, P: DeserializeOwned>(
        self,
    ) -> Result<(Vec<Loaded>, O, Vec<P>)> {
        let damaged =
            |cause| Error::input(format!("a shard is damaged: {cause}")).remedy("run it again");
        let options = serde_json::from_value(self.options).map_err(damaged)?;
        Ok((self.roles, options, serde_json::from_value(self.parts.into()).map_err(damaged)?))
    }
}
