//! `lifecycle.toml`: which versions are deprecated, and which are retired.

use crate::error::{Error, Result};
use crate::project::toml_file::TomlFile;
use crate::project::{Project, role_keys, staged, suite};
use crate::role::{Definition, Ending, Lifecycle, Retention, SourceFile, parse_version};
use jiff::civil::Date;
use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub const FILE: &str = "lifecycle.toml";
const FORMAT: u32 = 1;
const ROLES: &str = "roles";
const NEW_FILE: &str = "# Versions at the end of their life. `roledrift deprecate` and `retire` edit this file.\nformat = 1\n";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "lifecycle.toml")]
pub struct LifecycleFile {
    #[serde(rename = "format")]
    #[schemars(range(max = FORMAT))]
    _format: Option<u32>,
    /// By name, then by version.
    #[serde(default)]
    roles: BTreeMap<String, BTreeMap<String, EndingTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EndingTable {
    /// A day, as in 2026-05-10.
    #[schemars(with = "serde_json::Value")]
    deprecated: toml::Value,
    /// A day, as in 2026-05-10.
    #[schemars(with = "Option<serde_json::Value>")]
    retired: Option<toml::Value>,
    reason: Option<String>,
}

fn source(root: &Path) -> Result<SourceFile> {
    match root.join(FILE).symlink_metadata() {
        Ok(_) => staged::on_disk(root, FILE),
        Err(_) => Ok(SourceFile::new(FILE, NEW_FILE.into(), Default::default())),
    }
}

/// In a project without the file, every version is live.
pub fn read(root: &Path) -> Result<Lifecycle> {
    let file = TomlFile { path: root.join(FILE), text: source(root)?.content() };
    file.check_format(FORMAT)?;
    let mut lifecycle = Lifecycle::default();
    for (role, entries) in file.parse::<LifecycleFile>()?.roles {
        for (written, EndingTable { deprecated, retired, reason }) in entries {
            let version = parse_version(&written)
                .filter(|it| it.to_string() == written)
                .ok_or_else(|| {
                    file.error(&[ROLES, &role, &written], format!("`{written}` is not a version"))
                        .remedy("write three numbers in quotes, as in [roles.reviewer.\"1.0.0\"]")
                })?;
            let day = |key, value: toml::Value| {
                let text = value.as_str().map_or_else(|| value.to_string(), |it| it.trim().into());
                text.get(..10).and_then(|it| it.parse().ok()).ok_or_else(|| {
                    file.error(&[ROLES, &role, &written, key], format!("`{key}` is not a date"))
                        .remedy("write year, month and day: 2026-05-10")
                })
            };
            let (deprecated, retired) =
                (day("deprecated", deprecated)?, retired.map(|it| day("retired", it)));
            let ending = Ending { deprecated, retired: retired.transpose()?, reason };
            lifecycle.0.entry(role.clone()).or_default().insert(version, ending);
        }
    }
    Ok(lifecycle)
}

/// A file that [`read`] accepts, with one entry set or removed. Its comments and encoding stay.
pub fn with(
    root: &Path,
    role: &str,
    version: &Version,
    ending: Option<&Ending>,
) -> Result<SourceFile> {
    let source = source(root)?;
    let unfit = || Error::in_file(&root.join(FILE), "is not laid out as roledrift writes it");
    let mut document: DocumentMut = source.content().parse().map_err(|_| unfit())?;
    let versions = inner(document.as_table_mut(), ROLES).and_then(|roles| inner(roles, role));
    let (versions, version) = (versions.ok_or_else(unfit)?, version.to_string());
    match ending {
        None => drop(versions.remove(&version)),
        Some(Ending { deprecated, retired, reason }) => {
            let entry = inner(versions, &version).ok_or_else(unfit)?;
            role_keys::set(entry, "deprecated", date(deprecated));
            role_keys::set(entry, "retired", retired.as_ref().and_then(date));
            role_keys::set(entry, "reason", reason.as_ref().map(toml_edit::value));
        }
    }
    Ok(source.with_content(&document.to_string()))
}

/// A suite's `retention`. What a role without a suite has made is kept for ever.
pub fn retention(project: &Project, role: &str) -> Result<Retention> {
    #[derive(Deserialize)]
    struct SuiteSteps {
        retention: Option<String>,
    }
    let path = project.root.join(suite::suite_file(role));
    if !path.exists() {
        return Ok(Retention::Forever);
    }
    let file = TomlFile::read(&path)?;
    suite::retention_in(&file, file.parse::<SuiteSteps>()?.retention.as_deref())
}

/// The suites that have steps, which may need a version, by name.
pub fn pipelines(project: &Project) -> Result<Vec<(String, Definition)>> {
    let mut pipelines = Vec::new();
    for name in project.role_names()? {
        let file = TomlFile::read(&project.root.join(suite::suite_file(&name)))?;
        if file.parse::<toml::Table>()?.contains_key("steps") {
            pipelines.push((name.clone(), suite::member(project, &name)?.definition));
        }
    }
    Ok(pipelines)
}

/// The table at `key`, made if need be.
fn inner<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !table.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        table.insert(key, Item::Table(new));
    }
    table.get_mut(key)?.as_table_like_mut()
}

fn date(day: &Date) -> Option<Item> {
    day.to_string().parse::<toml_edit::Datetime>().ok().map(toml_edit::value)
}
