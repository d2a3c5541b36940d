//! What version 2 of Prompty adds: lists of properties, `outputs`, `tools` and threads.

use super::{Keys, Prompt, put_back, unsupported};
use crate::error::{Error, Result};
use crate::role::Tool;
use regex::Regex;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::LazyLock;

/// The keys that may be in a file of their own.
pub const SECTIONS: [&str; 3] = ["inputs", "outputs", "tools"];

static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im)^[ \t]*#?[ \t]*(system|user|assistant|developer)[ \t]*:[ \t]*$")
        .expect("the pattern is valid")
});

/// A file names no version. In version 1, `outputs` and `tools` at the top are not sent.
pub fn is_version_2(keys: &Keys) -> bool {
    let has_kinds = |section: &Value| match section {
        Value::Array(list) => list.iter().any(|it| it["name"].is_string()),
        Value::Object(table) => {
            table.values().any(|it| it["kind"].is_string() || it[0]["kind"].is_string())
        }
        _ => false,
    };
    let model = keys.get("model").unwrap_or(&Value::Null);
    ["apiType", "provider"].iter().any(|key| model.get(key).is_some())
        || keys.get("template").is_some_and(|it| it["format"]["kind"].is_string())
        || SECTIONS.iter().filter_map(|key| keys.get(*key)).any(has_kinds)
}

/// Rewrites `keys` as version 1 has them, and gives the body less its thread.
pub fn simplify(keys: &mut Keys, body: &str, path: &Path) -> Result<String> {
    if SPEAKER.captures_iter(body).any(|it| it[1].eq_ignore_ascii_case("developer")) {
        return Err(unsupported(path, "a `developer` message"));
    }
    if let Some(model) = keys.get_mut("model") {
        if let Some(api) =
            model["apiType"].as_str().filter(|it| !["chat", "responses", "agent"].contains(it))
        {
            return Err(unsupported(path, format!("`model.apiType` {api}")));
        }
        if let Some(Value::Object(options)) = model.get_mut("options")
            && let Some(Value::Object(more)) = options.shift_remove("additionalProperties")
        {
            more.into_iter().for_each(|(key, value)| _ = options.entry(key).or_insert(value));
        }
    }
    let (mut body, mut inputs) = (body.to_owned(), Keys::new());
    for (name, mut input) in named(keys.get("inputs").unwrap_or(&Value::Null), path)? {
        match input["kind"].as_str() {
            Some("thread") => body = without_thread(&body, &name, path)?,
            Some(kind @ ("image" | "audio" | "file")) => {
                return Err(unsupported(path, format!("the {kind} input `{name}`")));
            }
            kind => {
                input["kind"] = kind.unwrap_or("string").into();
                if let Some(example) = input.get("example").cloned() {
                    input["sample"] = example;
                }
                inputs.insert(name, input);
            }
        }
    }
    keys.insert("inputs".into(), inputs.into());
    Ok(body)
}

/// A task's `messages` take the thread's place, which is before the last message.
fn without_thread(body: &str, name: &str, path: &Path) -> Result<String> {
    let placeholder = Regex::new(&format!(r"\{{\{{\s*{}\s*\}}\}}", regex::escape(name)));
    let found = placeholder.ok().and_then(|it| it.find(body));
    let (before, after) = found.map_or((body, ""), |it| (&body[..it.start()], &body[it.end()..]));
    let speakers = |text| SPEAKER.captures_iter(text).map(|it| it[1].to_lowercase());
    let opens_last = speakers(after).eq(["user"])
        && SPEAKER.find(after).is_some_and(|it| after[..it.start()].trim().is_empty());
    let is_in_place = match SPEAKER.captures_iter(before).last() {
        Some(line) if line[1].eq_ignore_ascii_case("user") => {
            before.trim_end().ends_with(line[0].trim_end()) && !SPEAKER.is_match(after)
        }
        _ => opens_last || after.trim().is_empty(),
    };
    let rest = format!("{before}{after}");
    let tags = Regex::new(&format!(r"\{{[{{%][^}}]*\b{}\b", regex::escape(name)));
    match (found.is_none() || is_in_place) && !tags.is_ok_and(|it| it.is_match(&rest)) {
        true => Ok(rest),
        false => Err(unsupported(
            path,
            format!("the thread `{name}`, unless just before the last message,"),
        )),
    }
}

