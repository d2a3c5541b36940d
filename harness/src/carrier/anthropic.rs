//! Anthropic's Messages API.

use super::http::{
    Dialect, Endpoint, FailedResponse, Hosted, Provider, ReadVariable, arguments, count, fields,
    name_in, of_type, shared_bytes,
};
use crate::error::Result;
use crate::role::{
    Attachment, CarrierSpec, Finish, Message, NamedCarrier, Reply, Request, Speaker, Tool,
    ToolCall, Usage, hash,
};
use serde_json::{Map, Value, json};

pub const ANTHROPIC: Provider = Provider {
    base_url: "https://api.anthropic.com/v1",
    key_env: "ANTHROPIC_API_KEY",
    key_header: "x-api-key",
    key_prefix: "",
    // The later version, 2026-10-21, refuses `temperature` and `top_p` on every model.
    headers: &[("anthropic-version", "2023-06-01")],
};

/// The API requires a cap, and thinking counts against it. No fingerprint holds this default, so it cannot change.
const MAX_TOKENS: u32 = 16_000;
/// No model caches fewer than 512 tokens.
const CACHEABLE_BYTES: usize = 1024;

#[derive(Default)]
pub struct Messages {
    parameters: Map<String, Value>,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    let endpoint = Endpoint::open(carrier, &ANTHROPIC, "/messages", environment)?;
    Ok(Hosted::new(endpoint, Messages::new(spec, ("model", &spec.model))))
}

impl Messages {
    /// `first` opens each request: the model, or where the URL names that, the API's version.
    pub fn new(spec: &CarrierSpec, first: (&str, &str)) -> Self {
        let parameters = fields([
            (first.0, json!(first.1)),
            ("max_tokens", json!(spec.max_tokens.unwrap_or(MAX_TOKENS))),
            ("temperature", json!(spec.temperature)),
            ("top_p", json!(spec.top_p)),
        ]);
        Messages { parameters }
    }
}

impl Dialect for Messages {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let (shared, own) = request.messages.split_at(request.shared_messages);
        let (mut system, mut messages) = (json!(request.system), turns(shared));
        if shared_bytes(request) >= CACHEABLE_BYTES {
            let last_shared = match messages.last_mut() {
                Some(last) => &mut last["content"],
                None => &mut system,
            };
            let mark = json!({"type": "ephemeral"});
            *last_shared = json!([{"type": "text", "text": last_shared, "cache_control": mark}]);
        }
        messages.extend(turns(own));
        let format = |schema| json!({"format": {"type": "json_schema", "schema": schema}});
        let mut body = self.parameters.clone();
        body.extend(fields([
            ("system", system),
            ("messages", messages.into()),
            ("tools", request.tools.iter().map(tool).collect()),
            ("output_config", json!(request.schema.as_ref().map(format))),
        ]));
        body
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let content = &body["content"];
        let mut reply = Reply {
            text: of_type(content, "text").filter_map(|block| block["text"].as_str()).collect(),
            tool_calls: of_type(content, "tool_use").filter_map(tool_call).collect(),
            finish: Finish::Complete,
            model: name_in(&body["model"]),
            usage: usage(&body["usage"]),
            ..Reply::default()
        };
        match body["stop_reason"].as_str() {
            Some("refusal") => reply.finish = Finish::Refused,
            Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
                reply.finish = Finish::Truncated;
            }
            // The output is void. Asking again would hide how often a role ends this way.
            Some("schema_enforcement_failed") => {
                (reply.text, reply.tool_calls) = Default::default()
            }
            None if reply.text.is_empty() && reply.tool_calls.is_empty() => {
                return Err(FailedResponse::Lacks("content"));
            }
            None if body.get("stop_reason").is_some() => {
                return Err(FailedResponse::Unended(reply.into()));
            }
            _ => {}
        }
        Ok(reply)
    }
}

/// All the results of one turn's calls are one turn of the user's.
fn turns(messages: &[Message]) -> Vec<Value> {
    let result = |it: &Message| {
        let mut block = json!({"type": "tool_result", "tool_use_id": id(&it.tool_call_id), "content": it.content});
        if it.is_error {
            block["is_error"] = true.into();
        }
        block
    };
    let turn = |group: &[Message]| match &group[0] {
        it if it.is_text() => {
            json!({"role": it.role, "content": it.content_as("text", attachment)})
        }
        it if it.role == Speaker::Tool => {
            json!({"role": "user", "content": group.iter().map(result).collect::<Value>()})
        }
        it => {
            // A block of white space is refused.
            let text = (!it.content.trim().is_empty())
                .then(|| json!({"type": "text", "text": it.content}));
            let calls = it.tool_calls.iter().map(|call| {
                json!({"type": "tool_use", "id": id(&call.id), "name": call.name, "input": call.arguments_object()})
            });
            json!({"role": "assistant", "content": text.into_iter().chain(calls).collect::<Value>()})
        }
    };
    messages.chunk_by(|a, b| a.role == Speaker::Tool && b.role == Speaker::Tool).map(turn).collect()
}

fn attachment(it: &Attachment) -> Value {
    let source = json!({"type": "base64", "media_type": it.media_type(), "data": it.base64()});
    json!({"type": if it.is_image() { "image" } else { "document" }, "source": source})
}

/// Only letters, digits, `_` and `-` are taken, and other providers write `functions.search:0`.
fn id(written: &str) -> String {
    let is_taken = written.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_taken { written.into() } else { hash::short(&written) }
}

fn tool(tool: &Tool) -> Value {
    Value::Object(fields([
        ("name", json!(tool.name)),
        ("description", json!(tool.description)),
        ("input_schema", tool.schema()),
    ]))
}

fn tool_call(block: &Value) -> Option<ToolCall> {
    Some(ToolCall { name: name_in(&block["name"])?, arguments: arguments(&block["input"]) })
}

fn usage(usage: &Value) -> Option<Usage> {
    let cached = count(&usage["cache_read_input_tokens"]);
    let cache_write = count(&usage["cache_creation_input_tokens"]);
    // `input_tokens` leaves out both cache counts.
    let input = usage["input_tokens"].as_u64()?.saturating_add(cached).saturating_add(cache_write);
    Some(Usage { input, output: count(&usage["output_tokens"]), cached, cache_write })
}
