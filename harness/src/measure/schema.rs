//! Whether a reply fits the role's schema, where it has one.

use super::kinds::{Measure, ParsedReply};
use crate::role::SCHEMA;

pub const MEASURE: Measure = Measure::Category { name: SCHEMA, read, otherwise: None };

fn read(parsed: &ParsedReply) -> Option<&'static str> {
    let schema = parsed.schema?;
    let is_valid = match &parsed.data {
        Some((_, value)) => schema.is_valid(value),
        None => {
            serde_json::from_str(&parsed.reply.text).is_ok_and(|scalar| schema.is_valid(&scalar))
        }
    };
    Some(if is_valid { "valid" } else { "invalid" })
}
