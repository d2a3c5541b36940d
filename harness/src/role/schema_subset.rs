//! A JSON Schema within the subset that Anthropic's structured output takes.
//!
//! What it cannot enforce goes into the description, for the model to read. Replies are still checked against the whole schema.

use serde_json::{Map, Value, json};

const FORMATS: &str = "date-time time date duration email hostname uri ipv4 ipv6 uuid";
const NOTES: [&str; 5] = ["title", "description", "default", "$defs", "definitions"];

pub fn for_anthropic(schema: &Value) -> Value {
    let Some(members) = schema.as_object() else { return schema.clone() };
    let is_union = ["anyOf", "oneOf"].iter().any(|it| members.contains_key(*it));
    let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
    let (mut kept, mut rest) = (Map::new(), Map::new());
    for (key, value) in members {
        let (name, value) = match (key.as_str(), value) {
            ("$schema" | "$id" | "$comment", _) => continue,
            ("anyOf" | "oneOf", Value::Array(all)) if !kept.contains_key("anyOf") => {
                ("anyOf", Some(all.iter().map(for_anthropic).collect()))
            }
            // Only annotations may stand beside a union.
            (name, _) if is_union && !NOTES.contains(&name) => (name, None),
            (name @ ("properties" | "$defs" | "definitions"), Value::Object(all)) => (
                name,
                Some(all.iter().map(|(name, it)| (name.clone(), for_anthropic(it))).collect()),
            ),
            ("allOf", Value::Array(all)) => {
                ("allOf", Some(all.iter().map(for_anthropic).collect()))
            }
            ("items", Value::Object(_)) => ("items", Some(for_anthropic(value))),
            (name, _) => {
                let is_taken = match name {
                    "type" | "required" | "$ref" | "pattern" => true,
                    "enum" => value.as_array().is_some_and(|all| all.iter().all(is_scalar)),
                    "const" => is_scalar(value),
                    "format" => FORMATS.split(' ').any(|it| value == it),
                    "minItems" => value.as_u64().is_some_and(|it| it <= 1),
                    "additionalProperties" => value == false,
                    _ => NOTES.contains(&name),
                };
                (name, is_taken.then(|| value.clone()))
            }
        };
        match value {
            Some(value) => kept.insert(name.into(), value),
            None => rest.insert(key.clone(), members[key].clone()),
        };
    }
    let types = kept
        .get("type")
        .map_or(&[][..], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    if types.iter().any(|it| it == "object") || kept.contains_key("properties") {
        kept.insert("additionalProperties".into(), json!(false));
    }
    if !rest.is_empty() {
        let said = kept.get("description").and_then(Value::as_str).unwrap_or_default();
        let description = format!("{said}\n\nIt must also fit {}", Value::Object(rest));
        kept.insert("description".into(), description.trim_start().into());
    }
    kept.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closes_objects_and_describes_what_cannot_be_enforced() {
        let schema = json!({"type": "object", "properties": {
            "minimum": {"type": "integer", "minimum": 1, "description": "A score."},
            "tags": {"type": "array", "minItems": 1, "items": {"oneOf": [{"type": "object"}]}},
        }});
        let closed = json!({"type": "object", "additionalProperties": false});
        let sent = json!({"type": "object", "additionalProperties": false, "properties": {
            "minimum": {"type": "integer", "description": "A score.\n\nIt must also fit {\"minimum\":1}"},
            "tags": {"type": "array", "minItems": 1, "items": {"anyOf": [closed]}},
        }});
        assert_eq!(for_anthropic(&schema), sent);
        assert_eq!(for_anthropic(&sent), sent);
    }
}
