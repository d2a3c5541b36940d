//! `deprecate` and `retire`, and what becomes of those who use the version.

use crate::project::*;
use crate::server::Server;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const LIFECYCLE: &str = "lifecycle.toml";
const RETIRE: &str = "retire reviewer@1.0.0";

/// 1.0.0 and 2.0.0.
fn two_majors(server: &Server, retention: &str) -> Project {
    let project = Project::reviewer(server, 2);
    project.edit(CONFIG, "samples = 20", "samples = 2");
    project.edit(SUITE, "tasks =", &format!("retention = \"{retention}\"\ntasks ="));
    project.run("record").exits(0);
    project.append(PROMPT, "Be brief.\n");
    project.run("accept --bump major").exits(0);
    project
}

fn artifact(id: &str, by: &str, from: &[&str], days_ago: i64) -> String {
    let (role, version) = by.split_once('@').unwrap();
    let stamp = json!({"role": role, "contract_version": version[..1], "impl_version": version, "model": "steady"});
    let at = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
    format!(
        "{}\n",
        json!({"id": id, "derived_from": from, "payload": {"verdict": "approve"}, "produced_by": stamp, "at": at})
    )
}

fn ingest(project: &Project, lines: &[String]) {
    project.write("stored.jsonl", lines.concat());
    project.run("graph ingest stored.jsonl").exits(0);
}

/// What blocks the retirement, by `retire`'s JSON.
#[track_caller]
fn blockers(project: &Project, line: &str, code: i32) -> Value {
    project.run(&format!("{line} --format json")).exits(code).json()["lifecycle"]["holds"].take()
}

/// Two artifacts of 1.0.0, of 40 and 100 days, and three more that descend from the first.
fn with_descendants(server: &Server) -> Project {
    let project = Project::recorded(server, 1);
    project.edit(SUITE, "\"reject\"", "\"block\"");
    project.run("accept").exits(0).says("2.0.0");
    ingest(
        &project,
        &[
            artifact("art-d", "publisher@1.0.0", &["art-c"], 1),
            artifact("art-c", "summarizer@1.0.0", &["art-b"], 2),
            artifact("art-b", "auditor@1.0.0", &["art-a"], 3),
            artifact("art-a", "reviewer@1.0.0", &[], 40),
            artifact("art-old", "reviewer@1.0.0", &[], 100),
            artifact("art-new", "reviewer@2.0.0", &[], 0),
        ],
    );
    project.run("graph why art-d").exits(0).says("reviewer@1.0.0");
    project.run("graph impact reviewer@1.0.0").exits(0).says("art-d");
    project.run("deprecate reviewer@1.0.0").exits(0);
    project
        .run(RETIRE)
        .exits(1)
        .says("2 stored artifacts")
        .says("roledrift migrate reviewer --to 2");
    project
}

#[test]
fn what_a_version_touched_is_found_and_blocks_retirement_until_that_expires() {
    let server = steady_model();
    let project = with_descendants(&server);
    project.edit(SUITE, "tasks =", "retention = \"41 days\"\ntasks =");
    let blocking = blockers(&project, RETIRE, 1);
    assert_eq!((&blocking[0]["count"], &blocking[0]["ids"]), (&json!(1), &json!(["art-a"])));
    let until: Timestamp = blocking[0]["until"].as_str().unwrap().parse().unwrap();
    assert_eq!(until.duration_since(Timestamp::now()).as_hours(), 23);
    assert!(!project.read(LIFECYCLE).contains("retired ="));
    project.edit(SUITE, "41 days", "39d");
    project.run(RETIRE).exits(0).says("reviewer 1.0.0: retired on");
    assert!(project.read(LIFECYCLE).contains("retired = 20"));
}

#[test]
fn migrated_artifacts_need_the_major_that_they_were_migrated_to() {
    let server = steady_model();
    let project = with_descendants(&server);
    project.write(
        "adapters/reviewer.toml",
        "canonical = 2\n[from.1]\nrelabel = { reject = \"block\" }\n",
    );
    project.run("migrate reviewer --to 2").exits(0);
    project.run(RETIRE).exits(0);
    project.run("accept --bump major").exits(0);
    project.run("deprecate reviewer@2.0.0").exits(0);
    assert_eq!(blockers(&project, "retire reviewer@2.0.0", 1)[0]["count"], 3);
}

