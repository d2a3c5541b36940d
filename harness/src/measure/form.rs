//! What a reply is like, beside its verdict: its form, its fields, its numbers and its length.

use super::json::{self, json_in};
use super::reasoning::all_but_reasoning;
use crate::role::{
    FIELDS, FORM, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Observation, Reply, SCHEMA, hash,
};
use jsonschema::Validator;
use serde_json::Value;
use std::collections::BTreeSet;

/// Replies that use data as keys would otherwise fill a golden.
const LONGEST_FIELD_LIST: usize = 400;
const MOST_NUMBERS: usize = 16;
const DEEPEST: usize = 8;

/// Plain text has no facet but `schema`, which keeps a classifier's golden short.
pub fn measure(
    reply: &Reply,
    schema: Option<&Validator>,
    field: &str,
    observation: &mut Observation,
) {
    let (length, count) = match reply.usage {
        Some(usage) => (OUTPUT_TOKENS, usage.output as f64),
        None => (OUTPUT_CHARACTERS, reply.text.chars().count() as f64),
    };
    let found = structure(reply);
    if let Some(schema) = schema {
        let is_valid = match &found {
            Some((_, value)) => schema.is_valid(value),
            None => serde_json::from_str(&reply.text).is_ok_and(|scalar| schema.is_valid(&scalar)),
        };
        observation.facets.insert(SCHEMA.into(), if is_valid { "valid" } else { "invalid" }.into());
    }
    if let Some((form, value)) = found {
        observation.facets.insert(FORM.into(), form.into());
        observation.facets.insert(FIELDS.into(), field_list(&value));
        let mut found = Vec::new();
        numbers(&value, "", 0, &mut found);
        // A numeric verdict is a label already, and a field may not pass for one of our measures.
        let own = [field.trim_start_matches("$."), OUTPUT_TOKENS, OUTPUT_CHARACTERS];
        found.retain(|(path, _)| !own.contains(&path.as_str()));
        found.sort_by(|a, b| a.0.cmp(&b.0));
        observation.numbers.extend(found.into_iter().take(MOST_NUMBERS));
    }
    observation.numbers.insert(length.into(), count);
}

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
    written.or_else(|| Some(("tool call", reply.tool_calls.first()?.arguments.clone())))
}

fn field_list(value: &Value) -> String {
    let mut paths = BTreeSet::new();
    fields(value, "", 0, &mut paths);
    let list = Vec::from_iter(paths).join(", ");
    if list.len() <= LONGEST_FIELD_LIST {
        return list;
    }
    format!("{}… {}", &list[..list.floor_char_boundary(LONGEST_FIELD_LIST)], hash::short(&list))
}

/// A key's path, with each part cut short so that deep replies cost no more than their size.
fn joined(path: &str, key: &str) -> String {
    let key = &key[..key.floor_char_boundary(64)];
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

fn fields(value: &Value, path: &str, depth: usize, paths: &mut BTreeSet<String>) {
    match value {
        _ if depth == DEEPEST => {}
        Value::Object(members) => {
            for (key, member) in members {
                let path = joined(path, key);
                fields(member, &path, depth + 1, paths);
                paths.insert(path);
            }
        }
        Value::Array(items) => {
            let path = format!("{path}[]");
            items.iter().for_each(|item| fields(item, &path, depth + 1, paths));
        }
        _ => {}
    }
}

/// Numbers in lists are left out: a reply has no one value of them.
fn numbers(value: &Value, path: &str, depth: usize, found: &mut Vec<(String, f64)>) {
    match value {
        // Larger ones would overflow a sum of squares.
        Value::Number(number) => found.extend(
            number.as_f64().filter(|it| it.abs() < 1e100).map(|it| (path.into(), it + 0.0)),
        ),
        Value::Object(members) if depth < DEEPEST => {
            members
                .iter()
                .for_each(|(key, member)| numbers(member, &joined(path, key), depth + 1, found));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn observed(text: &str) -> Observation {
        let schema =
            jsonschema::validator_for(&json!({"type": "object", "required": ["verdict"]})).unwrap();
        let mut observation = Observation::default();
        measure(&Reply::text(text), Some(&schema), "verdict", &mut observation);
        observation
    }

    #[test]
    fn tells_how_json_is_wrapped() {
        let replies =
            ["{\"a\": 1}\n", "```json\n{\"a\": 1}\n```", "Here: {\"a\": 1}", "See [1].", "7"];
        let forms = replies.map(|text| observed(text).facets.remove(FORM).unwrap_or_default());
        assert_eq!(forms, ["bare JSON", "fenced JSON", "JSON in prose", "", ""]);
    }

    #[test]
    fn lists_fields_at_any_depth_and_numbers_outside_lists() {
        let text =
            r#"{"verdict": 3, "steps": [{"days": 1}, {"title": ""}], "risk": {"score": 0.5}}"#;
        let Observation { facets, numbers, .. } = observed(text);
        assert_eq!(facets[FIELDS], "risk, risk.score, steps, steps[].days, steps[].title, verdict");
        assert_eq!(facets[SCHEMA], "valid");
        let length = (OUTPUT_CHARACTERS.into(), text.len() as f64);
        assert_eq!(Vec::from_iter(numbers), [length, ("risk.score".into(), 0.5)]);
        assert_eq!(observed("approve").facets[SCHEMA], "invalid");
    }
}
