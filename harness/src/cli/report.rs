//! `roledrift report`, and keeping the last run for it.

use crate::command::{Context, Ended, saved_runs};
use crate::error::{Exit, Result};
use crate::features::drift::command;
use crate::features::drift::history_file::FOLDER;
use crate::gate::Run;
use crate::project::Project;
use crate::report::printable;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A result that was saved as JSON [default: the last run]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Show the nights of `drift` instead, for these roles or all
    #[arg(long, value_name = "ROLE", num_args = 0.., conflicts_with = "file")]
    history: Option<Vec<String>>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let run = match (&args.file, &args.history) {
        (Some(file), _) => saved_runs::read(file)?,
        (_, Some(roles)) => command::history(cx, roles)?,
        _ => match Project::find()? {
            // A fresh clone has the history, and no last run.
            root if !saved_runs::has_last(&root) && root.join(FOLDER).exists() => {
                command::history(cx, &[])?
            }
            root => saved_runs::last(&root)?,
        },
    };
    Ok(Ended { run, exit: Some(Exit::Passed) })
}

/// Keeps the result of a command that may call a model. A failed one too, or `report`
/// would show the pass before it.
pub fn keep(options: &clap::ArgMatches, run: &Run) {
    if matches!(options.try_get_one("dry_run"), Ok(Some(true))) {
        return;
    }
    // The gate's answer stands in a read-only checkout too.
    if let Ok(Err(error)) = Project::find().map(|root| saved_runs::keep_last(&root, run)) {
        let why = printable(&error.message);
        drop(writeln!(std::io::stderr(), "warning: `roledrift report` will lack this run: {why}"));
    }
}
