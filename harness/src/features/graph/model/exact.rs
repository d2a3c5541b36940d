//! Stored JSON on its way to a report, where a `Value` would round a long number.

use schemars::JsonSchema;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// The text of a JSON value, written out as it is.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(with = "serde_json::Value", inline)]
pub struct Exact(pub String);

impl Exact {
    pub fn fields_of(object: &str) -> serde_json::Result<BTreeMap<String, Exact>> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(object)?;
        Ok(fields.into_iter().map(|(name, it)| (name, Exact(it.get().into()))).collect())
    }
}

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(Error::custom)?.serialize(serializer)
    }
}
