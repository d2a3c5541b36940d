//! A streamed reply, put together as the body that the same call would have got unstreamed.

use super::api::ModelApi;
use crate::carrier::http::items;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The whole reply, or else the error that the stream held. `None` where it ended too early.
pub fn assemble(api: ModelApi, bytes: &[u8]) -> Option<Value> {
    let StreamEvents { events, says_done } = StreamEvents::read(bytes);
    if let Some(error) = events.iter().find_map(error) {
        return Some(error);
    }
    match api {
        ModelApi::Chat => chat(&events, says_done),
        ModelApi::Responses => responses(&events),
        ModelApi::Anthropic => anthropic(&events),
        ModelApi::Gemini => gemini(&events),
    }
}

/// The error that a stream opens with, if it does.
pub fn opening_error(bytes: &[u8]) -> Option<Value> {
    StreamEvents::read(bytes).events.first().and_then(error)
}

#[derive(Default)]
struct StreamEvents {
    /// Each is an object.
    events: Vec<Value>,
    /// Whether it has OpenAI's `[DONE]`.
    says_done: bool,
}

impl StreamEvents {
    /// Reads server-sent events, or the JSON array that Gemini streams without `alt=sse`.
    fn read(bytes: &[u8]) -> StreamEvents {
        let text = String::from_utf8_lossy(bytes);
        let events = serde_json::from_str(&text).unwrap_or_default();
        let mut read = StreamEvents { events, says_done: false };
        let mut data = String::new();
        for line in text.trim_start_matches('\u{feff}').lines().chain([""]) {
            if let Some(part) = line.strip_prefix("data:") {
                data.extend([part, "\n"]);
            } else if line.is_empty() {
                read.says_done |= data.trim() == "[DONE]";
                read.events.extend(serde_json::from_str::<Value>(&data).ok());
                data.clear();
            }
        }
        read.events.retain(Value::is_object);
        read
    }
}

fn error(event: &Value) -> Option<Value> {
    match &event["error"] {
        Value::Object(_) | Value::String(_) => Some(event.clone()),
        _ if event["type"] == "error" => Some(json!({"error": event})),
        _ => event["choices"][0]["error"].is_object().then(|| event["choices"][0].clone()),
    }
}

/// Lays the members that hold something over those of `whole`, which is an object.
fn overlay(whole: &mut Value, part: &Value) {
    for (key, value) in part.as_object().into_iter().flatten() {
        if !value.is_null() && value != "" {
            whole[key] = value.clone();
        }
    }
}

fn append(text: &mut Value, more: &Value) {
    match (text, more) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (text, Value::String(_)) => *text = more.clone(),
        _ => {}
    }
}

/// Of several choices, only the first is read, as in a reply that is not streamed.
fn is_first(choice: &&Value) -> bool {
    choice["index"].as_u64().unwrap_or(0) == 0
}

fn chat(events: &[Value], says_done: bool) -> Option<Value> {
    let (mut body, mut choice) = (json!({}), json!({}));
    let mut message = json!({"role": "assistant"});
    let mut calls: Vec<Value> = Vec::new();
    for event in events {
        overlay(&mut body, event);
        let Some(part) = items(&event["choices"]).find(is_first) else { continue };
        overlay(&mut choice, part);
        let delta = &part["delta"];
        for field in ["content", "refusal"] {
            append(&mut message[field], &delta[field]);
        }
        let legacy =
            delta["function_call"].is_object().then(|| json!({"function": delta["function_call"]}));
        for piece in items(&delta["tool_calls"]).chain(&legacy) {
            add_to_calls(&mut calls, piece);
        }
    }
    if !choice["finish_reason"].is_string() {
        choice["finish_reason"] =
            (says_done && choice["delta"].is_object()).then_some("stop")?.into();
    }
    message["tool_calls"] = calls.into();
    choice["message"] = message;
    body["choices"] = json!([choice]);
    Some(body)
}

/// Some servers give every call the index 0, or none, and then a new id begins a new call.
fn add_to_calls(calls: &mut Vec<Value>, piece: &Value) {
    let id = piece["id"].as_str().filter(|id| !id.is_empty());
    let is_its = |call: &&mut Value| {
        (piece["index"].is_null() || call["index"] == piece["index"])
            && id.is_none_or(|id| call["id"] == id)
    };
    let Some(call) = calls.iter_mut().rfind(is_its) else {
        calls.extend(piece["function"].is_object().then(|| piece.clone()));
        return;
    };
    let function = &mut call["function"];
    if function["name"] != piece["function"]["name"] {
        append(&mut function["name"], &piece["function"]["name"]);
    }
    append(&mut function["arguments"], &piece["function"]["arguments"]);
}

