//! `roledrift merge`

use crate::command::shard_files::{self, FOLDER};
use crate::command::sharding::Joined;
use crate::command::{Command, Context, Ended, saved_runs};
use crate::error::{Error, Result};
use crate::gate::{self, Shard};
use crate::replay::Loaded;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The shards' files, or folders of them [default: reports/shards]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args, cx: &Context, commands: &[Command]) -> Result<Ended> {
    let project = cx.open_project()?;
    let usual = [project.root.join(FOLDER)];
    let paths = if args.paths.is_empty() { &usual[..] } else { &args.paths };
    let (mut command, mut found) = (None, Vec::new());
    let mut files: Vec<PathBuf> = paths.iter().flat_map(|path| shard_files::files(path)).collect();
    let newest = files.iter().max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
    // The usual folder may still hold what another command left, and merged.
    if let Some(newest) = newest.filter(|_| args.paths.is_empty()) {
        let wanted = saved_runs::read(newest)?.command;
        files.retain(|it| !shard_files::is_of_another_command(it, &wanted));
    }
    for file in files {
        let run = saved_runs::read(&file)?;
        let shard = run.shard.ok_or_else(|| {
            Error::in_file(&file, "is not a shard")
                .remedy("a shard is the result of a run with --shard I/N")
        })?;
        if *command.get_or_insert(run.command.clone()) != run.command {
            return Err(Error::in_file(
                &file,
                format!("is a shard of {}, and others are not", run.command),
            )
            .remedy("name the files of one run, or delete those left from before"));
        }
        found.push((file, shard));
    }
    let (Some(command), Some((_, first))) = (command, found.first()) else {
        return Err(Error::in_file(&paths[0], "holds no shard")
            .remedy("run each part with --shard I/N, and bring their files here"));
    };
    let (roles, options) =
        (Loaded::read_all(&project, &project.select(&first.roles)?)?, first.options.clone());
    let names: Vec<String> = found.iter().map(|(file, _)| file.display().to_string()).collect();
    let named: Vec<(&str, &Shard)> =
        names.iter().map(String::as_str).zip(found.iter().map(|(_, it)| it)).collect();
    gate::require_whole(&named, &Loaded::state(&roles)?)?;
    let joined = Joined {
        roles,
        options,
        parts: found.into_iter().flat_map(|(_, shard)| shard.parts).collect(),
    };
    match commands.iter().find(|it| it.name == command).and_then(|it| it.merge) {
        Some(merge) => merge(cx, &project, joined),
        None => Err(Error::input(format!("`{command}` has no shards to merge"))),
    }
}
