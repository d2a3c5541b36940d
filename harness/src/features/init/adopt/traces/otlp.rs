//! Model calls in spans and log records: OpenTelemetry's GenAI conventions, and OpenInference.

use super::traced::{Traced, TracedModel, key_of, parsed};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashMap};

/// A call that failed has no `gen_ai.choice`, so its events would wait for ever.
const WAITING_BYTES: usize = 24 << 20;
/// The event that has a whole call in its attributes, as a span would.
const DETAILS: &str = "gen_ai.client.inference.operation.details";

type Attributes = BTreeMap<String, Value>;

/// The call that a span stands for, which has no turns if their content was not recorded.
pub fn span(mut span: Value) -> Option<Traced> {
    let mut attributes = attributes(&mut span);
    for event in span.get_mut("events").and_then(Value::as_array_mut).into_iter().flatten() {
        if event["name"] == DETAILS {
            attributes.extend(self::attributes(event));
        }
    }
    let get = |key: &str| attributes.get(key).and_then(Value::as_str);
    // The spans of agents and tools repeat what those of the calls hold.
    let is_call = match (get("openinference.span.kind"), get("gen_ai.operation.name")) {
        (Some(kind), _) => kind == "LLM",
        (None, Some("chat" | "generate_content" | "text_completion")) => true,
        (None, Some("invoke_agent" | "create_agent" | "invoke_workflow" | "execute_tool")) => false,
        // A library may name its operations otherwise.
        (None, _) => {
            get("llm.request.type") == Some("chat")
                || attributes.contains_key("gen_ai.input.messages")
        }
    };
    is_call.then(|| Traced { span: span_key(&span), ..call(attributes) })
}

fn span_key(record: &Value) -> u64 {
    key_of((record["traceId"].as_str(), record["spanId"].as_str()))
}

fn call(mut attributes: Attributes) -> Traced {
    let mut take = |keys: &[&str]| {
        keys.iter()
            .map(|key| nested(&mut attributes, key))
            .find(|it| !it.is_null())
            .unwrap_or_default()
    };
    let mut parameters = take(&["gen_ai.request"]);
    let invocation = parsed(take(&["llm.invocation_parameters"]));
    if invocation.is_object() {
        parameters = invocation;
    }
    let served = take(&["llm.model_name", "gen_ai.response.model"]);
    let provider = take(&["gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"]);
    let model =
        TracedModel::new(parameters.get("model").unwrap_or(&served), &provider, &parameters);
    let list = |value: Value| match parsed(value) {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        // Text that a limit on attributes cut short.
        other => vec![other],
    };
    let mut turns = list(take(&["gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt"]));
    let replies =
        list(take(&["gen_ai.output.messages", "llm.output_messages", "gen_ai.completion"]));
    if !turns.is_empty() {
        turns.extend(replies.into_iter().next());
    }
    let tools = list(take(&["gen_ai.tool.definitions", "llm.tools", "llm.request.functions"]));
    let system = match take(&["gen_ai.system_instructions"]) {
        Value::String(text) => {
            serde_json::from_str(&text).ok().filter(Value::is_array).unwrap_or(text.into())
        }
        other => other,
    };
    Traced {
        system: Some(system).filter(|it| *it != json!([])).unwrap_or_default(),
        tools: tools.into_iter().map(tool).collect(),
        turns: turns.into_iter().map(turn).collect(),
        model,
        ..Traced::of_parameters(&parameters)
    }
}

/// OpenInference wraps each turn, part and call in a key of its own.
fn turn(mut written: Value) -> Value {
    let Some(mut turn) = written.get_mut("message").filter(|it| it.is_object()).map(Value::take)
    else {
        return written;
    };
    let unwrapped = |list: &Value, key: &str| -> Option<Value> {
        Some(list.as_array()?.iter().map(|it| it[key].clone()).collect())
    };
    if let Some(parts) = unwrapped(&turn["contents"], "message_content") {
        turn["content"] = parts;
    }
    if let Some(calls) = unwrapped(&turn["tool_calls"], "tool_call") {
        turn["tool_calls"] = calls;
    }
    // Its reader of Anthropic's messages leaves a result under `user`.
    if turn["tool_call_id"].is_string() {
        turn["role"] = "tool".into();
    }
    turn
}

fn tool(mut written: Value) -> Value {
    let mut tool =
        written.pointer_mut("/tool/json_schema").map(Value::take).map_or(written, parsed);
    if let Some(parameters) = tool.get_mut("parameters") {
        *parameters = parsed(parameters.take());
    }
    tool
}

