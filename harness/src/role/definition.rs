//! A role less its carriers and its version: enough to replay or restore it.

use super::{EarlierCall, Edition, Message, Pipeline, SourceFile, Written, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// What consumers may rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    pub labels: Vec<String>,
    /// The reply's JSON Schema.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
}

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

/// A tool that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// A JSON Schema of the arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: Option<Value>,
}

/// What a prompt file declares of one of its template's variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variable {
    /// Whether a task writes it as JSON: a list, an object, a number or a boolean.
    #[serde(skip_serializing_if = "is_default")]
    pub json: bool,
    /// Whether its type matters to the template, and the file does not give it.
    #[serde(skip_serializing_if = "is_default")]
    pub untyped: bool,
    /// Its value in a task that leaves it out or empty.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    /// The rules by which its files were read and its requests are made. It is in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub edition: Edition,
    /// The system message.
    #[serde(with = "lines")]
    pub prompt: String,
    /// Whether `prompt` is a template.
    #[serde(skip_serializing_if = "is_default")]
    pub template: bool,
    /// The template of the user message. Without it, the message is the task's `input`.
    #[serde(skip_serializing_if = "is_default")]
    pub input: Option<String>,
    /// The templates' variables that are more than required text, by their names among a task's.
    #[serde(skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, Variable>,
    #[serde(skip_serializing_if = "is_default")]
    pub examples: Vec<Example>,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<Tool>,
    pub contract: Contract,
    /// Whether the contract's schema is sent as structured output.
    #[serde(skip_serializing_if = "is_default")]
    pub structured: bool,
    /// Front matter that affects behavior where the role is deployed, and that no request carries.
    #[serde(skip_serializing_if = "is_default")]
    pub front_matter: BTreeMap<String, Value>,
    /// Watched files: the path from the project's root, to the SHA-256 of the content.
    #[serde(skip_serializing_if = "is_default")]
    pub watch: BTreeMap<String, String>,
    /// Where the suite has steps. Of all else, such a definition has only its contract.
    #[serde(skip_serializing_if = "is_default")]
    pub pipeline: Option<Pipeline>,
    /// The files that `prompt` was read from. They are for diffs and restoring, and in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<SourceFile>,
    /// For restoring, and in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub written: Written,
}

/// Long text as a list of lines, so that a golden's diff reads like the prompt's.
pub(super) mod lines {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(text.split('\n'))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.join("\n"))
    }
}

impl Definition {
    /// The turns of its examples.
    pub fn example_messages(&self) -> Vec<Message> {
        let mut messages = Vec::new();
        for example in &self.examples {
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

    /// Every step of a pipeline, with those of the pipelines among them.
    pub fn all_steps(&self) -> Vec<&super::Step> {
        let own = self.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
        own.flat_map(|step| [step].into_iter().chain(step.definition.all_steps())).collect()
    }
}
