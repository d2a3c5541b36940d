//! What features add to the result of one role, each under a key of its own.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// A feature's own result for one role.
pub trait Detail: Serialize + DeserializeOwned {
    const KEY: &'static str;
}

/// Kept as JSON, so that a saved result reads back whole without the gate knowing any of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FeatureDetails(Map<String, Value>);

impl FeatureDetails {
    pub fn has<T: Detail>(&self) -> bool {
        self.0.contains_key(T::KEY)
    }

    pub fn get<T: Detail>(&self) -> Option<T> {
        T::deserialize(self.0.get(T::KEY)?).ok()
    }

    pub fn set<T: Detail>(&mut self, detail: &T) {
        self.0.insert(T::KEY.into(), json!(detail));
    }
}
