//! A tool, as a model is told of it.

use super::is_default;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

impl Tool {
    /// For an API that requires a schema even of a tool with no parameters.
    pub fn schema(&self) -> Value {
        self.parameters.clone().unwrap_or_else(|| json!({"type": "object", "properties": {}}))
    }
}
