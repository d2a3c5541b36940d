//! What Responses, Messages and `generateContent` send and read. Chat Completions has its own tests.

use super::server::{Answer, Call, Server};
use super::*;
use crate::role::{Finish, Message, Reply, Request, Tool, ToolCall, Usage};
use Api::{Anthropic, Gemini, OpenaiResponses as Responses};
use serde_json::{Value, json};

async fn exchange(
    api: Api,
    request: &Request,
    cap: Option<u32>,
    answer: Answer,
) -> (Call, Result<Reply, CallError>) {
    let server = Server::start(move |_| answer.clone());
    let mut carrier = NamedCarrier::default();
    (carrier.spec.api, carrier.spec.model) = (api, "small".into());
    (carrier.spec.base_url, carrier.spec.max_tokens) = (Some(server.url()), cap);
    carrier.spec.temperature = cap.map(|_| 0.5);
    let result = open(&carrier, Path::new(".")).unwrap().call(request, 0).await;
    (server.take().remove(0), result)
}

fn plain() -> Request {
    Request { messages: vec![Message::user("this")], ..Request::default() }
}

async fn sent(api: Api, request: &Request, cap: Option<u32>) -> Call {
    exchange(api, request, cap, Answer::raw(500, "")).await.0
}

async fn read(api: Api, status: u16, body: Value) -> Result<Reply, CallError> {
    exchange(api, &plain(), Some(50), Answer::json(status, body)).await.1
}

#[tokio::test]
async fn sends_only_what_is_configured_or_required() {
    let turns = json!([{"role": "user", "content": "this"}]);
    let contents = json!([{"role": "user", "parts": [{"text": "this"}]}]);
    for (api, path, body) in [
        (Responses, "/v1/responses", json!({"model": "small", "store": false, "input": turns})),
        (
            Anthropic,
            "/v1/messages",
            json!({"model": "small", "max_tokens": 16000, "messages": turns}),
        ),
        (Gemini, "/v1/models/small:generateContent", json!({"contents": contents})),
    ] {
        let call = sent(api, &plain(), None).await;
        assert_eq!((call.path.as_str(), &call.body), (path, &body));
        assert_eq!(call.header("anthropic-version"), (api == Anthropic).then_some("2023-06-01"));
    }
}

#[tokio::test]
async fn sends_parameters_turns_tools_and_a_schema() {
    let schema = json!({"type": "object", "properties": {"a": {}}});
    let tool = Tool {
        name: "look".into(),
        description: "Looks.".into(),
        parameters: Some(schema.clone()),
    };
    let request = Request {
        system: "Judge.".into(),
        messages: vec![Message::user("a"), Message::assistant("b")],
        tools: vec![tool],
        schema: Some(schema.clone()),
        ..Request::default()
    };
    let turns = json!([{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]);
    let responses = json!({
        "model": "small", "temperature": 0.5, "max_output_tokens": 9, "store": false,
        "instructions": "Judge.", "input": turns,
        "tools": [{"type": "function", "name": "look", "description": "Looks.",
            "parameters": schema, "strict": false}],
        "text": {"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": false}},
    });
    let anthropic = json!({
        "model": "small", "temperature": 0.5, "max_tokens": 9, "system": "Judge.", "messages": turns,
        "tools": [{"name": "look", "description": "Looks.", "input_schema": schema}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    });
    let gemini = json!({
        "systemInstruction": {"parts": [{"text": "Judge."}]},
        "contents": [{"role": "user", "parts": [{"text": "a"}]}, {"role": "model", "parts": [{"text": "b"}]}],
        "tools": [{"functionDeclarations": [
            {"name": "look", "description": "Looks.", "parametersJsonSchema": schema},
        ]}],
        "generationConfig": {"temperature": 0.5, "maxOutputTokens": 9,
            "responseMimeType": "application/json", "responseJsonSchema": schema},
    });
    for (api, body) in [(Responses, responses), (Anthropic, anthropic), (Gemini, gemini)] {
        assert_eq!(sent(api, &request, Some(9)).await.body, body);
    }
}

#[tokio::test]
async fn anthropic_caches_what_every_task_shares() {
    let marked = |text: &str| json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    let mut request = Request { system: "Judge. ".repeat(400), ..plain() };
    assert_eq!(sent(Anthropic, &request, None).await.body["system"], marked(&request.system));

    request.messages = vec![Message::user("a"), Message::assistant("b"), Message::user("this")];
    request.shared_messages = 2;
    let body = sent(Anthropic, &request, None).await.body;
    assert_eq!(body["messages"][1]["content"], marked("b"));
    assert_eq!(body.to_string().matches("cache_control").count(), 1);
}

#[tokio::test]
async fn reads_text_tool_calls_and_tokens_but_no_thoughts() {
    let responses = json!({
        "model": "small-1", "status": "completed", "error": null,
        "output": [
            {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "hm"}]},
            {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "hm"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "yes"}]},
            {"type": "function_call", "name": "look", "arguments": "{\"x\":1}"},
        ],
        "usage": {"input_tokens": 10, "output_tokens": 7,
            "input_tokens_details": {"cached_tokens": 5, "cache_write_tokens": 2}},
    });
    let anthropic = json!({
        "model": "small-1", "stop_reason": "tool_use",
        "content": [
            {"type": "thinking", "thinking": "hm"},
            {"type": "text", "text": "yes"},
            {"type": "tool_use", "name": "look", "input": {"x": 1}},
        ],
        "usage": {"input_tokens": 3, "output_tokens": 7,
            "cache_read_input_tokens": 5, "cache_creation_input_tokens": 2},
    });
    let gemini = json!({
        "modelVersion": "small-1",
        "candidates": [{"finishReason": "STOP", "content": {"parts": [
            {"text": "hm", "thought": true},
            {"text": "yes"},
            {"functionCall": {"name": "look", "args": {"x": 1}}},
        ]}}],
        "usageMetadata": {"promptTokenCount": 10, "cachedContentTokenCount": 5,
            "candidatesTokenCount": 3, "thoughtsTokenCount": 4},
    });
    for (api, body, cache_write) in
        [(Responses, responses, 2), (Anthropic, anthropic, 2), (Gemini, gemini, 0)]
    {
        let expected = Reply {
            tool_calls: vec![ToolCall { name: "look".into(), arguments: json!({"x": 1}) }],
            model: Some("small-1".into()),
            usage: Some(Usage { input: 10, output: 7, cached: 5, cache_write }),
            ..Reply::text("yes")
        };
        assert_eq!(read(api, 200, body).await, Ok(expected), "{api:?}");
    }
}

