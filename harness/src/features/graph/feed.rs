//! The artifacts of `run`, going into the graph as they are written.

use super::model::Ingested;
use super::{mirror, settings};
use crate::command::Tee;
use crate::error::Error;
use crate::project::Project;
use std::io::{self, PipeWriter, Write};

struct Copying {
    out: Box<dyn Write>,
    graph: PipeWriter,
}

impl Write for Copying {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        // The end of the feed has the cause of a failure here.
        self.graph.write_all(bytes).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A graph that cannot be written never fails a run: its replies are paid for, and are in its output.
pub fn attach(project: &Project, tee: &mut Tee) {
    if settings::of(project).is_ok_and(|it| !it.ingest_runs) {
        return;
    }
    let pipe = || io::pipe().map_err(|cause| Error::unfinished(cause.to_string()));
    let started = mirror::open(project).and_then(|graph| Ok((graph, pipe()?))).map(
        |(graph, (lines, writer))| {
            let out = std::mem::replace(&mut tee.out, Box::new(io::sink()));
            tee.out = Box::new(Copying { out, graph: writer });
            std::thread::spawn(move || {
                let mut tally = Ingested::default();
                graph.ingest("roledrift run", lines, &mut tally).map(|()| tally)
            })
        },
    );
    tee.endings.push(Box::new(|| {
        let why = match started.and_then(|thread| thread.join().expect("ingest does not panic")) {
            Ok(tally) => {
                tally.rejects.first().map(|it| format!("line {} {}", it.line, it.reason))?
            }
            Err(error) => error.message,
        };
        Some(format!(
            "not all artifacts are in the graph ({why}): roledrift graph ingest adds them"
        ))
    }));
}
