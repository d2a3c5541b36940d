//! What a measure is: a reply in, and observations of one kind out.

use crate::role::{Reply, SampleParts, ToolCall};
use jsonschema::Validator;
use serde_json::Value;
use std::collections::BTreeSet;

/// What every measure is given.
pub struct ParsedReply<'a> {
    pub reply: &'a Reply,
    /// How the reply wraps its object or list, and that data.
    pub data: Option<(&'static str, Value)>,
    pub schema: Option<&'a Validator>,
    /// The field or path of the verdict.
    pub verdict_field: &'a str,
    pub outcome: &'a str,
}

impl<'a> ParsedReply<'a> {
    /// The tool calls of each step that made any. Those of one step have no order.
    pub fn steps(&self) -> impl Iterator<Item = &'a [ToolCall]> + use<'a> {
        let made =
            |step: &'a Reply| (!step.tool_calls.is_empty()).then_some(step.tool_calls.as_slice());
        let steps: Vec<_> = self.reply.steps().filter_map(made).collect();
        // A program may print calls that no model made.
        let printed = made(self.reply).filter(|_| steps.is_empty());
        steps.into_iter().chain(printed)
    }
}

/// A `name` is stored in goldens and taken by `ignore`, so it never changes.
pub enum Measure {
    /// One of several values. Their shares are compared.
    Category {
        name: &'static str,
        read: fn(&ParsedReply) -> Option<&'static str>,
        /// What a sample with no value counts as. If `None`, a task is compared only where both sides have values.
        otherwise: Option<&'static str>,
    },
    /// Any number of members. The share of samples that have each is compared.
    Set { name: &'static str, read: fn(&ParsedReply) -> Option<BTreeSet<String>> },
    /// Finite numbers, each with a name of its own.
    Numbers { read: fn(&ParsedReply) -> Vec<(String, f64)> },
    /// Categories, sets and numbers, each named by its measure and a path, as `values.severity` is.
    Parts { read: fn(&ParsedReply, &mut SampleParts) },
}
