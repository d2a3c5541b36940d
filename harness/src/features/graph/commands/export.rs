//! `roledrift graph export`

use super::opened::Opened;
use crate::command::Ended;
use crate::command::output::Output;
use crate::error::{Error, Result};
use crate::features::graph::model::Said;
use crate::features::graph::settings;
use crate::features::graph::store::Graph;
use crate::gate::Run;
use crate::project::Project;
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write them [default: stdout]
    file: Option<PathBuf>,
}

/// Takes the graph as it is, so that no fault in a golden or the vocabulary locks the data in.
pub fn run(args: &Args, project: &Project, output: &Output) -> Result<Ended> {
    let graph = Graph::existing(&project.root, settings::of(project)?.path.as_deref())?
        .ok_or_else(|| {
            Error::input("this project has no graph yet")
                .remedy("roledrift graph ingest FILE makes one")
        })?;
    if let Some(file) = args.file.as_deref().filter(|it| *it != Path::new("-")) {
        let exported = graph.export_to(file)?;
        return Opened { project, graph }.answer(Said::Exported { exported }).map(Ended::from);
    }
    if !output.is_plain() {
        return Err(Error::input(
            "an export is JSONL, and takes no --format or --output on its own",
        )
        .remedy("name its file: roledrift graph export FILE"));
    }
    match graph.export(&mut BufWriter::new(io::stdout().lock()))? {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::unfinished(format!("cannot print the artifacts: {cause}")))
        }
        _ => Ok(Run::new("graph", Vec::new()).into()),
    }
}
