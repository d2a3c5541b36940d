//! What a role can do: its tools, and a pipeline's steps.

use super::change::ContractChange;
use super::schema::{self, Effect, Labels};
use crate::role::{Bump, Contract, Definition, Scorer, Step, Tool};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The keys of front matter that name tools: whether each gives or denies them, and what its absence means.
const KEYS: [(&str, bool, Option<&str>); 4] = [
    ("tools", true, Some("every tool of its caller")),
    ("allowed-tools", true, None),
    ("skill.allowed-tools", true, None),
    ("disallowedTools", false, None),
];

/// `scorer` is that of `old`, which tells whether its readers count on its tool calls.
pub fn changes(old: &Definition, scorer: &Scorer, new: &Definition) -> Vec<ContractChange> {
    let has_no_other_output =
        scorer.labels(&old.contract).is_empty() && old.contract.schema.is_none();
    let loss = if scorer.tool.is_some() || has_no_other_output { Bump::Major } else { Bump::Minor };
    let mut found = Vec::new();
    for was in &old.tools {
        let losses = match new.tools.iter().find(|it| it.name == was.name) {
            Some(now) => broken_parameters(was, now),
            None => vec![format!("tool `{}` removed", was.name)],
        };
        found.extend(
            losses.into_iter().map(|description| ContractChange { bump: loss, description }),
        );
    }
    let gained = new.tools.iter().filter(|now| old.tools.iter().all(|it| it.name != now.name));
    let gained = gained.map(|it| format!("tool `{}` added", it.name));
    found.extend(
        gained
            .chain(of_front_matter(old, new))
            .chain(of_steps(old, new))
            .map(ContractChange::minor),
    );
    found
}

/// Either the program may get arguments that it does not expect, or a call that was valid no longer is.
fn broken_parameters(was: &Tool, now: &Tool) -> Vec<String> {
    if was.parameters == now.parameters {
        return Vec::new();
    }
    let [old, new] = [was, now].map(|tool| {
        let contract = Contract { labels: Vec::new(), schema: tool.parameters.clone() };
        let essence = Definition { contract, ..Definition::default() }.schema_essence();
        essence.unwrap_or(json!({"type": "object"}))
    });
    let mut changes = schema::changes(&old, &new, Labels::default());
    let back = schema::changes(&new, &old, Labels::default());
    if changes.iter().any(|it| it.effect > Effect::Adds)
        || back.iter().all(|it| it.effect != Effect::Breaks)
    {
        changes.retain(|it| it.effect > Effect::Adds);
    }
    changes
        .iter()
        .map(|it| format!("in the parameters of tool `{}`, {}", was.name, it.description))
        .collect()
}

/// The tools under a key of front matter: with commas or spaces, or as a list or a table.
/// What narrows one, as in `Bash(git add, git commit)`, is part of its name.
pub fn declared_tools(definition: &Definition, key: &str) -> Option<BTreeSet<String>> {
    let lines: Vec<&str> = match definition.front_matter.get(key)? {
        Value::String(line) => vec![line],
        Value::Array(list) => {
            list.iter().filter_map(|it| it.as_str().or(it["name"].as_str())).collect()
        }
        Value::Object(table) => table.iter().filter(|it| *it.1 == true).map(|it| &**it.0).collect(),
        _ => return None,
    };
    let mut depth = 0;
    let ends_name = |char: char| {
        depth += i32::from(char == '(') - i32::from(char == ')');
        depth <= 0 && (char == ',' || char.is_whitespace())
    };
    Some(lines.join(",").split(ends_name).filter(|it| !it.is_empty()).map(String::from).collect())
}

fn of_front_matter(old: &Definition, new: &Definition) -> Vec<String> {
    let mut found = Vec::new();
    for (key, gives, otherwise) in KEYS {
        let [was, now] = [old, new].map(|it| match declared_tools(it, key) {
            Some(tools) => tools.iter().map(|tool| format!("tool `{tool}`")).collect(),
            None => BTreeSet::from_iter(otherwise.map(String::from)),
        });
        let (was, now) = if gives { (was, now) } else { (now, was) };
        found.extend(now.difference(&was).map(|tool| format!("{tool} added")));
        found.extend(was.difference(&now).map(|tool| format!("{tool} removed")));
    }
    found
}

/// A pipeline can do what its members can. A step that only has a new id is no gain.
fn of_steps(old: &Definition, new: &Definition) -> Vec<String> {
    let [before, after] = [old, new].map(|it| it.pipeline.as_ref().map_or(&[][..], |it| &it.steps));
    let mut gone: Vec<&Step> =
        before.iter().filter(|was| after.iter().all(|it| it.id != was.id)).collect();
    let mut found = Vec::new();
    for now in after {
        let renamed = || Some(gone.remove(gone.iter().position(|it| it.role == now.role)?));
        match before.iter().find(|it| it.id == now.id).or_else(renamed) {
            None => found.push(format!("step `{}` added", now.id)),
            Some(was) => {
                let inner = changes(&was.definition, &was.scorer, &now.definition).into_iter();
                found.extend(inner.map(|it| format!("in step `{}`, {}", now.id, it.description)));
            }
        }
    }
    found
}
