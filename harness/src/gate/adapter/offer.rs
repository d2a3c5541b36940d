//! What one version of a role offers its consumers.

use crate::gate::contract;
use crate::gate::contract::path::Path;
use crate::role::{Definition, Part, Scorer};
use semver::Version;
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// One version of a role, as its consumers meet it.
pub struct Offer<'a> {
    pub version: Version,
    /// False for the role as it stands, under the version that its contract calls for.
    pub is_recorded: bool,
    pub definition: &'a Definition,
    pub scorer: &'a Scorer,
    /// The field that holds the label.
    pub verdict_field: &'a str,
    schema: OnceCell<Option<Value>>,
    inputs: OnceCell<BTreeMap<String, crate::gate::contract::Input>>,
}

impl<'a> Offer<'a> {
    pub fn new(version: Version, definition: &'a Definition, scorer: &'a Scorer) -> Self {
        let (schema, inputs) = (OnceCell::new(), OnceCell::new());
        Offer {
            version,
            is_recorded: true,
            definition,
            scorer,
            verdict_field: scorer.field(),
            schema,
            inputs,
        }
    }

    pub fn schema(&self) -> Option<&Value> {
        self.schema.get_or_init(|| self.definition.schema_essence()).as_ref()
    }

    /// Whether a step could be passed each of these. A label is passed however the reply states it.
    pub fn has_all(&self, fields: &[String]) -> bool {
        let has_label = !self.scorer.labels(&self.definition.contract).is_empty();
        fields.iter().all(|field| {
            has_label && field == Part::VERDICT
                || self.schema().is_some_and(|it| Path::parse(field).find(it).is_some())
        })
    }

    pub fn labels(&self) -> &'a [String] {
        &self.definition.contract.labels
    }

    pub fn inputs(&self) -> &BTreeMap<String, crate::gate::contract::Input> {
        self.inputs.get_or_init(|| contract::inputs(self.definition))
    }
}
