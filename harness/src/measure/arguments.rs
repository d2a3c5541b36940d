//! Each tool's arguments, over all of a sample's calls of it.

use super::kinds::{Measure, ParsedReply};
use super::structure::joined;
use super::values::ValueReader;
use crate::role::{ARGUMENTS, SampleParts};

pub const MEASURE: Measure = Measure::Parts { read };

fn read(parsed: &ParsedReply, parts: &mut SampleParts) {
    let mut reader = ValueReader::new(parsed, true);
    for call in parsed.steps().flatten() {
        reader.read(&call.arguments, &joined(ARGUMENTS, &call.name), 0);
    }
    reader.finish(parts);
}
