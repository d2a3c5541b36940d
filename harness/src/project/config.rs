//! A project: its folder, its `roledrift.toml`, and which roles it has.

use super::CONFIG;
use super::Staged;
use super::carrier_table::{self, CarrierTable};
use super::consumer_table::ConsumerTable;
use super::gate_table::GateTable;
use super::git::Checkout;
use super::prompt_command::PrintedPrompts;
use super::toml_file::TomlFile;
use crate::error::{Error, Result};
use crate::role::{
    CarrierRecord, CarrierSpec, Connection, Consumer, Edition, Edits, NamedCarrier, Role, Settings,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "roledrift.toml")]
pub struct ConfigFile {
    /// What runs a role, by name.
    #[serde(default)]
    carriers: BTreeMap<String, CarrierTable>,
    /// A prompt file's `model`, to a carrier's name.
    #[serde(default)]
    aliases: BTreeMap<String, String>,
    /// Software that reads a role's replies, by name.
    #[serde(default)]
    consumers: BTreeMap<String, ConsumerTable>,
    #[serde(default)]
    gate: GateTable,
    // Features read these two, by `Project::tables`.
    #[serde(rename = "graph")]
    #[schemars(skip)]
    _graph: Option<IgnoredAny>,
    #[serde(rename = "lint")]
    #[schemars(skip)]
    _lint: Option<IgnoredAny>,
    changelog: Option<ChangelogTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChangelogTable {
    /// From the project's root.
    folder: String,
}

pub struct Project {
    /// Relative to the working folder where it can be, so that messages name short paths.
    pub root: PathBuf,
    pub carriers: BTreeMap<String, NamedCarrier>,
    /// A model as prompt files name it, to the name of a carrier.
    pub aliases: BTreeMap<String, String>,
    pub config: TomlFile,
    /// Sorted by name.
    pub consumers: Vec<Consumer>,
    pub settings: Settings,
    pub edits: Edits,

    changelog_folder: String,
    /// What roles are read from in place of the files on disk.
    pub staged: Staged,
    /// A role that is being rolled back, and the edition of the version that it is to be.
    pub restoring: Option<(String, Edition)>,
    pub(super) printed: PrintedPrompts,
}

impl Project {
    /// The folder of the project that the working folder is in.
    pub fn find() -> Result<PathBuf> {
        let here =
            std::env::current_dir().map_err(|cause| Error::in_file(Path::new("."), cause))?;
        match here.ancestors().position(|folder| folder.join(CONFIG).is_file()) {
            Some(levels) => Ok(std::iter::repeat_n("..", levels).collect()),
            None => Err(Error::input(format!("no {CONFIG} here or in any folder above"))
                .remedy("start a project with roledrift init, or name its folder with -C")),
        }
    }

    pub fn open(root: &Path) -> Result<Project> {
        Project::as_staged(root, Staged::default())
    }

    pub fn in_checkout(checkout: &Checkout) -> Result<Project> {
        Ok(Project { printed: PrintedPrompts::at(checkout), ..Project::open(&checkout.root)? })
    }

    /// The project as it would be once `staged` is written.
    pub fn as_staged(root: &Path, staged: Staged) -> Result<Project> {
        let file = TomlFile::staged(root, CONFIG, &staged)?;
        let config: ConfigFile = file.parse()?;
        let carriers = carrier_table::resolve_all(config.carriers, &file, root)?;
        if let Some((alias, name)) =
            config.aliases.iter().find(|(_, it)| !carriers.contains_key(*it))
        {
            let unknown = Error::unknown("carrier", name, carriers.keys().map(String::as_str));
            return Err(file.place(&["aliases", alias], unknown));
        }
        let mut project = Project {
            consumers: Vec::new(),

            aliases: config.aliases,
            config: file.clone(),
            root: root.into(),
            staged,
            restoring: None,
            printed: PrintedPrompts::default(),
            carriers,
            settings: config.gate.over(&Settings::default(), &file)?,
            edits: config.gate.edits.unwrap_or_default(),
            changelog_folder: config.changelog.map_or("CHANGELOG/agents".into(), |it| it.folder),
        };
        project.embedder(&project.settings).map_err(|it| file.place(&["gate", "embedder"], it))?;
        if !config.consumers.is_empty() {
            let roles = project.role_names()?;
            for (name, table) in config.consumers {
                project.consumers.push(table.resolve(&name, &file, &roles)?);
            }
        }
        Ok(project)
    }

    /// A feature's own tables of the config. `T` has a field for each.
    pub fn tables<T: DeserializeOwned>(&self) -> Result<T> {
        self.config.parse_part_of::<ConfigFile, T>()
    }

