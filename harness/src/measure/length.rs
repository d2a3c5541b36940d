//! A reply's length: in characters, and in tokens where those are known.

use super::kinds::{Measure, ParsedReply};
use crate::role::{OUTPUT_CHARACTERS, OUTPUT_TOKENS};

pub const MEASURE: Measure = Measure::Numbers { read };

fn read(ParsedReply { reply, .. }: &ParsedReply) -> Vec<(String, f64)> {
    let tokens = reply.output_tokens().map(|tokens| (OUTPUT_TOKENS.into(), tokens as f64));
    [(OUTPUT_CHARACTERS.into(), reply.text.chars().count() as f64)]
        .into_iter()
        .chain(tokens)
        .collect()
}
