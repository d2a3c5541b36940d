//! Adapters on live replies: in a step, in `run` and in the library.

use crate::graph::ask;
use crate::pipelines::{CHAIN, SHIP, ship};
use crate::project::*;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

const ADAPTER: &str = "canonical = 2\n[from.1]\nrename = { notes = \"remarks\" }\n";

/// The auditor's verdict rests on the reviewer's notes. Task 99 gets a reply that fits no schema.
fn model(call: &Call) -> Answer {
    if call.system().starts_with("Audit") {
        return Answer::text(if call.user().contains("notes:\nrisky") {
            "reject"
        } else {
            "approve"
        });
    }
    let field = if call.system().contains("remarks") { "remarks" } else { "notes" };
    let notes = [json!("fine"), json!("risky")][task_number(call) % 2].clone();
    let notes = if task_number(call) == 99 { json!(7) } else { notes };
    Answer::text(json!({"verdict": verdict(call), field: notes}).to_string())
}

/// The pipeline is recorded on reviewer 1.0.0, and the reviewer has gone on to 2.0.0.
fn after_a_rename(server: &Server, tasks: usize) -> Project {
    let project = ship(server, tasks, CHAIN);
    project.run("record reviewer ship").exits(0);
    project.write(SUITE, project.read(SUITE).replace("notes", "remarks"));
    project.append(PROMPT, "Give remarks.\n");
    project.run("accept reviewer").exits(0).says("2.0.0");
    project
}

fn artifacts(project: &Project, args: &str, task: usize) -> Vec<Value> {
    let input = format!("diff {task}");
    let line = ["run", "--input", &input].into_iter().chain(args.split(' '));
    let ran = Ran::of(&mut project.command(line)).exits(0);
    ran.stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[test]
fn a_pipeline_keeps_its_verdicts_across_a_major_with_only_an_adapter_added() {
    let server = Server::start(model);
    let project = after_a_rename(&server, 24);
    let suite = project.read(SHIP);
    project.run("check ship").exits(2).says("has no `notes`");
    project.run("compat").exits(1);

    project.write("adapters/reviewer.toml", ADAPTER);
    project.run("compat").exits(0).says("mended by an adapter, as 1").says("no edit");
    let result = project.result("check ship", 0);
    assert!(result["behavior"] == "same" && result["calls"] != 0, "{result}");
    assert_eq!(project.read(SHIP), suite);
    project.run("accept ship").exits(0).says("1.0.1");
    project.run("check reviewer ship").exits(0);

    // The golden has the adapter, so the recorded pipeline runs without the file.
    std::fs::remove_file(project.path("adapters/reviewer.toml")).unwrap();
    let [first, _, last] = &artifacts(&project, "ship", 1)[..] else { panic!() };
    assert_eq!((&first["payload"]["notes"], &last["verdict"]), (&json!("risky"), &json!("reject")));
    assert_eq!(first["produced_by"]["impl_version"], "2.0.0");
    assert_eq!(first["produced_by"]["adapted_to"], "1");
    assert_eq!(artifacts(&project, "ship", 99).pop().unwrap()["verdict"], "(unreadable)");

    project.edit(SHIP, "role = \"reviewer\"", "role = \"reviewer\"\nas = 1");
    project
        .run("status ship")
        .exits(2)
        .says("ship.toml:5")
        .says("major 1 of reviewer has no adapter");
    project.write("adapters/reviewer.toml", ADAPTER);
    assert_eq!(project.result("check ship", 0)["behavior"], "untouched");
}

#[test]
fn run_and_the_library_give_a_reply_as_another_major_and_a_consumer_may_count_on_it() {
    let server = Server::start(model);
    let project = after_a_rename(&server, 2);
    std::fs::remove_file(project.path(SHIP)).unwrap();
    server.take();
    project.run("run reviewer --as 1 --input 1").exits(2).says("no adapter");
    assert_eq!(server.calls(), 0);
    project.write("adapters/reviewer.toml", ADAPTER);

    let adapted = artifacts(&project, "reviewer --as 1", 1).remove(0);
    assert_eq!(adapted["payload"], json!({"verdict": "reject", "notes": "risky"}));
    assert_eq!(adapted["produced_by"]["contract_version"], "2");
    assert!(adapted["produced_by"]["adapter"].is_string());
    for (major, field) in [(1, "notes"), (2, "remarks")] {
        let shown =
            ask(&project, &format!("show {} --as {major}", adapted["id"].as_str().unwrap()));
        assert_eq!(shown["artifact"]["payload"][field], "risky");
    }
    assert_eq!(artifacts(&project, "reviewer@1.0.0 --as 2", 1)[0]["payload"]["remarks"], "risky");
    assert!(artifacts(&project, "reviewer --as 2", 1)[0]["produced_by"]["adapter"].is_null());
    let unfit = artifacts(&project, "reviewer --as 1", 99).remove(0);
    assert!(unfit["verdict"] == "(unreadable)" && unfit["payload"]["remarks"] == 7, "{unfit}");

    let library = roledrift::Project::open(project.path("")).unwrap();
    let release = library.as_major(&library.latest("reviewer").unwrap(), 1).unwrap();
    let artifact = release.artifact("t", r#"{"verdict": "approve", "remarks": "fine"}"#).unwrap();
    assert_eq!(artifact.payload["notes"], "fine");
    assert_eq!(artifact.produced_by.adapted_to.as_deref(), Some("1"));
    assert!(release.artifact("t", r#"{"verdict": "approve"}"#).is_err());

    project.append(CONFIG, "[consumers.bot]\nreads = \"reviewer\"\nfields = [\"notes\"]\n");
    project.run("compat").exits(1).says("declare as = 1");
    project.append(CONFIG, "as = 1\n");
    project.run("compat").exits(0).says("2. bot: no edit: it reads 2.0.0 as major 1");
    project.run("promote reviewer@2.0.0 --env production").exits(0);
    project.append("adapters/reviewer.toml", "one_way = true\n");
    project.run("compat").exits(1).says("no adapter leads to major 1");
}