    pub fn consumers_of(&self, role: &str) -> Vec<&Consumer> {
        self.consumers.iter().filter(|consumer| consumer.reads == role).collect()
    }

    /// Its suites, less those that are only judges. Sorted.
    pub fn role_names(&self) -> Result<Vec<String>> {
        let mut names = self.suite_names()?;
        let judges = super::judges::without_tasks(&self.root, &self.staged, &names);
        names.retain(|name| !judges.contains(name));
        Ok(names)
    }

    /// The stems of `suites/*.toml`, sorted.
    fn suite_names(&self) -> Result<Vec<String>> {
        let dir = self.root.join("suites");
        let entries = match std::fs::read_dir(&dir) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|cause| Error::in_file(&dir, cause))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let file = entry.map_err(|cause| Error::in_file(&dir, cause))?.file_name();
            let stem = file.to_str().and_then(|file| file.strip_suffix(".toml"));
            // Editors and archivers leave hidden twins of a file.
            names.extend(
                stem.filter(|stem| !stem.is_empty() && !stem.starts_with('.')).map(str::to_owned),
            );
        }
        names.sort();
        Ok(names)
    }

    /// The roles that `asked` names, or all of them where it is empty. Sorted, and never none.
    pub fn select(&self, asked: &[String]) -> Result<Vec<String>> {
        let mut names = if asked.is_empty() { self.role_names()? } else { self.suite_names()? };
        if let Some(unknown) = asked.iter().find(|name| !names.contains(name)) {
            return Err(Error::unknown("role", unknown, names.iter().map(String::as_str)));
        }
        names.retain(|name| asked.is_empty() || asked.contains(name));
        if names.is_empty() {
            let how = match super::stray_suites::find(&self.root).first() {
                Some(stray) => format!("move {} to suites/{}.toml", stray.file, stray.name),
                None => "docs/reference/configuration.md shows one".into(),
            };
            let message = "has no role, so there is nothing to check";
            return Err(Error::in_file(&self.root.join("suites"), message)
                .remedy(format!("a role is a file suites/<role>.toml; {how}")));
        }
        Ok(names)
    }

    pub fn carrier(&self, name: &str) -> Result<&NamedCarrier> {
        let unknown = || Error::unknown("carrier", name, self.carriers.keys().map(String::as_str));
        self.carriers.get(name).ok_or_else(unknown)
    }

    /// The carrier that a prompt file's `model` stands for.
    pub fn aliased(&self, model: &str) -> Result<&str> {
        self.aliases.get(model).map(String::as_str).ok_or_else(|| {
            let carrier = self.carriers.keys().next().map_or("…", String::as_str);
            let line = format!("{} = {}", toml_edit::Key::new(model), toml::Value::from(carrier));
            let known = crate::error::suggest("", self.carriers.keys().map(String::as_str));
            Error::input(format!("the prompt's model `{model}` has no alias")).remedy(format!(
                "under [aliases] in {CONFIG}, add {line}, or another carrier ({known})"
            ))
        })
    }

    /// The carrier that a carrier record was recorded on.
    pub fn carrier_of(&self, carrier_record: &CarrierRecord) -> NamedCarrier {
        self.reach(
            &carrier_record.name,
            &carrier_record.carrier,
            carrier_record.api_key_env.as_deref(),
        )
    }

    /// A recorded carrier, reached as the project now reaches that server. A key is never lent to another address.
    pub fn reach(&self, name: &str, spec: &CarrierSpec, api_key_env: Option<&str>) -> NamedCarrier {
        let same_server = |it: &&NamedCarrier| it.spec.is_same_server(spec);
        let namesake = self.carriers.get(name).filter(same_server);
        let connection = match namesake.or_else(|| self.carriers.values().find(same_server)) {
            Some(live) => Connection {
                prices: live.connection.prices.filter(|_| live.spec.model == spec.model),
                ..live.connection.clone()
            },
            None => {
                Connection { api_key_env: api_key_env.map(String::from), ..Connection::default() }
            }
        };
        NamedCarrier { name: name.into(), spec: spec.clone(), connection }
    }

    /// A role's changelog, from the project's root.
    pub fn changelog_file(&self, role: &str) -> String {
        format!("{}/{role}.md", self.changelog_folder.trim_end_matches('/'))
    }

    /// The text of a role's suite with another version, and no other change.
    pub fn suite_with_version(&self, role: &Role, version: &semver::Version) -> Result<String> {
        TomlFile::read(&self.root.join(&role.suite_file))?
            .with_string("version", &version.to_string())
    }
}
