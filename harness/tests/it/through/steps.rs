//! An agent whose answer stays the same while its steps change on a fifth of the tasks.

use super::*;
use crate::server::Call;

/// It stays alive, and calls tools until the model answers.
const AGENT: &str = r#"import json, os, sys, urllib.request
url, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
for line in sys.stdin:
    task = json.loads(line)
    turns = [{"role": "system", "content": "Handle refunds."}, {"role": "user", "content": task["input"]}]
    while turns[-1]["role"] != "assistant":
        body = json.dumps({"model": "own", "messages": turns}).encode()
        request = urllib.request.Request(url + "/chat/completions", body, {"authorization": "Bearer " + key})
        turns.append(json.load(urllib.request.urlopen(request))["choices"][0]["message"])
        turns += [{"role": "tool", "content": "ok"} for _ in turns[-1].get("tool_calls", [])]
    print(json.dumps({"id": task["id"], "text": turns[-1]["content"]}), flush=True)
"#;

/// The prompt's first word is the edit. Each call has a fresh request id.
fn model(call: &Call) -> Answer {
    let edit = call.system().split(' ').next().filter(|_| task_number(call).is_multiple_of(5));
    let plan: &[&str] = match edit {
        Some("Skip") => &["refund"],
        Some("Swap") => &["refund", "check_policy"],
        _ => &["check_policy", "refund"],
    };
    let step = call.body["messages"].as_array().unwrap().len() / 2 - 1;
    let Some(&tool) = plan.get(step) else { return Answer::text(shop::ANSWER) };
    let mut arguments = json!({"request_id": format!("req-{}", call.number)});
    if tool == "refund" {
        arguments["amount"] = if edit == Some("Triple") { 150 } else { 50 }.into();
    }
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    let calls = json!([{"id": "c", "type": "function", "function": function}]);
    let message = json!({"role": "assistant", "tool_calls": calls});
    Answer::json(200, json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
}

#[test]
fn a_skipped_tool_a_swapped_order_and_a_changed_argument_are_named_and_a_rewording_passes() {
    let server = Server::start(model);
    let project = agent_project(&server.url(), "openai", &["python3", "agent.py"], 30);
    project.edit(CONFIG, "stdin = \"text\"", "keep_alive = true\nconcurrency = 1");
    project.edit(CONFIG, "samples = 2", "samples = 4");
    let edit = |word| project.write("agent.py", AGENT.replace("Handle", word));
    edit("Handle");
    project.run("record").exits(0).says("360 calls").says("a check, 360 at most");
    for (word, said) in [
        ("Skip", "`check_policy` is no longer called in 6 of 30 tasks"),
        ("Swap", "`refund` now comes before `check_policy` in 6 of 30 tasks"),
        ("Triple", "`refund.amount` goes from 50 to 150 in 6 of 30 tasks"),
    ] {
        edit(word);
        project.run("check").exits(1).says(said);
        let reasons = project.result("check", 1)["evidence"]["reasons"].take();
        assert!(reasons[0].as_str().unwrap().contains(said), "{reasons}");
    }
    edit("Process");
    project.run("check").exits(0).says("arguments.refund.request_id");
}
