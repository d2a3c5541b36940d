//! Writing and reading the JSON bodies of any API.

use crate::role::Request;
use serde_json::{Map, Value, json};

/// An object of the fields that hold something: no null, and no empty text, list or object.
pub fn fields<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let is_set = |value: &Value| ![json!(null), json!(""), json!([]), json!({})].contains(value);
    let fields = fields.into_iter().filter(|(_, value)| is_set(value));
    fields.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The items of a list that may be missing.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The items of a list that have this `type`.
pub fn of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == kind)
}

pub fn name_in(field: &Value) -> Option<String> {
    field.as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// A count of tokens that is left out where it is 0.
pub fn count(field: &Value) -> u64 {
    field.as_u64().unwrap_or(0)
}

/// A tool call's arguments, which come as an object or as the text of one.
pub fn arguments(field: &Value) -> Value {
    match field {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
        Value::Null => json!({}),
        object => object.clone(),
    }
}

/// The size of what every task of a role begins with.
pub fn shared_bytes(request: &Request) -> usize {
    let shared = request.messages.iter().take(request.shared_messages);
    request.system.len() + shared.map(|turn| turn.bytes()).sum::<usize>()
}