#[test]
fn without_a_fresh_graph_it_cannot_know_unless_nothing_is_stored() {
    let server = steady_model();
    let project = two_majors(&server, "30d");
    project.run("deprecate reviewer@1.0.0").exits(0);
    project.run(RETIRE).exits(4).says("there is no graph").says("retention = \"none\"");
    project.run("graph health").exits(1);
    project.run(RETIRE).exits(4).says("holds no artifact");
    ingest(&project, &[artifact("a", "reviewer@2.0.0", &[], 0)]);
    project.append(CONFIG, "[graph]\nstale_after = \"1ms\"\n");
    project.run(RETIRE).exits(4).says("the graph is stale");
    assert!(!project.read(LIFECYCLE).contains("retired ="));
    project.edit(SUITE, "30d", "None");
    project.run(RETIRE).exits(0).says("yet the graph holds 1 artifact of reviewer");
}

#[test]
fn every_blocker_is_listed_at_once_and_each_can_be_lifted() {
    let server = steady_model();
    let project = two_majors(&server, "none");
    project.write("suites/ship.toml", "version = \"1.0.0\"\ntasks = \"reviewer/tasks.csv\"\n[[steps]]\nrole = \"reviewer@1.0.0\"\n");
    project.append(CONFIG, "[consumers.bot]\nreads = \"reviewer\"\nversions = \"^1\"\n");
    for line in [
        "record",
        "promote reviewer@2.0.0 --env prod",
        "promote reviewer@1.0.0 --env prod --canary 5",
        "promote ship@1.0.0 --env batch",
    ] {
        project.run(line).exits(0);
    }
    let all = json!([
        {"by": "not-deprecated"},
        {"by": "environment", "name": "prod", "through": null},
        {"by": "environment", "name": "batch", "through": "ship 1.0.0"},
        {"by": "step", "pipeline": "ship", "step": "reviewer", "pinned": true},
        {"by": "consumer", "name": "bot", "range": "^1"},
    ]);
    assert_eq!(blockers(&project, RETIRE, 1), all);
    assert!(!project.path(LIFECYCLE).exists());
    project.run("deprecate reviewer@1.0.0").exits(0).says("notice[version-held]: consumer bot");
    project.run("check").exits(0).says("warning[version-deprecated]: step `reviewer` of ship pins");
    project.run("status").exits(0).says("prod runs reviewer 1.0.0, which was deprecated");

    project.run("promote reviewer@1.0.0 --env prod --canary 0").exits(0);
    project.edit(CONFIG, "^1", ">=1");
    project.edit("suites/ship.toml", "reviewer@1.0.0", "reviewer");
    assert_eq!(blockers(&project, RETIRE, 1), json!([all[2]]));
    project.run("accept ship --bump minor").exits(0);
    project.run("promote ship@1.1.0 --env batch").exits(0);
    project.run(RETIRE).exits(0);

    for line in
        ["rollback ship@1.0.0", "promote ship@1.0.0 --env batch", "run ship@1.0.0 --input 1"]
    {
        project.run(line).exits(1).says("reviewer 1.0.0, which was retired");
    }
    project.edit("suites/ship.toml", "\"reviewer\"", "\"reviewer@1.0.0\"");
    project.run("check ship").exits(1).says("error[version-retired]");
    server.take();
    for line in ["accept ship --bump minor", "record ship --force", "run ship --draft --input 1"] {
        project.run(line).exits(1).says("pins reviewer 1.0.0, which was retired");
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn using_a_deprecated_version_warns_and_using_a_retired_one_fails() {
    let server = steady_model();
    let project = two_majors(&server, "none");
    project.write("old.md", "Review the diff.\nReply approve or reject.\n");
    let uses = [
        "verify reviewer --prompt old.md",
        "run reviewer@1.0.0 --input 1",
        "run reviewer --pin 1.0.0 --input 1",
        "resolve reviewer@1.0.0",
        "export reviewer@1.0.0",
        "promote reviewer@1.0.0 --env prod",
    ];
    project.run("deprecate reviewer@1.0.0 -m Wordy").exits(0);
    for line in uses.into_iter().chain(["run reviewer --env prod --input 1"]) {
        let ran =
            project.run(line).exits(0).says("reviewer 1.0.0 was deprecated on").says("(Wordy)");
        // What a program reads stays as it was.
        assert!(line.starts_with(['p', 'v']) || !ran.stdout.contains("deprecated"), "{line}");
    }
    assert!(
        !format!("{:?}", project.run("promote reviewer@2.0.0 --env prod").exits(0))
            .contains("deprecated")
    );
    project.run(RETIRE).exits(0);
    server.take();
    for line in uses.into_iter().chain(["rollback reviewer@1.0.0"]) {
        project.run(line).exits(1).says("reviewer 1.0.0 was retired on");
    }
    assert_eq!(server.calls(), 0);
    project.run("log reviewer").exits(0).says("1.0.0 retired");
    project.run("show reviewer@1.0.0").exits(0).says("retired on");
    project.run(RETIRE).exits(0).says("nothing was written");

    project.run("deprecate reviewer@1.0.0 --undo").exits(0).says("1.0.0: live");
    project.run("deprecate reviewer@1.0.0").exits(0);
    project.run("rollback reviewer@1.0.0").exits(0).says("warning[version-deprecated]");
}

#[test]
fn a_lifecycle_file_is_kept_as_it_was_saved_or_refused_by_line() {
    let server = steady_model();
    let project = two_majors(&server, "none");
    for (line, known) in [
        ("deprecate reviewer@3.0.0", "known: 2.0.0, 1.0.0"),
        ("retire nobody@1.0.0", "known: reviewer"),
    ] {
        project.run(line).exits(2).says(known);
    }
    let saved = "\u{feff}# Ours.\r\n[roles.reviewer.\"1.0.0\"]\r\ndeprecated = \"2026-01-02\" # at last\r\n";
    project.write(LIFECYCLE, saved);
    project.run(RETIRE).exits(0);
    let text = project.read(LIFECYCLE);
    assert!(
        text.starts_with("\u{feff}# Ours.\r\n")
            && text.contains("2026-01-02 # at last\r\nretired = "),
        "{text}"
    );
    for (old, new, why) in [
        ("2026-01-02", "02/01/2026", "lifecycle.toml:3: `deprecated` is not a date"),
        ("\"1.0.0\"", "\"1.0\"", "`1.0` is not a version"),
        ("# Ours.", "format = 2", "has format 2"),
    ] {
        project.write(LIFECYCLE, saved.replace(old, new));
        [RETIRE, "resolve reviewer"]
            .iter()
            .for_each(|line| drop(project.run(line).exits(2).says(why)));
        assert_eq!(project.read(LIFECYCLE), saved.replace(old, new));
    }
    project.edit(SUITE, "\"none\"", "\"6m\"");
    project.run("status").exits(2).says("reviewer.toml:3: `retention`").says("6 months");
}

#[test]
fn an_old_minor_is_not_sent_to_migrate_and_rejected_lines_are_named() {
    let server = steady_model();
    let project = Project::recorded(&server, 1);
    project.append(PROMPT, "Be brief.\n");
    project.run("accept --bump minor").exits(0);
    ingest(&project, &[artifact("a", "reviewer@1.0.0", &[], 1)]);
    project.write("bad.jsonl", "{\"id\": \"b\"}\n");
    project.run("graph ingest bad.jsonl").exits(2);
    let refused = project.run(RETIRE).exits(1).says("set retention").says("rejected lines");
    assert!(!refused.stdout.contains("roledrift migrate"), "{refused:?}");
}

#[test]
fn a_name_that_stands_for_nothing_is_a_warning() {
    let project = Project::recorded(&steady_model(), 1);
    project.write("adapters/reviwer.toml", "canonical = 1\n");
    let ended = |name| format!("[roles.{name}]\ndeprecated = 2026-05-10\n");
    project.write(
        LIFECYCLE,
        ["reviwer.\"1.0.0\"", "reviewer.\"1.0.1\"", "reviewer.\"1.0.0\""].map(ended).concat(),
    );
    for command in ["status", "check"] {
        let said =
            project.run(command).exits(0).says("did you mean `reviewer`").says("known: 1.0.0");
        assert_eq!(said.stdout.matches("warning[unknown-name]").count(), 3, "{said:?}");
    }
}

#[test]
fn an_export_replaces_only_an_earlier_one_of_its_graph() {
    let project = Project::recorded(&steady_model(), 1);
    for id in ["a", "b"] {
        ingest(&project, &[artifact(id, "reviewer@1.0.0", &[], 1)]);
        project.run("graph export kept.jsonl").exits(0);
    }
    project.append(CONFIG, "[graph]\npath = \"other.db\"\n");
    ingest(&project, &[artifact("c", "reviewer@1.0.0", &[], 1)]);
    for file in ["kept.jsonl", CONFIG] {
        project.run(&format!("graph export {file}")).exits(2).says("holds what this export lacks");
    }
    assert_eq!(project.read("kept.jsonl").lines().count(), 2);
    project.run("graph export kept.jsonl.gz").exits(2).says("gzip");
}
