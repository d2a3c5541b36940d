//! The data in a reply, found once for all that read it.

use super::json::{self, Piece, pieces, unfenced};
use super::reasoning::all_but_reasoning;
use crate::role::{Reply, TOOL_CALL};
use serde_json::Value;

/// How far into nested data a measure looks.
pub const DEEPEST: usize = 8;

/// The object or list that a reply holds, and how it holds it.
pub fn structure(reply: &Reply) -> Option<(&'static str, Value)> {
    let text = all_but_reasoning(&reply.text);
    let form = match (json::is_document(&text), text.trim_start().starts_with("```")) {
        (true, false) => "bare JSON",
        (true, true) => "fenced JSON",
        (false, _) => "JSON in prose",
    };
    // A citation such as [1] is prose.
    let is_data = |value: &Value| match value {
        Value::Array(items) => form != "JSON in prose" || items.iter().any(Value::is_object),
        other => other.is_object(),
    };
    let written = json_in(&text).filter(is_data).map(|value| (form, value));
    written.or_else(|| Some((TOOL_CALL, reply.tool_calls.first()?.arguments.clone())))
}

/// The JSON that a reply holds outside its reasoning: all of it, or all of its one fenced block,
/// or else the last object or array in its prose. `None` if that last one is not valid.
pub fn json_in(text: &str) -> Option<Value> {
    let text = all_but_reasoning(text);
    serde_json::from_str(unfenced(&text)).ok().or_else(|| {
        match pieces(&text).filter(|piece| !matches!(piece, Piece::Prose(_))).last()? {
            Piece::Json(json) => serde_json::from_str(json).ok(),
            _ => None,
        }
    })
}

/// A key's path, with each part cut short so that deep replies cost no more than their size.
pub fn joined(path: &str, key: &str) -> String {
    let key = &key[..key.floor_char_boundary(64)];
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}
