//! What `lint` looks at: a project's roles, and folders of agents, commands and skills.

use super::actor::{Actor, Text};
use super::rules::NOT_LINTED;
use crate::error::{Error, Result};
use crate::gate::contract::declared_tools;
use crate::gate::{Finding, Place};
use crate::project::prompt::search::{self, FoundPrompts};
use crate::project::prompt::{self};
use crate::project::{Project, limits, text};
use crate::role::{Definition, Step};
use crate::store::goldens;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// A file that was found in a folder, and cannot be read.
pub struct Unread {
    pub file: String,
    pub error: Error,
}

impl Unread {
    pub fn finding(&self) -> Finding {
        let message = self.error.message.trim_start_matches("./");
        let place = Some(Place { file: self.file.clone(), line: 1 });
        Finding { place, ..NOT_LINTED.finding(message) }
    }
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).to_string_lossy().replace('\\', "/")
}

/// The tools that are sent, and those that front matter gives and does not take away.
fn tools(definition: &Definition) -> Vec<String> {
    let listed = |key| declared_tools(definition, key).unwrap_or_default();
    let denied = listed("disallowedTools");
    // What is in brackets narrows a tool, as in `Bash(git add, git commit)`.
    let given =
        listed("tools").into_iter().map(|it| it.split('(').next().unwrap_or_default().to_owned());
    let given = given.filter(|it| !it.is_empty() && !denied.contains(it));
    given.chain(definition.tools.iter().map(|tool| tool.name.clone())).collect()
}

/// Its roles, and the files under its `.claude` that are no role's.
pub fn of_project(project: &Project, unread: &mut Vec<Unread>) -> Result<Vec<Actor>> {
    let mut actors = Vec::new();
    for name in project.role_names()? {
        let role = project.role(&name)?;
        let suite = project.root.join(&role.suite_file);
        let steps = |it: &Definition| -> Vec<Value> {
            it.pipeline
                .iter()
                .flat_map(|it| &it.steps)
                .map(|it| serde_json::json!([it.id, it.wiring()]))
                .collect()
        };
        let history = match role.definition.pipeline {
            Some(_) => goldens::history(&project.root, &name)?,
            None => Default::default(),
        };
        let golden = history.golden().filter(|it| steps(&it.definition) == steps(&role.definition));
        let context = |step: &Step| {
            let own = role.carriers[0].connection.context;
            let of_member = || project.carriers.get(&step.carrier_name)?.connection.context;
            Some((step.id.clone(), own.or_else(of_member)?))
        };
        let sources = role.definition.sources.iter();
        actors.push(Actor {
            names: vec![name],
            is_command: false,
            prompts: sources
                .map(|it| Text { file: shown(&project.root.join(&it.path)), text: it.text.clone() })
                .collect(),
            suite: Some(Text {
                file: shown(&suite),
                text: text::read(&suite, limits::TEXT_BYTES)?,
            }),
            tools: tools(&role.definition),
            golden: golden.map(|it| it.carriers[0].clone()),
            contexts: role
                .definition
                .pipeline
                .iter()
                .flat_map(|it| &it.steps)
                .filter_map(context)
                .collect(),
            labels: role.definition.contract.labels,
            pipeline: role.definition.pipeline,
        });
    }
    let folder = project.root.join(".claude");
    for other in if folder.is_dir() { of_path(&folder, unread)? } else { Vec::new() } {
        match actors
            .iter_mut()
            .find(|it| it.prompts.iter().any(|it| it.file == other.prompts[0].file))
        {
            Some(role) => {
                role.names.extend(other.names);
                role.is_command = other.is_command;
            }
            None => actors.push(other),
        }
    }
    Ok(actors)
}

/// A file, or the agents, commands and skills under a folder.
pub fn of_path(path: &Path, unread: &mut Vec<Unread>) -> Result<Vec<Actor>> {
    if path.extension().is_some_and(|it| it == "toml") {
        return Err(Error::in_file(path, "is no prompt file")
            .remedy("a suite is linted with its project: run roledrift lint there"));
    } else if !path.is_dir() {
        return Ok(vec![of_file(path)?]);
    }
    let mut found = FoundPrompts::default();
    search::prompts_in(path, 0, &mut found)?;
    let files: Vec<&PathBuf> =
        found.prompts.iter().chain(found.others.iter().filter(|it| is_command(it))).collect();
    let mut actors = Vec::new();
    for file in files {
        match of_file(file) {
            Ok(actor) => actors.push(actor),
            Err(error) => unread.push(Unread { file: shown(file), error }),
        }
    }
    Ok(actors)
}

/// By the nearest folder that says which.
fn is_command(file: &Path) -> bool {
    let whole = std::path::absolute(file).unwrap_or(file.into());
    let mut folders = whole.ancestors().skip(1).filter_map(Path::file_name);
    file.ends_with(search::SKILL)
        || folders
            .find(|it| *it == "commands" || *it == "agents")
            .is_some_and(|it| it == "commands")
}

fn of_file(file: &Path) -> Result<Actor> {
    let text = text::read(file, limits::TEXT_BYTES)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let prompt = prompt::read(file.parent().unwrap_or(Path::new("")), &[name], false)?;
    let declared = prompt.prose.get("name").and_then(Value::as_str).map(String::from);
    Ok(Actor {
        names: declared.into_iter().chain([search::role_name(file)]).collect(),
        is_command: is_command(file),
        prompts: vec![Text { file: shown(file), text }],
        tools: tools(&prompt.definition),
        ..Actor::default()
    })
}
