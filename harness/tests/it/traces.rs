//! `init --from` on traces, and `diff` on conversations.

use crate::project::{CONFIG, Project};
use crate::repository::outside_file;
use crate::server::{Answer, Call, Server};
use serde_json::{Value, json};

const TASKS: &str = "suites/calls/tasks.yaml";

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// A conversation in OpenAI's shape, in which the assistant calls `tools` in turn.
fn conversation(order: usize, tools: &[&str], salt: usize) -> Vec<Value> {
    let mut turns = vec![
        json!({"role": "system", "content": "Run the shop. {{ not a template }}"}),
        json!({"role": "user", "content": format!("Return order {order}")}),
    ];
    for name in tools {
        let id = format!("{name}-{salt}");
        let function = json!({"name": name, "arguments": format!("{{\"order\": {order}}}")});
        turns.push(json!({"role": "assistant", "tool_calls": [{"id": id, "function": function}]}));
        turns.push(json!({"role": "tool", "tool_call_id": id, "content": "ok"}));
    }
    turns.push(json!({"role": "assistant", "content": "Done."}));
    turns
}

fn row(order: usize, tools: &[&str], salt: usize) -> Value {
    let defined =
        ["find", "refund"].map(|name| json!({"type": "function", "function": {"name": name}}));
    json!({"model": "shop-1", "temperature": 0.5, "tools": defined, "messages": conversation(order, tools, salt)})
}

fn with(content: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("calls.jsonl", content);
    project
}

/// Points the imported carrier at `server`, and records.
fn record(project: &Project, server: &Server, samples: usize) {
    project.append(CONFIG, &format!("base_url = \"{}\"\n", server.url()));
    project.edit(CONFIG, "samples = \"auto\"", &format!("samples = {samples}"));
    project.run("record").exits(0);
}

fn calling(name: &str) -> Answer {
    let message =
        json!({"tool_calls": [{"id": "1", "function": {"name": name, "arguments": "{}"}}]});
    Answer::json(200, json!({"choices": [{"finish_reason": "tool_calls", "message": message}]}))
}

#[test]
fn each_decision_is_replayed_from_its_history_and_a_changed_one_fails() {
    let project = with(lines((0..40).map(|n| row(n % 20, &["find"], n))));
    project
        .run("init --from calls.jsonl")
        .exits(0)
        .says("read 40 conversations, 80 model calls, 40 tool calls, and dropped 40 duplicates")
        .says("personal data");
    let server = Server::start(|call| match call.body["messages"].as_array().unwrap().len() {
        2 => calling(if call.system().contains("Be quick") { "refund" } else { "find" }),
        _ => Answer::text("Done."),
    });
    record(&project, &server, 5);
    let calls = server.take();
    assert_eq!(calls.len(), 40 * 5);
    assert_eq!(calls[0].system(), "Run the shop. {{ not a template }}");
    assert_eq!((calls[0].model(), &calls[0].body["temperature"]), ("shop-1", &json!(0.5)));
    assert_eq!(calls[0].body["tools"][1]["function"]["name"], "refund");
    project.append("suites/calls/prompt.md", "\nThank you.");
    project.run("check").exits(0);
    project.append("suites/calls/prompt.md", "\nBe quick.");
    project.run("check").exits(1).says("refund");
    project.run("init --from calls.jsonl").exits(2).says("imported already");
}

