//! Adapters: their checks, `graph show --as` and `migrate`.

use crate::compat::{SCHEMA, declare, json_model};
use crate::graph::{artifact, ask, database, exported, ingest, with};
use crate::project::{Project, SUITE, steady_model, wait_until};
use serde_json::{Value, json};
use std::process::Stdio;

const ADAPTERS: &str = "adapters/reviewer.toml";
const MAPPING: &str = r#"canonical = 2

[from.1]
rename = { files = "changes", "files[].path" = "changes[].file" }
move = { notes = "review.notes" }
drop = ["mood"]
default = { review.risk = "low" }
relabel = { reject = "block" }
back.default = { mood = "calm" }
"#;

fn closed(fields: Value) -> Value {
    let required: Vec<&String> = fields.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
}

/// Major 2 renames, moves, drops and adds a field, and renames a label.
fn two_majors() -> Project {
    let server = json_model();
    let project = Project::reviewer(&server, 2);
    let text = json!({"type": "string"});
    let list = |name: &str| json!({"type": "array", "items": closed(json!({name: text, "line": {"type": "number"}}))});
    let first = json!({"verdict": {"enum": ["approve", "reject"]}, "notes": text, "mood": text, "files": list("path")});
    project.append(SUITE, "schema = \"reviewer/reply.json\"\n");
    project.write(SCHEMA, closed(first).to_string());
    project.write(crate::project::TASKS, "id,input\na,diff 0\nb,diff 2\n");
    project.run("record").exits(0);
    let review = closed(json!({"notes": text, "risk": {"enum": ["low", "high"]}}));
    let second = json!({"verdict": {"enum": ["approve", "block"]}, "review": review, "changes": list("file")});
    project.write(SCHEMA, closed(second).to_string());
    project.edit(SUITE, "\"reject\"", "\"block\"");
    project.run("accept").exits(0).says("2.0.0");
    project.write(ADAPTERS, MAPPING);
    project
}

fn first_payload(notes: &str) -> Value {
    json!({"verdict": "reject", "notes": notes, "mood": "calm", "files": [{"path": "a.rs", "line": 1}, {"path": "b.rs", "line": 2}]})
}

fn second_payload(notes: &str) -> Value {
    json!({"verdict": "block", "review": {"notes": notes, "risk": "low"},
        "changes": [{"file": "a.rs", "line": 1}, {"file": "b.rs", "line": 2}]})
}

fn stored(id: &str, version: &str, payload: Value) -> Value {
    with(artifact(id, &format!("reviewer@{version}"), &[]), "payload", payload)
}

fn read_as(project: &Project, id: &str, major: u64) -> Value {
    ask(project, &format!("show {id} --as {major}"))["artifact"]["payload"].take()
}

#[test]
fn an_artifact_is_read_as_any_major_through_one_mapping_each() {
    let project = two_majors();
    let old = with(stored("old", "1.0.0", first_payload("n")), "verdict", "reject");
    ingest(&project, &[old.clone(), stored("new", "2.0.0", second_payload("n"))]).exits(0);
    let shown = ask(&project, "show old --as 2");
    assert_eq!(
        shown["artifact"],
        with(with(old, "payload", second_payload("n")), "verdict", "block")
    );
    assert_eq!(read_as(&project, "new", 1), first_payload("n"));
    assert_eq!(read_as(&project, "old", 1), first_payload("n"));
    project.run("graph show old --as 7").exits(2).says("no version of major 7").says("known: 1, 2");
    project.run("graph show reviewer --as 2").exits(2).says("not an ingested artifact");

    // A third major needs one more mapping, and is then reached from the first.
    let server = json_model();
    let config = project.read(crate::project::CONFIG);
    let url = config.lines().find(|line| line.starts_with("base_url")).unwrap();
    project.edit(crate::project::CONFIG, url, &format!("base_url = \"{}\"", server.url()));
    project.write(SCHEMA, project.read(SCHEMA).replace("\"notes\"", "\"summary\""));
    project.run("accept").exits(0).says("3.0.0");
    project.run("graph show old --as 3").exits(2).says("major 3 of reviewer has no adapter");
    project.append(ADAPTERS, "[from.3]\nrename = { review.summary = \"notes\" }\n");
    assert_eq!(read_as(&project, "old", 3)["review"], json!({"summary": "n", "risk": "low"}));
}

