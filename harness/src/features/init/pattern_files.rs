//! The example pipelines that `init --pattern` writes.

use super::starter;
use crate::error::{Error, Result};
use crate::project::toml_file::TomlFile;
use crate::project::{CONFIG, Project};
use crate::role::NamedCarrier;

pub const NAMES: [&str; 6] = ["direct", "command", "fan-out", "sequence", "research", "team"];

/// The examples name these carriers: one that may only pick a label, and one that writes.
const PICKER: &str = "local";
const WRITER: &str = "writer";

macro_rules! files {
    ($($path:literal),*) => {
        vec![$((
            concat!("suites/", $path).to_owned(),
            include_str!(concat!("../../../assets/patterns/", $path)).to_owned(),
        )),*]
    };
}

/// Each file's path from the root, and its text. The pipeline's suite is the first.
fn files(pattern: &str) -> Vec<(String, String)> {
    let triage = starter::files().into_iter().filter(|(path, _)| path != CONFIG).collect();
    let money = files!["money.toml", "urgency/money.md", "urgency/tasks.csv"];
    let others = files!["outage.toml", "urgency/outage.md", "loss.toml", "urgency/loss.md"];
    let digest = files!["digest.toml", "digest/prompt.md", "digest/tasks.csv"];
    match pattern {
        "command" => [files!["command.toml", "command/SKILL.md"], triage].concat(),
        "fan-out" => [files!["fan-out.toml"], money, others].concat(),
        "sequence" => [files!["sequence.toml"], triage, money].concat(),
        "team" => {
            let suites = files!["team.toml", "accountant.toml", "engineer.toml", "courier.toml"];
            [suites, files!["team/accountant.md", "team/engineer.md", "team/courier.md"], triage]
                .concat()
        }
        "research" => [files!["research.toml"], digest, triage].concat(),
        _ => [files!["direct.toml"], triage].concat(),
    }
}

/// A pattern, fitted to a project's carriers.
pub struct PatternFiles {
    /// Members that the project has already are used as they are, and are not among these.
    pub files: Vec<(String, String)>,
    /// The config with one more carrier, where the pattern needs one that writes and the project has none.
    pub config: Option<String>,
}

impl PatternFiles {
    pub fn for_project(project: &Project, pattern: &str) -> Result<PatternFiles> {
        let picker = project.carriers.get(PICKER).or(project.carriers.values().next());
        let picker = picker.ok_or_else(|| {
            Error::in_file(&project.root.join(CONFIG), "has no carrier")
                .remedy("add one; docs/reference/carriers.md shows each kind")
        })?;
        let writer =
            [picker].into_iter().chain(project.carriers.values()).find(|it| !it.spec.choose);
        let mut files = files(pattern);
        let own = files[0].0.clone();
        files.retain(|(path, _)| *path == own || !project.root.join(path).exists());
        let line = |name: &str| format!("carrier = {}", toml::Value::from(name));
        let needs_writer = files.iter().any(|(_, text)| text.contains(&line(WRITER)));
        let mut new_name = WRITER.to_owned();
        while project.carriers.contains_key(&new_name) {
            new_name += "-free";
        }
        for (_, text) in &mut files {
            *text = match text.contains(&line(WRITER)) {
                true => text.replace(&line(WRITER), &line(writer.map_or(&new_name, |it| &it.name))),
                false => text.replace(&line(PICKER), &line(&picker.name)),
            };
        }
        let config =
            (needs_writer && writer.is_none()).then(|| with_writer(project, picker, &new_name));
        Ok(PatternFiles { files, config: config.transpose()? })
    }
}

/// The config's text, and then `picker` again under `name`, less `choose`.
fn with_writer(project: &Project, picker: &NamedCarrier, name: &str) -> Result<String> {
    const DIGEST_TOKENS: i64 = 64;
    let file = TomlFile::read(&project.root.join(CONFIG))?;
    let config: toml::Table = file.parse()?;
    let mut table = config["carriers"][&picker.name].as_table().cloned().unwrap_or_default();
    table.remove("choose");
    table.insert("max_tokens".into(), DIGEST_TOKENS.into());
    let lines: String = table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    Ok(format!("{}\n[carriers.{name}]\n{lines}", file.text))
}
