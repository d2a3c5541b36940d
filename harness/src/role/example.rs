//! The examples that are sent before each task.

use super::{EarlierCall, Message, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A user's turn and its answer, which are sent before each task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub user: String,
    /// The tools that are called before the answer, one a turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ExampleCall>,
    pub assistant: String,
}

/// A tool call in an example, with its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleCall {
    pub name: String,
    #[serde(default)]
    pub arguments: serde_json::Map<String, Value>,
    /// Text, or a value that is sent as JSON.
    pub result: Value,
}

/// The turns of these examples.
pub fn messages(examples: &[Example]) -> Vec<Message> {
    let mut messages = Vec::new();
    for example in examples {
        messages.push(Message::user(&example.user));
        for ExampleCall { name, arguments, result } in &example.tool_calls {
            let id = format!("shown{:04}", messages.len());
            let text = result.as_str().map_or_else(|| result.to_string(), String::from);
            let (name, arguments) = (name.clone(), arguments.clone().into());
            let call = EarlierCall { id: id.clone(), name, arguments, thought_signature: None };
            messages.push(Message { tool_calls: vec![call], ..Message::assistant("") });
            messages.push(Message::result(id, text));
        }
        messages.push(Message::assistant(&example.assistant));
    }
    messages
}
