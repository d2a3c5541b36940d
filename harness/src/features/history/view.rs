//! The answers of `log` and `show`.

use super::result::{Distance, Log, Logged, ShownCarrier, ShownVersion, Summary};
use crate::gate::{Answer, Behavior, Block, listed, plural};
use crate::report::figures::percent;
use crate::role::{Bump, Definition, Merge, Pipeline, Scorer, Step};
use serde_json::{Value, json};

fn reason(Logged { summary, message, .. }: &Logged) -> String {
    match (message.as_deref().and_then(|it| it.lines().next()), &summary.restores) {
        (Some(line), _) => line.into(),
        (None, Some(version)) => format!("Rolled back to {version}."),
        (None, None) => listed(&summary.changes),
    }
}

fn distance(distance: &Distance, names_carrier: bool) -> String {
    let Some((size, bound)) = distance.size.zip(distance.bound) else {
        return format!("no task in common with {}", distance.from);
    };
    let mut text = match distance.behavior {
        Behavior::Shifted => {
            format!("shifted, {}: {} of {} tasks", percent(size), distance.moved, distance.tasks)
        }
        Behavior::Undecided => format!("undecided, at most {}", percent(bound)),
        Behavior::Same | Behavior::Untouched => format!("same, at most {}", percent(bound)),
    };
    if names_carrier {
        text += &format!(" on {}", distance.carrier);
    }
    if distance.scorers_differ {
        text += ", scored differently";
    }
    text
}

fn labelled(rows: Vec<(&str, String)>) -> Block {
    let rows = rows.into_iter().filter(|(_, text)| !text.is_empty());
    Block::Table {
        header: Vec::new(),
        rows: rows.map(|(label, text)| vec![label.into(), text]).collect(),
    }
}

fn overview(ShownVersion { role, summary, definition, scorer, .. }: &ShownVersion) -> Block {
    let Summary { bump, golden, restores, .. } = summary;
    let files = definition.sources.iter().chain(&definition.written.files);
    labelled(vec![
        ("recorded", summary.date().into()),
        ("state", summary.ending.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("bump", if *bump == Bump::None { String::new() } else { bump.to_string() }),
        ("restores", restores.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("golden", format!("golden/{role}/{golden}.json")),
        ("changed", listed(&summary.changes)),
        ("labels", definition.contract.labels.join(", ")),
        ("merge", definition.pipeline.as_ref().map(merged_by).unwrap_or_default()),
        ("scorer", scored_by(scorer)),
        ("files", listed(files.map(|it| &it.path))),
        ("watches", listed(definition.watch.keys())),
        ("front matter", settings(&json!(definition.front_matter))),
    ])
}

fn steps(pipeline: &Pipeline) -> Block {
    let row = |step: &Step| {
        let mut wiring = step.wiring();
        (wiring["input"], wiring["skill"]) = (json!(step.input), json!(step.skill));
        let is_set = |value: &Value| ![Value::Null, json!(false), json!([])].contains(value);
        wiring.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| is_set(value)));
        let member =
            format!("{} {}{}", step.role, step.version, if step.pinned { ", pinned" } else { "" });
        vec![step.id.clone(), member, step.carrier_name.clone(), settings(&wiring)]
    };
    let header = ["step", "member", "carrier", "wiring"].map(String::from).into();
    Block::Table { header, rows: pipeline.steps.iter().map(row).collect() }
}

fn merged_by(pipeline: &Pipeline) -> String {
    let merge = match &pipeline.merge {
        Merge::Of(step) => format!("the verdict of {step}"),
        Merge::WorstOf(ranks) => format!("the worst of {}", ranks.join(", ")),
        Merge::Majority => "a majority".into(),
    };
    pipeline
        .rounds
        .iter()
        .fold(merge, |merge, rounds| format!("agreement within {rounds} rounds, or else {merge}"))
}

