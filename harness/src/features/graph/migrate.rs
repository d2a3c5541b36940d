//! `roledrift migrate`, and reading one artifact as another major.

use super::mirror;
use super::model::migration::Migration;
use super::model::{Exact, Shown};
use super::store::Graph;
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::features::compat::adapt::with_adapters;
use crate::gate::Run;
use crate::project::Project;
use crate::project::adapters_file;
use crate::role::parse_major;
use serde_json::Value;

#[derive(clap::Args)]
pub struct Args {
    /// The role whose stored artifacts are to be rewritten
    role: String,
    /// The major whose contract they are to have
    #[arg(long, value_name = "MAJOR", value_parser = major)]
    to: u64,
    /// Only those of this major [default: every other]
    #[arg(long, value_name = "MAJOR", value_parser = major)]
    from: Option<u64>,
}

pub fn major(text: &str) -> Result<u64, &'static str> {
    parse_major(text).ok_or("write a major version, as in 2")
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let migration = migrate(&cx.open_project()?, &args.role, args.from, args.to)?;
    let findings = migration.findings();
    Ok(Run { findings, ..Run::answering("migrate", migration) }.into())
}

/// Migrates the artifacts of the major `from`, or else of every other major.
fn migrate(project: &Project, role: &str, from: Option<u64>, to: u64) -> Result<Migration> {
    with_adapters(project, role, |adapters| {
        adapters.highest(to)?;
        if from == Some(to) {
            return Err(Error::input("--from and --to name one major").remedy(
                "its versions keep one contract: an adapter can mend shape, never judgment",
            ));
        } else if let Some(from) = from {
            adapters.route(&adapters.highest(from)?.version, to)?;
        } else if adapters.mappings.of_major.is_empty() {
            return Err(Error::input(format!("{role} has no adapter from another major")).remedy(
                format!(
                    "map one in {}; docs/reference/adapters.md shows how",
                    adapters_file::file(role)
                ),
            ));
        }
        let graph = mirror::open(project)?;
        let mut migration = Migration { role: role.into(), to, ..Migration::default() };
        for version in graph.stamped_versions(role)? {
            if version.major != to && from.is_none_or(|from| from == version.major) {
                let route = adapters.route(&version, to);
                graph.migrate(
                    &version,
                    route.as_ref().map_err(|it| &*it.message),
                    &mut migration,
                )?;
            }
        }
        Ok(migration)
    })
}

/// An artifact with its payload under the contract of `major`, and its own stamp.
pub fn show_as(project: &Project, graph: &Graph, id: &str, major: u64) -> Result<Shown> {
    let original = graph.original(id)?;
    let mut shown = Shown { read_as: Some(major), ..graph.show(id)? };
    // What `run` adapted is read from what its producer gave.
    if let Some(artifact) = &mut shown.artifact
        && artifact.get("produced_by").is_some_and(|it| it.0.contains("\"adapted_to\":\""))
        && let Some(own) = artifact.get("original").and_then(|it| Exact::fields_of(&it.0).ok())
    {
        artifact.extend(own);
    }
    if original.version.major == major {
        return Ok(shown);
    }
    let route = with_adapters(project, &original.role, |it| it.route(&original.version, major))?;
    let unreadable =
        |why: &str| Error::input(format!("`{id}` cannot be read as major {major}: {why}"));
    let payload = original.payload.ok_or_else(|| unreadable("it was ingested with no payload"))?;
    let payload = route.apply(&payload).map_err(|why| unreadable(&why))?;
    let artifact = shown.artifact.get_or_insert_default();
    artifact.insert("payload".into(), Exact(payload));
    if let Some(Exact(verdict)) = artifact.get_mut("verdict")
        && let Ok(label) = serde_json::from_str::<String>(verdict)
    {
        *verdict = Value::from(route.label(&label)).to_string();
    }
    Ok(shown)
}
