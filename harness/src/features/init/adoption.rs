//! `roledrift init PATH…` and `roledrift init --from FILE…`

use super::adopt;
use crate::command::Ended;
use crate::error::{Error, Result};
use crate::gate::Run;
use crate::project::{CONFIG, Project};
use crate::store::{create_all, replace};
use std::path::{Path, PathBuf};

pub fn run(paths: &[PathBuf]) -> Result<Ended> {
    let root = Project::find().unwrap_or_default();
    write(&root, adopt::plan(&root, paths)?, "put real")
}

pub fn import(paths: &[PathBuf], max_tasks: Option<u32>) -> Result<Ended> {
    let root = Project::find().unwrap_or_default();
    let other = paths.iter().find(|path| !adopt::traces::are_traces(path));
    let adoption = match other {
        None => adopt::traces::plan(&root, paths, max_tasks.unwrap_or(50) as usize)?,
        Some(config) if paths.len() == 1 && max_tasks.is_none() => {
            adopt::promptfoo::plan(&root, config)?
        }
        Some(other) => {
            let message = "holds no traces, so it cannot be used with other files or --max-tasks";
            return Err(Error::in_file(other, message).remedy("name a promptfoo config alone"));
        }
    };
    write(&root, adoption, "look over the")
}

/// `advice` is what to do about the tasks' inputs.
fn write(root: &Path, adoption: adopt::Adoption, advice: &str) -> Result<Ended> {
    let wrote = |file: &str| format!("wrote {}", root.join(file).display());
    let mut notes = Vec::new();
    // First, so that a run cut short leaves no suite without its carrier.
    if let Some(config) = &adoption.config {
        replace(&root.join(CONFIG), config)?;
        notes.push(wrote(CONFIG));
    }
    notes.extend(create_all(root, adoption.files)?.iter().map(|file| wrote(file)));
    notes.extend(adoption.notes);
    let project = Project::open(root)?;
    for role in adoption.roles.iter().chain(&adoption.routing) {
        if let Err(error) = project.role(role) {
            notes.push(format!("to fix first: {}", error.message));
            notes.extend(error.remedy.map(|remedy| format!("  {remedy}")));
        }
    }
    if let Some(role) = adoption.roles.first() {
        let others = if adoption.roles.len() > 1 { ", and likewise for each role" } else { "" };
        notes.extend([
            String::new(),
            "next:".into(),
            format!("  {advice} inputs in suites/{role}/tasks.yaml and any labels in suites/{role}.toml{others}"),
            format!("  see that {CONFIG} names the models that you run"),
            format!("  roledrift record {role}"),
        ]);
    }
    if let Some(role) = &adoption.routing {
        notes.extend([
            String::new(),
            "to gate which skill or agent takes each request:".into(),
            format!("  roledrift probe {role} --add   has a model write the tasks"),
            format!("  roledrift record {role}"),
        ]);
    }
    Ok(Run { notes, ..Run::new("init", Vec::new()) }.into())
}
