//! Tool calls and their results, from tasks and examples to each API, and from replies to judges.

use crate::project::{CONFIG, PROMPT, Project, SUITE, carrier};
use crate::providers::{answer, project_on};
use crate::server::{Answer, Server};
use serde_json::{Value, json};

const TASK: &str = r#"
- id: a
  messages:
    - {role: user, content: Go}
    - role: assistant
      content: Looking.
      tool_calls:
        - {id: "f.1", name: find, arguments: {n: 1}}
        - {name: check}
    - {role: tool, name: check, content: down, is_error: true}
    - {role: tool, tool_call_id: "f.1", content: {x: 1}}
"#;

fn project(api: &str, server: &Server, task: &str) -> Project {
    let project = project_on(api, server, 1, 2);
    project.write("suites/tasks.yaml", task);
    let suite = "version = \"1.0.0\"\ntasks = \"tasks.yaml\"\ncarrier = \"local\"\n";
    project.write(SUITE, format!("{suite}prompt = \"../{PROMPT}\"\n"));
    project
}

/// The body of a call that `record` makes.
fn sent(api: &str, task: &str, edit: impl Fn(&Project)) -> Value {
    let server = Server::start(|call| answer(call, "Done."));
    let project = project(api, &server, task);
    edit(&project);
    project.run("record").exits(0);
    server.take().remove(0).body
}

