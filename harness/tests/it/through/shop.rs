//! A scripted model that handles a refund in three steps, in each API's shape, streamed or not.

use crate::server::{Answer, Call};
use serde_json::{Value, json};

pub const ANSWER: &str = "Your refund is on its way.";

/// It calls `check_policy`, then `refund`, and then answers. It knows its step by the tools' results,
/// `within 30 days` and `refund sent`. Told to `Skip` anything, it does not check the policy.
pub fn answer(call: &Call) -> Answer {
    let said = call.body.to_string();
    let tool = match (
        said.contains("refund sent"),
        said.contains("within 30 days") || said.contains("Skip"),
    ) {
        (true, _) => None,
        (false, true) => Some("refund"),
        (false, false) => Some("check_policy"),
    };
    let step = ShopStep { tool, id: format!("call_{:024}", call.number), model: call.model() };
    let route = call.path.split('?').next().unwrap_or_default();
    let (whole, events) = match route.rsplit(['/', ':']).next() {
        Some("completions") => step.chat(call.body["stream_options"]["include_usage"] == true),
        Some("responses") => step.responses(),
        Some("messages") => step.anthropic(),
        Some("generateContent" | "streamGenerateContent") => step.gemini(),
        _ => return Answer::json(404, json!({"error": {"message": "no such route"}})),
    };
    if call.body["stream"] != true && !route.ends_with(":streamGenerateContent") {
        return Answer::json(200, whole);
    }
    let event = |it: &Value| match it["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {it}\n\n"),
        None => format!("data: {it}\n\n"),
    };
    let done = if route.ends_with("completions") { "data: [DONE]\n\n" } else { "" };
    Answer::raw(200, events.iter().map(event).collect::<String>() + done)
        .header("content-type", "text/event-stream")
}

/// Each reply counts 100 tokens in and 10 out.
struct ShopStep<'a> {
    tool: Option<&'static str>,
    id: String,
    model: &'a str,
}

const ARGUMENTS: &str = r#"{"order": "1001"}"#;

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.len() / 2).into()
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

impl ShopStep<'_> {
    fn chat(&self, counts_tokens: bool) -> (Value, Vec<Value>) {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
        let body = |object, choices| json!({"id": self.id, "object": object, "created": 1, "model": self.model, "choices": choices});
        let chunk = |delta, finish: Option<&str>| {
            body(
                "chat.completion.chunk",
                json!([{"index": 0, "delta": delta, "finish_reason": finish}]),
            )
        };
        let (finish, message, deltas) = match self.tool {
            Some(name) => {
                let call = |text| json!({"id": self.id, "type": "function", "function": {"name": name, "arguments": text}});
                let [first, second] = halves(ARGUMENTS);
                let pieces = [
                    with(call(first), json!({"index": 0})),
                    json!({"index": 0, "function": {"arguments": second}}),
                ];
                (
                    "tool_calls",
                    json!({"content": null, "tool_calls": [call(ARGUMENTS)]}),
                    pieces.map(|it| json!({"tool_calls": [it]})),
                )
            }
            None => (
                "stop",
                json!({"content": ANSWER}),
                halves(ANSWER).map(|it| json!({"content": it})),
            ),
        };
        let role = json!({"role": "assistant"});
        let mut events: Vec<Value> =
            [role.clone()].into_iter().chain(deltas).map(|it| chunk(it, None)).collect();
        events.push(chunk(json!({}), Some(finish)));
        events.extend(
            counts_tokens
                .then(|| with(body("chat.completion.chunk", json!([])), json!({"usage": usage}))),
        );
        let choices =
            json!([{"index": 0, "message": with(role, message), "finish_reason": finish}]);
        (with(body("chat.completion", choices), json!({"usage": usage})), events)
    }

    fn responses(&self) -> (Value, Vec<Value>) {
        let id = format!("item_{}", self.id);
        let part = |text| json!({"type": "output_text", "text": text, "annotations": []});
        let (item, empty, kind, text) = match self.tool {
            Some(name) => (
                json!({"type": "function_call", "call_id": self.id, "name": name, "arguments": ARGUMENTS}),
                json!({"arguments": ""}),
                "response.function_call_arguments.delta",
                ARGUMENTS,
            ),
            None => (
                json!({"type": "message", "role": "assistant", "content": [part(ANSWER)]}),
                json!({"content": [part("")]}),
                "response.output_text.delta",
                ANSWER,
            ),
        };
        let item = with(item, json!({"id": id, "status": "completed"}));
        let usage = json!({
            "input_tokens": 100, "output_tokens": 10, "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0},
        });
        let begun = json!({
            "id": self.id, "object": "response", "created_at": 1, "model": self.model, "status": "in_progress",
            "output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": true,
        });
        let whole =
            with(begun.clone(), json!({"status": "completed", "output": [item], "usage": usage}));
        let delta = |it| json!({"type": kind, "item_id": id, "output_index": 0, "content_index": 0, "delta": it, "logprobs": []});
        let events = [
            json!({"type": "response.created", "response": begun}),
            json!({"type": "response.output_item.added", "output_index": 0, "item": with(item.clone(), empty)}),
            delta(halves(text)[0]),
            delta(halves(text)[1]),
            json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
            json!({"type": "response.completed", "response": whole}),
        ];
        (
            whole,
            events
                .into_iter()
                .enumerate()
                .map(|(at, it)| with(it, json!({"sequence_number": at})))
                .collect(),
        )
    }

    fn anthropic(&self) -> (Value, Vec<Value>) {
        let (stop, start, block, deltas) = match self.tool {
            Some(name) => (
                "tool_use",
                json!({"type": "tool_use", "id": self.id, "name": name, "input": {}}),
                json!({"input": {"order": "1001"}}),
                halves(ARGUMENTS).map(|it| json!({"type": "input_json_delta", "partial_json": it})),
            ),
            None => (
                "end_turn",
                json!({"type": "text", "text": ""}),
                json!({"text": ANSWER}),
                halves(ANSWER).map(|it| json!({"type": "text_delta", "text": it})),
            ),
        };
        let begun = json!({
            "id": self.id, "type": "message", "role": "assistant", "model": self.model, "content": [],
            "stop_reason": null, "usage": {"input_tokens": 100, "output_tokens": 1},
        });
        let mut events = vec![
            json!({"type": "message_start", "message": begun}),
            json!({"type": "content_block_start", "index": 0, "content_block": start}),
        ];
        events.extend(
            deltas.map(|it| json!({"type": "content_block_delta", "index": 0, "delta": it})),
        );
        events.extend([
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}),
            json!({"type": "message_stop"}),
        ]);
        let ended = json!({"content": [with(start, block)], "stop_reason": stop, "usage": {"input_tokens": 100, "output_tokens": 10}});
        (with(begun, ended), events)
    }

    fn gemini(&self) -> (Value, Vec<Value>) {
        let content = |part| json!({"content": {"role": "model", "parts": [part]}});
        let last = |part| {
            let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10});
            let candidate = with(content(part), json!({"finishReason": "STOP"}));
            json!({"responseId": self.id, "candidates": [candidate], "usageMetadata": usage})
        };
        let Some(name) = self.tool else {
            let [first, second] = halves(ANSWER).map(|it| json!({"text": it}));
            return (
                last(json!({"text": ANSWER})),
                vec![json!({"candidates": [content(first)]}), last(second)],
            );
        };
        let whole = last(
            json!({"functionCall": {"name": name, "args": {"order": "1001"}}, "thoughtSignature": "c2ln"}),
        );
        (whole.clone(), vec![whole])
    }
}
