//! Whatever one thing changes in a project, `check` fails, or names it, or the manual lists it as unable to matter.
//!
//! A new key needs a line in `keys.rs`, a new kind of file one in `sample.rs`, and a new part of a reply one in `replies.rs`.

mod keys;
mod replies;
mod sample;

use crate::project::*;
use crate::repository;
use crate::unseen::all_findings;
use fastrand::Rng;
use sample::Sample;
use serde_json::Value;
use std::collections::BTreeSet;

/// Another is tried with `ROLEDRIFT_SEED=N`.
fn seeded() -> Rng {
    Rng::with_seed(std::env::var("ROLEDRIFT_SEED").map_or(1, |it| it.parse().unwrap()))
}

/// What `check` made of a change.
struct Checked {
    code: i32,
    run: Value,
}

impl Checked {
    fn of(project: &Project, line: &str) -> Checked {
        let ran = project.run(&format!("{line} --format json"));
        Checked { code: ran.code, run: ran.json() }
    }

    /// Whether it failed, or said anything beyond the findings in `besides`.
    fn is_noticed(&self, besides: &[&str]) -> bool {
        self.code != 0 || all_findings(&self.run).iter().any(|it| !besides.contains(&it.as_str()))
    }

    fn names_as_not_compared(&self, measure: &str) -> bool {
        let results = self.run["results"].as_array().into_iter().flatten();
        let mut left = results.filter_map(|it| it["not_compared"].as_array()).flatten();
        left.any(|it| it["measure"].as_str().is_some_and(|it| is_within(it, measure)))
    }
}

/// Whether a dotted name is `whole`, or a part of it.
fn is_within(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether the first column of the manual's table of what a pass leaves out has this name.
fn is_documented(name: &str) -> bool {
    let page = repository::read(&repository::root().join("docs/reference/rules.md"));
    let (_, rest) = page.split_once("\n### What a pass leaves out\n").unwrap();
    let table = rest.lines().take_while(|line| !line.starts_with('#'));
    let cells = table.filter_map(|line| line.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).any(|it| is_within(name, it))
}

#[test]
fn a_change_of_any_key_is_noticed_or_changes_no_request() {
    let (sample, mut rng) = (Sample::recorded(), seeded());
    let sent = |project: &Project| -> BTreeSet<String> {
        sample.server.take();
        project.run("check --replay drafter");
        sample.server.take().iter().map(|call| call.body.to_string()).collect()
    };
    let before = sent(&sample.copy());
    assert!(!before.is_empty());
    for key in keys::of_schemas(&sample.copy()) {
        let mut project = sample.copy();
        project.env = keys::environment(&sample.server);
        let change = keys::change(&project, &key, &mut rng);
        let checked = Checked::of(&project, "check");
        // A change that is merely a mistake would prove nothing.
        assert_eq!(
            checked.code == 2,
            keys::REFUSED.contains(&&*key.name),
            "{change}: {}",
            checked.run
        );
        if !checked.is_noticed(&[]) {
            assert!(is_documented(key.documented_as()), "{change} passes in silence");
            assert_eq!(sent(&project), before, "{change} does matter");
        }
    }
}

#[test]
fn a_change_of_any_file_that_is_read_is_noticed() {
    let (sample, mut rng) = (Sample::recorded(), seeded());
    let word = regex::Regex::new("[a-z]{3,}").unwrap();
    for file in sample.files() {
        let project = sample.copy();
        std::fs::remove_file(project.path(&file)).unwrap();
        let is_noticed = Checked::of(&project, "check").is_noticed(&[]);
        let is_excused = file.starts_with("suites/tasks/") && is_documented("tasks");
        assert!(is_noticed || is_excused, "{file} is deleted in silence");
        // Keys have a test of their own, and goldens are taken on trust.
        if file.ends_with(".toml") || file.starts_with("golden/") {
            continue;
        }
        for _ in 0..2 {
            let project = sample.copy();
            let mut text = project.read(&file);
            let end = rng.choice(word.find_iter(&text).map(|it| it.end()).collect::<Vec<_>>());
            text.insert(end.unwrap(), rng.lowercase());
            project.write(&file, &text);
            assert!(Checked::of(&project, "check").is_noticed(&[]), "{file} passes as:\n{text}");
        }
    }
}

#[test]
fn a_change_of_any_part_of_the_replies_on_a_fifth_of_the_tasks_is_noticed() {
    let (model, mut rng) = (replies::Model::start(), seeded());
    let project = Project::reviewer(&model.server, replies::TASKS);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    project.run("record").exits(0);
    project.append(PROMPT, "Thank you.\n");
    let edit = ["warning[unbumped-edit]"];
    assert!(!Checked::of(&project, "check").is_noticed(&edit), "no change at all must pass");
    for part in replies::PARTS {
        model.change(part, rng.choose_multiple(0..replies::TASKS, replies::TASKS / 5));
        project.forget_samples();
        let checked = Checked::of(&project, "check");
        assert_ne!(checked.code, 2, "{}", checked.run);
        assert!(
            checked.is_noticed(&edit)
                || checked.names_as_not_compared(part.measure)
                || is_documented(part.measure),
            "{} passes in silence",
            part.name
        );
    }
}
