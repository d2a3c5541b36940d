//! A promptfoo config, to a role for each of its prompts.

mod assertions;
mod prompts;
mod providers;
mod tests_file;

use super::carriers::Additions;
use super::{Adoption, locate};
use crate::error::{Error, Result};
use crate::project::prompt::search;
use crate::project::table::yaml;
use crate::project::{CONFIG, Project, columns, limits, text};
use crate::role::{Definition, Renderer};
use assertions::Verdict;
use prompts::ImportedPrompt;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Keys that are brought over, or that change no reply.
const HANDLED: [&str; 7] =
    ["$schema", "description", "prompts", "providers", "targets", "tests", "defaultTest"];

/// What was not brought over, and how often. It never holds a value, which could be a key.
#[derive(Default)]
struct LeftOut(BTreeMap<String, usize>);

impl LeftOut {
    fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }

    /// The keys of `object` other than `handled`.
    fn keys(&mut self, object: &Value, handled: &[&str], whose: &str) {
        let keys = object.as_object().into_iter().flat_map(|object| object.keys());
        for key in keys.filter(|key| !handled.contains(&key.as_str())) {
            self.add(format!("`{}` of {whose}", columns::excerpt(key)));
        }
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(what, count)| match count {
            1 => format!("left out {what}"),
            _ => format!("left out {what} ({count} times)"),
        })
    }
}

/// Plans the roles of the config at `path`. `root` need not be a project yet.
pub fn plan(root: &Path, path: &Path) -> Result<Adoption> {
    if !is_data(path) {
        return Err(Error::in_file(path, "is not a promptfoo config in YAML or JSON")
            .remedy("name a promptfooconfig.yaml; a config that is a program is never run"));
    }
    let config = read_data(path)?;
    let project = root.join(CONFIG).exists().then(|| Project::open(root)).transpose()?;
    let origin = format!("# Imported from {}\n", json!(locate(root, path)?.0));
    if let Some(project) = &project {
        refuse_repeat(project, &origin, path)?;
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let (mut adoption, mut additions) = (Adoption::default(), Additions::to(project.as_ref()));
    let mut left = LeftOut::default();
    left.keys(&config, &HANDLED, "the config");
    let prompts = prompts::read(&config["prompts"], folder, &mut left)?;
    let tests = tests_file::read(&config, path, &mut left)?;
    let verdict = Verdict::of(&tests, &mut left);
    let listed = config.get("providers").unwrap_or(&config["targets"]);
    let carriers = providers::add(listed, folder, &mut additions, &mut left)?;
    for prompt in &prompts {
        match tests_file::write(&tests, &prompt.definition, verdict.is_some()) {
            Ok(tasks) => {
                let role = adoption.free_name(root, &search::role_name(Path::new(&prompt.name)));
                let suite = suite(root, &role, prompt, &carriers, verdict.as_ref())?;
                adoption.files.extend([
                    (format!("suites/{role}/prompt.md"), system(&prompt.definition)),
                    (format!("suites/{role}/tasks.yaml"), tasks),
                    (format!("suites/{role}.toml"), format!("{origin}{suite}")),
                ]);
                adoption.roles.push(role);
            }
            Err(error) => left.add(format!("prompt `{}`: {}", prompt.name, error.message)),
        }
    }
    if adoption.roles.is_empty() {
        let reasons = left.notes().filter(|note| note.starts_with("left out prompt"));
        let advice = "a `command` carrier can run what only promptfoo can; see docs/importing.md";
        return Err(Error::in_file(path, "has no prompt that can be brought over")
            .remedy(reasons.chain([advice.into()]).collect::<Vec<_>>().join("; ")));
    }
    adoption.finish(root, additions)?;
    adoption.notes.extend(verdict.map(|verdict| {
        let labels = verdict.labels.join(", ");
        format!(
            "the labels are what the tests expect ({labels}); add any other that a reply can give"
        )
    }));
    adoption.notes.extend(left.notes());
    Ok(adoption)
}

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

fn system(definition: &Definition) -> String {
    // Empty front matter keeps a leading rule from being read as some.
    let guard = if definition.prompt.starts_with("---") { "---\n---\n" } else { "" };
    format!("{guard}{}", definition.prompt)
}

fn suite(
    root: &Path,
    role: &str,
    ImportedPrompt { definition, file, .. }: &ImportedPrompt,
    carriers: &[String],
    verdict: Option<&Verdict>,
) -> Result<String> {
    let mut text = format!(
        "version = \"1.0.0\"\nprompt = \"{role}/prompt.md\"\ntasks = \"{role}/tasks.yaml\"\n"
    );
    text += &line("carrier", carriers.to_vec());
    text.extend(definition.template.then(|| line("template", true)));
    text.extend(definition.input.as_deref().map(|input| line("input", input)));
    if let Some(file) = file {
        text += "# The prompt was copied from this file, so an edit of the file alone fails the gate.\n";
        let original = glob::Pattern::escape(&format!("../{}", locate(root, file)?.0));
        text += &line("watch", original);
    }
    for example in &definition.examples {
        let (user, assistant) =
            (line("user", &*example.user), line("assistant", &*example.assistant));
        text += &format!("\n[[examples]]\n{user}{assistant}");
    }
    text += "\n[verdict]\n";
    match verdict {
        None => text += super::LABELS_HINT,
        Some(Verdict { labels, field }) => {
            text += &line("labels", labels.clone());
            text.extend(field.as_deref().map(|field| line("field", field)));
        }
    }
    Ok(text)
}

fn line(key: &str, value: impl Into<toml::Value>) -> String {
    format!("{key} = {}\n", value.into())
}

/// The variables that a prompt uses.
fn inputs(definition: &Definition) -> Result<Vec<String>> {
    Ok(Renderer::new(definition)?.inputs().into_iter().map(String::from).collect())
}

/// A list's items, or the one value that stands for a list.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn is_data(path: &Path) -> bool {
    matches!(text::extension(path).as_deref(), Some("yaml" | "yml" | "json"))
}

fn read_data(path: &Path) -> Result<Value> {
    yaml::parse(&text::read(path, limits::FILE_BYTES)?, path)
}

/// The files that a path or a glob names, with or without `file://`. There is at least one.
fn files(written: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let written = written.trim_start_matches("file://").replace('\\', "/");
    let path = folder.join(&written);
    if path.exists() || !written.contains(['*', '?', '[']) {
        return Ok(vec![path]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(written);
    let found = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
    let found: Vec<PathBuf> = found.filter(|path| path.is_file()).collect();
    match found.is_empty() {
        true => Err(Error::in_file(&path, "matches no file").remedy("check the pattern")),
        false => Ok(found),
    }
}

/// Whether `written` names something to run or to download, and not a file to read.
fn is_elsewhere(written: &str) -> bool {
    const PROGRAMS: [&str; 10] = ["py", "js", "cjs", "mjs", "ts", "cts", "mts", "rb", "sh", "go"];
    let written = written.trim_start_matches("file://");
    // A function's name may follow the file's, after a colon.
    let is_program = |part: &str| part.rsplit_once('.').is_some_and(|it| PROGRAMS.contains(&it.1));
    written.contains("://")
        || written.starts_with("exec:")
        || written.starts_with("package:")
        || written.split(':').any(is_program)
}

/// Enough of a reference to find it in the config. An address or a command line may hold a key.
fn shown(written: &str) -> String {
    let written = written.trim_start_matches("file://");
    match written.split_once("://").or_else(|| written.split_once(' ')) {
        Some((start, _)) => format!("{}…", columns::excerpt(start)),
        None => columns::excerpt(written),
    }
}
