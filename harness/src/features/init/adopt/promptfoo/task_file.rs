//! promptfoo's tests, as the task file of one prompt.

use super::tests_file::Test;
use super::values::{inputs, plain};
use super::variables::PLACEHOLDER;
use crate::error::{Error, Result};
use crate::features::init::adopt::{labels::InferredLabels, spelling};
use crate::gate::listed;
use crate::project::columns::excerpt;
use crate::project::tasks;
use crate::role::{CarrierSpec, Definition, Renderer, Task};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};

/// The task file of one prompt, or why that prompt would not be sent as promptfoo sends it.
pub fn write(
    tests: &[Test],
    definition: &Definition,
    labels: Option<&InferredLabels>,
) -> Result<String> {
    let used = inputs(definition)?;
    let has_labels = labels.is_some_and(|it| it.is_sure);
    let is_reserved = |name: &str| name != "input" && tasks::COLUMNS.contains(&name);
    if let Some(name) = used.iter().find(|name| is_reserved(name) || *name == "_conversation") {
        return Err(Error::input(format!("the name of its variable `{name}` is reserved")));
    }
    // A task's variables are text, which only a placeholder treats as it would a list or a number.
    let bare = |template: &str| PLACEHOLDER.replace_all(template, "").into_owned();
    let (prompt, input) = (bare(&definition.prompt), definition.input.as_deref().map(bare));
    let computed: BTreeSet<String> =
        inputs(&Definition { prompt, input, ..definition.clone() })?.into_iter().collect();

    let (renderer, carrier) = (Renderer::new(definition)?, CarrierSpec::default());
    let paths = |name: &str| {
        let under = renderer.paths().iter().filter(|it| it.split('.').next() == Some(name));
        listed(under.map(|it| format!("`{it}`")))
    };
    // It may hold a key, so it is copied from neither the config nor the process.
    if computed.contains("env") && !tests.iter().any(|it| it.variables.contains_key("env")) {
        return Err(Error::input(format!(
            "it reads {} from the environment; make that a variable, under `defaultTest.vars`",
            paths("env")
        )));
    }
    let (mut text, mut ids) = (String::new(), HashSet::new());
    let blank = |name: &String| (name.clone(), json!(format!("Write the {name} here.")));
    let stand_in = [Test { variables: used.iter().map(blank).collect(), ..Test::default() }];
    if tests.is_empty() {
        text += spelling::TASK_HINT;
    }
    for (number, test) in (1..).zip(if tests.is_empty() { &stand_in } else { tests }) {
        let mut task = Task::default();
        for name in &used {
            let value = test.variables.get(name).unwrap_or(&Value::Null);
            if computed.contains(name) && !value.is_string() && !value.is_null() {
                return Err(Error::input(format!("it computes with `{name}`, which is not text")));
            }
            task.variables.insert(name.clone(), plain(value));
        }
        renderer.request(&task, &carrier).map_err(|error| {
            let unset = computed.iter().find(|name| !test.variables.contains_key(*name));
            let unset = unset.map(|name| paths(name)).filter(|it| it.contains('.'));
            unset.map_or(error, |it| {
                Error::input(format!("it reads {it}, which test {number} does not set"))
            })
        })?;
        let is_blank = task.variables.values().all(|value| value.trim().is_empty());
        let id = test.description.clone().or(is_blank.then(|| format!("task-{number}")));
        let id = id.map(|id| if ids.insert(id.clone()) { id } else { format!("{id} ({number})") });
        // It is there even if empty, so that no variable is taken for a misspelling of it.
        let answer =
            test.expected.as_ref().filter(|_| labels.is_some()).map(|it| &*it.answer.label);
        let expected = answer.filter(|_| has_labels).unwrap_or("");
        let has_expected = has_labels || used.iter().any(|name| name.starts_with("ex"));
        let entries = (id.map(|id| ("id", json!(id))).into_iter())
            .chain(task.variables.iter().map(|(name, value)| (&**name, json!(value))))
            .chain(has_expected.then(|| ("expected", json!(expected))))
            .chain((!test.tags.is_empty()).then(|| ("tags", json!(test.tags))));
        for (at, (key, value)) in entries.enumerate() {
            let value = spelling::as_yaml(&value);
            text += &format!("{} {key}: {value}\n", if at == 0 { '-' } else { ' ' });
        }
        if let Some(answer) = answer.filter(|_| !has_labels) {
            text += &format!("  # expected: {}\n", spelling::as_yaml(&json!(answer)));
        }
    }
    Ok(text)
}

/// Where the tests' variables and those that the prompts use do not meet, which promptfoo passes over.
pub fn mismatches(tests: &[Test], used: &BTreeSet<String>) -> Vec<String> {
    let mut notes = Vec::new();
    for name in used {
        match tests.iter().filter(|it| !it.variables.contains_key(name)).count() {
            0 => {}
            all if all == tests.len() => {
                notes.push(format!("no test sets `{name}`, so it is empty in every task"))
            }
            some => notes.push(format!(
                "`{name}` is empty in {some} of {} tasks, whose tests do not set it",
                tests.len()
            )),
        }
    }
    let unused = tests.iter().flat_map(|test| {
        test.variables.keys().filter(|it| !used.contains(*it) && !test.mentioned.contains(*it))
    });
    notes.extend(unused.collect::<BTreeSet<_>>().into_iter().map(|name| {
        let is_key =
            ["assert", "description", "metadata", "options", "threshold"].contains(&&**name);
        let hint = if is_key { "; it may be indented too far, under `vars`" } else { "" };
        format!("left out the variable `{}`, which is unused{hint}", excerpt(name))
    }));
    notes
}
