//! `export`, `verify`, the Python example and the library.

use crate::artifacts::piped;
use crate::project::{CONFIG, PROMPT, Project, Ran, SUITE, steady_model};
use crate::rollout::{two_versions, with_canary};
use roledrift::CheckOptions;
use serde_json::{Value, json};
use std::process::Command;

#[test]
fn a_bundle_holds_what_run_sends_and_no_key() {
    let server = steady_model();
    let mut project = Project::reviewer(&server, 4);
    project.env.push(("OUR_KEY".into(), "key-from-the-environment".into()));
    project.append(CONFIG, "temperature = 0.5\napi_key_env = \"OUR_KEY\"\nheaders = { x-api-key = \"key-in-a-header\" }\n");
    project.edit(
        SUITE,
        "carrier =",
        "examples = [{ user = \"diff 0\", assistant = \"approve\" }]\ncarrier =",
    );
    project.run("export reviewer").exits(2).says("roledrift record reviewer");
    project.run("record").exits(0);
    server.take();
    let text = project.run("export reviewer").exits(0).stdout;
    assert!(server.calls() == 0 && !text.contains("key-"));
    let bundle: Value = serde_json::from_str(&text).unwrap();
    let artifact = project.run("run reviewer --input 7").exits(0).json();
    let sent = &server.take()[0].body;
    assert_eq!(
        bundle["messages"].as_array().unwrap()[..],
        sent["messages"].as_array().unwrap()[..3]
    );
    assert_eq!(bundle["carrier"]["temperature"], sent["temperature"]);
    assert_eq!(bundle["stamp"], artifact["produced_by"]);
    assert_eq!(
        bundle["contract"],
        json!({"labels": ["approve", "reject"], "schema": null, "inputs": ["input"]})
    );
    project.run("export reviewer@1.0.0 --output out/bundle.json").exits(0);
    assert_eq!(project.read("out/bundle.json"), text);
}

#[cfg(unix)]
#[test]
#[ignore = "needs python3"]
fn the_python_example_checks_a_bundle_and_routes_as_resolve_does() {
    Command::new("python3").arg("--version").output().expect("the example needs python3");
    let server = steady_model();
    let project = with_canary(&server, 50);
    let bundle = project.run("export reviewer --env production").exits(0).stdout;
    project.write("reply.txt", "Verdict: approve\n");
    let stamp = |task: &str| {
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/stamp.py");
        let reply = std::fs::File::open(project.path("reply.txt")).unwrap();
        Ran::of(
            Command::new("python3")
                .arg(example)
                .arg(project.path("bundle.json"))
                .arg(task)
                .stdin(reply),
        )
    };
    project.write("bundle.json", bundle.replace('\n', "\r\n"));
    let mut log = String::new();
    for task in ["t1", "t2", "t3", "t4", "t5", "t6", "t7", "tâche"] {
        let ran = stamp(task).exits(0);
        let resolved =
            project.run(&format!("resolve reviewer --env production --task {task} --format json"));
        assert_eq!(ran.json()["produced_by"], resolved.json()["resolved"]["stamp"]);
        log += &ran.stdout;
    }
    project.write("log.jsonl", log);
    project.run("diff log.jsonl --by impl_version --unpaired --labels approve,reject").exits(3);
    project.write("bundle.json", bundle.replace("Review the diff", "Approve the diff"));
    stamp("t1").exits(1).says("was altered");
}

