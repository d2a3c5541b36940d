//! How a template takes the numbers, booleans, lists and objects of a JSON or YAML task.

use minijinja::value::ValueKind;
use minijinja::{Error, Output, State, Value};
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// In a template's context, each typed value's [`shown`] text to the text that the task has.
pub const WRITTEN: &str = "roledrift:written";

/// The names that `source` does more with than print. Any other is best left as the text that was written.
pub fn computed_with(source: &str) -> BTreeSet<&str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let printed = r"\{\{[-+]?\s*\w+\s*(?:\|\s*js_text\s*)?[-+]?\}\}";
        Regex::new(&format!(r"(?s){printed}|(\{{\{{.*?\}}\}}|\{{%.*?%\}})")).expect("it is valid")
    });
    let tags = TAG.captures_iter(source).filter_map(|it| it.get(1));
    tags.flat_map(|it| it.as_str().split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
}

/// A value as JSON spells it, where that is not text.
pub fn shown(value: &Value) -> Option<String> {
    match value.kind() {
        ValueKind::None => Some(String::new()),
        ValueKind::Bool | ValueKind::Number | ValueKind::Seq | ValueKind::Map => {
            serde_json::to_string(value).ok()
        }
        _ => None,
    }
}

/// Prints a value as the task wrote it, so that `4.20` keeps its zero and `false` its case.
pub fn print(out: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    let as_written = state.lookup(WRITTEN).and_then(|written| {
        let shown = shown(value)?;
        let found = written.get_attr(&shown).ok().filter(|it| !it.is_undefined());
        Some(found.unwrap_or_else(|| shown.into()))
    });
    minijinja::escape_formatter(out, state, as_written.as_ref().unwrap_or(value))
}

/// Whether a value is turns of a conversation, in the shape of a chat API.
pub fn is_conversation(value: &serde_json::Value) -> bool {
    let is_turn = |it: &serde_json::Value| {
        it["role"].as_str().is_some_and(|role| {
            ["user", "assistant", "system", "developer", "model"].contains(&&*role.to_lowercase())
        }) && ["content", "parts"].iter().any(|key| it.get(key).is_some())
    };
    let turns = value.get("messages").unwrap_or(value).as_array();
    turns.map_or_else(|| is_turn(value), |turns| turns.iter().any(is_turn))
}
