//! What a prompt's files say.

use super::keys::{Keys, PROSE};
use super::parameters::Parameters;
use crate::error::{Error, Result};
use crate::role::Definition;
use serde_json::Value;
use std::path::Path;

#[derive(Debug, Default)]
pub struct Prompt {
    /// As far as the files say. A model that they name is `model` in its front matter.
    pub definition: Definition,
    pub parameters: Parameters,
    /// The keys that only a person reads.
    pub prose: Keys,
    /// The inputs that the file offers for trying it out: a list, one of them, or a file's name.
    pub samples: Value,
    /// How GitHub's tool scores the replies to those.
    pub evaluators: Value,
    /// The names in what looks like a placeholder, and is text to the file's own tool.
    pub unfilled: Vec<String>,
}

impl Prompt {
    /// The model that the file prefers: the only one, or the first of a list.
    pub fn model(&self) -> Option<String> {
        let written = self.definition.front_matter.get("model")?;
        let first = written.as_array().map_or(Some(written), |list| list.first())?;
        let name = first.as_str().map_or_else(|| first.to_string(), |it| it.trim().to_owned());
        (!first.is_null() && !name.is_empty()).then_some(name)
    }

    /// Files away the keys that no request carries.
    pub(super) fn keep(&mut self, keys: Keys) {
        for (key, value) in keys {
            match PROSE.contains(&key.as_str()) {
                true => self.prose.insert(key, value),
                false => self.definition.front_matter.insert(key, value),
            };
        }
    }

    /// Asks for replies in JSON, and by `schema` where there is one.
    pub(super) fn ask_for_json(&mut self, schema: Option<Value>, path: &Path) -> Result<()> {
        let Some(schema) = schema else {
            let format = serde_json::json!({"type": "json_object"});
            self.parameters.chat_fields.insert("response_format".into(), format);
            return Ok(());
        };
        if let Err(cause) = jsonschema::validator_for(&schema) {
            return Err(Error::in_file(path, format!("the reply's schema is not valid: {cause}"))
                .remedy("write a JSON Schema that refers to no other file"));
        }
        self.definition.contract.schema = Some(schema);
        self.definition.structured = true;
        Ok(())
    }
}