#[test]
fn a_mapping_is_checked_against_both_contracts() {
    let project = two_majors();
    project.run("compat").exits(0).says("adapters lead from major 1 to 2");
    #[rustfmt::skip]
    let mistakes = [
        ("{ notes =", "{ nots =", "adapters/reviewer.toml:3: 1.0.0 has no field `nots`"),
        ("review.notes", "review.note", "did you mean `review.notes`?"),
        ("drop = [\"mood\"]", "", "from 1.0.0 to 2.0.0, field `mood` has no counterpart"),
        (", \"files[].path\" = \"changes[].file\"", "", "field `files[].path` has no counterpart"),
        ("default = { review.risk = \"low\" }", "", "field `review.risk` is required"),
        ("\"low\"", "\"none\"", "the default \"none\" does not fit field `review.risk`"),
        ("drop = [\"mood\"]", "drop = [\"mood\", \"notes\"]", "`notes` has two rules"),
        ("\" }\ndrop = [\"mood\"]", "\", mood = \"review.notes\" }", "both `mood` and `notes` would be `review.notes`"),
        ("\" }\ndrop = [\"mood\"]", "\", mood = \"review.risk\" }", "field `review.risk` no longer limited to listed values"),
        ("\"changes[].file\" }", "\"changes[].line\", \"files[].line\" = \"changes[].file\" }", "field `changes[].file` is number and must be string"),
        ("\"changes[].file\"", "\"review.risk\"", "not in the same list"),
        ("reject = \"block\"", "reject = \"approve\"", "tells `reject` from `approve`"),
        ("relabel = { reject = \"block\" }", "", "label `reject` has no counterpart"),
        ("\"block\" }", "\"blok\" }", "did you mean `block`?"),
        ("\"block\" }", "\"block\", approve = \"block\" }", "making it `block` changes a verdict"),
        ("\"low\" }", "\"low\", verdict = \"approve\" }", "makes up a verdict"),
        ("[\"mood\"]", "[\"mood\", \"verdict\"]", "the verdict in `verdict` does not reach"),
        ("back.default = { mood = \"calm\" }", "", "from 2.0.0 to 1.0.0, field `mood` is required"),
        ("canonical = 2", "canonical = 5", "adapters/reviewer.toml:1: reviewer has no version of major 5"),
        ("from.1", "from.one", "`one` is not a major version"),
        ("rename", "renmae", "did you mean `rename`?"),
    ];
    for (old, new, message) in mistakes {
        project.write(ADAPTERS, MAPPING);
        project.edit(ADAPTERS, old, new);
        project.run("compat").exits(2).says(message);
    }
    project.run("check").exits(2);
    project.run("migrate reviewer --to 2").exits(2);
    project
        .write(ADAPTERS, MAPPING.replace("back.default = { mood = \"calm\" }", "one_way = true"));
    project.run("check").exits(0);
    project.run("migrate reviewer --from 2 --to 1").exits(2).says("is `one_way`");
}

#[test]
fn an_adapter_between_versions_that_differ_only_in_behavior_is_refused() {
    let server = steady_model();
    let project = Project::recorded(&server, 4);
    project.run("migrate reviewer --to 1").exits(2).says("reviewer has no adapter");
    project.append(crate::project::PROMPT, "flip-4\n");
    project.run("accept --bump major").exits(0);
    for (canonical, from) in [("2", "1"), ("\"1.1.0\"", "\"1.0.0\"")] {
        project.write(
            ADAPTERS,
            format!(
                "canonical = {canonical}\n[from.{from}]\nrelabel = {{ approve = \"reject\" }}\n"
            ),
        );
        project.run("compat").exits(2).says("differ only in behavior").says("never judgment");
    }
}

