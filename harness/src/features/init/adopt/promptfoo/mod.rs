//! A promptfoo config, to a role for each of its prompts.

mod assertions;
mod left_out;
mod prompts;
mod providers;
mod task_file;
mod tests_file;
mod values;
mod variables;

use super::carriers::Additions;
use super::labels::{self, InferredLabels};
use super::spelling::prompt_file;
use super::{Adoption, locate, other_files, refuse_repeat};
use crate::error::{Error, Result};
use crate::project::prompt::search;
use crate::project::{CONFIG, Project};
use left_out::LeftOut;
use prompts::ImportedPrompt;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;
use values::{inputs, is_data, line, read_data};

/// Keys that are brought over, or that change no reply.
const HANDLED: [&str; 8] = [
    "$schema",
    "assertionTemplates",
    "description",
    "prompts",
    "providers",
    "targets",
    "tests",
    "defaultTest",
];

/// Plans the roles of the config at `path`. `root` need not be a project yet.
pub fn plan(root: &Path, path: &Path) -> Result<Adoption> {
    other_files::refuse_prompt(path)?;
    if !is_data(path) {
        return Err(Error::in_file(path, "is not a promptfoo config in YAML or JSON")
            .remedy("name a promptfooconfig.yaml; a config that is a program is never run"));
    }
    let config = read_data(path)?;
    if config["prompts"].is_null() {
        return Err(Error::in_file(path, "has no `prompts`, so there is no prompt to bring over")
            .remedy(
                "name the promptfooconfig.yaml itself, or traces; results are compared with roledrift diff",
            ));
    }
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
    let asserted = || tests.iter().filter_map(|it| it.expected.as_ref());
    let answers: Vec<_> = asserted().map(|it| &it.answer).collect();
    let (mut used, mut label_notes) = (BTreeSet::new(), BTreeSet::new());
    let listed = config.get("providers").unwrap_or(&config["targets"]);
    let carriers = providers::add(listed, folder, &mut additions, &mut left)?;
    for prompt in &prompts {
        let labels = InferredLabels::of(&answers, tests.len(), &prompt.definition);
        used.extend(inputs(&prompt.definition).unwrap_or_default());
        match task_file::write(&tests, &prompt.definition, labels.as_ref()) {
            Ok(tasks) => {
                let role = adoption.free_name(root, &search::role_name(Path::new(&prompt.name)));
                let suite = suite(root, &role, prompt, &carriers, labels.as_ref())?;
                label_notes.extend(labels.map(|it| it.note()));
                adoption.files.extend([
                    (format!("suites/{role}/prompt.md"), prompt_file(&prompt.definition.prompt)),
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
        let advice =
            "a `command` carrier can run what only promptfoo can; see docs/reference/importing.md";
        return Err(Error::in_file(path, "has no prompt that can be brought over")
            .remedy(reasons.chain([advice.into()]).collect::<Vec<_>>().join("; ")));
    }
    adoption.finish(root, additions)?;
    if label_notes.is_empty() {
        asserted().for_each(|it| left.add(format!("assertion `{}`", it.kind)));
    }
    adoption.notes.extend(label_notes);
    adoption.notes.extend(task_file::mismatches(&tests, &used));
    adoption.notes.extend(left.notes());
    Ok(adoption)
}

fn suite(
    root: &Path,
    role: &str,
    ImportedPrompt { definition, file, .. }: &ImportedPrompt,
    carriers: &[String],
    inferred: Option<&InferredLabels>,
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
    Ok(format!("{text}\n{}", labels::table(inferred)))
}
