use super::*;
use crate::carrier::server::{Answer, Server};
use crate::carrier::{CallError, Carrier, DependsOnReply, Fault};
use crate::error::Exit;
use crate::role::Message;
use std::time::Duration;

const KEY: &str = "sk-test-0123456789abcdefWXYZ";

fn carrier(server: &Server) -> NamedCarrier {
    let mut carrier = NamedCarrier { name: "local".into(), ..NamedCarrier::default() };
    carrier.spec.model = "small".into();
    carrier.spec.base_url = Some(server.url());
    carrier
}

fn environment(name: &str) -> Option<String> {
    match name {
        "OPENAI_API_KEY" | "MY_KEY" => Some(format!("{KEY}\n")),
        "TEAM" => Some("team-secret-42".into()),
        "BLANK" => Some(" ".into()),
        _ => None,
    }
}

fn request() -> Request {
    Request { system: "Judge.".into(), messages: vec![Message::user("this")], ..Request::default() }
}

async fn call(carrier: &NamedCarrier) -> Result<Reply, CallError> {
    let hosted = open(carrier, &environment).unwrap();
    hosted.call(&request(), 0).await.map(|reply| hosted.secrets().unwrap().scrub_reply(reply))
}

async fn answered(answer: Answer) -> Result<Reply, CallError> {
    let server = Server::start(move |_| answer.clone());
    let mut carrier = carrier(&server);
    carrier.connection.api_key_env = Some("MY_KEY".into());
    let result = call(&carrier).await;
    assert_eq!(server.calls(), 1);
    result
}

fn choice(message: Value, finish_reason: &str) -> Answer {
    Answer::json(200, json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
}

fn error(status: u16, error: Value) -> Answer {
    Answer::json(status, json!({"error": error}))
}

#[tokio::test]
async fn sends_only_what_is_configured_over_one_connection() {
    let server = Server::start(|_| Answer::text("fine"));
    let chat = open(&carrier(&server), &environment).unwrap();
    for draw in 0..3 {
        let reply = chat.call(&request(), draw).await.unwrap();
        assert_eq!((reply.text.as_str(), reply.model.as_deref()), ("fine", Some("small")));
    }
    assert_eq!(server.connections(), 1);
    let sent = &server.take()[0];
    assert_eq!((sent.method.as_str(), sent.path.as_str()), ("POST", "/v1/chat/completions"));
    assert_eq!(sent.header("authorization"), None);
    let messages =
        json!([{"role": "system", "content": "Judge."}, {"role": "user", "content": "this"}]);
    assert_eq!(sent.body, json!({"model": "small", "messages": messages}));
}

#[tokio::test]
async fn sends_parameters_tools_schema_and_headers() {
    let server = Server::start(|_| Answer::text("fine"));
    let mut carrier = carrier(&server);
    carrier.spec.base_url = Some(format!("{}/chat/completions/?api-version=1", server.url()));
    (carrier.spec.temperature, carrier.spec.max_tokens) = (Some(0.0), Some(9));
    carrier.spec.extra.insert("response_format".into(), json!({"json_schema": {"name": "mine"}}));
    carrier.spec.headers.insert("x-plain".into(), "1".into());
    carrier.connection.api_key_env = Some("MY_KEY".into());
    carrier.connection.headers_env.insert("x-team".into(), "TEAM".into());
    let schema = json!({"type": "object", "properties": {"a": {}}});
    let tools = vec![Tool { name: "look".into(), description: String::new(), parameters: None }];
    let request = Request { tools, schema: Some(schema.clone()), ..Request::default() };
    open(&carrier, &environment).unwrap().call(&request, 0).await.unwrap();

    let sent = &server.take()[0];
    assert_eq!(sent.path, "/v1/chat/completions?api-version=1");
    assert_eq!(sent.header("authorization").unwrap(), format!("Bearer {KEY}"));
    assert_eq!(
        [sent.header("x-plain"), sent.header("x-team")],
        [Some("1"), Some("team-secret-42")]
    );
    let format = json!({"name": "mine", "schema": schema, "strict": false});
    let expected = json!({
        "model": "small", "temperature": 0.0, "max_tokens": 9, "messages": [],
        "tools": [{"type": "function", "function": {"name": "look"}}],
        "response_format": {"type": "json_schema", "json_schema": format},
    });
    assert_eq!(sent.body, expected);
}

#[test]
fn the_cap_and_strict_mode_follow_what_the_server_takes() {
    assert_eq!(output_cap_field("api.openai.com"), "max_completion_tokens");
    assert_eq!(output_cap_field("mine.openai.azure.com"), "max_completion_tokens");
    assert_eq!(output_cap_field("localhost"), "max_tokens");
    let closed =
        |a| json!({"properties": {"a": a}, "required": ["a"], "additionalProperties": false});
    assert!(is_strict(&closed(json!({"type": "string"}))));
    for inner in [
        json!({"type": "object"}),
        json!({"type": ["object", "null"]}),
        json!({"oneOf": [{"type": "string"}]}),
        json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true}),
        json!({"type": "string", "format": "uri"}),
    ] {
        assert!(!is_strict(&closed(inner.clone())), "{inner}");
    }
    assert!(!is_strict(&json!({"type": "string"})));
    let not =
        json!({"properties": {"not": {}}, "required": ["not"], "additionalProperties": false});
    assert!(is_strict(&not), "a property may have a keyword's name");
}

