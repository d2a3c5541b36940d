//! The provenance graph, through its commands.

mod arrival;
mod door;
mod merging;
mod questions;
mod resolution;
mod vocabulary;

use crate::project::{CONFIG, Project, Ran};
use serde_json::{Value, json};

pub const DATABASE: &str = ".roledrift/graph.db";

/// A project with no role: stamps may name any.
pub fn bare() -> Project {
    let project = Project::empty();
    project.write(CONFIG, "");
    project
}

pub fn stamp(by: &str, model: &str) -> Value {
    let (role, version) = by.split_once('@').unwrap();
    let major = version.split('.').next();
    json!({"role": role, "contract_version": major, "impl_version": version, "model": model})
}

/// `by` is `role@version`.
pub fn artifact(id: &str, by: &str, parents: &[&str]) -> Value {
    let payload = json!({"verdict": "approve"});
    json!({"id": id, "derived_from": parents, "payload": payload, "produced_by": stamp(by, "m-1")})
}

pub fn claim(subject: &str, predicate: &str, object: &str) -> Value {
    let by = stamp("auditor@1.0.0", "m-1");
    json!({"subject": subject, "predicate": predicate, "object": object, "produced_by": by})
}

pub fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

pub fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub fn ingest(project: &Project, lines: &[Value]) -> Ran {
    project.write("in.jsonl", jsonl(lines));
    project.run("graph ingest in.jsonl")
}

/// The answer of `graph LINE`, which must pass.
#[track_caller]
pub fn ask(project: &Project, line: &str) -> Value {
    project.run(&format!("graph {line} --format json")).exits(0).json()["graph"].take()
}

/// The names of the nodes of one type that a question reaches, sorted.
#[track_caller]
pub fn reached(project: &Project, line: &str, kind: &str) -> Vec<String> {
    let answer = ask(project, line);
    let nodes = answer["nodes"].as_array().unwrap().iter().filter(|it| it["type"] == kind);
    let mut names: Vec<String> = nodes.map(|it| it["id"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

/// A node's facts of one predicate, each as `object standing`.
#[track_caller]
pub fn facts(project: &Project, node: &str, predicate: &str) -> Vec<String> {
    let shown = ask(project, &format!("show {node}"));
    let facts = shown["facts"].as_array().unwrap().iter().filter(|it| it["predicate"] == predicate);
    let text = |it: &Value| it.as_str().unwrap().to_owned();
    facts.map(|it| format!("{} {}", text(&it["object"]["id"]), text(&it["standing"]))).collect()
}

/// The exported lines, sorted.
#[track_caller]
pub fn exported(project: &Project) -> Vec<String> {
    let stdout = project.run("graph export").exits(0).stdout;
    let mut lines: Vec<String> = stdout.lines().map(String::from).collect();
    lines.sort();
    lines
}

pub fn database(project: &Project) -> rusqlite::Connection {
    rusqlite::Connection::open(project.path(DATABASE)).unwrap()
}