/// The attribute `key`, or else those such as `key.0.role` as lists and objects.
fn nested(attributes: &mut Attributes, key: &str) -> Value {
    if let Some(whole) = attributes.remove(key) {
        return whole;
    }
    let prefix = format!("{key}.");
    let mut tree = Value::Null;
    let under =
        attributes.range_mut(prefix.clone()..).take_while(|(it, _)| it.starts_with(&prefix));
    for (key, value) in under {
        let path = key[prefix.len()..].splitn(crate::project::limits::DEPTH, '.');
        *path.fold(&mut tree, |parent, step| {
            if !parent.is_object() {
                *parent = Map::new().into();
            }
            &mut parent[step]
        }) = value.take();
    }
    with_lists(tree)
}

fn with_lists(value: Value) -> Value {
    let Value::Object(entries) = value else { return value };
    let entries = entries.into_iter().map(|(key, value)| (key, with_lists(value)));
    let mut entries: Vec<(String, Value)> = entries.collect();
    if entries.is_empty() || entries.iter().any(|(key, _)| key.parse::<usize>().is_err()) {
        return entries.into_iter().collect();
    }
    entries.sort_by_key(|(key, _)| key.parse::<usize>().ok());
    entries.into_iter().map(|(_, value)| value).collect()
}

fn attributes(record: &mut Value) -> Attributes {
    pairs(record.get_mut("attributes")).collect()
}

fn pairs(list: Option<&mut Value>) -> impl Iterator<Item = (String, Value)> {
    list.and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(|pair| Some((pair["key"].as_str()?.to_owned(), plain(pair.get_mut("value")?))))
}

/// OTLP's `AnyValue` as JSON.
fn plain(value: &mut Value) -> Value {
    let Some((kind, inner)) = value.as_object_mut().and_then(|it| it.iter_mut().next()) else {
        return Value::Null;
    };
    match kind.as_str() {
        "kvlistValue" => pairs(inner.get_mut("values")).collect(),
        "arrayValue" => {
            let items = inner.get_mut("values").and_then(Value::as_array_mut);
            items.into_iter().flatten().map(plain).collect()
        }
        "intValue" => parsed(inner.take()),
        _ => inner.take(),
    }
}

/// The message events of calls whose reply has not been met yet.
#[derive(Default)]
pub struct LogEvents {
    /// By span: when it began, and its turns as JSON.
    waiting: HashMap<u64, (usize, Vec<String>)>,
    bytes: usize,
    begun: usize,
}

impl LogEvents {
    /// Gives a call when `record` ends one.
    pub fn add(&mut self, mut record: Value) -> Option<Traced> {
        let (attributes, span) = (attributes(&mut record), span_key(&record));
        let name = record.get("eventName").or(attributes.get("event.name"))?.as_str()?.to_owned();
        if name == DETAILS {
            return Some(Traced { span, ..call(attributes) });
        }
        let body = record.get_mut("body").map(plain).map(parsed).filter(Value::is_object);
        let mut body = body.unwrap_or_else(|| json!({}));
        if name != "gen_ai.choice" {
            let role = name.strip_prefix("gen_ai.")?.strip_suffix(".message")?;
            body["role"] = role.into();
            self.keep(span, body.to_string());
            return None;
        }
        let (_, turns) = self.waiting.remove(&span)?;
        self.bytes -= weight(&turns);
        let mut turns: Vec<Value> = turns.into_iter().map(|turn| parsed(turn.into())).collect();
        if let Some(reply) = body.get_mut("message").filter(|it| it.is_object()) {
            reply["role"] = "assistant".into();
            turns.push(reply.take());
        }
        Some(Traced { turns, span, ..Traced::default() })
    }

    fn keep(&mut self, span: u64, turn: String) {
        self.begun += 1;
        self.bytes += weight(std::slice::from_ref(&turn));
        self.waiting.entry(span).or_insert((self.begun, Vec::new())).1.push(turn);
        if self.bytes > WAITING_BYTES {
            let mut ages: Vec<usize> = self.waiting.values().map(|(begun, _)| *begun).collect();
            ages.sort_unstable();
            self.waiting.retain(|_, (begun, _)| *begun > ages[ages.len() / 2]);
            self.bytes = self.waiting.values().map(|(_, turns)| weight(turns)).sum();
        }
    }
}

fn weight(turns: &[String]) -> usize {
    turns.iter().map(|turn| turn.capacity() + 64).sum()
}