#[tokio::test]
async fn takes_the_url_from_a_variable() {
    let server = Server::start(|_| Answer::text("fine"));
    let mut carrier = carrier(&server);
    carrier.spec.base_url_env = Some("URL".into());
    let url = |_: &str| Some(format!("{}/other/", server.url()));
    open(&carrier, &url).unwrap().call(&request(), 0).await.unwrap();
    assert_eq!(server.take()[0].path, "/v1/other/chat/completions");
}

#[test]
fn a_bad_setting_is_refused_before_any_call() {
    let server = Server::start(|_| Answer::hang_up());
    let refusal = |edit: fn(&mut NamedCarrier)| {
        let mut carrier = carrier(&server);
        edit(&mut carrier);
        open(&carrier, &environment).err().unwrap()
    };
    let blank = refusal(|it| it.connection.api_key_env = Some("BLANK".into()));
    assert!(blank.exit == Exit::Unfinished && blank.message.contains("BLANK"), "{blank}");
    let pasted = refusal(|it| it.connection.api_key_env = Some(KEY.into()));
    assert!(pasted.exit == Exit::BadInput && !pasted.to_string().contains(KEY), "{pasted}");
    let unset = refusal(|it| (it.spec.base_url, it.spec.base_url_env) = (None, Some("URL".into())));
    assert!(unset.exit == Exit::Unfinished && unset.message.contains("URL is unset"), "{unset}");
    assert_eq!(refusal(|it| it.spec.base_url = Some("localhost:1".into())).exit, Exit::BadInput);
    assert_eq!(
        refusal(|it| it.spec.extra.extend([("stream".into(), json!(true))])).exit,
        Exit::BadInput
    );
}

#[tokio::test]
async fn reads_parts_tool_calls_and_usage() {
    let body = json!({
        "error": null,
        "choices": [{"finish_reason": "tool_calls", "message": {
            "content": [
                {"type": "thinking", "text": "hm"},
                {"type": "text", "text": "a"},
                {"type": "text", "text": "b"},
            ],
            "tool_calls": [
                {"function": {"name": "good", "arguments": "{\"x\":1}"}},
                {"function": {"name": "bad", "arguments": "{\"x\":"}},
            ],
        }}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 4,
            "prompt_tokens_details": {"cached_tokens": 5, "cache_write_tokens": 2}},
    });
    let tool_calls = vec![
        ToolCall { name: "good".into(), arguments: json!({"x": 1}) },
        ToolCall { name: "bad".into(), arguments: json!("{\"x\":") },
    ];
    let usage = Some(Usage { input: 9, output: 4, cached: 5, cache_write: 2 });
    let expected = Reply { tool_calls, usage, ..Reply::text("ab") };
    assert_eq!(answered(Answer::json(200, body)).await, Ok(expected));
}

