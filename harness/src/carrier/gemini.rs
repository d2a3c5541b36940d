//! Google's `generateContent` API.

use super::http::{
    Dialect, Endpoint, FailedResponse, Hosted, Provider, ReadVariable, arguments, count, fields,
    items, name_in,
};
use crate::error::Result;
use crate::role::{
    CarrierSpec, EarlierCall, Finish, Message, NamedCarrier, Reply, Request, Speaker, Tool,
    ToolCall, Usage,
};
use serde_json::{Map, Value, json};

pub const GOOGLE: Provider = Provider {
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    key_env: "GEMINI_API_KEY",
    key_header: "x-goog-api-key",
    key_prefix: "",
    headers: &[],
};

/// The finish reasons of a filter. Gateways pass them on.
pub const FILTERED: [&str; 11] = [
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "MODEL_ARMOR",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
];
/// The model wrote something unusable. Asking again would hide how often a role does that.
const MALFORMED: [&str; 4] = [
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "TOO_MANY_TOOL_CALLS",
];

#[derive(Default)]
pub struct GenerateContent {
    generation: Map<String, Value>,
}

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    // Google lists its models as `models/NAME`.
    let model = spec.model.strip_prefix("models/").unwrap_or(&spec.model);
    let path = format!("/models/{model}:generateContent");
    let endpoint = Endpoint::open(carrier, &GOOGLE, &path, environment)?;
    Ok(Hosted::new(endpoint, GenerateContent::new(spec)))
}

impl GenerateContent {
    pub fn new(spec: &CarrierSpec) -> Self {
        let generation = fields([
            ("temperature", json!(spec.temperature)),
            ("topP", json!(spec.top_p)),
            ("maxOutputTokens", json!(spec.max_tokens)),
            ("seed", json!(spec.seed)),
        ]);
        GenerateContent { generation }
    }
}

impl Dialect for GenerateContent {
    fn write(&self, request: &Request) -> Map<String, Value> {
        let system = json!({"parts": [{"text": request.system}]});
        let declarations: Value = request.tools.iter().map(declaration).collect();
        let tools = json!([{"functionDeclarations": declarations}]);
        let mut generation = self.generation.clone();
        if let Some(schema) = &request.schema {
            generation.insert("responseMimeType".into(), json!("application/json"));
            generation.insert("responseJsonSchema".into(), schema.clone());
        }
        fields([
            ("systemInstruction", json!((!request.system.is_empty()).then_some(system))),
            ("contents", contents(&request.messages)),
            ("tools", json!((!request.tools.is_empty()).then_some(tools))),
            ("generationConfig", Value::Object(generation)),
        ])
    }

    fn read(&self, body: &Value) -> Result<Reply, FailedResponse> {
        let candidate = &body["candidates"][0];
        let parts = || items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
        let mut reply = Reply {
            text: parts().filter_map(|part| part["text"].as_str()).collect(),
            tool_calls: parts().filter_map(|part| tool_call(&part["functionCall"])).collect(),
            finish: Finish::Complete,
            model: name_in(&body["modelVersion"]),
            usage: usage(&body["usageMetadata"]),
            ..Reply::default()
        };
        match candidate["finishReason"].as_str() {
            Some("STOP") => {}
            Some("MAX_TOKENS" | "CONTINUATION") => reply.finish = Finish::Truncated,
            // Google gives this for a block that it does not explain.
            Some("OTHER") => reply.finish = Finish::Refused,
            Some(reason) if FILTERED.contains(&reason) => reply.finish = Finish::Refused,
            Some(reason) if MALFORMED.contains(&reason) => {
                (reply.text, reply.tool_calls) = Default::default();
            }
            Some(reason) => {
                return Err(FailedResponse::Broken(json!(format!("it ended with {reason}"))));
            }
            None if body["promptFeedback"]["blockReason"].is_string() => {
                reply.finish = Finish::Refused;
            }
            None if reply.text.is_empty() && reply.tool_calls.is_empty() => {
                return Err(FailedResponse::Lacks("candidates"));
            }
            None => return Err(FailedResponse::Unended(reply.into())),
        }
        Ok(reply)
    }
}

/// All the results of one turn's calls are one turn of the user's. They are matched by name and order.
fn contents(messages: &[Message]) -> Value {
    let mut contents = Vec::new();
    for group in messages.chunk_by(|_, next| next.role == Speaker::Tool) {
        let (turn, results) = (&group[0], &group[1..]);
        let call = |it: &EarlierCall| json!({"functionCall": {"name": it.name, "args": it.arguments_object()}});
        let mut parts: Vec<Value> = turn.tool_calls.iter().map(call).collect();
        for (at, signature) in signatures(turn) {
            parts[at]["thoughtSignature"] = signature.into();
        }
        if turn.is_text() && turn.attachments.is_empty() || !turn.content.is_empty() {
            parts.insert(0, json!({"text": turn.content}));
        }
        let attachments = turn
            .attachments
            .iter()
            .map(|it| json!({"inlineData": {"mimeType": it.media_type(), "data": it.base64()}}));
        parts.splice(..0, attachments);
        let role = if turn.role == Speaker::User { "user" } else { "model" };
        contents.push(json!({"role": role, "parts": parts}));
        if !results.is_empty() {
            let parts: Value = turn.tool_calls.iter().zip(results).map(response).collect();
            contents.push(json!({"role": "user", "parts": parts}));
        }
    }
    contents.into()
}

fn response((call, result): (&EarlierCall, &Message)) -> Value {
    let response = match serde_json::from_str(&result.content) {
        _ if result.is_error => json!({"error": result.content}),
        Ok(object @ Value::Object(_)) => object,
        _ => json!({"output": result.content}),
    };
    json!({"functionResponse": {"name": call.name, "response": response}})
}

/// Each call's place and thought signature. Gemini 3 refuses a turn whose first call has none,
/// and takes this stand-in for a call that another model or a person wrote.
pub fn signatures(turn: &Message) -> impl Iterator<Item = (usize, &str)> {
    turn.tool_calls.iter().enumerate().filter_map(|(at, call)| {
        let stand_in = (at == 0).then_some("skip_thought_signature_validator");
        Some((at, call.thought_signature.as_deref().or(stand_in)?))
    })
}

fn declaration(tool: &Tool) -> Value {
    Value::Object(fields([
        ("name", json!(tool.name)),
        ("description", json!(tool.description)),
        // `parameters` takes OpenAPI's dialect, and refuses much of JSON Schema.
        ("parametersJsonSchema", json!(tool.parameters)),
    ]))
}

fn tool_call(call: &Value) -> Option<ToolCall> {
    Some(ToolCall { name: name_in(&call["name"])?, arguments: arguments(&call["args"]) })
}

fn usage(usage: &Value) -> Option<Usage> {
    let thoughts = count(&usage["thoughtsTokenCount"]);
    Some(Usage {
        input: usage["promptTokenCount"].as_u64()?,
        output: count(&usage["candidatesTokenCount"]).saturating_add(thoughts),
        cached: count(&usage["cachedContentTokenCount"]),
        cache_write: 0,
    })
}
