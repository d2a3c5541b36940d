//! `adapters/<role>.toml`

use crate::error::{Error, Result};
use crate::gate::adapter::{Mapping, Mappings, Rules};
use crate::project::toml_file::Label;
use crate::project::toml_file::{OneOrMore, TomlFile};
use crate::role::parse_major;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Mappings between majors: adapters/ROLE.toml")]
pub struct AdapterFile {
    /// The major that every mapping leads to.
    #[schemars(extend("type" = ["integer", "string"]))]
    canonical: Label,
    /// By major.
    #[serde(default)]
    from: BTreeMap<String, FromTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FromTable {
    /// A field's path, to its new name beside it.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    rename: toml::Table,
    /// A field's path, to its path in the canonical reply.
    #[serde(default, rename = "move")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    moves: toml::Table,
    /// Fields that the canonical reply has no place for.
    #[serde(default)]
    drop: OneOrMore,
    /// A field's value where a reply lacks it.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    default: toml::Table,
    /// Fields that are null where a reply lacks them.
    #[serde(default)]
    null: OneOrMore,
    /// A label that the other contract lacks, to one that it has.
    #[serde(default)]
    relabel: BTreeMap<String, Label>,
    /// A label, into one that both contracts have and that now covers it.
    #[serde(default)]
    fold: BTreeMap<String, Label>,
    /// What the way back needs.
    back: Option<BackTable>,
    /// Whether there is no way back.
    #[serde(default)]
    one_way: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct BackTable {
    /// A field's value where a reply lacks it.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    default: toml::Table,
    /// Fields that are null where a reply lacks them.
    null: OneOrMore,
    /// A label that the other contract lacks, to one that it has.
    relabel: BTreeMap<String, Label>,
}

pub struct WrittenAdapters {
    pub mappings: Mappings,
    file: TomlFile,
    /// Each major's key under `[from]`, as it is spelled.
    keys: BTreeMap<u64, String>,
}

impl WrittenAdapters {
    /// Puts an error at the table of a major's mapping, or else at `canonical`.
    pub fn place(&self, major: Option<u64>, error: Error) -> Error {
        match major.and_then(|major| self.keys.get(&major)) {
            Some(key) => self.file.place(&["from", key], error),
            None => self.file.place(&["canonical"], error),
        }
    }
}

/// From the project's root.
pub fn file(role: &str) -> String {
    format!("adapters/{role}.toml")
}

/// The names that have a file.
pub fn roles(root: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(root.join("adapters")).into_iter().flatten().flatten();
    let name = |it: std::fs::DirEntry| Some(it.file_name().to_str()?.strip_suffix(".toml")?.into());
    let mut names: Vec<String> = entries.filter_map(name).collect();
    names.sort();
    names
}

pub fn read(root: &Path, role: &str) -> Result<Option<WrittenAdapters>> {
    let path = root.join(file(role));
    if !path.exists() {
        return Ok(None);
    }
    let file = TomlFile::read(&path)?;
    let written: AdapterFile = file.parse()?;
    let major = |keys: &[&str], text: &str| {
        parse_major(text).ok_or_else(|| {
            file.error(keys, format!("`{text}` is not a major version"))
                .remedy("write one number, as in 2")
        })
    };
    let canonical = major(&["canonical"], &written.canonical.text())?;
    let (mut of_major, mut keys) = (BTreeMap::new(), BTreeMap::new());
    for (key, table) in written.from {
        let major = major(&["from", &key], &key)?;
        let mapping = table.mapping().map_err(|error| file.place(&["from", &key], error))?;
        if of_major.insert(major, mapping).is_some() {
            return Err(file
                .error(&["from", &key], format!("major {major} has two mappings"))
                .remedy("keep one"));
        }
        keys.insert(major, key);
    }
    Ok(Some(WrittenAdapters { mappings: Mappings { canonical, of_major }, file, keys }))
}

impl FromTable {
    fn mapping(self) -> Result<Mapping> {
        if self.one_way && self.back.is_some() {
            return Err(
                Error::input("`one_way` and `back` contradict each other").remedy("keep one")
            );
        }
        let target = |(from, to): (String, toml::Value)| match to {
            toml::Value::String(to) => Ok((from, to)),
            _ => Err(Error::input(format!("the new place of `{from}` is not a path in quotes"))),
        };
        let mut moves = flat(self.moves).into_iter().map(target).collect::<Result<Vec<_>>>()?;
        for renamed in flat(self.rename) {
            // A new name stays beside the old one.
            let (from, name) = target(renamed)?;
            let parent = from.rsplit_once('.').filter(|_| !name.contains('.'));
            let to = parent.map_or(name.clone(), |(parent, _)| format!("{parent}.{name}"));
            moves.push((from, to));
        }
        let folded: Vec<String> = self.fold.keys().cloned().collect();
        if let Some(label) = folded.iter().find(|it| self.relabel.contains_key(*it)) {
            return Err(Error::input(format!("`{label}` is in both `relabel` and `fold`"))
                .remedy("keep one"));
        }
        let labels = self.relabel.into_iter().chain(self.fold).collect();
        let forth = Rules { moves, drops: self.drop.0, ..rules(self.default, self.null, labels) };
        let BackTable { default, null, relabel } = self.back.unwrap_or_default();
        Ok(Mapping { forth, folded, back: (!self.one_way).then(|| rules(default, null, relabel)) })
    }
}

fn rules(defaults: toml::Table, nulls: OneOrMore, relabel: BTreeMap<String, Label>) -> Rules {
    let defaults = flat(defaults).into_iter().map(|(path, value)| (path, json(value)));
    Rules {
        defaults: defaults.chain(nulls.0.into_iter().map(|path| (path, Value::Null))).collect(),
        relabel: relabel.into_iter().map(|(old, new)| (old, new.text())).collect(),
        ..Rules::default()
    }
}

/// `a.b = 1` means the path `a.b`, with or without quotes around it.
fn flat(table: toml::Table) -> Vec<(String, toml::Value)> {
    let entries = |(key, value)| match value {
        toml::Value::Table(inner) if !inner.is_empty() => {
            flat(inner).into_iter().map(|(path, value)| (format!("{key}.{path}"), value)).collect()
        }
        value => vec![(key, value)],
    };
    table.into_iter().flat_map(entries).collect()
}

fn json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(json).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, it)| (key, json(it))).collect(),
        scalar => serde_json::json!(scalar),
    }
}
