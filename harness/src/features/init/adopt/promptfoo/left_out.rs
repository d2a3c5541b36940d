//! The parts of a config that are not brought over.

use crate::project::columns;
use serde_json::Value;
use std::collections::BTreeMap;

/// What was not brought over, and how often. It never holds a value, which could be a key.
#[derive(Default)]
pub struct LeftOut(BTreeMap<String, usize>);

impl LeftOut {
    pub fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }

    /// The keys of `object` other than `handled`.
    pub fn keys(&mut self, object: &Value, handled: &[&str], whose: &str) {
        let keys = object.as_object().into_iter().flat_map(|object| object.keys());
        for key in keys.filter(|key| !handled.contains(&key.as_str())) {
            self.add(format!("`{}` of {whose}", columns::excerpt(key)));
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(what, count)| match count {
            1 => format!("left out {what}"),
            _ => format!("left out {what} ({count} times)"),
        })
    }
}
