//! What differs between two definitions and carriers, for a person to read.

use super::contract;
use super::finding::listed;
use crate::role::{
    CarrierRecord, CarrierSpec, Definition, Record, SentPrompt, Step, Tool, catalog,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// `prompt`, `input`, `examples`, `model`, `temperature` and so on.
    pub part: String,
    /// One line, as in `suites/reviewer/prompt.md (+2 −1)`.
    pub summary: String,
    /// The edited prompt file, from the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The first edited line of `file`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// A unified diff, where the part is text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Change {
    fn new(part: &str, summary: String) -> Self {
        Change { part: part.into(), summary, ..Change::default() }
    }
}

pub fn changes(
    (old, old_carrier): (&Definition, &CarrierSpec),
    (new, new_carrier): (&Definition, &CarrierSpec),
) -> Vec<Change> {
    let mut found = Vec::new();
    if old.prompt != new.prompt {
        found.extend(prompt_changes(old, new));
    }
    if old.input != new.input {
        let text = |it: &Definition| it.input.clone().unwrap_or_else(|| "{{ input }}".into());
        found.push(text_change("input", "input", &text(old), &text(new)));
    }
    for (part, before, after) in [
        ("examples", json!(old.examples), json!(new.examples)),
        ("variables", json!(old.variables), json!(new.variables)),
        ("tools", json!(old.tools), json!(new.tools)),
    ] {
        if part == "tools" && old.catalog && new.catalog {
            found.extend(description_changes(old, new));
        } else if before != after {
            found.push(text_change(part, part, &format!("{before:#}"), &format!("{after:#}")));
        }
    }
    found.extend(step_changes(old, new));
    let switches = |it: &Definition| json!({"template": it.template, "structured": it.structured});
    found.extend(value_changes("", &switches(old), &switches(new)));
    found.extend(value_changes(
        "front matter ",
        &json!(old.front_matter),
        &json!(new.front_matter),
    ));
    found.extend(watch_change("watch", &old.watch, &new.watch));
    let contract = contract::changes(old, new);
    if contract.is_empty() && old.contract.schema != new.contract.schema {
        found
            .push(Change::new("contract", "schema, in no way that a consumer would notice".into()));
    }
    found.extend(contract.into_iter().map(|change| Change::new("contract", change.description)));
    let code =
        |it: &CarrierSpec| it.command.as_ref().map(|it| it.files.clone()).unwrap_or_default();
    found.extend(watch_change("code", &code(old_carrier), &code(new_carrier)));
    let settings = |carrier: &CarrierSpec| {
        let mut settings = json!(carrier);
        settings["command"] = json!(carrier.command.as_ref().map(|it| it.arguments.join(" ")));
        settings
    };
    found.extend(value_changes("", &settings(old_carrier), &settings(new_carrier)));
    found
}

/// The edited entries of a catalog, a sentence to a line. One that came or went changes the contract.
fn description_changes(old: &Definition, new: &Definition) -> Vec<Change> {
    let lines = |entry: &Tool| -> String {
        let sentences = catalog::sentences(&entry.description).into_iter();
        sentences.flat_map(|it| [it.trim_end(), "\n"]).collect()
    };
    let earlier: BTreeMap<&String, &Tool> = old.tools.iter().map(|it| (&it.name, it)).collect();
    let change = |entry: &Tool| {
        let was = earlier.get(&entry.name).filter(|it| it.description != entry.description)?;
        let (name, place) =
            (format!("description of {}", entry.name), new.written.entries.get(&entry.name));
        Some(Change {
            file: place.map(|it| it.file.clone()),
            line: place.and_then(|it| it.line),
            ..text_change("description", &name, &lines(was), &lines(entry))
        })
    };
    new.tools.iter().filter_map(change).collect()
}

/// What differs in each step of a pipeline, and in its merge.
fn step_changes(old: &Definition, new: &Definition) -> Vec<Change> {
    let [before, after] = [old, new].map(|it| it.pipeline.as_ref().map_or(&[][..], |it| &it.steps));
    let of =
        |step: &Step, summary: &str| Change::new("step", format!("step {}: {summary}", step.id));
    let gone = before.iter().filter(|step| after.iter().all(|it| it.id != step.id));
    let mut found: Vec<Change> = gone.map(|step| of(step, "removed")).collect();
    for step in after {
        let Some(was) = before.iter().find(|it| it.id == step.id) else {
            found.push(of(step, "added"));
            continue;
        };
        let mut inner = changes((&was.definition, &was.carrier), (&step.definition, &step.carrier));
        // Those of a step follow from `pass`.
        inner.retain(|change| change.part != "variables" || was.pass == step.pass);
        if was.scorer.hash() != step.scorer.hash() {
            inner.push(Change::new("scorer", "the scorer".into()));
        }
        if !inner.is_empty() && (&was.role, &was.version) != (&step.role, &step.version) {
            let [was, now] = [was, step].map(|it| format!("{} {}", it.role, it.version));
            found.push(of(step, &format!("{was} → {now}")));
        }
        let adapter = |it: &Step| json!({"adapter": it.adapter.as_ref().map(|it| format!("to major {}, {}", it.version.major, it.hash()))});
        inner.extend(value_changes("", &adapter(was), &adapter(step)));
        inner.extend(value_changes("", &was.wiring(), &step.wiring()));
        found.extend(
            inner.into_iter().map(|it| Change { summary: of(step, &it.summary).summary, ..it }),
        );
    }
    let merge =
        |it: &Definition| it.pipeline.as_ref().map_or(Value::Null, |it| it.with_merge(json!({})));
    found.extend(value_changes("", &merge(old), &merge(new)));
    found
}