/// Takes `outputs` and `tools` out of `keys`, as a schema and tools to send.
pub fn take_requests(keys: &mut Keys, prompt: &mut Prompt, path: &Path) -> Result<()> {
    let outputs = named(&keys.shift_remove("outputs").unwrap_or_default(), path)?;
    if !outputs.is_empty() {
        let mut schema = object(outputs, true, path)?;
        schema["additionalProperties"] = false.into();
        prompt.ask_for_json(Some(schema), path)?;
    }
    for (name, tool) in named(&keys.shift_remove("tools").unwrap_or_default(), path)? {
        if let Some(kind) = tool["kind"].as_str().filter(|kind| *kind != "function") {
            return Err(unsupported(path, format!("the `{kind}` tool `{name}`")));
        }
        // The program fills these in, and the model never sees them.
        let bound = named(&tool["bindings"], path)?;
        let mut parameters = named(&tool["parameters"], path)?;
        parameters.retain(|(name, _)| bound.iter().all(|it| it.0 != *name));
        let is_strict = tool["strict"] == true;
        let mut schema = object(parameters, is_strict, path)?;
        if is_strict {
            schema["additionalProperties"] = false.into();
        }
        let mut rest = tool.as_object().cloned().unwrap_or_default();
        rest.retain(|key, _| !["name", "kind", "description", "parameters"].contains(&&**key));
        put_back(keys, &format!("tools.{name}"), rest);
        prompt.definition.tools.push(Tool {
            name,
            description: tool["description"].as_str().unwrap_or_default().into(),
            parameters: (!tool["parameters"].is_null()).then_some(schema),
        });
    }
    Ok(())
}

/// Each item of a list or a table, by its name. A bare value is a default.
fn named(written: &Value, path: &Path) -> Result<Vec<(String, Value)>> {
    let unnamed = || {
        Error::in_file(path, "an input, an output, a tool or a parameter has no `name`")
            .remedy("write each as `- name: …`, with its `kind` below")
    };
    let whole = |value: &Value| match value {
        Value::Object(_) => value.clone(),
        Value::Null => json!({}),
        Value::String(_) => json!({"kind": "string", "default": value}),
        Value::Bool(_) => json!({"kind": "boolean", "default": value}),
        Value::Number(it) => {
            json!({"kind": if it.is_f64() { "float" } else { "integer" }, "default": value})
        }
        Value::Array(_) => json!({"kind": "array", "default": value}),
    };
    match written {
        Value::Null => Ok(Vec::new()),
        Value::Array(list) => list
            .iter()
            .map(|it| Ok((it["name"].as_str().ok_or_else(unnamed)?.into(), it.clone())))
            .collect(),
        Value::Object(_) if written["properties"].is_array() => named(&written["properties"], path),
        Value::Object(_) if written["type"] == "object" => {
            Err(unsupported(path, "a JSON Schema in place of a list of properties"))
        }
        Value::Object(table) => {
            Ok(table.iter().map(|(name, it)| (name.clone(), whole(it))).collect())
        }
        _ => Err(unnamed()),
    }
}

/// A strict schema requires every property, and lets one that is optional be null.
fn object(properties: Vec<(String, Value)>, is_strict: bool, path: &Path) -> Result<Value> {
    let (mut schemas, mut required) = (Keys::new(), Vec::new());
    for (name, property) in properties {
        let is_required = property["required"] == true;
        let mut schema = schema(&property, is_strict, path)?;
        if is_strict && !is_required && property["nullable"] != true {
            allow_null(&mut schema);
        }
        required.extend((is_strict || is_required).then(|| name.clone()));
        schemas.insert(name, schema);
    }
    let mut schema = json!({"type": "object", "properties": schemas});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    Ok(schema)
}

fn schema(property: &Value, is_strict: bool, path: &Path) -> Result<Value> {
    let inner = |property| schema(property, is_strict, path);
    let mut made = match property["kind"].as_str() {
        None => json!({}),
        Some(kind @ ("string" | "integer" | "number" | "boolean")) => json!({"type": kind}),
        Some("float") => json!({"type": "number"}),
        Some("array") => {
            let items = property.get("items").map(inner).transpose()?;
            json!({"type": "array", "items": items.unwrap_or(json!({"type": "string"}))})
        }
        Some("object") => {
            let mut made = object(named(&property["properties"], path)?, is_strict, path)?;
            made["additionalProperties"] = false.into();
            made
        }
        Some("union") if property["anyOf"].is_array() => {
            let branches = property["anyOf"].as_array().into_iter().flatten();
            json!({"anyOf": branches.map(inner).collect::<Result<Vec<_>>>()?})
        }
        Some(kind) => return Err(unsupported(path, format!("a property of the kind `{kind}`"))),
    };
    for (written, key) in [("description", "description"), ("enumValues", "enum")] {
        if !property[written].is_null() {
            made[key] = property[written].clone();
        }
    }
    if property["nullable"] == true {
        allow_null(&mut made);
    }
    Ok(made)
}

fn allow_null(schema: &mut Value) {
    if let Some(kind) = schema.get_mut("type") {
        *kind = json!([kind.take(), "null"]);
    }
    for (key, null) in [("anyOf", json!({"type": "null"})), ("enum", Value::Null)] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.push(null);
        }
    }
}
