//! `environments.toml`: which version of each role each environment runs.

use super::routing::{Canary, Deployment, Environment, Environments, Percent};
use crate::error::{Error, Result};
use crate::project::text;
use crate::project::toml_file::TomlFile;
use crate::role::{VERSION_PATTERN, parse_version};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use std::path::Path;
use toml::{Table, Value};
use toml_edit::{DocumentMut, InlineTable, Item};

pub const FILE: &str = "environments.toml";
const FORMAT: u32 = 1;
const CANARY_DAYS: u32 = 14;
const TABLE: &str = "environments";
const KEYS: [&str; 4] = ["version", "canary", "percent", "since"];
const NEW_FILE: &str = "# Which version of each role each environment runs. `roledrift promote` edits this file.\nformat = 1\n";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "environments.toml")]
pub struct EnvironmentsFile {
    #[serde(rename = "format")]
    #[schemars(range(max = FORMAT))]
    _format: Option<u32>,
    /// The age at which a canary draws a warning.
    canary_days: Option<u32>,
    /// By name, then by role.
    #[serde(default)]
    #[schemars(schema_with = "environments_schema")]
    environments: Table,
}

/// Written out, since `deployment` reads an entry without a type, for the sake of its messages.
fn environments_schema(_: &mut SchemaGenerator) -> Schema {
    let version = json_schema!({"type": "string", "pattern": VERSION_PATTERN});
    let entry = json_schema!({
        "type": ["string", "object"],
        "pattern": VERSION_PATTERN,
        "required": ["version"],
        "additionalProperties": false,
        "properties": {
            "version": version,
            "canary": version,
            "percent": {
                "type": ["number", "string"],
                "minimum": 0,
                "maximum": 100,
                "description": "The canary's share of tasks."
            },
            "since": {"description": "The day the canary opened, as in 2026-05-10."}
        }
    });
    let roles = json_schema!({"type": "object", "additionalProperties": entry});
    json_schema!({"type": "object", "additionalProperties": roles})
}

fn open(root: &Path) -> Result<TomlFile> {
    let path = root.join(FILE);
    match path.symlink_metadata() {
        Ok(_) => TomlFile::read(&path),
        Err(_) => Ok(TomlFile { path, text: NEW_FILE.into() }),
    }
}

/// A project without the file has no environments.
pub fn read(root: &Path) -> Result<Environments> {
    let file = open(root)?;
    let top: Table = file.parse()?;
    file.check_format(FORMAT)?;
    if let Some((name, _)) = top.iter().find(|(name, it)| it.is_table() && *name != TABLE) {
        let remedy = format!("write [{TABLE}.{}]", toml_edit::Key::new(name));
        return Err(file.error(&[name], format!("unknown table `{name}`")).remedy(remedy));
    }
    let written: EnvironmentsFile = file.parse()?;
    let mut all = Vec::new();
    for (name, roles) in &written.environments {
        let roles = roles.as_table().ok_or_else(|| {
            file.error(&[TABLE, name], format!("`{name}` is not an environment"))
                .remedy(format!("put each role under a heading, as in [{TABLE}.production]"))
        })?;
        let read = |(role, entry): (&String, &Value)| match deployment(entry) {
            Ok(deployment) => Ok((role.clone(), deployment)),
            Err(error) => Err(file.place(&[TABLE, name, role], error)),
        };
        let roles = roles.iter().map(read).collect::<Result<_>>()?;
        all.push(Environment { name: name.clone(), roles });
    }
    Ok(Environments { canary_days: written.canary_days.unwrap_or(CANARY_DAYS), all })
}

fn deployment(entry: &Value) -> Result<Deployment> {
    let Some(table) = entry.as_table() else {
        return Ok(Deployment { version: version(entry)?, canary: None });
    };
    if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(Error::unknown("key", key, KEYS));
    }
    let get = |key: &str| {
        table.get(key).ok_or_else(|| {
            Error::input(format!("`{key}` is missing")).remedy(
                "write { version = \"1.0.0\", canary = \"1.1.0\", percent = 10, since = 2026-05-10 }",
            )
        })
    };
    let stable = version(get("version")?)?;
    if table.len() == 1 {
        return Ok(Deployment { version: stable, canary: None });
    }
    let percent = Percent::parse(&plain(get("percent")?)).ok_or_else(|| {
        Error::input("`percent` must be from 0 to 100, with at most two decimals")
            .remedy("write 10 for 10%")
    })?;
    let since = plain(get("since")?);
    let since = since.get(..10).and_then(|day| day.parse().ok()).ok_or_else(|| {
        Error::input("`since` is not a date").remedy("write year, month and day: 2026-05-10")
    })?;
    let canary = Canary { version: version(get("canary")?)?, percent, since };
    Ok(Deployment { version: stable, canary: Some(canary) })
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Datetime(time) => time.to_string(),
        other => other.to_string(),
    }
}

fn version(value: &Value) -> Result<semver::Version> {
    value.as_str().and_then(parse_version).ok_or_else(|| {
        Error::input("this is not a version").remedy("write it in full and in quotes: \"1.2.0\"")
    })
}

/// The text of a file that [`read`] accepts, with one entry set. Comments and line endings stay.
pub fn with(root: &Path, environment: &str, role: &str, deployment: &Deployment) -> Result<String> {
    let file = open(root)?;
    let mut document: DocumentMut =
        file.text.parse().map_err(|_| Error::in_file(&file.path, "is not TOML"))?;
    let all = document.entry(TABLE).or_insert_with(|| {
        let mut table = toml_edit::Table::new();
        table.set_implicit(true);
        Item::Table(table)
    });
    if all.is_table() {
        all[environment].or_insert(toml_edit::table());
    }
    let (entry, mut value) = (&mut all[environment][role], written(deployment));
    match entry {
        Item::Value(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        Item::Table(old) => {
            let mut new = InlineTable::from_iter([("version", value.clone())]);
            if let toml_edit::Value::InlineTable(table) = value {
                new = table;
            }
            old.retain(|key, _| new.contains_key(key));
            old.extend(new);
        }
        _ => *entry = Item::Value(value),
    }
    let mut text = document.to_string().replace("\r\n", "\n");
    if file.text.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    let has_mark = file.path.exists() && text::has_utf8_mark(&file.path)?;
    Ok(if has_mark { format!("\u{feff}{text}") } else { text })
}

fn written(Deployment { version, canary }: &Deployment) -> toml_edit::Value {
    let Some(Canary { version: canary, percent, since }) = canary else {
        return version.to_string().into();
    };
    let percent = f64::from(*percent);
    format!(
        "{{ version = \"{version}\", canary = \"{canary}\", percent = {percent}, since = {since} }}"
    )
    .parse()
    .expect("versions, numbers and dates need no escapes")
}
