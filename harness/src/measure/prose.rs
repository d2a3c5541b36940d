//! Whether a reply holds prose, so that a result can say that it was not compared.

use super::json::is_document;
use super::kinds::{Measure, ParsedReply};
use super::reasoning::all_but_reasoning;
use super::values::is_prose;
use crate::role::{ANSWERED, SampleParts, WORDING, marker};

pub const MEASURE: Measure = Measure::Parts { read };

fn read(parsed: &ParsedReply, parts: &mut SampleParts) {
    let text = all_but_reasoning(&parsed.reply.text);
    let is_the_answer = parsed.outcome == ANSWERED && !text.trim().is_empty();
    let is_data = parsed.data.is_some() && is_document(&text);
    if !is_data && (is_the_answer || is_prose(&text)) {
        parts.values.insert(WORDING.into(), marker::LONG_TEXT.into());
    }
}
