//! A reply's length: in tokens, or in characters where its carrier counts none.

use super::kinds::{Measure, ParsedReply};
use crate::role::{OUTPUT_CHARACTERS, OUTPUT_TOKENS};

pub const MEASURE: Measure = Measure::Numbers { read };

fn read(ParsedReply { reply, .. }: &ParsedReply) -> Vec<(String, f64)> {
    vec![match reply.usage {
        Some(usage) => (OUTPUT_TOKENS.into(), usage.output as f64),
        None => (OUTPUT_CHARACTERS.into(), reply.text.chars().count() as f64),
    }]
}
