//! `capture` writes a line for each model call, in one shape whichever API was called.

use super::*;

const CAPTURE: &str = "capture --through main --output calls.jsonl -- sh agent.sh";

pub fn lines(project: &Project) -> Vec<Value> {
    project.read("calls.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_api_gives_the_same_conversation_with_the_reply_last() {
    let server = Server::start(shop::answer);
    let (user, arguments) =
        (json!({"role": "user", "content": "Refund it."}), json!({"order": "1001"}));
    let call = json!({"id": "call_1", "type": "function", "function": {"name": "check_policy", "arguments": arguments.to_string()}});
    let result = json!({"policy": "within 30 days"});
    let earlier = json!([
        user,
        {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": result.to_string()},
    ]);
    let system = json!({"role": "system", "content": "Be brief."});
    let conversations = [
        ("messages", json!([system, earlier[0], earlier[1], earlier[2]])),
        (
            "input",
            json!([
                user, {"type": "reasoning", "summary": []},
                {"role": "assistant", "content": [{"type": "output_text", "text": "One moment."}]},
                {"type": "function_call", "call_id": "call_1", "name": "check_policy", "arguments": arguments.to_string()},
                {"type": "function_call_output", "call_id": "call_1", "output": result.to_string()},
            ]),
        ),
        (
            "messages",
            json!([
                user,
                {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, {"type": "tool_use", "id": "call_1", "name": "check_policy", "input": arguments}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": result.to_string()}]},
            ]),
        ),
        (
            "contents",
            json!([
                {"role": "user", "parts": [{"text": "Refund it."}]},
                {"role": "model", "parts": [{"text": "One moment."}, {"functionCall": {"name": "check_policy", "args": arguments}}]},
                {"role": "user", "parts": [{"functionResponse": {"name": "check_policy", "response": result}}]},
            ]),
        ),
    ];
    let requests = [false, true].into_iter().flat_map(requests);
    for ((api, url, mut body), (field, turns)) in requests.zip(conversations.iter().cycle()) {
        body[field] = turns.clone();
        body["temperature"] = 0.5.into();
        let project = script_project(&server.url(), api, &format!("post \"{url}\" '{body}'"), 1);
        project.run(CAPTURE).exits(0).says("wrote 1 call to calls.jsonl").says("personal data");
        let mut line = lines(&project).remove(0);
        let reply = line["messages"].as_array_mut().unwrap().pop().unwrap();
        let expected = json!({
            "api": api, "model": "own", "messages": [system, earlier[0], earlier[1], earlier[2]],
            "tools": [{"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}],
            "temperature": 0.5, "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        });
        assert_eq!(line, expected, "{url}");
        let call = &reply["tool_calls"][0];
        assert!(call["id"].is_string() && call["function"]["name"] == "refund", "{reply}");
        let written = call["function"]["arguments"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(written).unwrap(), arguments);
        assert_eq!(call["extra_content"]["google"]["thought_signature"] == "c2ln", api == "gemini");
    }
}

#[test]
fn a_conversation_that_the_server_keeps_is_written_whole() {
    let server = Server::start(shop::answer);
    let id = format!("call_{:024}", 0);
    let output = json!({"type": "function_call_output", "call_id": id, "output": "refund sent"});
    let bodies =
        [json!({"input": "Refund it."}), json!({"previous_response_id": id, "input": [output]})];
    let script =
        bodies.map(|body| format!("post \"$OPENAI_BASE_URL/responses\" '{body}'\n")).concat();
    let project = script_project(&server.url(), "openai", &script, 1);
    project.run(CAPTURE).exits(0);
    let turns = lines(&project)[1]["messages"].take();
    let roles: Vec<&Value> = turns.as_array().unwrap().iter().map(|turn| &turn["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant"]);
    assert_eq!(turns[3]["content"], shop::ANSWER);
}

#[test]
fn a_failure_exits_4_and_keeps_the_calls_but_no_key() {
    let server = Server::start(|call| match call.user() {
        "bad" => Answer::json(400, json!({"error": "too long"})),
        _ => Answer::text(format!("It is {KEY}")),
    });
    let mut project =
        script_project(&server.url(), "openai", "chat bad; chat $DATABASE_PASSWORD", 1);
    project.env.push(("DATABASE_PASSWORD".into(), "not-a-real-password".into()));
    project.run(CAPTURE).exits(4).says("answered 400: too long");
    let turns = lines(&project)[0]["messages"].take();
    assert_eq!([&turns[1]["content"], &turns[2]["content"]], ["[redacted]", "It is [redacted]"]);

    project.write("agent.sh", format!("{CLIENT}chat a; chat b; exit 3"));
    project.run(CAPTURE).exits(4).says("wrote 2 calls").says("exit status: 3");
    project.write("agent.sh", "echo Done.");
    project.run(CAPTURE).exits(4).says("Done.").says("made no model call");
    assert_eq!(lines(&project).len(), 2);
    project.run("capture --through main -- sh agent.sh").exits(2).says("add --output");
    project.run(&CAPTURE.replace("main", "agent")).exits(2).says("cannot pass through");
}
