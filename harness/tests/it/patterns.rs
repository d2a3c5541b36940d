//! The example pipelines, and how a pipeline is drawn.

use crate::pipelines::{CHAIN, ship};
use crate::project::*;
use crate::server::{Answer, Server};
use std::path::Path;

#[test]
fn each_pattern_runs_as_it_is_written_and_is_named_for_its_shape() {
    let server = Server::start(|call| {
        Answer::text(if call.system().contains("yes or no") { "no" } else { "billing" })
    });
    for (pattern, calls) in [
        ("direct", 24),
        ("command", 24),
        ("fan-out", 72),
        ("sequence", 44),
        ("research", 48),
        ("team", 72),
    ] {
        let project = Project::empty();
        project.write(CONFIG, carrier("\"my model\"", "m", &server));
        project.run(&format!("init --pattern {pattern}")).exits(0);
        let result = project.result(&format!("record {pattern} --samples 1"), 0);
        assert_eq!(
            (&result["pipeline"]["pattern"], &result["calls"]),
            (&pattern.into(), &calls.into())
        );
        assert_eq!(findings(&result), [""; 0]);
    }
}

#[test]
fn patterns_share_members_and_research_gets_a_carrier_that_writes() {
    let project = Project::empty();
    project.write(CONFIG, "[carriers.small]\napi = \"embedded\"\nchoose = true\n");
    project.run("init --pattern direct").exits(0);
    project.append("suites/triage/prompt.md", "Mine.\n");
    project.run("init --pattern research").exits(0).says("added a carrier");
    assert!(project.read("suites/triage/prompt.md").ends_with("Mine.\n"));
    assert!(
        project.read(CONFIG).ends_with("[carriers.writer]\napi = \"embedded\"\nmax_tokens = 64\n")
    );
    project.run("status").exits(0).says("research (digest, triage)");
    Project::empty().run("init --pattern fanout").exits(2).says("fan-out");
}

#[test]
fn the_examples_in_suites_are_the_templates() {
    let templates = Path::new("assets/patterns");
    let files = glob::glob("assets/patterns/**/*.*").unwrap().flatten();
    // The repository gates no team, whose rounds would outlast all its other examples.
    let of_team = ["team", "accountant", "engineer", "courier"];
    let files = files.filter(|file| of_team.iter().all(|it| file.file_stem().unwrap() != *it));
    let compared = files.map(|file| {
        let example = Path::new("../suites").join(file.strip_prefix(templates).unwrap());
        assert_eq!(std::fs::read(&file).ok(), std::fs::read(example).ok(), "{file:?}");
    });
    assert!(compared.count() > 5);
}

#[test]
fn mermaid_draws_the_steps_and_marks_those_that_moved() {
    let server = Server::start(crate::pipelines::team);
    let project = ship(&server, 40, &CHAIN.replace("\"auditor\"", "\"auditor\"\nid = 'a\"]<b>'"));
    project.run("record ship").exits(0);
    project.append(PROMPT, "flip-20\n");
    insta::assert_snapshot!(project.run("check ship --format mermaid").exits(0).stdout);
}

/// A published crate holds only its own folder, so the role is kept twice.
#[test]
fn the_repository_gates_the_role_that_the_demo_shows() {
    use crate::repository::{read, root};
    for (file, asset) in [
        ("roledrift.toml", "roledrift.toml"),
        ("suites/triage.toml", "suite.toml"),
        ("suites/triage/prompt.md", "prompt.md"),
        ("suites/triage/tasks.csv", "tasks.csv"),
    ] {
        let shown = read(&root().join("harness/assets/triage").join(asset));
        let gated = read(&root().join(file));
        // The repository's other examples have carriers of their own.
        let is_shared = |part: &&str| shown.contains(part) || !part.contains("[carriers.");
        let gated: String = gated.split_inclusive("\n\n").filter(is_shared).collect();
        assert_eq!(gated, shown, "{file} differs from its copy in harness/assets/triage/");
    }
}