fn scored_by(scorer: &Scorer) -> String {
    match (&scorer.judge, &scorer.command) {
        _ if !scorer.judges.is_empty() => {
            format!(
                "the judges {}",
                Vec::from_iter(scorer.judges.iter().map(|it| &*it.role)).join(", ")
            )
        }
        (Some(judge), _) => format!("the judge {}", judge.role),
        (_, Some(program)) => program.arguments.join(" "),
        // Editions are ours, and not keys that the user wrote.
        _ => settings(&json!(Scorer {
            edition: Default::default(),
            recounted: Default::default(),
            ..scorer.clone()
        })),
    }
}

fn settings(keys: &Value) -> String {
    let keys = keys.as_object().into_iter().flatten();
    keys.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
}

fn carrier(shown: &ShownCarrier) -> Block {
    let mut keys = json!(shown.carrier);
    if let Some(program) = &shown.carrier.command {
        keys["command"] = json!(program.arguments);
    }
    let mix = listed(shown.mix.iter().map(|it| format!("{} {}", it.name, percent(it.share))));
    labelled(vec![
        ("settings", settings(&keys)),
        ("served", listed(&shown.served)),
        ("fingerprint", shown.fingerprint.clone()),
        ("golden", format!("{}, {}", plural(shown.tasks, "task"), plural(shown.samples, "sample"))),
        ("verdicts", mix),
    ])
}

fn texts(definition: &Definition) -> Vec<(&'static str, Option<String>)> {
    let turns = definition.example_messages().into_iter().map(|it| format!("{it}\n"));
    let schema = if definition.structured { "Schema, sent as structured output" } else { "Schema" };
    vec![
        (
            if definition.template { "Prompt, a template" } else { "Prompt" },
            Some(definition.prompt.clone()),
        ),
        ("Examples", Some(turns.collect())),
        ("Input", definition.input.clone()),
        ("Tools", (!definition.tools.is_empty()).then(|| format!("{:#}", json!(definition.tools)))),
        (schema, definition.contract.schema.as_ref().map(|it| format!("{it:#}"))),
    ]
}

impl Answer for Log {
    fn key(&self) -> &'static str {
        "log"
    }

    fn blocks(&self) -> Vec<Block> {
        let header = ["version", "recorded", "bump", "from the first of its major", "what changed"];
        let row = |it: &Logged| {
            let summary = &it.summary;
            let bump =
                if summary.bump == Bump::None { "first".into() } else { summary.bump.to_string() };
            let state = summary
                .ending
                .as_ref()
                .map_or("", |it| if it.retired.is_some() { " retired" } else { " deprecated" });
            let distance = it.distance.as_ref().map(|far| distance(far, it.carriers.len() > 1));
            vec![
                format!("{}{state}", summary.version),
                summary.date().into(),
                bump,
                distance.unwrap_or_default(),
                reason(it),
            ]
        };
        vec![
            Block::Heading(format!("{}: {}", self.role, plural(self.versions.len(), "version"))),
            Block::Table {
                header: header.map(String::from).into(),
                rows: self.versions.iter().map(row).collect(),
            },
        ]
    }
}

impl Answer for ShownVersion {
    fn key(&self) -> &'static str {
        "show"
    }

    fn blocks(&self) -> Vec<Block> {
        let ShownVersion { role, summary, definition, .. } = self;
        let mut blocks =
            vec![Block::Heading(format!("{role} {}", summary.version)), overview(self)];
        if let Some(pipeline) = &definition.pipeline {
            blocks.extend([
                Block::Heading(format!("Steps: {}", pipeline.pattern())),
                steps(pipeline),
            ]);
        }
        for it in &self.carriers {
            blocks.extend([Block::Heading(format!("Carrier {}", it.name)), carrier(it)]);
        }
        let texts = texts(definition).into_iter().chain([("Changelog", self.entry.clone())]);
        for (name, text) in
            texts.filter_map(|(name, text)| Some((name, text.filter(|it| !it.is_empty())?)))
        {
            blocks.extend([Block::Heading(name.into()), Block::Verbatim(text)]);
        }
        blocks
    }
}
