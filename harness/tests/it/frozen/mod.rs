//! Projects as earlier releases wrote them, in `tests/frozen/`. Never edit one to make this pass.

mod story;

use crate::project::{Project, steady_model};
use crate::repository::{files, read};
use crate::schemas::{assert_fits, assert_is_output};
use flate2::{Compression, read::GzDecoder, read::GzEncoder};
use serde_json::{Value, json};
use std::io::Read;
use std::path::Path;

/// What a later release may say otherwise: wording, clocks, and how tight an estimate is.
const FREE: [&str; 17] = [
    "message",
    "remedy",
    "next",
    "notes",
    "reasons",
    "summary",
    "description",
    "why",
    "action",
    "seconds",
    "age_seconds",
    "review_age_seconds",
    "low",
    "high",
    "bound",
    "p",
    "samples_to_settle",
];

/// Under these keys stands the user's own data, all of which is compared.
const DATA: [&str; 4] = ["payload", "definition", "contract", "artifact"];

fn drop_free(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !FREE.contains(&key.as_str()));
            // In `log` and `show`, they are sentences.
            fields.retain(|key, inner| key != "changes" || !inner[0].is_string());
            // The graph observes the project's own files anew once they are copied.
            if fields.get("source").is_some_and(|it| !it.to_string().contains(".jsonl:")) {
                fields.retain(|key, _| key != "at" && key != "vocabulary");
            }
            let ours = fields.iter_mut().filter(|(key, _)| !DATA.contains(&key.as_str()));
            ours.for_each(|(_, inner)| drop_free(inner));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_free),
        _ => {}
    }
}

/// Where `now` departs from `then`. It may have more fields.
fn departures(then: &Value, now: &Value, at: String) -> Vec<String> {
    let is_near = |(a, b): (f64, f64)| (a - b).abs() < 1e-9;
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) if !fields.is_empty() => {
            let each = |(key, then)| departures(then, &now[key], format!("{at}/{key}"));
            fields.iter().flat_map(|(key, then)| each((key.as_str(), then))).collect()
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => (0..then.len())
            .flat_map(|n| departures(&then[n], &now[n], format!("{at}/{n}")))
            .collect(),
        _ if then == now || then.as_f64().zip(now.as_f64()).is_some_and(is_near) => Vec::new(),
        _ => vec![format!("{at}: was {then}, is {now}")],
    }
}

fn ask(project: &Project, command: &str) -> Value {
    let ran = project.run(&format!("{command} --format json"));
    let printed = ran.json();
    if !command.starts_with("export") {
        assert_is_output(&printed);
    }
    json!({"command": command, "exit": ran.code, "printed": printed})
}

/// Each file under `folder`, by its path from there.
fn tree(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let all = glob::glob(&format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy())));
    let file = |path: std::path::PathBuf| {
        let name = path.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
        Some((name, std::fs::read(path).ok()?))
    };
    all.unwrap().flatten().filter_map(file).collect()
}

fn drain(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

/// `.roledrift/` ignores itself and is most of the size, so it is kept as `private/`, gzipped.
fn freeze(project: &Project, folder: &Path) {
    let keep = |name: &str, bytes: Vec<u8>| {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), bytes).unwrap();
    };
    for (name, bytes) in tree(&project.path("")) {
        match name.strip_prefix(".roledrift/") {
            None => keep(&format!("project/{name}"), bytes),
            Some(_) if bytes.is_empty() => {}
            Some(name) => {
                let packed = drain(GzEncoder::new(&bytes[..], Compression::best()));
                keep(&format!("private/{name}.gz"), packed);
            }
        }
    }
    let line = |command| {
        let mut answer = ask(project, command);
        assert!(answer["exit"] == 0 || answer["exit"] == 1, "{answer}");
        drop_free(&mut answer);
        format!("{answer}\n")
    };
    keep("answers.jsonl", story::QUESTIONS.map(line).concat().into());
}

fn assert_answers_hold(folder: &Path) {
    let (mut project, server) = (Project::empty(), steady_model());
    project.env.push(("MODEL_URL".into(), server.url()));
    for (name, bytes) in tree(&folder.join("project")) {
        project.write(&name, bytes);
    }
    for (name, packed) in tree(&folder.join("private")) {
        let name = format!(".roledrift/{}", name.strip_suffix(".gz").unwrap());
        project.write(&name, drain(GzDecoder::new(&packed[..])));
    }
    assert_fits(&project);
    let mut found = Vec::new();
    for line in read(&folder.join("answers.jsonl")).lines() {
        let then: Value = serde_json::from_str(line).unwrap();
        let command = then["command"].as_str().unwrap();
        found.extend(departures(&then, &ask(&project, command), format!("`{command}` ")));
    }
    assert!(found.is_empty(), "{}: {found:#?}", folder.display());
    assert_eq!(server.calls(), 0);
}

#[test]
fn each_frozen_project_gets_the_answers_that_it_got() {
    for answers in files("harness/tests/frozen/*/answers.jsonl") {
        assert_answers_hold(answers.parent().unwrap());
    }
}

/// With `ROLEDRIFT_FREEZE` set, it keeps the project under this release's version.
#[test]
fn this_release_can_be_frozen() {
    let scratch = Project::empty();
    let folder = match std::env::var_os("ROLEDRIFT_FREEZE") {
        Some(_) => {
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/", env!("CARGO_PKG_VERSION")).into()
        }
        None => scratch.path("frozen"),
    };
    assert!(!folder.exists(), "{} is frozen already", folder.display());
    freeze(&story::told(), &folder);
    assert_answers_hold(&folder);
}