#[test]
fn a_role_with_no_schema_is_relabelled_except_in_prose() {
    let server = steady_model();
    let project = Project::recorded(&server, 4);
    project.edit(SUITE, "\"reject\"", "\"reject\", \"ask\"");
    project.run("accept").exits(0);
    project.edit(SUITE, "\"ask\"", "\"escalate\"");
    project.run("accept").exits(0);
    project.write(ADAPTERS, "canonical = 2\n[from.1]\nrelabel = { ask = \"escalate\" }\n");
    let payloads =
        [json!("Ask"), json!({"verdict": "ask"}), json!("Verdict: approve"), json!("Verdict: ask")];
    let lines = payloads.into_iter().zip(["bare", "json", "kept", "prose"]);
    ingest(&project, &lines.map(|(payload, id)| stored(id, "1.1.0", payload)).collect::<Vec<_>>())
        .exits(0);
    assert_eq!(read_as(&project, "bare", 2), "escalate");
    assert_eq!(read_as(&project, "json", 2), json!({"verdict": "escalate"}));
    assert_eq!(read_as(&project, "kept", 2), "Verdict: approve");
    project.run("graph show prose --as 2").exits(2).says("no rule can rewrite");
}

#[test]
fn compat_shows_what_an_adapter_mends() {
    let project = two_majors();
    let needs = "versions = \"*\"\nlabels = [\"approve\", \"block\"]\nfields = [\"review.notes\"]";
    declare(&project, "archive", &format!("kind = \"memory\"\n{needs}"));
    project
        .run("compat")
        .exits(0)
        .says("mended by an adapter, as 2")
        .says("roledrift migrate reviewer --to 2");
    project.run("check").exits(0);
    // Nothing adapts a live reply on its way to a worker.
    declare(&project, "bot", needs);
    project.run("check").exits(1).says("1.0.0 would break bot");
    std::fs::remove_file(project.path(ADAPTERS)).unwrap();
    project
        .run("compat --consumer archive")
        .exits(1)
        .says("write an adapter for the stored replies of 1.0.0");
}