/// The carrier record of `old` whose place or name `carrier`, another of its carriers, has taken.
/// The first place counts, since `run` calls the first carrier unless it is told another.
pub fn displaced<'a>(
    old: &'a Record,
    carriers: &[(&str, &CarrierSpec)],
    at: usize,
) -> Option<&'a CarrierRecord> {
    let (name, spec) = carriers[at];
    let first = old.carriers.first().filter(|_| at == 0);
    let namesake = old.carriers.iter().find(|it| it.name == name);
    let own = old.baseline(name, spec);
    first.into_iter().chain(namesake).find(|it| it.carrier != own.carrier)
}

/// How the prompts that a program sent differ. Those that only one side has are paired in their order.
pub fn sent_changes(old: &[SentPrompt], new: &[SentPrompt]) -> Vec<Change> {
    const MOST: usize = 4;
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let mut gone = old.iter().filter(|it| !new.contains(it));
    let mut found = Vec::new();
    for now in new.iter().filter(|it| !old.contains(it)) {
        let none = SentPrompt { model: now.model.clone(), ..SentPrompt::default() };
        let was = gone.next().unwrap_or(&none);
        let texts = |it: &SentPrompt| {
            [
                ("sent prompt", format!("{}\n", it.system)),
                ("sent tools", format!("{:#}\n", json!(it.tools))),
            ]
        };
        let differing = texts(was).into_iter().zip(texts(now)).filter(|(was, now)| was != now);
        let of_texts = differing.map(|((part, was), (_, now))| text_change(part, part, &was, &now));
        let [before, after] = [was, now].map(|it| json!({"model": it.model}));
        for change in of_texts.chain(value_changes("sent ", &before, &after)) {
            if found.len() < MOST && !found.contains(&change) {
                found.push(change);
            }
        }
    }
    found
}

/// The carriers of `old` that none of `carriers` is compared with, and those that have traded places.
pub fn dropped<'a>(
    old: &Record,
    carriers: impl Iterator<Item = (&'a str, &'a CarrierSpec)>,
) -> Vec<Change> {
    let carriers: Vec<_> = carriers.collect();
    let compared: Vec<&str> =
        carriers.iter().map(|(name, spec)| old.baseline(name, spec).name.as_str()).collect();
    let gone = old.carriers.iter().filter(|it| !compared.contains(&it.name.as_str()));
    let traded = (0..carriers.len()).filter_map(|at| {
        let (was, (name, spec)) = (displaced(old, &carriers, at)?, carriers[at]);
        Some(match was.name == name {
            true => format!("carrier {name} is what {} was", old.baseline(name, spec).name),
            false => format!("first carrier: {} → {name}", was.name),
        })
    });
    let summaries = gone.map(|it| format!("carrier {} dropped", it.name)).chain(traded);
    summaries.map(|summary| Change::new("carrier", summary)).collect()
}

/// All that differs between two recorded versions, each change once.
pub fn changes_between(old: &Record, new: &Record) -> Vec<Change> {
    let mut found = Vec::new();
    for carrier_record in &new.carriers {
        let before = old.baseline(&carrier_record.name, &carrier_record.carrier);
        let written =
            changes((&old.definition, &before.carrier), (&new.definition, &carrier_record.carrier));
        for change in written.into_iter().chain(sent_changes(&before.sent, &carrier_record.sent)) {
            if !found.contains(&change) {
                found.push(change);
            }
        }
    }
    found.extend(dropped(
        old,
        new.carriers
            .iter()
            .map(|carrier_record| (carrier_record.name.as_str(), &carrier_record.carrier)),
    ));
    found
}

/// The files that were edited, or the prompt as a whole where no one file explains it.
fn prompt_changes(old: &Definition, new: &Definition) -> Vec<Change> {
    let paths =
        |it: &Definition| it.sources.iter().map(|file| file.path.clone()).collect::<Vec<_>>();
    let edited = old.sources.iter().zip(&new.sources).filter(|(old, new)| old.text != new.text);
    let by_file: Vec<Change> = edited
        .map(|(old, new)| Change {
            file: Some(new.path.clone()),
            ..text_change("prompt", &new.path, &old.text, &new.text)
        })
        .collect();
    if paths(old) == paths(new) && !by_file.is_empty() {
        return by_file;
    }
    let file = new.sources.first().map(|file| file.path.clone());
    vec![Change { file, line: None, ..text_change("prompt", "prompt", &old.prompt, &new.prompt) }]
}

fn text_change(part: &str, name: &str, old: &str, new: &str) -> Change {
    // Past the deadline the diff is still right, only not the shortest.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    let count = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
    let (added, removed) = (count(ChangeTag::Insert), count(ChangeTag::Delete));
    let first = diff.ops().iter().find(|op| op.tag() != similar::DiffTag::Equal);
    Change {
        line: first.filter(|_| part == "prompt").map(|op| op.new_range().start + 1),
        diff: Some(diff.unified_diff().missing_newline_hint(false).to_string()),
        ..Change::new(part, format!("{name} (+{added} −{removed})"))
    }
}

/// One change for each key of two JSON objects whose value differs.
pub fn value_changes(prefix: &str, old: &Value, new: &Value) -> Vec<Change> {
    let keys: BTreeSet<&String> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
    let shown = |value: &Value| match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let change = |key: &String| {
        let part = format!("{prefix}{key}");
        Change::new(&part, format!("{part}: {} → {}", shown(&old[key]), shown(&new[key])))
    };
    keys.into_iter().filter(|key| old[*key] != new[*key]).map(change).collect()
}

fn watch_change(
    part: &str,
    old: &BTreeMap<String, String>,
    new: &BTreeMap<String, String>,
) -> Option<Change> {
    let differs = |path: &&String| old.get(*path) != new.get(*path);
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).filter(differs).collect();
    (!paths.is_empty()).then(|| Change::new(part, listed(paths)))
}
