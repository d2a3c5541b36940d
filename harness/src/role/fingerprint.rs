//! SHA-256 of all that can change behavior. Its value must never change under an upgrade.

use super::{CarrierSpec, Contract, Definition, Edition, Pipeline, hash};
use serde_json::{Value, json};

impl Definition {
    pub fn fingerprint(&self, carrier: &CarrierSpec) -> String {
        let mut covered = json!({ "definition": self.essence(), "carrier": carrier });
        // Keys are hashed sorted, but the order in a schema that is sent sways what a model writes first.
        let sent_schema = self.contract.schema.as_ref().filter(|_| self.structured);
        if sent_schema.is_some() || !self.tools.is_empty() {
            covered["as_sent"] = json!([sent_schema, self.tools]).to_string().into();
        }
        if let Some(pipeline) = &self.pipeline {
            covered["pipeline"] = pipeline.essence();
        }
        hash::of(&covered)
    }

    /// Whether the two differ in anything but the contract.
    pub fn differs_outside_contract(&self, other: &Definition) -> bool {
        let outside = |definition: &Definition| Definition {
            contract: Contract::default(),
            ..definition.essence()
        };
        let steps = |definition: &Definition| definition.pipeline.as_ref().map(Pipeline::essence);
        outside(self) != outside(other) || steps(self) != steps(other)
    }

    /// The reply's schema, less its prose and the order of its sets.
    pub fn schema_essence(&self) -> Option<Value> {
        let mut schema = self.contract.schema.clone()?;
        strip_prose(&mut schema);
        Some(schema)
    }

    /// The definition less how it was written down, which only restoring it needs.
    pub fn less_files(self) -> Definition {
        Definition { sources: Vec::new(), written: Default::default(), ..self }
    }

    /// The definition less what cannot change behavior, and less its steps, which have an essence of their own.
    fn essence(&self) -> Definition {
        let mut essence =
            Definition { pipeline: None, edition: Edition::FIRST, ..self.clone().less_files() };
        essence.contract.labels.sort();
        if !self.structured
            && let Some(schema) = &mut essence.contract.schema
        {
            strip_prose(schema);
        }
        essence
    }
}

/// Drops what only a person reads from a schema that no model is shown, and sorts its sets.
fn strip_prose(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        schema.as_array_mut().into_iter().flatten().for_each(strip_prose);
        return;
    };
    keywords.retain(|key, _| !matches!(&**key, "title" | "description" | "examples" | "$comment"));
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("required" | "enum" | "type", Value::Array(set)) => {
                set.sort_by_cached_key(Value::to_string)
            }
            // These hold data, or names of the user's choosing, where `title` is no keyword.
            ("const" | "default" | "dependentRequired", _) => {}
            (
                "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
                | "dependencies",
                Value::Object(named),
            ) => named.values_mut().for_each(strip_prose),
            (_, nested) => strip_prose(nested),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::SourceFile;

    fn reviewer(schema: Option<Value>) -> Definition {
        let labels = vec!["reject".into(), "approve".into()];
        let contract = Contract { labels, schema };
        Definition { prompt: "Review.\n".into(), contract, ..Definition::default() }
    }

    fn carrier() -> CarrierSpec {
        CarrierSpec { model: "m".into(), temperature: Some(0.5), ..CarrierSpec::default() }
    }

    #[test]
    fn is_the_hash_of_a_text_that_never_changes() {
        let text = concat!(
            r#"{"carrier":{"api":"openai","model":"m","temperature":0.5},"#,
            r#""definition":{"contract":{"labels":["approve","reject"]},"prompt":["Review.",""]}}"#
        );
        assert_eq!(reviewer(None).fingerprint(&carrier()), hash::of_bytes(text));
    }

    #[test]
    fn ignores_where_the_prompt_lives_and_the_order_of_labels() {
        let mut moved = reviewer(None);
        moved.contract.labels.reverse();
        moved.sources.push(SourceFile::new("a.md", "x\r\n".into(), Default::default()));
        moved.written.keys = "prompt = \"a.md\"".into();
        assert_eq!(moved.fingerprint(&carrier()), reviewer(None).fingerprint(&carrier()));
    }

    #[test]
    fn a_schemas_prose_and_order_count_only_when_it_is_sent() {
        let plain = json!({"properties": {"title": {"type": "string"}, "verdict": {}}});
        let described = json!({"title": "Review", "properties": plain["properties"]});
        let reordered = json!({"properties": {"verdict": {}, "title": {"type": "string"}}});
        let smaller = json!({"properties": {"verdict": {}}});
        let print = |schema: &Value, structured| {
            Definition { structured, ..reviewer(Some(schema.clone())) }.fingerprint(&carrier())
        };
        for lookalike in [&described, &reordered] {
            assert_eq!(print(&plain, false), print(lookalike, false));
            assert_ne!(print(&plain, true), print(lookalike, true));
        }
        assert_ne!(print(&plain, false), print(&smaller, false));
    }
}
