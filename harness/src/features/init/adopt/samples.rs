//! The inputs that a prompt file offers for trying it out, as a task file.

use super::labels::{AssertedAnswer, InferredLabels, is_label};
use super::spelling::{TASK_HINT, as_yaml};
use crate::error::{Error, Result};
use crate::project::prompt::Prompt;
use crate::project::table::yaml;
use crate::project::{limits, paths, tasks::COLUMNS, text};
use crate::role::{Renderer, variable_name};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;
use std::path::Path;

pub struct SampleTasks {
    pub text: String,
    pub labels: Option<InferredLabels>,
    pub notes: Vec<String>,
}

/// A task file with the prompt's own samples, or with one task to fill in.
pub fn tasks(prompt: &Prompt, root: &Path, file: &str) -> Result<SampleTasks> {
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
    let keys: BTreeSet<String> = samples.iter().flat_map(|it| it.keys().cloned()).collect();
    let (answer_key, is_whole) = answer_key(prompt);
    let given =
        samples.iter().filter_map(|it| it.get(&answer_key)).filter(|it| !it.is_null() && *it != "");
    let answers: Vec<_> =
        given.map(|it| answer(it, is_whole)).collect::<Option<_>>().unwrap_or_default();
    let labels =
        InferredLabels::of(&answers.iter().collect::<Vec<_>>(), samples.len(), &prompt.definition);
    let mut notes: Vec<String> = labels.iter().map(InferredLabels::note).collect();
    let mut columns = inputs.clone();
    for name in keys.iter().filter(|it| **it != answer_key) {
        if prompt.unfilled.contains(name) {
            notes.push(format!(
                "warning: `testData` has `{name}`, but the spaces in `{{{{ {name} }}}}` keep it from being filled; write {{{{{name}}}}}"
            ));
            // The tasks then serve once the prompt is mended.
            columns.extend((name == "input" || !COLUMNS.contains(&&**name)).then_some(&**name));
        } else if !inputs.contains(&**name) && name != "expected" {
            notes.push(format!("left out the variable `{name}`, which is unused"));
        }
    }
    let mut text = String::new();
    if samples.is_empty() {
        text.push_str(TASK_HINT);
        samples.push(Map::new());
    }
    for (number, sample) in (1..).zip(samples) {
        text += &format!("- id: task-{number}\n");
        for name in &columns {
            let declared = prompt.definition.variables.get(*name).cloned().unwrap_or_default();
            let blank =
                if declared.json { json!([]) } else { json!(format!("Write the {name} here.")) };
            let value = sample.get(*name).filter(|it| !it.is_null()).cloned().or(declared.default);
            text += &format!("  {name}: {}\n", as_yaml(&value.unwrap_or(blank)));
        }
        let expected = sample.get(if labels.is_some() { answer_key.as_str() } else { "expected" });
        let mark = if labels.as_ref().is_some_and(|it| !it.is_sure) { "# " } else { "" };
        text.extend(expected.map(|it| format!("  {mark}expected: {}\n", as_yaml(it))));
    }
    Ok(SampleTasks { text, labels, notes })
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
        .map(|it| {
            it.iter().map(|(name, it)| Ok((variable_name(name), read(it.clone())?))).collect()
        })
        .collect()
}

/// The key that GitHub's evaluators compare a reply with, and whether with the whole reply.
fn answer_key(prompt: &Prompt) -> (String, bool) {
    let compared = |way: &str| {
        let mut evaluators = prompt.evaluators.as_array()?.iter();
        let name = |it: &Value| {
            let written = it["string"][way].as_str()?.trim();
            Some(variable_name(written.strip_prefix("{{")?.strip_suffix("}}")?))
        };
        Some((evaluators.find_map(name)?, way == "equals"))
    };
    let ways = ["equals", "contains", "startsWith", "endsWith"];
    ways.into_iter().find_map(compared).unwrap_or(("expected".into(), false))
}

fn answer(value: &Value, is_whole: bool) -> Option<AssertedAnswer> {
    let label = value.as_str().map_or_else(|| value.to_string(), |it| it.trim().to_owned());
    (!value.is_null() && is_label(&label)).then_some(AssertedAnswer {
        label,
        field: None,
        is_whole,
    })
}
