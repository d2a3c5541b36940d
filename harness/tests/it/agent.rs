//! The `command` carrier.
#![cfg(unix)]

use crate::project::*;
use serde_json::{Value, json};

/// Approves the even tasks, by the last digit of the input.
const AGENT: &str = "grep -q '\"input\":\"diff [0-9]*[02468]\"' && echo approve || echo reject\n";

fn project(tasks: usize, script: &str) -> Project {
    let project = Project::reviewer(&steady_model(), tasks);
    let carrier =
        "[carriers.local]\napi = \"command\"\ncommand = [\"sh\", \"agent.sh\"]\nretries = 0\n";
    project.write(CONFIG, format!("[gate]\nsamples = 2\n{carrier}"));
    project.write("agent.sh", script);
    project
}

fn first_reply(project: &Project) -> Value {
    let (_, stream) = project.files(".roledrift/samples").remove(0);
    serde_json::Deserializer::from_slice(&stream).into_iter::<Value>().next().unwrap().unwrap()["reply"].take()
}

#[test]
fn an_edit_of_its_code_is_replayed_and_without_git_its_old_code_cannot_be() {
    for edited in ["agent.sh", "lib/rules.sh"] {
        let project = project(20, ". lib/rules.sh\n");
        project.write("lib/rules.sh", AGENT);
        project.edit(SUITE, "[verdict]", "watch = [\"../lib/**\"]\n[verdict]");
        assert_eq!(project.result("record", 0)["recorded"]["accuracy"], 1.0);
        project.write(edited, "echo reject\n");
        let result = project.result("check", 1);
        assert_eq!(findings(&result), ["error[unbumped-shift]"]);
        assert_eq!(result["changes"][0]["summary"], edited);
        project.write(TASKS, tasks_csv(0..21));
        project
            .run("record")
            .exits(4)
            .says(&format!("{edited} has changed"))
            .says("no git repository")
            .says("--bump minor");
    }
}

#[test]
fn explain_suspects_edited_code_only_where_no_part_is_guilty() {
    let project = project(20, AGENT);
    project.edit(CONFIG, "samples = 2", "samples = 5");
    project.run("record").exits(0);
    project.append(PROMPT, "Be strict.\n");
    project.write("agent.sh", "echo reject\n");
    project.run("explain reviewer").exits(3).says("Suspect the edited code").says("agent.sh");
    project.write("agent.sh", format!("grep -v strict | {AGENT}"));
    assert_eq!(project.result("explain reviewer", 0)["cause"][0]["after"], "Be strict.");
}

#[test]
fn it_gets_the_request_on_stdin_and_its_arguments_with_no_shell() {
    let project = project(1, "cat > request.json; printf %s \"$1\"\n");
    project.edit(CONFIG, "\"agent.sh\"", "\"agent.sh\", \"$(touch made); *\"");
    project.append(CONFIG, "temperature = 0.5\nconcurrency = 1\n");
    project.run("record").exits(0);
    let expected = json!({
        "format": 1, "temperature": 0.5, "input": "diff 0", "system": project.read(PROMPT),
        "messages": [{"role": "user", "content": "diff 0"}],
    });
    assert_eq!(serde_json::from_str::<Value>(&project.read("request.json")).unwrap(), expected);
    assert_eq!(first_reply(&project), json!({"text": "$(touch made); *"}));
}

#[test]
fn json_is_the_reply_unless_it_is_an_envelope() {
    let envelope = json!({"text": "approve", "model": "m-2", "usage": {"input": 9, "output": 1}});
    let own = json!({"text": "Fine.", "verdict": "approve"});
    for (printed, reply) in
        [(&envelope, envelope.clone()), (&own, json!({"text": own.to_string()}))]
    {
        for mark in ["", "\u{feff}"] {
            let project = project(1, &format!("echo '{mark}{printed}'\n"));
            assert_eq!(project.result("record", 0)["recorded"]["accuracy"], 1.0);
            assert_eq!(first_reply(&project), reply);
        }
    }
}

#[test]
fn a_failure_is_no_verdict_and_shows_no_key() {
    let mut project = project(1, "echo approve; echo \"bad key $MY_API_KEY\" >&2; exit 1\n");
    project.env.push(("MY_API_KEY".into(), "sk-not-a-real-key".into()));
    project.run("record").exits(4).says("exit status: 1: bad key [redacted]");
    project.write("agent.sh", "head -c 17000000 /dev/zero\n");
    project.run("record").exits(4).says("16 MiB");
    project.edit(CONFIG, "\"sh\", \"agent.sh\"", "\"sh agent.sh\"");
    project.run("record").exits(4).says("cannot be started").says("no shell");
    assert!(project.files("golden").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn at_the_timeout_it_is_killed_with_its_children() {
    let project = project(1, "sleep 600 & echo $! > child; wait\n");
    project.append(CONFIG, "timeout = 1\nconcurrency = 1\n");
    project.run("record").exits(4).says("still running after 1 s");
    let stat = format!("/proc/{}/stat", project.read("child").trim());
    wait_until(|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z")));
}
