//! One model call of any API as a line of a trace, in the shape of Chat Completions.

use crate::carrier::items;
use crate::carrier::through::{AnsweredCall, ModelApi, sent_prompt, text_of};
use crate::role::Finish;
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};

/// Each parameter, and where the APIs have it.
const PARAMETERS: [(&str, &[&str]); 4] = [
    ("temperature", &["/temperature", "/generationConfig/temperature"]),
    ("top_p", &["/top_p", "/generationConfig/topP"]),
    (
        "max_tokens",
        &[
            "/max_tokens",
            "/max_completion_tokens",
            "/max_output_tokens",
            "/generationConfig/maxOutputTokens",
        ],
    ),
    ("seed", &["/seed", "/generationConfig/seed"]),
];
const SCHEMAS: [&str; 5] = [
    "/response_format/json_schema/schema",
    "/text/format/schema",
    "/output_config/format/schema",
    "/generationConfig/responseJsonSchema",
    "/generationConfig/responseSchema",
];

#[derive(Default)]
pub struct Transcriber {
    /// The Responses API can keep a conversation on the server. By each response's id, its turns so far.
    conversations: HashMap<String, Vec<Value>>,
    /// Its output items by their ids, which a later request may give in their place.
    items: HashMap<String, Value>,
}

impl Transcriber {
    /// `None` for a prompt that a filter refused, which has no reply to write.
    pub fn line(&mut self, call: &AnsweredCall) -> Option<Value> {
        let AnsweredCall { api, request, response, reply } = *call;
        if reply.finish == Finish::Refused && reply.text.is_empty() {
            return None;
        }
        let sent = sent_prompt(api, request);
        let mut turns = match api {
            ModelApi::Chat => chat(request, response),
            ModelApi::Responses => self.responses(request, response),
            ModelApi::Anthropic => anthropic(request, response),
            ModelApi::Gemini => gemini(request, response),
        };
        turns.retain(|turn| turn["role"] != "system" && turn["role"] != "developer");
        if !sent.system.is_empty() {
            turns.insert(0, json!({"role": "system", "content": sent.system}));
        }
        let mut line = json!({"api": api.name(), "model": sent.model, "messages": turns});
        if !sent.tools.is_empty() {
            line["tools"] =
                sent.tools.iter().map(|it| json!({"type": "function", "function": it})).collect();
        }
        let find = |paths: &[&str]| {
            paths.iter().filter_map(|it| request.pointer(it)).find(|it| !it.is_null())
        };
        for (name, paths) in PARAMETERS {
            if let Some(value) = find(paths) {
                line[name] = value.clone();
            }
        }
        if let Some(schema) = find(&SCHEMAS) {
            line["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
        }
        if let Some(usage) = reply.usage {
            line["usage"] =
                json!({"prompt_tokens": usage.input, "completion_tokens": usage.output});
        }
        Some(line)
    }

    fn responses(&mut self, request: &Value, response: &Value) -> Vec<Value> {
        let previous = request["previous_response_id"].as_str();
        let mut turns =
            previous.and_then(|id| self.conversations.get(id)).cloned().unwrap_or_default();
        turns
            .extend(request["input"].as_str().map(|text| json!({"role": "user", "content": text})));
        let referred = |item: &Value| {
            item["id"]
                .as_str()
                .filter(|_| item["type"] == "item_reference")
                .and_then(|id| self.items.get(id))
        };
        add_items(&mut turns, items(&request["input"]).map(|item| referred(item).unwrap_or(item)));
        turns.push(assistant(Value::Null, Vec::new()));
        add_items(&mut turns, items(&response["output"]));
        if request["store"] != false {
            let by_id = |item: &Value| Some((item["id"].as_str()?.to_owned(), item.clone()));
            self.items.extend(items(&response["output"]).filter_map(by_id));
            self.conversations
                .extend(response["id"].as_str().map(|id| (id.to_owned(), turns.clone())));
        }
        turns
    }
}

/// Text as one string. Parts that are not text, such as images, stay as they were sent.
fn content(parts: &Value) -> Value {
    match items(parts).all(|part| part["text"].is_string()) {
        true => text_of(parts).into(),
        false => {
            let part = |it: &Value| {
                it["text"].as_str().map_or(it.clone(), |text| json!({"type": "text", "text": text}))
            };
            items(parts).map(part).collect()
        }
    }
}

fn assistant(content: Value, calls: Vec<Value>) -> Value {
    let mut turn =
        json!({"role": "assistant", "content": content.as_str().filter(|text| !text.is_empty())});
    if !calls.is_empty() {
        turn["tool_calls"] = calls.into();
    }
    turn
}

fn tool_call(id: &Value, name: &Value, arguments: &Value) -> Value {
    let arguments = match arguments {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::String(_) | Value::Null => "{}".into(),
        object => object.to_string(),
    };
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn tool_result(id: &Value, content: Value) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn chat(request: &Value, response: &Value) -> Vec<Value> {
    let message = &response["choices"][0]["message"];
    let call = |it: &Value| {
        let mut call = tool_call(&it["id"], &it["function"]["name"], &it["function"]["arguments"]);
        if it["extra_content"].is_object() {
            call["extra_content"] = it["extra_content"].clone();
        }
        call
    };
    let text = text_of(&message["content"]) + &text_of(&message["refusal"]);
    let reply = assistant(text.into(), items(&message["tool_calls"]).map(call).collect());
    items(&request["messages"]).cloned().chain([reply]).collect()
}

/// One reply's text and calls are items of their own, and become one turn.
fn add_items<'a>(turns: &mut Vec<Value>, added: impl Iterator<Item = &'a Value>) {
    for item in added {
        let is_call = item["type"] == "function_call";
        if item["type"] == "function_call_output" {
            turns.push(tool_result(&item["call_id"], content(&item["output"])));
        } else if is_call || item["role"] == "assistant" {
            let last = turns.pop_if(|last| last["role"] == "assistant").unwrap_or_default();
            let call =
                is_call.then(|| tool_call(&item["call_id"], &item["name"], &item["arguments"]));
            let text = text_of(&last["content"]) + &text_of(&item["content"]);
            turns.push(assistant(
                text.into(),
                items(&last["tool_calls"]).cloned().chain(call).collect(),
            ));
        } else if item["role"].is_string() {
            turns.push(json!({"role": item["role"], "content": content(&item["content"])}));
        }
    }
}

fn anthropic(request: &Value, response: &Value) -> Vec<Value> {
    let reply = json!({"role": "assistant", "content": response["content"]});
    let mut turns = Vec::new();
    for turn in items(&request["messages"]).chain([&reply]) {
        let blocks = &turn["content"];
        if turn["role"] == "assistant" {
            let calls = items(blocks).filter(|block| block["type"] == "tool_use");
            let calls = calls.map(|it| tool_call(&it["id"], &it["name"], &it["input"]));
            turns.push(assistant(text_of(blocks).into(), calls.collect()));
            continue;
        }
        let (results, rest): (Vec<_>, Vec<_>) =
            items(blocks).cloned().partition(|it| it["type"] == "tool_result");
        turns.extend(
            results.iter().map(|it| tool_result(&it["tool_use_id"], content(&it["content"]))),
        );
        if blocks.is_string() || !rest.is_empty() {
            let said = if blocks.is_string() { blocks.clone() } else { content(&rest.into()) };
            turns.push(json!({"role": turn["role"], "content": said}));
        }
    }
    turns
}

fn gemini(request: &Value, response: &Value) -> Vec<Value> {
    let reply = json!({"role": "model", "parts": response["candidates"][0]["content"]["parts"]});
    // Its calls need have no id, and results follow in the order of the calls.
    let (mut turns, mut unanswered, mut count) = (Vec::new(), VecDeque::new(), 0);
    for turn in items(&request["contents"]).chain([&reply]) {
        let (mut calls, mut rest) = (Vec::new(), Vec::new());
        for part in items(&turn["parts"]) {
            let field = |names: [&str; 2]| names.into_iter().find_map(|name| part.get(name));
            if let Some(called) = field(["functionCall", "function_call"]) {
                count += 1;
                let id =
                    called.get("id").cloned().unwrap_or_else(|| format!("call_{count}").into());
                let mut call = tool_call(&id, &called["name"], &called["args"]);
                if let Some(signature) = field(["thoughtSignature", "thought_signature"]) {
                    call["extra_content"] = json!({"google": {"thought_signature": signature}});
                }
                unanswered.push_back(id);
                calls.push(call);
            } else if let Some(result) = field(["functionResponse", "function_response"]) {
                let in_order = unanswered.pop_front().unwrap_or_default();
                turns.push(tool_result(
                    result.get("id").unwrap_or(&in_order),
                    result["response"].to_string().into(),
                ));
            } else {
                rest.push(part.clone());
            }
        }
        if turn["role"] == "model" {
            turns.push(assistant(text_of(&rest.into()).into(), calls));
        } else if !rest.is_empty() {
            turns.push(json!({"role": "user", "content": content(&rest.into())}));
        }
    }
    turns
}