#[test]
fn a_sample_keeps_the_rare_decision_and_each_prompt_is_a_role() {
    let other = json!({"system": [{"type": "text", "text": "Translate."}],
        "messages": [{"role": "user", "content": "Hallo"}, {"role": "assistant", "content": "Hello"}]});
    let image = json!({"messages": [{"role": "user", "content": [{"type": "image"}]}]});
    let rows = (0..500).map(|n| row(n, if n == 250 { &["find", "refund"] } else { &["find"] }, n));
    let project = with(lines(rows.chain([other, image])) + "{\"messages\": [{\"ro");
    project
        .run("init --from calls.jsonl --max-tasks 12")
        .exits(0)
        .says("role `calls` has 12 tasks, picked from 1001 calls")
        .says("left out 1 record with a turn with a part that is not text")
        .says("breaks off at line 503");
    let tasks = project.read(TASKS);
    assert_eq!(tasks.matches("- id:").count(), 12);
    assert!(tasks.contains("# In the trace: [{\"refund\":{\"order\":250}}]"), "{tasks}");
    assert_eq!(tasks.matches("step1").count(), 5);
    assert_eq!(project.read("suites/calls-2/prompt.md"), "Translate.");
}

#[test]
fn a_captured_line_is_one_call() {
    let turns = conversation(1, &["find", "refund"], 0);
    let line = |end: usize| json!({"api": "anthropic", "model": "m", "messages": turns[..end]});
    let project = with(lines([3, 5, 7].map(line)));
    let ran = project.run("init --from calls.jsonl").exits(0);
    ran.says("read 1 conversation, 3 model calls, 2 tool calls\n").says("define no tools");
    assert!(project.read(CONFIG).contains("api = \"anthropic\""));
    let tools: Value = serde_json::from_str(&project.read("suites/calls/tools.json")).unwrap();
    assert_eq!(tools[1]["parameters"]["properties"], json!({"order": {"type": "number"}}));
}

fn any_value(value: &Value) -> Value {
    match value {
        Value::Object(_) => json!({"kvlistValue": {"values": attributes(value)}}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": items.iter().map(any_value).collect::<Value>()}})
        }
        Value::Number(_) => json!({"doubleValue": value}),
        _ => json!({"stringValue": value}),
    }
}

fn attributes(object: &Value) -> Value {
    let pair = |(key, value)| json!({"key": key, "value": any_value(value)});
    object.as_object().unwrap().iter().map(pair).collect()
}

fn span(own: Value) -> Value {
    let mut all = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "shop-1"});
    all.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    let span = json!({"traceId": "t", "spanId": "s", "attributes": attributes(&all)});
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
}

