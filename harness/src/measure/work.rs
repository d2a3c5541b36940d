//! The work that a sample took: the tokens that it was sent, and a program's calls of a model.

use super::kinds::{Measure, ParsedReply};
use crate::role::{INPUT_TOKENS, MODEL_CALLS, SampleParts};

pub const MEASURE: Measure = Measure::Parts { read };

fn read(ParsedReply { reply, .. }: &ParsedReply, parts: &mut SampleParts) {
    parts.numbers.extend(reply.usage.map(|usage| (INPUT_TOKENS.into(), usage.input as f64)));
    if !reply.model_calls.is_empty() {
        parts.numbers.insert(MODEL_CALLS.into(), reply.model_calls.len() as f64);
    }
}
