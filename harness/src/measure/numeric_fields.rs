//! The numbers in a reply's JSON, each under its field's path.

use super::kinds::{Measure, ParsedReply};
use super::structure::{DEEPEST, joined};
use crate::role::{OUTPUT_CHARACTERS, OUTPUT_TOKENS};
use serde_json::Value;

/// Replies that use data as keys would otherwise fill a golden.
const MOST_NUMBERS: usize = 16;

pub const MEASURE: Measure = Measure::Numbers { read };

pub fn read(parsed: &ParsedReply) -> Vec<(String, f64)> {
    let mut found = Vec::new();
    if let Some((_, value)) = &parsed.data {
        numbers(value, "", 0, &mut found);
    }
    // A numeric verdict is a label already, and a field may not pass for one of our measures.
    let own = [parsed.verdict_field.trim_start_matches("$."), OUTPUT_TOKENS, OUTPUT_CHARACTERS];
    found.retain(|(path, _)| !own.contains(&path.as_str()));
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.truncate(MOST_NUMBERS);
    found
}

/// Numbers in lists are left out: a reply has no one value of them.
fn numbers(value: &Value, path: &str, depth: usize, found: &mut Vec<(String, f64)>) {
    match value {
        // Larger ones would overflow a sum of squares.
        Value::Number(number) => found.extend(
            number.as_f64().filter(|it| it.abs() < 1e100).map(|it| (path.into(), it + 0.0)),
        ),
        Value::Object(members) if depth < DEEPEST => {
            members
                .iter()
                .for_each(|(key, member)| numbers(member, &joined(path, key), depth + 1, found));
        }
        _ => {}
    }
}
