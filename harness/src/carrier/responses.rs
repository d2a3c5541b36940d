//! OpenAI's Responses API.

use super::http::{
    Dialect, Endpoint, FailedResponse, Hosted, ReadVariable, count, fields, name_in, of_type,
};
use super::openai::{OPENAI, cache_key, is_strict, parts, tool_call};
use crate::error::Result;
use crate::role::{
    Attachment, Finish, Message, NamedCarrier, Reply, Request, Speaker, Tool, Usage,
};
use serde_json::{Map, Value, json};

#[derive(Default)]
pub struct Responses {
    parameters: Map<String, Value>,
    host: String,
    max_tokens: Option<u32>,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    let parameters = fields([
        ("model", json!(spec.model)),
        ("temperature", json!(spec.temperature)),
        ("top_p", json!(spec.top_p)),
        ("max_output_tokens", json!(spec.max_tokens)),
        // Otherwise the provider keeps every task and reply.
        ("store", json!(false)),
    ]);
    let endpoint = Endpoint::open(carrier, &OPENAI, "/responses", environment)?;
    let host = endpoint.host().to_owned();
    Ok(Hosted::new(endpoint, Responses { parameters, host, max_tokens: spec.max_tokens }))
}

impl Dialect for Responses {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let format = |schema| {
            let strict = is_strict(schema);
            json!({"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": strict}})
        };
        let mut body = self.parameters.clone();
        body.extend(fields([
            ("instructions", json!(request.system)),
            ("input", request.messages.iter().flat_map(input_items).collect()),
            ("tools", request.tools.iter().map(function).collect()),
            ("text", json!(request.schema.as_ref().map(format))),
            ("prompt_cache_key", json!(cache_key(&self.host, request))),
        ]));
        body
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let output = &body["output"];
        let answers = || of_type(output, "message").filter(|it| it["phase"] != "commentary");
        let texts = answers().flat_map(|message| of_type(&message["content"], "output_text"));
        let text: String = texts.filter_map(|part| part["text"].as_str()).collect();
        let refusal: String = answers().map(|it| parts(&it["content"], "refusal")).collect();
        let tool_calls: Vec<_> = of_type(output, "function_call").filter_map(tool_call).collect();
        let usage = usage(&body["usage"]);
        // Ollama and llama.cpp say `completed` of a reply that the cap cut off.
        let is_at_cap = usage.zip(self.max_tokens).is_some_and(|(it, cap)| it.output >= cap.into());

        let finish = match (body["status"].as_str(), body["incomplete_details"]["reason"].as_str())
        {
            (Some("incomplete"), Some("content_filter")) => Finish::Refused,
            (Some("completed" | "incomplete") | None, _) if !refusal.is_empty() => Finish::Refused,
            (Some("incomplete"), _) => Finish::Truncated,
            (Some("completed"), _) if !output.is_array() => {
                return Err(FailedResponse::Lacks("output"));
            }
            (None, _) if text.is_empty() && tool_calls.is_empty() => {
                return Err(FailedResponse::Lacks("output"));
            }
            (Some("completed") | None, _) if is_at_cap => Finish::Truncated,
            (Some("completed") | None, _) => Finish::Complete,
            (Some("queued"), _) => return Err(FailedResponse::Lacks("output: it is queued")),
            (Some(status), _) => {
                return Err(FailedResponse::Broken(json!(format!("its status is {status}"))));
            }
        };
        let text = if refusal.is_empty() { text } else { refusal };
        Ok(Reply {
            text,
            tool_calls,
            finish,
            model: name_in(&body["model"]),
            usage,
            ..Reply::default()
        })
    }
}

/// A call has no `id`, which would name an item that the provider stored, and ask for its reasoning.
fn input_items(turn: &Message) -> Vec<Value> {
    if turn.role == Speaker::Tool {
        let (id, output) = (&turn.tool_call_id, &turn.content);
        return vec![json!({"type": "function_call_output", "call_id": id, "output": output})];
    }
    let has_text = turn.is_text() || !turn.content.is_empty();
    let text = has_text
        .then(|| json!({"role": turn.role, "content": turn.content_as("input_text", attachment)}));
    let calls = turn.tool_calls.iter().map(|it| {
        json!({"type": "function_call", "call_id": it.id, "name": it.name, "arguments": it.arguments_text()})
    });
    text.into_iter().chain(calls).collect()
}

fn attachment(it: &Attachment) -> Value {
    match it.is_image() {
        true => json!({"type": "input_image", "image_url": it.data_url(), "detail": "auto"}),
        false => {
            json!({"type": "input_file", "filename": Attachment::PDF_NAME, "file_data": it.data_url()})
        }
    }
}

fn function(tool: &Tool) -> Value {
    Value::Object(fields([
        ("type", json!("function")),
        ("name", json!(tool.name)),
        ("description", json!(tool.description)),
        ("parameters", tool.schema()),
        // As in Chat Completions. Here the default is strict, which makes every parameter required.
        ("strict", json!(false)),
    ]))
}

fn usage(usage: &Value) -> Option<Usage> {
    let cache = &usage["input_tokens_details"];
    Some(Usage {
        input: usage["input_tokens"].as_u64()?,
        output: count(&usage["output_tokens"]),
        cached: count(&cache["cached_tokens"]),
        cache_write: count(&cache["cache_write_tokens"]),
    })
}