#[tokio::test]
async fn refusal_truncation_and_void_output_are_answers() {
    use Finish::*;
    let incomplete = |why| json!({"status": "incomplete", "incomplete_details": {"reason": why}});
    let refusal = json!([{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]);
    let at_cap = json!({"input_tokens": 1, "output_tokens": 50});
    let stopped = |why| json!({"stop_reason": why, "content": [{"type": "text", "text": "yes"}]});
    let finished = |why| json!({"candidates": [{"finishReason": why}]});
    for (api, body, finish, text) in [
        (Responses, json!({"status": "completed", "output": refusal}), Refused, "No."),
        (Responses, incomplete("content_filter"), Refused, ""),
        (Responses, json!({"status": "failed", "error": {"code": "content_filter"}}), Refused, ""),
        (Responses, incomplete("max_output_tokens"), Truncated, ""),
        (Responses, json!({"status": "completed", "output": [], "usage": at_cap}), Truncated, ""),
        (Anthropic, stopped("refusal"), Refused, "yes"),
        (Anthropic, stopped("max_tokens"), Truncated, "yes"),
        (Anthropic, stopped("model_context_window_exceeded"), Truncated, "yes"),
        (Anthropic, stopped("schema_enforcement_failed"), Complete, ""),
        (Gemini, json!({"promptFeedback": {"blockReason": "OTHER"}}), Refused, ""),
        (Gemini, finished("SAFETY"), Refused, ""),
        (Gemini, finished("OTHER"), Refused, ""),
        (Responses, json!({"status": "failed", "error": {"code": "bio_policy"}}), Refused, ""),
        (Gemini, finished("MAX_TOKENS"), Truncated, ""),
        (Gemini, finished("MALFORMED_FUNCTION_CALL"), Complete, ""),
    ] {
        let reply = read(api, 200, body.clone()).await.unwrap();
        assert_eq!((reply.finish, reply.text.as_str()), (finish, text), "{body}");
    }
}

#[tokio::test]
async fn tells_each_apis_faults_apart() {
    use Fault::*;
    let code = |code| json!({"error": {"code": code}});
    let kind = |kind| json!({"type": "error", "error": {"type": kind}});
    let detail = |detail: Value| json!({"error": {"details": [detail]}});
    let quota = |id| detail(json!({"violations": [{"quotaId": id}]}));
    let spent = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    for (api, status, body, fault) in [
        (Responses, 200, json!({}), Transient),
        (Responses, 200, json!({"status": "queued", "output": []}), Transient),
        (Responses, 200, code("server_error"), Transient),
        (Responses, 200, code("rate_limit_exceeded"), RateLimited),
        (Responses, 400, code("context_length_exceeded"), Rejected),
        (Responses, 401, code("invalid_api_key"), Fatal),
        (Responses, 404, code("model_not_found"), Fatal),
        (Responses, 429, code("insufficient_quota"), Fatal),
        (Anthropic, 200, json!({"content": []}), Transient),
        (Anthropic, 200, kind("overloaded_error"), Transient),
        (Anthropic, 529, kind("overloaded_error"), Transient),
        (Anthropic, 429, kind("rate_limit_error"), RateLimited),
        (Anthropic, 413, kind("request_too_large"), Rejected),
        (Anthropic, 401, kind("authentication_error"), Fatal),
        (Anthropic, 404, kind("not_found_error"), Fatal),
        (Anthropic, 429, json!({"error": spent}), Fatal),
        (Gemini, 200, json!({"candidates": []}), Transient),
        (Gemini, 200, json!({"candidates": [{"content": {"parts": [{"text": "ye"}]}}]}), Transient),
        (
            Anthropic,
            200,
            json!({"stop_reason": null, "content": [{"type": "text", "text": "ye"}]}),
            Transient,
        ),
        (Responses, 200, code("invalid_prompt"), Rejected),
        (Gemini, 503, json!({"error": {"status": "UNAVAILABLE"}}), Transient),
        (Gemini, 429, quota("RequestsPerMinute"), RateLimited),
        (Gemini, 400, json!({"error": {"status": "INVALID_ARGUMENT"}}), Rejected),
        (Gemini, 400, detail(json!({"reason": "API_KEY_INVALID"})), Fatal),
        (Gemini, 404, json!({"error": {"status": "NOT_FOUND"}}), Fatal),
        (Gemini, 429, quota("RequestsPerDay"), Fatal),
    ] {
        assert_eq!(
            read(api, status, body.clone()).await.unwrap_err().kind,
            fault,
            "{api:?} {body}"
        );
    }
}