#[test]
fn every_convention_gives_the_same_task() {
    let input = json!([{"role": "user", "parts": [{"type": "text", "content": "Go"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "x", "name": "find", "arguments": {"n": "1"}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "x", "response": "ok"}]}]);
    let inference = json!({"openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.text": "Go",
        "llm.input_messages.2.message.role": "assistant",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.name": "find",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments": "{\"n\": \"1\"}",
        "llm.input_messages.10.message.role": "tool",
        "llm.input_messages.10.message.content": "ok"});
    let events = [
        ("user.message", json!({"content": "Go"})),
        (
            "assistant.message",
            json!({"tool_calls": [{"id": "y", "function": {"name": "find", "arguments": "{\"n\":\"1\"}"}}]}),
        ),
        ("tool.message", json!({"id": "y", "content": "ok"})),
        ("choice", json!({"index": 0})),
    ];
    let events = events.map(|(name, body)| {
        json!({"traceId": "t", "spanId": "s", "eventName": format!("gen_ai.{name}"), "body": any_value(&body)})
    });
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": events}]}]});
    let mut all = Vec::new();
    for content in [
        lines([span(json!({"gen_ai.input.messages": input.to_string()}))]),
        format!("\u{feff}{:#}", span(json!({"gen_ai.input.messages": input}))),
        lines([span(inference)]),
        lines([logs.clone(), span(json!({}))]),
        lines([span(json!({})), logs]),
    ] {
        let project = with(content);
        let ran = project.run("init --from calls.jsonl").exits(0).says("read 1 model call\n");
        assert!(
            !ran.stdout.contains("left out") && !ran.stdout.contains("to fix"),
            "{}",
            ran.stdout
        );
        assert!(project.read(CONFIG).contains("model = \"shop-1\""));
        all.push(project.read(TASKS));
    }
    assert!(
        all[0].contains(r#"{"role":"tool","content":"ok","tool_call_id":"call00001"}"#),
        "{}",
        all[0]
    );
    assert!(all.iter().all(|it| *it == all[0]), "{all:#?}");
}

#[test]
fn what_cannot_be_imported_is_named_and_nothing_is_written() {
    let bare = json!([{"role": "user", "parts": [{"type": "text"}]}]).to_string();
    for (content, told) in [
        (lines([span(json!({}))]), "CAPTURE_MESSAGE_CONTENT"),
        (lines([span(json!({"gen_ai.input.messages": bare}))]), "CAPTURE_MESSAGE_CONTENT"),
        (lines([json!({"input": "x"})]), "no list of `messages`"),
        (lines([row(1, &[], 0)]) + "{oops}\n", "calls.jsonl:2"),
        (r#"{"messages": [], "score": NaN}"#.into(), "JSON has no NaN"),
        ("[".repeat(1000), "bad JSON"),
        (String::new(), "no model call"),
    ] {
        let project = with(content);
        project.run("init --from calls.jsonl").exits(2).says(told);
        assert!(!project.path(CONFIG).exists());
    }
}

#[test]
fn diff_takes_a_whole_conversation_as_one_sample() {
    let project = Project::empty();
    let write = |file: &str, answer: &str, salt: usize| {
        let rows = (0..150).map(|n| {
            let mut turns = conversation(n % 30, &["find", "refund"], salt + n);
            *turns.last_mut().unwrap() = json!({"role": "assistant", "content": answer});
            json!({"task": n % 30, "messages": turns})
        });
        project.write(file, lines(rows));
    };
    write("a.jsonl", "approve", 0);
    write("b.jsonl", "approve", 1000);
    write("c.jsonl", "reject", 0);
    assert_eq!(project.result("diff a.jsonl b.jsonl", 0)["behavior"], "same");
    assert_eq!(
        project.result("diff a.jsonl c.jsonl --labels approve,reject", 1)["behavior"],
        "shifted"
    );
    project.write(
        "d.jsonl",
        lines([json!({"task": 1, "messages": [{"role": "user", "content": "Hi"}]})]),
    );
    project.run("diff a.jsonl d.jsonl").exits(2).says("no turn by the assistant");
}

#[test]
#[ignore = "needs the sample traces in ROLEDRIFT_CASES"]
fn sample_traces_of_five_libraries_give_the_same_requests() {
    let mut all = Vec::new();
    for names in [
        &["otel-openai-v2-attributes"][..],
        &["otel-openai-v2-events", "otel-openai-v2-events.logs"],
        &["openinference"],
        &["pydantic-ai"],
        &["openllmetry"],
    ] {
        let project = Project::empty();
        let files =
            names.iter().map(|it| outside_file("ROLEDRIFT_CASES", &format!("traces/{it}.jsonl")));
        let ran = crate::project::Ran::of(project.command(["init", "--from"]).args(files));
        let ran = ran.exits(0).says("read 3 conversations, 7 model calls, 5 tool calls\n");
        assert!(!ran.stdout.contains("left out"), "{}", ran.stdout);
        assert_eq!(ran.stdout.contains("define no tools"), names[0].starts_with("otel"));
        let server = Server::start(|_| Answer::text("Done."));
        record(&project, &server, 2);
        // One library records a result as an object, whose white space is lost.
        let request = |call: Call| {
            assert_eq!((call.model(), &call.body["temperature"]), ("shop-model-1", &json!(0.2)));
            assert_eq!(call.body["tools"].as_array().unwrap().len(), 2);
            call.body["messages"].to_string().replace(' ', "")
        };
        all.push(server.take().into_iter().map(request).collect::<std::collections::BTreeSet<_>>());
    }
    assert_eq!(all[0].len(), 7);
    assert!(all.iter().all(|it| *it == all[0]), "{all:#?}");
}