fn responses(events: &[Value]) -> Option<Value> {
    let ends = ["response.completed", "response.incomplete", "response.failed"];
    let end = events.iter().rfind(|event| ends.iter().any(|end| event["type"] == *end))?;
    let mut body = end["response"].as_object()?.clone();
    // Some servers do not repeat the output at the end.
    if items(&end["response"]["output"]).next().is_none() {
        let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
        body.insert("output".into(), done.map(|event| event["item"].clone()).collect());
    }
    Some(body.into())
}

fn anthropic(events: &[Value]) -> Option<Value> {
    let (mut body, mut usage) = (json!({}), json!({}));
    let mut blocks: BTreeMap<u64, Value> = BTreeMap::new();
    for event in events {
        let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                overlay(&mut body, &event["message"]);
                overlay(&mut usage, &event["message"]["usage"]);
            }
            "content_block_start" => {
                overlay(blocks.entry(index).or_insert(json!({})), &event["content_block"])
            }
            "content_block_delta" => {
                let block = blocks.entry(index).or_insert(json!({}));
                append(&mut block["text"], &delta["text"]);
                // The input starts as an empty object, and comes as pieces of its text.
                append(&mut block["input"], &delta["partial_json"]);
            }
            "message_delta" => {
                overlay(&mut body, delta);
                overlay(&mut usage, &event["usage"]);
            }
            _ => {}
        }
    }
    body["content"] = blocks.into_values().collect();
    body["usage"] = usage;
    body["stop_reason"].is_string().then_some(body)
}

fn gemini(events: &[Value]) -> Option<Value> {
    let (mut body, mut candidate) = (json!({}), json!({}));
    let mut parts: Vec<Value> = Vec::new();
    for event in events {
        overlay(&mut body, event);
        let Some(piece) = items(&event["candidates"]).find(is_first) else { continue };
        overlay(&mut candidate, piece);
        for part in items(&piece["content"]["parts"]) {
            let goes_on = |last: &&mut Value| {
                last["text"].is_string()
                    && part["text"].is_string()
                    && last["thought"] == part["thought"]
            };
            match parts.last_mut().filter(goes_on) {
                Some(last) => append(&mut last["text"], &part["text"]),
                None => parts.extend(part.as_object().cloned().map(Value::Object)),
            }
        }
    }
    let has_ended =
        candidate["finishReason"].is_string() || body["promptFeedback"]["blockReason"].is_string();
    candidate["content"] = json!({"role": "model", "parts": parts});
    body["candidates"] = json!([candidate]);
    has_ended.then_some(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls_in(pieces: Value) -> Vec<(String, Value)> {
        let event = |piece| {
            format!("data:{}\r\n\r\n", json!({"choices": [{"delta": {"tool_calls": [piece]}}]}))
        };
        let text =
            format!(": ping\r\n\r\n{}data: [DONE]", items(&pieces).map(event).collect::<String>());
        let body = assemble(ModelApi::Chat, text.as_bytes()).unwrap();
        let reply = ModelApi::Chat.dialect().read(&body).ok().unwrap();
        reply.tool_calls.into_iter().map(|call| (call.name, call.arguments)).collect()
    }

    #[test]
    fn tool_calls_are_told_apart_by_their_index_or_else_their_id() {
        let expected = [("a".to_owned(), json!({"x": 1})), ("b".to_owned(), json!({}))];
        let interleaved = json!([
            {"index": 0, "id": "1", "function": {"name": "a", "arguments": "{\"x\""}},
            {"index": 1, "id": "2", "function": {"name": "b", "arguments": ""}},
            {"index": 0, "id": "", "function": {"name": "a", "arguments": ":1}"}},
        ]);
        let all_at_zero = json!([
            {"index": 0, "id": "1", "function": {"name": "a", "arguments": "{\"x\""}},
            {"function": {"arguments": ":1}"}},
            {"index": 0, "id": "2", "function": {"name": "b", "arguments": "{}"}},
        ]);
        assert_eq!(calls_in(interleaved), expected);
        assert_eq!(calls_in(all_at_zero), expected);
    }

    #[test]
    fn events_of_the_wrong_shape_are_no_reply() {
        let text = br#"data: 3

data: {"choices": [7, {"delta": 1}], "candidates": [{"content": {"parts": [1, "x"]}}], "type": "message_start", "message": 1}

data: {"choices": [{"delta": {"tool_calls": [1, {"function": 2}]}}], "type": "content_block_delta", "delta": []}

data: {"type": "response.completed", "response": "x"}"#;
        for api in [ModelApi::Chat, ModelApi::Responses, ModelApi::Anthropic, ModelApi::Gemini] {
            assert_eq!(assemble(api, text), None, "{api:?}");
        }
    }
}
