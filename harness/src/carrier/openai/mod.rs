//! Chat Completions, as OpenAI and every compatible server speak it.

#[cfg(test)]
mod tests;

use super::gemini;
use super::http::{
    Dialect, Endpoint, FailedResponse, Hosted, Provider, ReadVariable, arguments, count, fields,
    items, name_in, of_type, shared_bytes,
};
use crate::error::Result;
use crate::role::{Finish, Message, NamedCarrier, Reply, Request, Tool, ToolCall, Usage, hash};
use serde_json::{Map, Value, json};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const OPENAI: Provider = Provider {
    base_url: "https://api.openai.com/v1",
    key_env: "OPENAI_API_KEY",
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
};

/// OpenAI caches a prefix from 1,024 tokens.
const CACHEABLE_BYTES: usize = 2048;

#[derive(Default)]
pub struct ChatCompletions {
    parameters: Map<String, Value>,
    host: String,
    /// Only the models that bill for cache writes take a breakpoint, so a reply must show that first.
    bills_cache_writes: AtomicBool,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    let endpoint = Endpoint::open(carrier, &OPENAI, "/chat/completions", environment)?;
    let host = endpoint.host().to_owned();
    let parameters = fields([
        ("model", json!(spec.model)),
        ("temperature", json!(spec.temperature)),
        ("top_p", json!(spec.top_p)),
        (output_cap_field(&host), json!(spec.max_tokens)),
        ("seed", json!(spec.seed)),
    ]);
    Ok(Hosted::new(
        endpoint,
        ChatCompletions { parameters, host, bills_cache_writes: false.into() },
    ))
}

impl ChatCompletions {
    fn turn(&self, message: &Message) -> Value {
        let mut turn = message.as_chat();
        // Gemini needs its signatures back here too, and other servers may refuse the field.
        let model = self.parameters.get("model").and_then(Value::as_str);
        if model.is_some_and(|model| model.contains("gemini")) {
            for (at, signature) in gemini::signatures(message) {
                turn["tool_calls"][at]["extra_content"] =
                    json!({"google": {"thought_signature": signature}});
            }
        }
        turn
    }
}

impl Dialect for ChatCompletions {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let system = (!request.system.is_empty())
            .then(|| json!({"role": "system", "content": request.system}));
        let shared = usize::from(system.is_some()) + request.shared_messages;
        let turns = request.messages.iter().map(|turn| self.turn(turn));
        let mut messages: Vec<Value> = system.into_iter().chain(turns).collect();
        let cache_key = cache_key(&self.host, request);
        // Their own breakpoint follows the task, so no task would read what another wrote.
        if cache_key.is_some() && self.bills_cache_writes.load(Relaxed) {
            let last_shared = &mut messages[shared - 1]["content"];
            let mark = json!({"mode": "explicit"});
            *last_shared =
                json!([{"type": "text", "text": last_shared, "prompt_cache_breakpoint": mark}]);
        }
        let format = |schema| {
            let schema = json!({"name": "reply", "schema": schema, "strict": is_strict(schema)});
            json!({"type": "json_schema", "json_schema": schema})
        };
        let mut body = self.parameters.clone();
        body.insert("messages".into(), messages.into());
        body.extend(fields([
            ("tools", request.tools.iter().map(function).collect()),
            ("response_format", json!(request.schema.as_ref().map(format))),
            ("prompt_cache_key", json!(cache_key)),
        ]));
        body
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let reply = read_reply(body)?;
        let has_written = reply.usage.is_some_and(|usage| usage.cache_write > 0);
        self.bills_cache_writes.fetch_or(has_written, Relaxed);
        Ok(reply)
    }
}

/// Routes a role's calls to one prompt cache. Compatible servers may refuse the field.
pub fn cache_key(host: &str, request: &Request) -> Option<String> {
    (host == "api.openai.com" && shared_bytes(request) >= CACHEABLE_BYTES)
        .then(|| hash::of_bytes(&request.system).chars().take(32).collect())
}

/// OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`.
fn output_cap_field(host: &str) -> &'static str {
    let serves_openai = host.starts_with("bedrock-")
        || [".openai.com", ".azure.com"].iter().any(|domain| host.ends_with(domain));
    if serves_openai { "max_completion_tokens" } else { "max_tokens" }
}

fn function(tool: &Tool) -> Value {
    let function = fields([
        ("name", json!(tool.name)),
        ("description", json!(tool.description)),
        ("parameters", json!(tool.parameters)),
    ]);
    json!({"type": "function", "function": function})
}

/// Whether strict mode takes a schema: an object at the root, each object closed and with all its
/// properties required, and no keyword that strict mode lacks.
pub fn is_strict(schema: &Value) -> bool {
    is_object(schema) && schema.get("anyOf").is_none() && fits_strict_mode(schema)
}

