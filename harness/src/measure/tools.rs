//! Which tools a sample called, how often, and which came before which.

use super::kinds::{Measure, ParsedReply};
use crate::role::{STEPS, SampleParts, TOOL_ORDER, TOOLS, ToolCall, called, set_of};
use std::collections::{BTreeMap, BTreeSet};

/// Beyond so many calls of one tool, only a doubling counts.
const COUNTED_ONE_BY_ONE: usize = 16;
/// Pairs grow with the square of this.
const MOST_ORDERED: usize = 24;
const MOST_STEPS_SHOWN: usize = 30;

pub const MEASURE: Measure = Measure::Parts { read };

fn read(parsed: &ParsedReply, parts: &mut SampleParts) {
    let steps: Vec<Vec<String>> =
        parsed.steps().map(|calls| calls.iter().map(name).collect()).collect();
    let (mut calls, mut first_steps) = (BTreeMap::<&str, usize>::new(), BTreeMap::new());
    for (step, tools) in steps.iter().enumerate() {
        for tool in tools {
            *calls.entry(tool).or_default() += 1;
            first_steps.entry(tool.as_str()).or_insert(step);
        }
    }
    if calls.is_empty() {
        return;
    }
    let counts = calls.iter().flat_map(|(tool, &count)| {
        let counted = (1..=count).filter(|it| *it <= COUNTED_ONE_BY_ONE || it.is_power_of_two());
        counted.map(|times| called(tool, times))
    });
    parts.values.insert(TOOLS.into(), set_of(&BTreeSet::from_iter(counts)));

    // By first calls, so that a repeated call is a matter for `tools` alone.
    let firsts = Vec::from_iter(first_steps.into_iter().take(MOST_ORDERED));
    for (at, (one, its_step)) in firsts.iter().enumerate() {
        for (other, step) in firsts[at + 1..].iter().filter(|(_, step)| step != its_step) {
            let earlier = if its_step < step { one } else { other };
            parts.values.insert(format!("{TOOL_ORDER}.{one}.{other}"), (*earlier).into());
        }
    }

    let line = |tools: &Vec<String>| Vec::from_iter(BTreeSet::from_iter(tools.clone())).join(" + ");
    let mut lines: Vec<String> = steps.iter().take(MOST_STEPS_SHOWN).map(line).collect();
    lines.extend((steps.len() > MOST_STEPS_SHOWN).then(|| "…".into()));
    parts.values.insert(STEPS.into(), lines.join("\n"));
}

/// A model may make up any name, and a member is one short line.
fn name(call: &ToolCall) -> String {
    call.name[..call.name.floor_char_boundary(64)].replace(['\n', '\r'], " ")
}
