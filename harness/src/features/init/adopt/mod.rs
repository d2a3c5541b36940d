//! Suites for prompt files that stay where they are.

mod carriers;
pub mod promptfoo;

use crate::error::{Error, Result};
use crate::project::prompt::{self, Prompt, search};
use crate::project::table::yaml;
use crate::project::{CONFIG, Project, limits, paths, suite, text};
use crate::role::{Renderer, parse_version, variable_name};
use carriers::Additions;
use serde_json::{Map, Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const LABELS_HINT: &str =
    "# labels = [\"approve\", \"reject\"]   # the verdicts that a reply can give, if any\n";
const TASK_HINT: &str = "# Replace this task with inputs that the role really gets.\n";

/// What to write. Paths are from the project's root.
#[derive(Default)]
pub struct Adoption {
    pub roles: Vec<String>,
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

/// A file's path from the root, and its absolute one. A link to a file stays a link.
fn locate(root: &Path, path: &Path) -> Result<(String, PathBuf)> {
    let real = |folder: &Path| {
        Path::new(".").join(folder).canonicalize().map_err(|cause| text::unreadable(path, &cause))
    };
    let root = real(root)?;
    let file = real(path.parent().unwrap_or(path))?.join(path.file_name().unwrap_or_default());
    let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| "..".into());
    let down = file.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    Ok((up.chain(down).collect::<Vec<_>>().join("/"), file))
}

/// `name`, or else the first of `name-2`, `name-3` and so on that is free.
fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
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
        self.config = Some(additions.added_to(&old, &config)?).filter(|new| *new != old);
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
        let prompt = prompt::read(root, &[file.into()], false)?;
        let tasks = tasks(&prompt, root, file)?;
        let role = self.free_name(root, name);
        let carrier = match prompt.model() {
            Some(model) => {
                additions.alias(&model);
                format!("# The prompt's `model` picks the carrier, through [aliases] in {CONFIG}.")
            }
            None => format!("carrier = {}", toml::Value::from(additions.stand_in())),
        };
        let written = toml::Value::from(
            file.strip_prefix("suites/").map_or(format!("../{file}"), String::from),
        );
        let suite = format!(
            "version = \"{}\"\nprompt = {written}\ntasks = \"{role}/tasks.yaml\"\n{carrier}\n\n\
             [verdict]\n{LABELS_HINT}",
            version(&prompt)
        );
        self.files.push((format!("suites/{role}/tasks.yaml"), tasks));
        self.files.push((format!("suites/{role}.toml"), suite));
        self.roles.push(role);
        Ok(())
    }
}

/// JSON is YAML too, once the characters that YAML bars or breaks lines at are escaped.
fn as_yaml(value: &Value) -> String {
    let mut text = String::new();
    for character in value.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text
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

/// A task file with the prompt's own samples, or with one task to fill in.
fn tasks(prompt: &Prompt, root: &Path, file: &str) -> Result<String> {
    let in_prompt = |error: Error| Error {
        message: Error::in_file(&root.join(file), &error.message).message,
        ..error
    };
    let renderer = Renderer::new(&prompt.definition).map_err(in_prompt)?;
    let inputs = renderer.inputs();
    if let Some(name) =
        ["id", "expected", "critical", "tags", "messages"].iter().find(|it| inputs.contains(*it))
    {
        let message = format!("the variable `{name}` has the name of a column that is the gate's");
        return Err(in_prompt(Error::input(message).remedy("rename the variable")));
    }
    let mut samples = samples(prompt, root, file)?;
    let mut text = String::new();
    if samples.is_empty() {
        text.push_str(TASK_HINT);
        samples.push(Map::new());
    }
    for (number, sample) in (1..).zip(samples) {
        let sample: Map<_, _> =
            sample.into_iter().map(|(name, it)| (variable_name(&name), it)).collect();
        text += &format!("- id: task-{number}\n");
        for name in &inputs {
            let declared = prompt.definition.variables.get(*name).cloned().unwrap_or_default();
            let blank =
                if declared.json { json!([]) } else { json!(format!("Write the {name} here.")) };
            let value = sample.get(*name).filter(|it| !it.is_null()).cloned().or(declared.default);
            text += &format!("  {name}: {}\n", as_yaml(&value.unwrap_or(blank)));
        }
        text.extend(sample.get("expected").map(|expected| format!("  expected: {expected}\n")));
    }
    Ok(text)
}

fn samples(prompt: &Prompt, root: &Path, file: &str) -> Result<Vec<Map<String, Value>>> {
    let read = |value: Value| match value
        .as_str()
        .and_then(|it| it.strip_prefix("${file:")?.strip_suffix('}'))
    {
        Some(name) => {
            let path = root.join(paths::from_root(file, &format!("../{}", name.trim())));
            yaml::parse(&text::read(&path, limits::TEXT_BYTES)?, &path)
        }
        None => Ok(value),
    };
    let list = match read(prompt.samples.clone())? {
        Value::Array(list) => list,
        one => vec![one],
    };
    let samples = list.iter().filter_map(Value::as_object).filter(|sample| !sample.is_empty());
    samples
        .map(|it| it.iter().map(|(name, it)| Ok((name.clone(), read(it.clone())?))).collect())
        .collect()
}
