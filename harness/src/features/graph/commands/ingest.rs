//! `roledrift graph ingest`

use super::opened::Opened;
use crate::command::Ended;
use crate::error::{Error, Result};
use crate::features::graph::model::{Ingested, Said};
use crate::gate::plural;
use crate::project::text;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// JSONL files, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args, opened: &Opened) -> Result<Ended> {
    let mut tally = Ingested::default();
    let is_stdin = |file: &Path| file == Path::new("-");
    // A mistyped name is refused before any file goes in.
    for file in args.files.iter().filter(|it| !is_stdin(it)) {
        if file.is_dir() {
            return Err(Error::in_file(file, "is a folder").remedy("name the files in it"));
        } else if !file.exists() {
            return Err(Error::in_file(file, "no such file").remedy("check the path"));
        }
    }
    for file in &args.files {
        match is_stdin(file) {
            true => opened.graph.ingest("stdin", text::decoded(std::io::stdin()), &mut tally)?,
            false => opened.graph.ingest(&file.to_string_lossy(), text::open(file)?, &mut tally)?,
        }
    }
    let error = (tally.rejected > 0).then(|| {
        let (count, files) = (plural(tally.rejected, "line"), tally.rejects_files.join(", "));
        Error::input(format!("rejected {count}, kept in {files}"))
            .remedy("any other lines are in the graph; mend these, and ingest them")
    });
    let mut run = opened.answer(Said::Ingested(tally))?;
    run.error = error.map(Into::into);
    Ok(run.into())
}
