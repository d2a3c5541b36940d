//! `[graph]` in the config, and the project's `vocabulary.toml`.

use super::model::policy::Policy;
use super::model::time;
use super::model::vocabulary::{ANY, EdgeFlow, Extension, FILE, Predicate, Vocabulary, is_word};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::project::toml_file::{OneOrMore, TomlFile};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphTable {
    /// The database, from the project's root.
    path: Option<String>,
    /// A length of time, as in "7d", or "never".
    stale_after: Option<String>,
    /// Whether `run` adds its artifacts.
    ingest_runs: Option<bool>,
}

pub struct GraphSettings {
    /// From the project's root. `None` is the usual place.
    pub path: Option<PathBuf>,
    /// `None` for a graph that never goes stale.
    pub stale_after: Option<SignedDuration>,
    /// Whether `run` puts its artifacts into the graph.
    pub ingest_runs: bool,
}

pub fn of(project: &Project) -> Result<GraphSettings> {
    #[derive(Deserialize)]
    struct GraphTables {
        #[serde(default)]
        graph: GraphTable,
    }
    project.tables::<GraphTables>()?.graph.resolve(&project.config)
}

impl GraphTable {
    fn resolve(self, file: &TomlFile) -> Result<GraphSettings> {
        let stale_after = match self.stale_after.as_deref().unwrap_or("7d") {
            never if never.eq_ignore_ascii_case("never") => None,
            length => Some(time::parse_length(length).ok_or_else(|| {
                file.error(&["graph", "stale_after"], "`stale_after` is not a length of time")
                    .remedy("write it as in \"36h\" or \"7d\", or write \"never\"")
            })?),
        };
        let path = self.path.map(|path| crate::project::paths::from_root("", &path).into());
        Ok(GraphSettings { path, stale_after, ingest_runs: self.ingest_runs.unwrap_or(true) })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "vocabulary.toml")]
pub struct VocabularyFile {
    /// Raise it with each change.
    #[schemars(range(min = 1))]
    version: u32,
    #[serde(default)]
    types: BTreeSet<String>,
    /// Predicates whose edges leave the graph.
    #[serde(default)]
    dropped: BTreeSet<String>,
    #[serde(default)]
    predicates: BTreeMap<String, PredicateTable>,
    /// Old name to new name, for types and predicates.
    #[serde(default)]
    renamed: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PredicateTable {
    /// A type, a list of types, or "any".
    subject: OneOrMore,
    /// A type, a list of types, or "any".
    object: OneOrMore,
    policy: Policy,
    /// Where the object lies from the subject.
    flow: Option<EdgeFlow>,
}

pub fn vocabulary(root: &Path) -> Result<Vocabulary> {
    let built_in = Vocabulary::with(Extension::default());
    if !root.join(FILE).exists() {
        return Ok(built_in);
    }
    let file = TomlFile::read(&root.join(FILE))?;
    let VocabularyFile { version, types, dropped, predicates, renamed } = file.parse()?;
    if version == 0 {
        return Err(file.error(&["version"], "`version` starts at 1"));
    }
    let tables = [
        ("types", Vec::from_iter(&types)),
        ("predicates", predicates.keys().collect()),
        ("renamed", renamed.keys().collect()),
        ("dropped", dropped.iter().collect()),
    ];
    let mut taken = BTreeSet::new();
    for (table, name) in tables.iter().flat_map(|(it, names)| names.iter().map(move |n| (*it, *n)))
    {
        let flaw = if !is_word(name) {
            "must be in lower-case letters, digits, _ and -"
        } else if name == ANY || built_in.has_type(name) || built_in.predicates.contains_key(name) {
            "is built in, and cannot be changed"
        } else if !taken.insert(name) {
            "is in use for something else in this file"
        } else {
            continue;
        };
        return Err(file.error(&[table, name], format!("`{name}` {flaw}")));
    }
    let predicate = |(name, table): (String, PredicateTable)| {
        let PredicateTable { subject, object, policy, flow } = table;
        (name, Predicate { subject: subject.0, object: object.0, policy, flow })
    };
    let predicates = predicates.into_iter().map(predicate).collect();
    let vocabulary = Vocabulary::with(Extension { version, types, predicates, renamed, dropped });
    check_references(&vocabulary, &file).map(|()| vocabulary)
}

fn check_references(vocabulary: &Vocabulary, file: &TomlFile) -> Result<()> {
    let types = || vocabulary.types.iter().map(String::as_str);
    for (name, predicate) in &vocabulary.extension.predicates {
        for (end, kinds) in [("subject", &predicate.subject), ("object", &predicate.object)] {
            let keys = ["predicates", name, end];
            if kinds.is_empty() {
                return Err(file.error(&keys, format!("`{end}` names no type")));
            }
            if let Some(kind) = kinds.iter().find(|it| *it != ANY && !vocabulary.has_type(it)) {
                return Err(file.place(&keys, Error::unknown("type", kind, types().chain([ANY]))));
            }
        }
    }
    for (old, new) in &vocabulary.extension.renamed {
        let known = || types().chain(vocabulary.predicates.keys().map(String::as_str));
        if !known().any(|it| it == new) {
            let unknown = Error::unknown("type or predicate", new, known());
            return Err(file.place(&["renamed", old], unknown));
        }
    }
    Ok(())
}
