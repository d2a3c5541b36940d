//! What JSON Schema's keywords mean to a reader.

use super::types::Types;
use serde_json::Value;
use std::collections::BTreeMap;

/// How a keyword restricts a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Least,
    Most,
    /// Two of these cannot be ordered.
    Exact,
}

/// The types that a limiting keyword applies to, and how.
pub fn limit(keyword: &str) -> Option<(Types, Limit)> {
    Some(match keyword {
        "minimum" | "exclusiveMinimum" => (Types::NUMBER, Limit::Least),
        "maximum" | "exclusiveMaximum" => (Types::NUMBER, Limit::Most),
        "multipleOf" => (Types::NUMBER, Limit::Exact),
        "minLength" => (Types::STRING, Limit::Least),
        "maxLength" => (Types::STRING, Limit::Most),
        "pattern" | "format" => (Types::STRING, Limit::Exact),
        "minItems" => (Types::ARRAY, Limit::Least),
        "maxItems" => (Types::ARRAY, Limit::Most),
        "uniqueItems" => (Types::ARRAY, Limit::Exact),
        "minProperties" => (Types::OBJECT, Limit::Least),
        "maxProperties" => (Types::OBJECT, Limit::Most),
        _ => return None,
    })
}

/// Whether a keyword with this value rules out no reply.
pub fn is_idle(keyword: &str, value: &Value) -> bool {
    match keyword {
        "title" | "description" | "examples" | "example" | "$comment" | "default"
        | "deprecated" | "readOnly" | "writeOnly" | "$schema" | "$id" | "$anchor" | "$defs"
        | "definitions" | "propertyOrdering" | "discriminator" => true,
        "minLength" | "minItems" | "minProperties" => *value == 0,
        "uniqueItems" | "nullable" => *value == false,
        _ => keyword.starts_with("x-"),
    }
}

/// Draft 7 or older, where `$ref` hides its neighbors and `items` lists a tuple.
pub fn is_old_draft(root: &Value) -> bool {
    root["$schema"].as_str().is_some_and(|it| it.contains("/draft-0"))
}

pub fn resolve<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

/// All that `value` refers to, however indirectly. `None` where a reference cannot be followed.
pub fn referred<'a>(root: &'a Value, value: &'a Value) -> Option<BTreeMap<&'a str, &'a Value>> {
    let (mut found, mut unread) = (BTreeMap::new(), vec![value]);
    while let Some(value) = unread.pop() {
        unread.extend(value.as_array().into_iter().flatten());
        for (keyword, inner) in value.as_object().into_iter().flatten() {
            match (keyword.as_str(), inner.as_str()) {
                ("$ref", Some(reference)) => {
                    let target = resolve(root, inner)?;
                    unread.extend(found.insert(reference, target).is_none().then_some(target));
                }
                ("$dynamicRef" | "$recursiveRef", Some(_)) => return None,
                _ => unread.push(inner),
            }
        }
    }
    Some(found)
}

/// JSON Schema's equality, in which `1.0` is `1`.
pub fn is_same_value(a: &Value, b: &Value) -> bool {
    a == b || (a.is_number() && (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64())
}

/// A value as a label or a message spells it.
pub fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