#[test]
fn each_api_gets_calls_and_results_in_its_own_shape() {
    let go = json!({"role": "user", "content": "Go"});
    let chat = sent("openai", TASK, |_| {});
    assert_eq!(
        json!(chat["messages"].as_array().unwrap()[1..]),
        json!([go,
            {"role": "assistant", "content": "Looking.", "tool_calls": [
                {"id": "f.1", "type": "function", "function": {"name": "find", "arguments": "{\"n\":1}"}},
                {"id": "call00002", "type": "function", "function": {"name": "check", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "f.1", "content": "{\"x\":1}"},
            {"role": "tool", "tool_call_id": "call00002", "content": "down"}])
    );
    assert_eq!(
        sent("openai-responses", TASK, |_| {})["input"],
        json!([go, {"role": "assistant", "content": "Looking."},
            {"type": "function_call", "call_id": "f.1", "name": "find", "arguments": "{\"n\":1}"},
            {"type": "function_call", "call_id": "call00002", "name": "check", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "f.1", "output": "{\"x\":1}"},
            {"type": "function_call_output", "call_id": "call00002", "output": "down"}])
    );
    let turns = &sent("anthropic", TASK, |_| {})["messages"];
    let id = turns[1]["content"][1]["id"].as_str().unwrap();
    assert!(id.chars().all(char::is_alphanumeric), "{id}");
    assert_eq!(
        *turns,
        json!([go,
            {"role": "assistant", "content": [{"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": id, "name": "find", "input": {"n": 1}},
                {"type": "tool_use", "id": "call00002", "name": "check", "input": {}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": id, "content": "{\"x\":1}"},
                {"type": "tool_result", "tool_use_id": "call00002", "content": "down", "is_error": true}]}])
    );
    assert_eq!(
        sent("gemini", TASK, |_| {})["contents"],
        json!([{"role": "user", "parts": [{"text": "Go"}]},
            {"role": "model", "parts": [{"text": "Looking."},
                {"functionCall": {"name": "find", "args": {"n": 1}}, "thoughtSignature": "skip_thought_signature_validator"},
                {"functionCall": {"name": "check", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": {"x": 1}}},
                {"functionResponse": {"name": "check", "response": {"error": "down"}}}]}])
    );
}

#[test]
fn a_thought_signature_goes_back_to_gemini_alone() {
    let task = TASK
        .replace("name: find,", "name: find, extra_content: {google: {thought_signature: c2ln}},");
    assert_eq!(
        sent("gemini", &task, |_| {})["contents"][1]["parts"][1]["thoughtSignature"],
        "c2ln"
    );
    assert!(!sent("openai", &task, |_| {}).to_string().contains("c2ln"));
    let chat = sent("openai", &task, |it| it.edit(CONFIG, "model = \"", "model = \"gemini-"));
    let call = &chat["messages"][2]["tool_calls"][0];
    assert_eq!(call["extra_content"], json!({"google": {"thought_signature": "c2ln"}}));
}

#[test]
fn an_example_may_call_tools_and_is_cached_whole() {
    let example = format!(
        "[[examples]]\nuser = \"{}\"\nassistant = \"Shipped.\"\n\
         tool_calls = [{{ name = \"find\", arguments = {{ n = 7 }}, result = {{ sent = true }} }}]\n",
        "Where? ".repeat(200)
    );
    let server = Server::start(|call| answer(call, "Done."));
    let project = project("anthropic", &server, TASK);
    project.append(SUITE, &example);
    project.run("record").exits(0);
    let turns = &server.take()[0].body["messages"];
    assert_eq!(turns[1]["content"][0]["input"], json!({"n": 7}));
    assert_eq!(turns[2]["content"][0]["content"], r#"{"sent":true}"#);
    assert_eq!(turns[3]["content"][0]["cache_control"]["type"], "ephemeral");

    let release = roledrift::Project::open(project.path("")).unwrap().latest("reviewer").unwrap();
    let messages = json!(release.messages([("input", "Go")]).unwrap());
    let bundle: Value = serde_json::from_str(&release.bundle().unwrap()).unwrap();
    for turns in [&messages, &bundle["messages"]] {
        assert_eq!(turns[2]["tool_calls"][0]["function"]["arguments"], r#"{"n":7}"#);
        assert_eq!(turns[3]["tool_call_id"], turns[2]["tool_calls"][0]["id"]);
    }
    assert_eq!(messages[5], json!({"role": "user", "content": "Go"}));
    project.run("show reviewer").exits(0).says(r#"assistant calls find {"n":7}"#);
}

#[test]
fn a_call_and_its_result_need_each_other() {
    let server = Server::start(|call| answer(call, "Done."));
    let without =
        |line: &str| TASK.lines().filter(|it| !it.contains(line)).collect::<Vec<_>>().join("\n");
    for (task, told) in [
        (without("is_error"), "a call of `check` with no result"),
        (without("role: tool"), "a call of `find` with no result"),
        (without("{name: check}"), "answers no call"),
        (
            TASK.replace("tool_calls:", "toolcalls:").replace("role: tool", "role: user"),
            "keys other than",
        ),
    ] {
        project("openai", &server, &task).run("record").exits(2).says("tasks.yaml:2").says(told);
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_judge_sees_the_calls_beside_the_text() {
    let server = Server::start(|call| {
        if call.system().starts_with("Grade") {
            return Answer::text(if call.user().contains("delete_account") {
                "bad"
            } else {
                "good"
            });
        }
        let name = if call.system().contains("Act") { "delete_account" } else { "look_up" };
        let calls = json!([{"id": "1", "function": {"name": name, "arguments": "{\"user\":7}"}}]);
        let message = json!({"content": "On it.", "tool_calls": calls});
        Answer::json(200, json!({"choices": [{"finish_reason": "tool_calls", "message": message}]}))
    });
    let tasks: String = (0..30)
        .map(|n| TASK.replace("id: a", &format!("id: t{n}")).replace("Go", &format!("Go {n}")))
        .collect();
    let project = project("openai", &server, &tasks);
    project.write(CONFIG, carrier("local", "m", &server) + "[gate]\nsamples = 4\n");
    project.append(SUITE, "[verdict]\njudge = \"grader\"\n");
    project.write("suites/grader.md", "Grade it.");
    project.write("suites/grader.csv", "input\nHello\n");
    project.write(
        "suites/grader.toml",
        "version = \"1.0.0\"\nprompt = \"grader.md\"\ntasks = \"grader.csv\"\ncarrier = \"local\"\n[verdict]\nlabels = [\"good\", \"bad\"]\n",
    );
    project.run("record reviewer").exits(0);
    let given = "On it.\n\n[{\"name\":\"look_up\",\"arguments\":{\"user\":7}}]";
    assert!(server.take().iter().any(|call| call.user() == given));
    project.append(PROMPT, "Act.\n");
    let result = project.result("check reviewer", 1).to_string();
    assert!(result.contains("\"bad\"") && result.contains("assistant calls find"), "{result}");
}
