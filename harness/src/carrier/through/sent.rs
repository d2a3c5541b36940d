//! The system prompt and the tools of a program's request, in each API's shape.

use super::api::ModelApi;
use crate::carrier::http::{items, name_in};
use crate::role::{SentPrompt, Tool};
use serde_json::Value;

pub fn sent_prompt(api: ModelApi, body: &Value) -> SentPrompt {
    let (own_field, turns) = match api {
        ModelApi::Chat => (&Value::Null, &body["messages"]),
        ModelApi::Responses => (&body["instructions"], &body["input"]),
        ModelApi::Anthropic => (&body["system"], &body["messages"]),
        ModelApi::Gemini => {
            (&either(body, &["systemInstruction", "system_instruction"])["parts"], &Value::Null)
        }
    };
    let in_turns =
        items(turns).filter(|turn| turn["role"] == "system" || turn["role"] == "developer");
    let parts = [own_field].into_iter().chain(in_turns.map(|turn| &turn["content"]));
    let system: Vec<String> = parts.map(text_of).filter(|text| !text.is_empty()).collect();
    let declared = items(&body["tools"]).chain(items(&body["functions"])).flat_map(|tool| {
        match either(tool, &["functionDeclarations", "function_declarations", "function", "custom"])
        {
            Value::Array(several) => several.as_slice(),
            Value::Null => std::slice::from_ref(tool),
            one => std::slice::from_ref(one),
        }
    });
    SentPrompt {
        model: name_in(&body["model"]).unwrap_or_default(),
        system: system.join("\n\n"),
        tools: declared.filter_map(|it| tool(api, it)).collect(),
    }
}

/// The text of a message's content, which is a string or a list of parts.
pub fn text_of(content: &Value) -> String {
    let parts = items(content).filter(|part| part["thought"] != true);
    let texts = parts.filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

fn either<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &object[*key]).find(|it| !it.is_null()).unwrap_or(&Value::Null)
}

/// A tool that the provider runs, such as web search, has only a type.
fn tool(api: ModelApi, declared: &Value) -> Option<Tool> {
    let keys = ["parametersJsonSchema", "parameters_json_schema", "input_schema", "parameters"];
    let mut parameters = either(declared, &keys).clone();
    if api == ModelApi::Gemini {
        lower_types(&mut parameters);
    }
    Some(Tool {
        name: name_in(either(declared, &["name", "type"]))?,
        description: name_in(&declared["description"]).unwrap_or_default(),
        parameters: Some(parameters).filter(|it| !it.is_null()),
    })
}

/// Gemini's own dialect of JSON Schema writes `STRING`.
fn lower_types(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(lower_types),
        Value::Object(members) => {
            if let Some(Value::String(name)) = members.get_mut("type") {
                name.make_ascii_lowercase();
            }
            members.values_mut().for_each(lower_types);
        }
        _ => {}
    }
}
