//! A prompt file's keys, and the refusal of what it cannot send.

use crate::error::{Error, Result};
use serde_json::{Map, Value};
use std::path::Path;

/// Front matter that only a person reads.
pub const PROSE: [&str; 6] = ["name", "description", "color", "version", "license", "metadata"];

pub type Keys = Map<String, Value>;

/// Refuses what the file's own tool would send and roledrift would not.
pub fn unsupported(path: &Path, construct: impl std::fmt::Display) -> Error {
    Error::in_file(path, format!("{construct} is not supported")).remedy(
        "docs/reference/prompts.md lists what is; a `command` carrier can run the file through its own tool",
    )
}

/// Takes the table `key` out of `keys`.
pub fn take_table(keys: &mut Keys, key: &str, path: &Path) -> Result<Keys> {
    match keys.shift_remove(key) {
        None | Some(Value::Null) => Ok(Keys::new()),
        Some(Value::Object(table)) => Ok(table),
        Some(_) => Err(Error::in_file(path, format!("`{key}` is not a table"))
            .remedy("write its keys below it, indented")),
    }
}

/// Puts back what is left of a table, as `key.name`.
pub fn put_back(keys: &mut Keys, key: &str, table: Keys) {
    keys.extend(table.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
}
