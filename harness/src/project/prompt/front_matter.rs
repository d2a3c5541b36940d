//! The block between two `---` lines that opens a file.

use super::Keys;
use crate::error::{Reason, Result};
use crate::project::table::yaml;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// One of these marks a block that is not YAML as an agent's front matter, and not as prose.
const AGENT_KEYS: [&str; 4] = ["name", "description", "model", "tools"];
/// How lines of the example dialogues in a description begin.
const DIALOGUE: [&str; 6] = ["user", "assistant", "context", "commentary", "example", "examples"];

/// The front matter's keys, and the body. Prose between two rules is no front matter: to
/// drop it would hide it from both the model and the fingerprint.
pub fn split<'a>(text: &'a str, path: &Path) -> Result<(Keys, &'a str)> {
    let Some((block, body)) = block(text) else { return Ok((Keys::new(), text)) };
    // A blank line stands for the opening rule, so that an error names the file's own line.
    match yaml::parse(&format!("\n{block}"), path) {
        Ok(Value::Object(keys)) => Ok((keys, body)),
        Err(error) if opens_with_a_key(block) => Err(error),
        _ if block.trim().is_empty() => Ok((Keys::new(), body)),
        _ => Ok((Keys::new(), text)),
    }
}

/// As [`split`], but an agent's front matter that is not YAML is read key by key.
pub fn split_loosely<'a>(text: &'a str, path: &Path) -> Result<(Keys, &'a str)> {
    match (split(text, path), block(text)) {
        (Err(error), Some((block, body))) if error.reason != Reason::PastLimit => {
            let entries = entries(block);
            if !AGENT_KEYS.iter().any(|key| entries.contains_key(key)) {
                return Ok((Keys::new(), text));
            }
            let read = |(key, entry): (&str, String)| Ok((key.into(), value(key, &entry, path)?));
            Ok((entries.into_iter().map(read).collect::<Result<_>>()?, body))
        }
        (split, _) => split,
    }
}

fn block(text: &str) -> Option<(&str, &str)> {
    let is_rule = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next().filter(|line| is_rule(line))?;
    let length: usize = lines.take_while(|line| !is_rule(line)).map(str::len).sum();
    let (block, rest) = text[opening.len()..].split_at(length);
    (!rest.is_empty()).then(|| (block, rest.split_once('\n').map_or("", |(_, body)| body)))
}

fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    let key = key.trim_end();
    (!key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it)))
        .then_some(key)
}

fn opens_with_a_key(block: &str) -> bool {
    let first = block.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    first.and_then(key_of).is_some()
}

/// Each key's lines. In doubt a line opens a key, since a key is fingerprinted and a description is not.
fn entries(block: &str) -> BTreeMap<&str, String> {
    let mut entries: BTreeMap<&str, String> = BTreeMap::new();
    let mut current = None;
    for line in block.split_inclusive('\n') {
        let is_description = |key: &str| {
            current == Some("description")
                && (DIALOGUE.contains(&key)
                    || !key.starts_with(char::is_lowercase)
                    || line[key.len()..].starts_with("://"))
        };
        current = key_of(line).filter(|key| !is_description(key)).or(current);
        if let Some(key) = current {
            entries.entry(key).or_default().push_str(line);
        }
    }
    entries
}

/// The value as YAML has it where it can, so that mending a description changes no other key.
fn value(key: &str, entry: &str, path: &Path) -> Result<Value> {
    match yaml::parse(entry, path) {
        Ok(Value::Object(mut keys)) if keys.len() == 1 && keys.contains_key(key) => {
            Ok(keys[key].take())
        }
        Err(error) if error.reason == Reason::PastLimit => Err(error),
        _ => Ok(entry.split_once(':').map_or(entry, |(_, text)| text).trim().into()),
    }
}
