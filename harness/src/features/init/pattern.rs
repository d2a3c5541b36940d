//! `roledrift init --pattern`

use super::pattern_files::PatternFiles;
use super::starter;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::gate::Run;
use crate::project::{CONFIG, Project};
use crate::store::{create_all, replace};
use std::path::Path;

pub fn run(cx: &Context, pattern: &str) -> Result<Ended> {
    let mut written = Vec::new();
    if Project::find().is_err() {
        let config = starter::files().into_iter().filter(|(path, _)| path == CONFIG);
        written = create_all(Path::new(""), config.collect())?;
    }
    let project = cx.open_project()?;
    let PatternFiles { files, config } = PatternFiles::for_project(&project, pattern)?;
    written.extend(create_all(&project.root, files)?);
    let mut notes: Vec<String> = written.iter().map(|file| format!("wrote {file}")).collect();
    if let Some(text) = config {
        replace(&project.root.join(CONFIG), &text)?;
        notes.push(format!("added a carrier that writes free text to {CONFIG}"));
    }
    notes.extend(
        ["", "next:", "  roledrift record    records the pipeline and its members"]
            .map(String::from),
    );
    notes.push(format!("  roledrift status {pattern} --format mermaid    draws it"));
    Ok(Run { notes, ..Run::new("init", Vec::new()) }.into())
}
