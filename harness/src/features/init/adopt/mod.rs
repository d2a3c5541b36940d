//! Suites for prompt files that stay where they are.

mod carriers;
mod labels;
mod location;
mod models;
mod other_files;
pub mod promptfoo;
mod routing;
mod samples;
mod spelling;
pub mod traces;

use crate::error::{Error, Result};
use crate::project::prompt::{self, Prompt, search};
use crate::project::{CONFIG, Project, limits, suite, text};
use crate::role::parse_version;
use carriers::Additions;
use location::locate;
use spelling::unused;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// What to write. Paths are from the project's root.
#[derive(Default)]
pub struct Adoption {
    pub roles: Vec<String>,
    /// The role that chooses among the adopted skills and agents, if one is written.
    pub routing: Option<String>,
    pub files: Vec<(String, String)>,
    /// The whole of `roledrift.toml`, where it needs more lines.
    pub config: Option<String>,
    pub notes: Vec<String>,
}

/// Plans a suite for each of `named`, or for each prompt in it. `root` need not be a project yet.
pub fn plan(root: &Path, named: &[PathBuf]) -> Result<Adoption> {
    let project = root.join(CONFIG).exists().then(|| Project::open(root)).transpose()?;
    let mut adopted = HashSet::new();
    if let Some(project) = &project {
        for role in project.role_names()? {
            adopted.extend(suite::prompt_files(project, &role)?);
        }
    }
    let (mut adoption, mut additions) = (Adoption::default(), Additions::to(project.as_ref()));
    let mut first_refusal = None;
    for (path, is_named) in candidates(named, &mut adoption.notes)? {
        let (file, absolute) = locate(root, &path)?;
        if !adopted.insert(file.clone()) {
            adoption.notes.push(format!("{file} has a suite already"));
            continue;
        }
        match adoption.add(root, &file, &search::role_name(&absolute), &mut additions) {
            Ok(()) => {}
            Err(error) if is_named => return Err(error),
            Err(error) => {
                adoption.notes.push(format!("left out {}", error.message));
                first_refusal.get_or_insert(error);
            }
        }
    }
    if let Some(error) = first_refusal.filter(|_| adoption.roles.is_empty()) {
        return Err(error);
    }
    if let Some(places) = routing::places(root, project.as_ref(), named, &mut adoption.notes)? {
        let role = adoption.free_name(root, "routing");
        adoption.files.extend(routing::files(&role, &places, &additions.stand_in()));
        adoption.routing = Some(role);
    }
    adoption.finish(root, additions)?;
    Ok(adoption)
}

/// Each file, and whether it was named itself.
fn candidates(named: &[PathBuf], notes: &mut Vec<String>) -> Result<Vec<(PathBuf, bool)>> {
    let mut candidates = Vec::new();
    for path in named {
        if !path.is_dir() {
            candidates.push((path.clone(), true));
            continue;
        }
        let mut found = search::FoundPrompts::default();
        search::prompts_in(path, 0, &mut found)?;
        if found.prompts.is_empty() {
            return Err(Error::in_file(path, "holds no prompt file of a known format")
                .remedy("name the files themselves; any text file can be a prompt"));
        }
        notes.extend(found.note());
        candidates.extend(found.prompts.into_iter().map(|path| (path, false)));
    }
    Ok(candidates)
}

/// `origin` is the first line of the suites that an import of `path` writes.
fn refuse_repeat(project: &Project, origin: &str, path: &Path) -> Result<()> {
    for role in project.role_names()? {
        let suite = project.root.join(format!("suites/{role}.toml"));
        if text::read(&suite, limits::TEXT_BYTES)?.lines().next() == origin.lines().next() {
            return Err(Error::in_file(path, format!("was imported already, as role `{role}`"))
                .remedy("edit that role, or remove its suite to import again"));
        }
    }
    Ok(())
}

impl Adoption {
    fn free_name(&self, root: &Path, name: &str) -> String {
        unused(name, |name| {
            let own = [
                format!("suites/{name}.toml"),
                format!("suites/{name}/tasks.yaml"),
                format!("suites/{name}/prompt.md"),
                format!("golden/{name}"),
            ];
            self.roles.iter().any(|role| role == name)
                || root.join("suites").join(name).is_file()
                || own.iter().any(|it| root.join(it).symlink_metadata().is_ok())
        })
    }

    fn finish(&mut self, root: &Path, additions: Additions) -> Result<()> {
        let config = root.join(CONFIG);
        let old = config.exists().then(|| std::fs::read_to_string(&config)).transpose();
        let old = old.map_err(|cause| text::unreadable(&config, &cause))?.unwrap_or_default();
        let start = if config.exists() { old.as_str() } else { "[gate]\nsamples = \"auto\"\n" };
        self.config = Some(additions.added_to(start, &config)?).filter(|new| *new != old);
        self.notes.extend(additions.notes);
        Ok(())
    }

    fn add(
        &mut self,
        root: &Path,
        file: &str,
        name: &str,
        additions: &mut Additions,
    ) -> Result<()> {
        other_files::require_prompt(&root.join(file))?;
        let prompt = prompt::read(root, &[file.into()], false)?;
        let samples::SampleTasks { text: tasks, labels, notes } =
            samples::tasks(&prompt, root, file)?;
        self.notes.extend(notes.iter().map(|note| format!("{file}: {note}")));
        let role = self.free_name(root, name);
        let carrier = match prompt.model() {
            Some(model) => {
                additions.alias(&model, &prompt);
                format!("# The prompt's `model` picks the carrier, through [aliases] in {CONFIG}.")
            }
            None => format!("carrier = {}", toml::Value::from(additions.stand_in())),
        };
        let written = toml::Value::from(
            file.strip_prefix("suites/").map_or(format!("../{file}"), String::from),
        );
        let suite = format!(
            "version = \"{}\"\nprompt = {written}\ntasks = \"{role}/tasks.yaml\"\n{carrier}\n\n{}",
            version(&prompt),
            labels::table(labels.as_ref())
        );
        self.files.push((format!("suites/{role}/tasks.yaml"), tasks));
        self.files.push((format!("suites/{role}.toml"), suite));
        self.roles.push(role);
        Ok(())
    }
}

/// The file's own version, as three numbers.
fn version(prompt: &Prompt) -> String {
    let written =
        prompt.prose.get("version").or_else(|| prompt.prose.get("metadata")?.get("version"));
    let text = written
        .map(|it| it.as_str().map_or_else(|| it.to_string(), String::from))
        .unwrap_or_default();
    let padded = |zeros| parse_version(&format!("{}{zeros}", text.trim().trim_start_matches('v')));
    ["", ".0", ".0.0"].into_iter().find_map(padded).map_or("1.0.0".into(), |it| it.to_string())
}