/// Each migrated artifact's id and payload, sorted.
fn copies(project: &Project) -> Vec<(String, String)> {
    let db = database(project);
    let sql = "SELECT n.name, p.json FROM migrated m JOIN nodes n ON n.id = m.artifact
               JOIN payloads p ON p.id = m.payload WHERE m.major = 2 ORDER BY 1";
    let mut select = db.prepare(sql).unwrap();
    select
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn migrate_keeps_each_original_and_names_what_it_cannot_do() {
    let project = two_majors();
    project.run("migrate reviewer --to 2").exits(0).says("holds no artifact of reviewer");
    let lines = [
        stored("a", "1.0.0", first_payload("a")),
        stored("draft", "1.0.1+draft", first_payload("b")),
        stored("broken", "1.0.0", with(first_payload("c"), "notes", 5)),
        stored("ancient", "0.1.0", json!({})),
        stored("current", "2.0.0", second_payload("d")),
        artifact("other", "auditor@1.0.0", &[]),
    ];
    let long = "123456789012345678901234567890";
    project.write(
        "in.jsonl",
        crate::graph::jsonl(&lines).replace("\"line\":2", &format!("\"line\":{long}")),
    );
    project.run("graph ingest in.jsonl").exits(0);
    let before = exported(&project);
    project
        .run("migrate reviewer --to 2")
        .exits(1)
        .says("migrated 2 artifacts of reviewer to major 2; 2 failed")
        .says("(broken) could not be migrated: it does not fit the schema of 2.0.0: field `review.notes` is not of type")
        .says("(ancient) could not be migrated: reviewer has no version of major 0");
    assert_eq!(exported(&project), before);
    assert!(copies(&project).iter().all(|(_, json)| json.contains(long)));
    let shown = ask(&project, "show a");
    assert_eq!(shown["artifact"]["produced_by"]["impl_version"], "1.0.0");
    assert_eq!(
        (
            &shown["artifact"]["payload"]["notes"],
            &shown["migrated"][0]["payload"]["review"]["notes"]
        ),
        (&json!("a"), &json!("a"))
    );

    project
        .run("migrate reviewer --from 1 --to 2")
        .exits(1)
        .says("migrated 0 artifacts of reviewer to major 2; 2 done before; 1 failed");
    project.edit(ADAPTERS, "\"low\"", "\"high\"");
    project.run("migrate reviewer --to 2").exits(1).says("migrated 2 artifacts");
    assert_eq!(ask(&project, "show a")["migrated"][0]["payload"]["review"]["risk"], "high");
    project.run("migrate reviwer --to 2").exits(2).says("known: reviewer");
}

#[test]
fn a_killed_migration_resumes_and_ends_as_an_unbroken_one() {
    const COUNT: usize = 6000;
    let project = two_majors();
    let line = |n: usize| stored(&format!("a{n:04}"), "1.0.0", first_payload(&n.to_string()));
    // Some share the time of their batch, and the others are dated in reverse.
    let dated = |n: usize| match n % 3 {
        0 => with(line(n), "at", format!("2026-05-{:02}T00:00:00Z", 28 - n / 300)),
        _ => line(n),
    };
    ingest(&project, &(0..COUNT).map(dated).collect::<Vec<_>>()).exits(0);
    let (before, db) = (exported(&project), database(&project));
    let done = || {
        db.query_row("SELECT count(*) FROM migrated", [], |row| row.get::<_, u32>(0)).unwrap()
            as usize
    };
    let (mut random, mut cut_short) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..4 {
        let at_start = done();
        let mut command = project.command(["migrate", "reviewer", "--to", "2"]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| done() > at_start || at_start == COUNT);
        std::thread::sleep(std::time::Duration::from_millis(random.u64(0..30)));
        child.kill().unwrap();
        child.wait().unwrap();
        cut_short += usize::from(done() < COUNT);
        assert_eq!(
            db.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
            "ok"
        );
    }
    assert!(cut_short > 0, "no kill fell within the migration");
    let kept = done();
    let last =
        project.run("migrate reviewer --to 2 --format json").exits(0).json()["migration"].take();
    assert_eq!((&last["already"], &last["migrated"]), (&json!(kept), &json!(COUNT - kept)));
    let found: Vec<(String, Value)> =
        copies(&project).into_iter().map(|(id, json)| (id, json.parse().unwrap())).collect();
    let expected: Vec<_> =
        (0..COUNT).map(|n| (format!("a{n:04}"), second_payload(&n.to_string()))).collect();
    assert!(found == expected && exported(&project) == before);
}

#[test]
fn a_label_is_folded_only_when_that_is_asked_for_and_numbers_keep_their_digits() {
    let project = two_majors();
    project.edit(ADAPTERS, "relabel = { reject = \"block\" }", "fold = { reject = \"approve\" }");
    project.edit(ADAPTERS, "back.default = { mood = \"calm\" }", "one_way = true");
    let long = "12345678901234567890123";
    let line = stored("a", "1.0.0", first_payload("n")).to_string();
    project.write("in.jsonl", line.replace("\"line\":2", &format!("\"line\":{long}")));
    project.run("graph ingest in.jsonl").exits(0);
    assert_eq!(read_as(&project, "a", 2)["verdict"], "approve");
    project.run("migrate reviewer --to 2").exits(0);
    for (flags, times) in [("", 2), ("--format json", 2), ("--as 2", 1)] {
        let shown = project.run(&format!("graph show a {flags}")).exits(0).stdout;
        assert_eq!(shown.matches(long).count(), times, "{shown}");
    }
    assert_eq!(ask(&project, "show a")["in_review"], false);
    project.write("in.jsonl", line);
    project.run("graph ingest in.jsonl").exits(0);
    project.run("graph show a").says("in review");
}
