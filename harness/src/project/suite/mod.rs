//! `suites/<role>.toml` and the files that it names, to a role.

mod definition;
mod file;
mod member;
mod reader;
mod scorer;
mod tasks;

pub use file::{SuiteFile, retention_in, suite_file};

use super::config::Project;
use super::editions::Recorded;
use super::paths;
use super::pipeline::Member;
use crate::error::Result;
use crate::role::{Definition, Edition, NamedCarrier, Pipeline, Role};
use reader::SuiteReader;
use semver::Version;
use std::cell::Cell;

/// The prompt files of a role, from the root.
pub fn prompt_files(project: &Project, name: &str) -> Result<Vec<String>> {
    let written = SuiteReader::open(project, name)?.suite.prompt.0;
    Ok(written.iter().map(|it| paths::from_root("suites", it)).collect())
}

/// A role as it would stand on `carrier`, with the parameters that its prompt file sets.
pub fn definition_on(
    project: &Project,
    name: &str,
    carrier: &str,
) -> Result<(Definition, NamedCarrier)> {
    let mut reader = SuiteReader::open(project, name)?;
    reader.suite.carrier.0.clear();
    if reader.suite.steps.is_empty() || carrier != Pipeline::own_carriers().name {
        project.carrier(carrier)?;
        reader.suite.carrier.0.push(carrier.into());
    }
    let Member { definition, mut carriers, .. } =
        reader.under_recorded(name, |reader, _| reader.member(&[name], &Cell::new(0)))?;
    Ok((definition, carriers.remove(0)))
}

pub fn version(project: &Project, name: &str) -> Result<Version> {
    SuiteReader::open(project, name)?.version()
}

/// A role's gate settings, whether or not the files that its suite names can be read.
pub fn settings(project: &Project, name: &str) -> Result<crate::role::Settings> {
    let SuiteReader { suite, file, .. } = SuiteReader::open(project, name)?;
    suite.gate.over(&project.settings, &file)
}

pub fn read(project: &Project, name: &str) -> Result<Role> {
    SuiteReader::open(project, name)?.under_recorded(name, |reader, it| role(reader, name, it))
}

pub fn read_under(project: &Project, name: &str, edition: Edition) -> Result<Role> {
    let reader = SuiteReader { edition, ..SuiteReader::open(project, name)? };
    role(&reader, name, &Recorded::of(project, name, &reader.version()?))
}

/// A role with its tasks left unread, and where they belong, from the root. That file need not exist.
pub fn read_less_tasks(project: &Project, name: &str) -> Result<(Role, String)> {
    let reader = SuiteReader::open(project, name)?;
    let tasks = paths::from_root("suites", reader.tasks_key()?);
    Ok((reader.under_recorded(name, |reader, it| role_less_tasks(reader, name, it))?, tasks))
}

/// The folders and files that a role's `catalog` names, from the root.
pub fn catalog_paths(project: &Project, name: &str) -> Result<Vec<String>> {
    let written = SuiteReader::open(project, name)?.suite.catalog.0;
    Ok(written.iter().map(|it| paths::from_root("suites", it)).collect())
}

fn role(reader: &SuiteReader, name: &str, recorded: &Recorded) -> Result<Role> {
    let role = role_less_tasks(reader, name, recorded)?;
    Ok(Role { tasks: reader.tasks(&role.definition, &role.scorer, &role.carriers[0])?, ..role })
}

fn role_less_tasks(reader: &SuiteReader, name: &str, recorded: &Recorded) -> Result<Role> {
    let SuiteReader { project, suite, file, .. } = reader;
    retention_in(file, suite.retention.as_deref())?;
    let settings = suite.gate.over(&project.settings, file)?;
    let Member { version, definition, carriers, mut scorer } =
        reader.member(&[name], &Cell::new(0))?;
    recorded.fit(&mut scorer);
    let embedder =
        project.embedder(&settings).map_err(|it| file.place(&["gate", "embedder"], it))?;
    scorer.embedder = embedder.map(Box::new);
    Ok(Role {
        name: name.into(),
        version,
        tasks: Vec::new(),
        definition,
        carriers,
        scorer,
        settings,
        edits: suite.gate.edits.unwrap_or(project.edits),
        suite_file: suite_file(name),
    })
}

/// A role less its tasks, which need not be readable.
pub fn member(project: &Project, name: &str) -> Result<Member> {
    SuiteReader::open(project, name)?
        .under_recorded(name, |it, _| it.member(&[name], &Cell::new(0)))
}
