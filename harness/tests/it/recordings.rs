//! `diff` on public recordings of real models, whose right answers are known.
//! `ROLEDRIFT_DATA` names their folder.

use crate::project::{Project, Ran};
use crate::repository::outside_file;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

fn recording(name: &str) -> PathBuf {
    outside_file("ROLEDRIFT_DATA", name)
}

/// The result of a split, whose exit code must agree with it.
fn split(file: &Path, by: &str, before: &str, after: &str) -> Value {
    let (project, file) = (Project::empty(), file.to_str().unwrap());
    let args = ["diff", file, "--by", by, "--before", before, "--after", after, "--format=json"];
    let ran = Ran::of(&mut project.command(args));
    let result = ran.json()["results"][0].take();
    ran.exits(match result["behavior"].as_str() {
        Some("shifted") => 1,
        Some("undecided") => 3,
        _ => 0,
    });
    result
}

/// Requires a shift between two models, with these accuracies in percent.
fn assert_shift(file: &Path, before: (&str, f64), after: (&str, f64), tasks: usize) {
    let result = split(file, "carrier", before.0, after.0);
    assert_eq!(result["behavior"], "shifted", "{}", before.0);
    assert_eq!(result["evidence"]["tasks"], tasks);
    for (side, (model, published)) in [("before", before), ("after", after)] {
        let measured = 100.0 * result["evidence"]["accuracy"][side].as_f64().unwrap();
        assert!((measured - published).abs() < 1e-6, "{model}: {measured}, not {published}");
    }
}

/// Chen, Zaharia and Zou, "How is ChatGPT's behavior changing over time?", Figure 1.
#[test]
#[ignore = "needs the public recordings in ROLEDRIFT_DATA"]
fn both_models_shifted_on_primes_as_published() {
    let file = recording("llmdrift_prime.csv");
    assert_shift(&file, ("gpt-4-0314", 84.0), ("gpt-4-0613", 51.1), 1000);
    assert_shift(&file, ("gpt-3.5-turbo-0301", 49.6), ("gpt-3.5-turbo-0613", 76.2), 1000);
}

#[test]
#[ignore = "needs the public recordings in ROLEDRIFT_DATA"]
fn both_models_shifted_on_code_as_published() {
    let file = recording("llmdrift_leetcode.csv");
    assert_shift(&file, ("gpt-4-0314", 52.0), ("gpt-4-0613", 10.0), 50);
    assert_shift(&file, ("gpt-3.5-turbo-0301", 22.0), ("gpt-3.5-turbo-0613", 2.0), 50);
}

#[test]
#[ignore = "needs the public recordings in ROLEDRIFT_DATA"]
fn a_model_that_wavers_between_runs_is_the_same() {
    let file = recording("stability_gpt4o.csv");
    let result = split(&file, "run", "0,1,2", "3,4");
    assert_eq!(result["behavior"], "same");
    assert_eq!(result["evidence"]["tasks"], 1407);
}

/// Each model's rows of the triage recording, whose cells hold no commas.
fn rows_by_model(text: &str) -> BTreeMap<&str, Vec<&str>> {
    assert!(text.starts_with("task,carrier,run,"));
    let mut models: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for row in text.lines().skip(1) {
        models.entry(row.split(',').nth(1).unwrap()).or_default().push(row);
    }
    assert_eq!(models.len(), 10);
    models
}

#[test]
#[ignore = "needs the public recordings in ROLEDRIFT_DATA"]
fn every_pair_of_triage_models_is_shifted() {
    let file = recording("dfah_triage.csv");
    let text = std::fs::read_to_string(&file).unwrap();
    let models: Vec<&str> = rows_by_model(&text).into_keys().collect();
    for (at, before) in models.iter().enumerate() {
        for after in &models[at + 1..] {
            let result = split(&file, "carrier", before, after);
            assert_eq!(result["behavior"], "shifted", "{before} against {after}");
        }
    }
}

/// Halves, since the runs of two models are not interchangeable: run 0 of `mistral_7b`, and
/// runs 0 and 1 of `gpt-oss_20b`, are `shifted` against the rest.
#[test]
#[ignore = "needs the public recordings in ROLEDRIFT_DATA"]
fn no_triage_model_is_shifted_between_the_halves_of_its_runs() {
    let file = recording("dfah_triage.csv");
    let text = std::fs::read_to_string(&file).unwrap();
    let (header, project) = (text.lines().next().unwrap(), Project::empty());
    for (model, rows) in rows_by_model(&text) {
        project.write("model.csv", format!("{header}\n{}\n", rows.join("\n")));
        let runs: BTreeSet<&str> = rows.iter().map(|row| row.split(',').nth(2).unwrap()).collect();
        let runs = Vec::from_iter(runs);
        let (first, last) = runs.split_at(runs.len().div_ceil(2));
        let result = split(&project.path("model.csv"), "run", &first.join(","), &last.join(","));
        assert_ne!(result["behavior"], "shifted", "{model}");
        if runs.len() == 8 {
            assert_eq!(result["behavior"], "same", "{model}");
        }
    }
}