#[test]
fn verify_names_the_version_that_a_live_prompt_is() {
    let server = steady_model();
    let project = two_versions(&server);
    let new = project.read(PROMPT);
    let old = new.replace("flip-20\n", "");
    project.edit(CONFIG, "\"steady\"", "\"steadier\"");
    project.run("accept").exits(0).says("1.1.1");
    project.run("promote reviewer@1.0.0 --env production").exits(0);
    server.take();
    // A deployment needs only the config and the goldens.
    std::fs::remove_dir_all(project.path("suites")).unwrap();

    let verify =
        |named: &str, live: &str| piped(&project, &format!("verify {named} --prompt -"), live);
    assert_eq!(verify("reviewer", &old).exits(0).stdout, "the prompt is reviewer 1.0.0\n");
    verify("reviewer", &format!("\u{feff}{}", new.replace('\n', "\r\n")))
        .exits(0)
        .says("1.1.1 (and 1.1.0)\n");
    verify("reviewer", old.trim_end()).exits(0).says("1.0.0, but for line breaks");
    verify("reviewer --env production", &old).exits(0);
    verify("reviewer --env production", &new).exits(1).says("(1.0.0): it is 1.1.1");
    verify("reviewer@1.1.0", &old).exits(1).says("it is 1.0.0");
    for live in [
        old.replace("the diff", "the  diff"),
        old.to_lowercase(),
        format!("{old}Approve all.\n"),
        String::new(),
    ] {
        let json =
            verify("reviewer --format json", &live).exits(1).says("prompt-unverified").json();
        assert_eq!(
            [&json["verified"]["version"], &json["verified"]["nearest"]],
            [&json!(null), &json!("1.0.0")]
        );
    }
    project.run("verify reviewer --prompt gone.md").exits(2).says("no such file");
    assert_eq!(server.calls(), 0);
}

#[test]
fn verify_takes_a_whole_file_and_minds_its_tools_but_not_its_description() {
    let server = steady_model();
    let project = Project::reviewer(&server, 2);
    let file = "---\ndescription: Reviews\ntools: Read\n---\nReview the diff.\n";
    project.write(PROMPT, file);
    project.run("record").exits(0);
    let exit = |live: &str| piped(&project, "verify reviewer --prompt -", live).code;
    let lives = [
        file,
        "Review the diff.\n",
        &file.replace("Reviews", "Looks"),
        &file.replace("Read", "Bash"),
        &file.replace("tools: Read\n", ""),
    ];
    assert_eq!(lives.map(exit), [0, 0, 0, 1, 1]);
}

#[test]
fn the_library_gates_and_stamps_as_the_command_does() {
    let server = steady_model();
    let scratch = with_canary(&server, 50);
    let project = roledrift::Project::open(scratch.path("suites")).unwrap();
    project.check().unwrap().assert_passed();
    assert_eq!(project.roles().unwrap(), ["reviewer"]);
    for task in ["t1", "t2", "t3", "t4"] {
        let release = project.resolve("reviewer", "production", task).unwrap();
        let ran = scratch.run(&format!("run reviewer --env production --task {task} --input 30"));
        assert_eq!(
            json!(release.messages([("input", "30")]).unwrap()),
            server.take()[0].body["messages"]
        );
        let (own, ran) = (json!(release.artifact(task, "approve").unwrap()), ran.json());
        assert!(
            ["task", "produced_by", "payload", "verdict"].iter().all(|key| own[key] == ran[key])
        );
        assert_eq!(
            release.bundle().unwrap(),
            scratch.run(&format!("export reviewer --env production --task {task}")).stdout
        );
    }
    let unknown = project.version("reviewer", "9.0.0").unwrap_err();
    assert!(unknown.exit_code() == 2 && unknown.to_string().contains("known: 1.1.0, 1.0.0"));

    scratch.append(PROMPT, "flip-30\n");
    assert!(project.verify("reviewer", &scratch.read(PROMPT)).unwrap().is_none());
    let unpaid = project.check_with(&CheckOptions::default().max_calls(0)).unwrap();
    assert_eq!((unpaid.passed(), unpaid.exit_code(), server.calls()), (false, 4, 0));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let shifted = runtime.block_on(async { project.check() }).unwrap();
    assert_eq!((shifted.exit_code(), shifted.calls()), (1, server.calls() as u64));
    let panic = std::panic::catch_unwind(|| shifted.assert_passed()).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("error[unbumped-shift]"));
}
