//! Amazon Bedrock's Converse API, which has one shape for all its models.

use super::{CLOUD, at, has_key, identity, setting};
use crate::carrier::http::{
    Dialect, Endpoint, FailedResponse, Hosted, ReadVariable, arguments, count, fields, items,
    name_in,
};
use crate::error::Result;
use crate::role::{
    Attachment, Finish, Message, NamedCarrier, Reply, Request, Speaker, Tool, ToolCall, Usage,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

const KEY_VARIABLE: &str = "AWS_BEARER_TOKEN_BEDROCK";
/// A model's id may be an ARN, and is one segment of the path all the same.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

struct Converse {
    inference: Map<String, Value>,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    let variables = ["AWS_REGION", "AWS_DEFAULT_REGION"];
    let region = setting(carrier, ("region", &spec.region), &variables, environment)?;
    let mut carrier = at(carrier, format!("https://bedrock-runtime.{region}.amazonaws.com"));
    if !has_key(&carrier) && environment(KEY_VARIABLE).is_some_and(|it| !it.trim().is_empty()) {
        carrier.connection.api_key_env = Some(KEY_VARIABLE.into());
    }
    let path = format!("/model/{}/converse", utf8_percent_encode(&spec.model, RESERVED));
    let mut endpoint = Endpoint::open(&carrier, &CLOUD, &path, environment)?;
    if !has_key(&carrier) {
        endpoint.sign_with(identity::aws(&region)?);
    }
    let inference = fields([
        ("maxTokens", json!(spec.max_tokens)),
        ("temperature", json!(spec.temperature)),
        ("topP", json!(spec.top_p)),
    ]);
    Ok(Hosted::new(endpoint, Converse { inference }))
}

impl Dialect for Converse {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let system = (!request.system.is_empty()).then(|| json!([{"text": request.system}]));
        let tools: Value = request.tools.iter().map(tool).collect();
        let format = |schema: &Value| {
            let structure = json!({"jsonSchema": {"name": "reply", "schema": schema.to_string()}});
            json!({"textFormat": {"type": "json_schema", "structure": structure}})
        };
        fields([
            ("system", json!(system)),
            ("messages", turns(&request.messages)),
            ("inferenceConfig", self.inference.clone().into()),
            ("toolConfig", fields([("tools", tools)]).into()),
            ("outputConfig", json!(request.schema.as_ref().map(format))),
        ])
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let blocks = || items(&body["output"]["message"]["content"]);
        let mut reply = Reply {
            text: blocks().filter_map(|block| block["text"].as_str()).collect(),
            tool_calls: blocks().filter_map(|block| tool_call(&block["toolUse"])).collect(),
            usage: usage(&body["usage"]),
            ..Reply::default()
        };
        match body["stopReason"].as_str() {
            Some("guardrail_intervened" | "content_filtered") => reply.finish = Finish::Refused,
            Some("max_tokens" | "model_context_window_exceeded") => {
                reply.finish = Finish::Truncated;
            }
            // The output is void. Asking again would hide how often a role ends this way.
            Some("malformed_model_output" | "malformed_tool_use") => {
                (reply.text, reply.tool_calls) = Default::default();
            }
            Some(_) => {}
            None if reply.is_empty() => return Err(FailedResponse::Lacks("output")),
            None => return Err(FailedResponse::Unended(reply.into())),
        }
        Ok(reply)
    }
}

/// The user and the assistant must take turns, and a tool's result is the user's.
fn turns(messages: &[Message]) -> Value {
    let role = |it: &Message| if it.role == Speaker::Assistant { "assistant" } else { "user" };
    let mut attached = 0;
    let turn = |group: &[Message]| {
        let content: Value = group.iter().flat_map(|it| blocks(it, &mut attached)).collect();
        json!({"role": role(&group[0]), "content": content})
    };
    messages.chunk_by(|a, b| role(a) == role(b)).map(turn).collect()
}

/// `attached` counts the request's attachments, since no two documents may share a name.
fn blocks(message: &Message, attached: &mut usize) -> Vec<Value> {
    if message.role == Speaker::Tool {
        let content = [json!({"text": message.content})];
        let mut result = json!({"toolUseId": message.tool_call_id, "content": content});
        // Only some models take a status.
        if message.is_error {
            result["status"] = "error".into();
        }
        return vec![json!({"toolResult": result})];
    }
    let attachments = message.attachments.iter().map(|it: &Attachment| {
        *attached += 1;
        let source = json!({"bytes": it.base64()});
        match it.media_type().strip_prefix("image/") {
            Some(format) => json!({"image": {"format": format, "source": source}}),
            None => {
                let name = format!("document {attached}");
                json!({"document": {"format": "pdf", "name": name, "source": source}})
            }
        }
    });
    // A block of white space is refused.
    let text = (!message.content.trim().is_empty()).then(|| json!({"text": message.content}));
    let calls = message.tool_calls.iter().map(|it| {
        json!({"toolUse": {"toolUseId": it.id, "name": it.name, "input": it.arguments_object()}})
    });
    attachments.chain(text).chain(calls).collect()
}

fn tool(tool: &Tool) -> Value {
    let specification = fields([
        ("name", json!(tool.name)),
        ("description", json!(tool.description)),
        ("inputSchema", json!({"json": tool.schema()})),
    ]);
    json!({"toolSpec": specification})
}

fn tool_call(call: &Value) -> Option<ToolCall> {
    Some(ToolCall { name: name_in(&call["name"])?, arguments: arguments(&call["input"]) })
}

fn usage(usage: &Value) -> Option<Usage> {
    let cached = count(&usage["cacheReadInputTokens"]);
    let cache_write = count(&usage["cacheWriteInputTokens"]);
    // `inputTokens` leaves out both cache counts.
    let input = usage["inputTokens"].as_u64()?.saturating_add(cached).saturating_add(cache_write);
    Some(Usage { input, output: count(&usage["outputTokens"]), cached, cache_write })
}
