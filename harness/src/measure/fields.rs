//! Which fields a reply's JSON has, at any depth.

use super::kinds::{Measure, ParsedReply};
use super::structure::{DEEPEST, joined};
use crate::role::FIELDS;
use serde_json::Value;
use std::collections::BTreeSet;

pub const MEASURE: Measure = Measure::Set { name: FIELDS, read };

fn read(parsed: &ParsedReply) -> Option<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    fields(&parsed.data.as_ref()?.1, "", 0, &mut paths);
    Some(paths)
}

fn fields(value: &Value, path: &str, depth: usize, paths: &mut BTreeSet<String>) {
    match value {
        _ if depth == DEEPEST => {}
        Value::Object(members) => {
            for (key, member) in members {
                let path = joined(path, key);
                fields(member, &path, depth + 1, paths);
                paths.insert(path);
            }
        }
        Value::Array(items) => {
            let path = format!("{path}[]");
            items.iter().for_each(|item| fields(item, &path, depth + 1, paths));
        }
        _ => {}
    }
}