#[tokio::test]
async fn refusal_truncation_and_silence_are_answers() {
    for (answer, finish) in [
        (choice(json!({"content": null, "refusal": "No."}), "stop"), Finish::Refused),
        (
            choice(json!({"content": [{"type": "refusal", "refusal": "No."}]}), "stop"),
            Finish::Refused,
        ),
        (choice(json!({}), "content_filter"), Finish::Refused),
        (error(400, json!({"code": "content_filter"})), Finish::Refused),
        (error(400, json!({"code": "cyber_policy"})), Finish::Refused),
        (
            error(400, json!({"code": "invalid_prompt", "message": "This was flagged."})),
            Finish::Refused,
        ),
        (error(403, json!({"code": "misalignment_policy_violation"})), Finish::Refused),
        (
            error(403, json!({"code": 403, "message": "No", "metadata": {"flagged_input": "x"}})),
            Finish::Refused,
        ),
        (choice(json!({"content": null}), "length"), Finish::Truncated),
        (choice(json!({"content": "", "refusal": null}), "stop"), Finish::Complete),
    ] {
        assert_eq!(answered(answer.clone()).await.unwrap().finish, finish, "{answer:?}");
    }
}

#[tokio::test]
async fn tells_faults_apart() {
    use Fault::*;
    let daily = json!({"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]});
    for (answer, kind, words) in [
        (Answer::hang_up(), Transient, "lost the connection"),
        (Answer::raw(200, "{").header("content-length", "9"), Transient, "lost the connection"),
        (Answer::raw(200, "<html>"), Transient, "not JSON"),
        (Answer::json(200, json!({"choices": []})), Transient, "no choices"),
        (Answer::json(200, json!({"choices": [{}]})), Transient, "no message"),
        (choice(json!({"content": "hal"}), "error"), Transient, "ended in an error"),
        (error(200, json!({"message": "oops"})), Transient, "oops"),
        (error(200, json!({"code": 429})), RateLimited, "concurrency"),
        (Answer::raw(503, "be\r\n\x1b right back"), Transient, "503: be right back"),
        (Answer::raw(408, ""), Transient, "408"),
        (Answer::raw(500, "").header("x-should-retry", "false"), Rejected, "500"),
        (Answer::raw(400, "").header("x-should-retry", "true"), Transient, "400"),
        (error(400, json!("too long")), Rejected, "too long"),
        (error(400, json!({"code": "unsupported_value"})), Fatal, "parameter"),
        (error(400, json!({"code": "model_not_found"})), Fatal, "`small`"),
        (Answer::raw(404, ""), Fatal, "base_url"),
        (Answer::raw(401, ""), Fatal, "MY_KEY"),
        (Answer::raw(402, ""), Fatal, "billing"),
        (Answer::raw(402, "").header("retry-after", "1"), RateLimited, "concurrency"),
        (error(403, json!({"message": "Budget limit exceeded"})), Fatal, "billing"),
        (error(400, json!({"code": "invalid_prompt", "message": "No role"})), Rejected, "No role"),
        (Answer::raw(429, ""), RateLimited, "concurrency"),
        (error(429, json!({"type": "insufficient_quota"})), Fatal, "quota"),
        (error(429, json!({"code": "project_spend_limit_exceeded"})), Fatal, "quota"),
        (Answer::json(429, json!([{"error": daily}])), Fatal, "quota"),
        (Answer::raw(429, "").header("retry-after", "80000"), Fatal, "wait 80000 s"),
        (
            Answer::raw(503, "").header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
            Fatal,
            "wait",
        ),
        (Answer::raw(200, vec![b' '; (16 << 20) + 1]), Rejected, "16 MiB"),
    ] {
        let error = answered(answer).await.unwrap_err();
        let shown = format!("{} {}", error.message, error.remedy.unwrap());
        assert_eq!(error.kind, kind, "{shown}");
        assert!(shown.contains(words) && shown.contains("127.0.0.1:"), "{shown}");
    }
}

#[tokio::test]
async fn reads_how_long_to_wait() {
    let busy = |value| Answer::raw(429, "").header("retry-after", value);
    for (answer, millis) in [
        (busy("1.5"), Some(1500)),
        (busy("9").header("retry-after-ms", "250"), Some(250)),
        (busy("Mon, 01 Jan 2001 00:00:00 GMT"), Some(0)),
        (error(429, json!({"details": [{"retryDelay": "7s"}]})), Some(7000)),
        (busy("-1"), None),
        (busy("soon"), None),
    ] {
        let error = answered(answer).await.unwrap_err();
        assert_eq!(error.kind, Fault::RateLimited);
        assert_eq!(error.retry_after, millis.map(Duration::from_millis));
    }
}

#[tokio::test]
async fn a_slow_or_stopped_server_may_recover() {
    let server = Server::start(|_| Answer::text("late").delay(Duration::from_secs(30)));
    let mut carrier = carrier(&server);
    carrier.connection.timeout = Some(Duration::from_millis(50));
    let slow = call(&carrier).await.unwrap_err();
    assert!(slow.kind == Fault::Transient && slow.message.contains("timed out"), "{slow:?}");

    // Bound and not listening, so that the port is ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    carrier.spec.base_url = Some(format!("http://{}/v1", socket.local_addr().unwrap()));
    carrier.connection.timeout = None;
    let down = call(&carrier).await.unwrap_err();
    assert!(down.kind == Fault::Transient && down.message.contains("cannot connect"), "{down:?}");
}

#[tokio::test]
async fn an_echoed_key_goes_no_further() {
    let arguments = json!({KEY: [KEY]}).to_string();
    for answer in [
        error(401, json!({"message": format!("Bad key: {KEY}")})),
        error(401, json!({"message": "Bad key: sk-test-****WXYZ"})),
        Answer::raw(500, format!("{} {KEY}", "x".repeat(355))),
        Answer::text(KEY),
        choice(
            json!({"tool_calls": [{"function": {"name": "f", "arguments": arguments}}]}),
            "stop",
        ),
    ] {
        let shown = format!("{:?}", answered(answer).await);
        assert!(shown.contains("[redacted]"), "{shown}");
        assert!(!shown.contains("sk-test") && !shown.contains("WXYZ"), "{shown}");
    }
}

#[tokio::test]
async fn follows_a_redirect_only_within_the_server() {
    let other = Server::start(|_| Answer::text("fine"));
    let away = answered(Answer::raw(307, "").header("location", other.url())).await.unwrap_err();
    assert_eq!((away.kind, other.connections()), (Fault::Fatal, 0));

    let server = Server::start(|call| match call.path.as_str() {
        "/moved" => Answer::text(call.user()),
        _ => Answer::raw(308, "").header("location", "/moved"),
    });
    assert_eq!(call(&carrier(&server)).await.unwrap().text, "this");
}

#[test]
fn only_openai_gets_a_prompt_cache_key() {
    let long = Request { system: "Judge. ".repeat(400), ..request() };
    let other_task = Request { messages: vec![Message::user("that")], ..long.clone() };
    let key = cache_key("api.openai.com", &long).unwrap();
    assert_eq!(cache_key("api.openai.com", &other_task), Some(key));
    assert_eq!(cache_key("api.openai.com", &request()), None);
    assert_eq!(cache_key("localhost", &long), None);
}

#[test]
fn a_cache_breakpoint_follows_the_first_billed_write() {
    let long = Request { system: "Judge. ".repeat(400), ..request() };
    for (host, written, marks) in
        [("api.openai.com", 9, 1), ("api.openai.com", 0, 0), ("localhost", 9, 0)]
    {
        let chat = ChatCompletions {
            parameters: Map::new(),
            host: host.into(),
            bills_cache_writes: false.into(),
        };
        assert_eq!(chat.write(&long)["messages"][0]["content"], long.system);
        let usage =
            json!({"prompt_tokens": 9, "prompt_tokens_details": {"cache_write_tokens": written}});
        assert!(
            chat.read(&json!({"choices": [{"message": {"content": "a"}}], "usage": usage})).is_ok()
        );
        let system = chat.write(&long)["messages"][0].to_string();
        assert_eq!(system.matches("prompt_cache_breakpoint").count(), marks, "{host} {written}");
    }
}

#[tokio::test]
async fn reads_through_the_habits_of_gateways() {
    let read = async |choice: Value| {
        let usage = json!({"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 30});
        answered(Answer::json(200, json!({"choices": [choice], "usage": usage}))).await
    };
    let message = json!({"content": "yes", "reasoning": "no", "reasoning_content": "no"});
    let reply = read(json!({"message": message, "finish_reason": "stop"})).await.unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.unwrap().output), ("yes", 21));

    for (reason, finish) in [
        ("SAFETY", Some(Finish::Refused)),
        ("MAX_TOKENS", Some(Finish::Truncated)),
        ("end_turn", Some(Finish::Complete)),
        ("error", None),
    ] {
        let aside = json!({"native_finish_reason": reason});
        for (field, value) in
            [("native_finish_reason", json!(reason)), ("provider_specific_fields", aside)]
        {
            let reply = read(json!({"message": message, "finish_reason": "stop", field: value}));
            assert_eq!(reply.await.ok().map(|reply| reply.finish), finish, "{reason} in {field}");
        }
    }
    let relayed = json!({"code": "400", "message": "litellm.ContentPolicyViolationError: no"});
    assert_eq!(answered(error(400, relayed)).await.unwrap().finish, Finish::Refused);
}

fn unended(usage: Value) -> Answer {
    let choice = json!({"message": {"content": "appr"}, "finish_reason": null});
    Answer::json(200, json!({"choices": [choice], "usage": usage}))
}

#[tokio::test]
async fn tells_which_faults_may_depend_on_the_reply() {
    use DependsOnReply::*;
    for (answer, depends) in [
        (Answer::raw(200, "{").header("content-length", "9"), Maybe),
        (Answer::raw(200, r#"{"choices": ["#), Maybe),
        (unended(Value::Null), Maybe),
        (choice(json!({"content": "hal"}), "error"), Maybe),
        (error(500, json!({"message": "error parsing tool call: raw='invalid model'"})), Maybe),
        (error(400, json!({"code": "tool_use_failed"})), Maybe),
        (error(500, json!({"message": "The model produced invalid content."})), Maybe),
        (Answer::raw(504, ""), Maybe),
        (Answer::hang_up(), IfLate),
        (Answer::raw(500, ""), IfLate),
        (Answer::raw(503, ""), No),
        (Answer::raw(529, ""), No),
        (Answer::raw(429, ""), No),
    ] {
        let error = answered(answer).await.unwrap_err();
        assert_eq!(error.depends, depends, "{error:?}");
    }
}

#[tokio::test]
async fn a_server_that_never_says_why_a_reply_ended_is_believed_in_the_end() {
    for (gives_one_reason, whole) in
        [(false, [false, false, true, true]), (true, [true, false, false, false])]
    {
        let server = Server::start(move |call| match call.number {
            0 if gives_one_reason => Answer::text("approve"),
            _ => unended(json!({"prompt_tokens": 9, "completion_tokens": 1})),
        });
        let chat = open(&carrier(&server), &environment).unwrap();
        for is_whole in whole {
            assert_eq!(chat.call(&request(), 7).await.is_ok(), is_whole);
        }
    }
}

#[tokio::test]
async fn names_the_model_behind_an_alias() {
    let reply = answered(Answer::text("a").header("x-litellm-model-name", "openai/big")).await;
    assert_eq!(reply.unwrap().model.unwrap(), "small as openai/big");
}