fn is_object(schema: &Value) -> bool {
    schema["type"] == "object"
        || items(&schema["type"]).any(|it| it == "object")
        || schema["properties"].is_object()
}

fn fits_strict_mode(schema: &Value) -> bool {
    const LACKS: &str = "allOf oneOf not if then else dependentRequired dependentSchemas \
        patternProperties propertyNames unevaluatedProperties minProperties maxProperties \
        uniqueItems contains minContains maxContains unevaluatedItems";
    const FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";
    let members = |key: &'static str| schema[key].as_object().into_iter().flatten();
    let is_closed = schema["additionalProperties"] == false
        && members("properties").all(|(name, _)| items(&schema["required"]).any(|it| it == name));
    let named = ["properties", "$defs", "definitions"].into_iter().flat_map(members);
    let mut inner =
        named.map(|(_, it)| it).chain(items(&schema["anyOf"])).chain(schema.get("items"));
    (is_closed || !is_object(schema))
        && LACKS.split(' ').all(|keyword| schema.get(keyword).is_none())
        && schema["format"].as_str().is_none_or(|it| FORMATS.split(' ').any(|known| known == it))
        && (schema["type"] != "array" || schema["items"].is_object())
        && inner.all(fits_strict_mode)
}

fn read_reply(body: &Value) -> Result<Reply, FailedResponse> {
    let choice = body["choices"].get(0).ok_or(FailedResponse::Lacks("choices"))?;
    if choice["error"].is_object() {
        return Err(FailedResponse::Broken(choice.clone()));
    }
    // Gateways report what they do not know as `stop`, and keep the true reason aside.
    let reasons = [
        &choice["finish_reason"],
        &choice["native_finish_reason"],
        &choice["provider_specific_fields"]["native_finish_reason"],
    ];
    let ended = |by: &[&str]| {
        let mut reasons = reasons.iter().filter_map(|reason| reason.as_str());
        reasons.any(|reason| by.iter().any(|it| it.eq_ignore_ascii_case(reason)))
    };
    if ended(&["error", "abort", "insufficient_system_resource"]) {
        return Err(FailedResponse::Broken(json!("generation ended in an error")));
    }

    let message = &choice["message"];
    let text_of = |field: &str, kind| match &message[field] {
        Value::String(text) => text.clone(),
        _ => parts(&message["content"], kind),
    };
    let refusal = Some(text_of("refusal", "refusal")).filter(|refusal| !refusal.is_empty());
    let calls = items(&message["tool_calls"]);
    let functions = calls.map(|call| &call["function"]).chain([&message["function_call"]]);
    let tool_calls: Vec<ToolCall> = functions.filter_map(tool_call).collect();
    let finish =
        if refusal.is_some() || ended(&["content_filter", "refusal"]) || ended(&gemini::FILTERED) {
            Finish::Refused
        } else if ended(&["length", "model_length", "max_tokens", "model_context_window_exceeded"])
        {
            Finish::Truncated
        } else {
            Finish::Complete
        };
    let text = refusal.unwrap_or_else(|| text_of("content", "text"));
    // A model may stop with nothing to say, but then the server says that it stopped.
    let stopped = message.is_object() && reasons[0].is_string();
    if finish == Finish::Complete && text.is_empty() && tool_calls.is_empty() && !stopped {
        return Err(FailedResponse::Lacks("message"));
    }
    let model = name_in(&body["model"]);
    let reply =
        Reply { text, tool_calls, finish, model, usage: usage(&body["usage"]), ..Reply::default() };
    match choice.get("finish_reason") {
        Some(Value::Null) if finish == Finish::Complete => {
            Err(FailedResponse::Unended(reply.into()))
        }
        _ => Ok(reply),
    }
}

/// The parts of one kind in a list of content. Each holds its text under the kind's name.
pub fn parts(content: &Value, kind: &str) -> String {
    of_type(content, kind).filter_map(|part| part[kind].as_str()).collect()
}

pub fn tool_call(function: &Value) -> Option<ToolCall> {
    let name = name_in(&function["name"])?;
    Some(ToolCall { name, arguments: arguments(&function["arguments"]) })
}

fn usage(usage: &Value) -> Option<Usage> {
    let cache = &usage["prompt_tokens_details"];
    let input = usage["prompt_tokens"].as_u64()?;
    // Some compatible servers count reasoning in the total alone.
    let beyond_input = count(&usage["total_tokens"]).saturating_sub(input);
    Some(Usage {
        input,
        output: count(&usage["completion_tokens"]).max(beyond_input),
        cached: count(&cache["cached_tokens"]),
        cache_write: count(&cache["cache_write_tokens"]),
    })
}
