//! The `[gate]` table, of the project or of a suite.

use super::toml_file::TomlFile;
use crate::error::Result;
use crate::role::{Edits, Settings};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateTable {
    /// The size of shift that must not pass.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    margin: Option<f64>,
    /// How often a run may say `shifted` when nothing changed.
    #[schemars(range(min = 0.0001, max = 0.5))]
    false_alarms: Option<f64>,
    /// The depth of a golden, and the most rounds a check takes.
    #[schemars(range(min = 1, max = 10000))]
    samples: Option<u32>,
    /// The relative change in length or a numeric field that must not pass.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 10))]
    numeric_margin: Option<f64>,
    /// Measures to report and not gate, or paths under them, as in `arguments.refund.reason`.
    ignore: Option<BTreeSet<String>>,
    /// Measures to gate that are otherwise only reported, such as `input_tokens`.
    also: Option<BTreeSet<String>>,
    /// Whether `golden/ROLE/replies.json` keeps the text of a typical reply to each task, for reports. If unset, a new role keeps them, and so does one that has the file.
    keep_replies: Option<bool>,
    /// The carrier that embeds replies for `meaning`: `openai`, for any embeddings endpoint, or `embedded`. If unset, a small model in process.
    embedder: Option<String>,
    /// Whether `unbumped-edit` is a warning or an error.
    pub edits: Option<Edits>,
}

impl GateTable {
    /// `defaults`, overridden by what this table of `file` sets.
    pub fn over(&self, defaults: &Settings, file: &TomlFile) -> Result<Settings> {
        let settings = Settings {
            margin: self.margin.unwrap_or(defaults.margin),
            false_alarms: self.false_alarms.unwrap_or(defaults.false_alarms),
            samples: self.samples.unwrap_or(defaults.samples),
            numeric_margin: self.numeric_margin.unwrap_or(defaults.numeric_margin),
            ignore: self.ignore.as_ref().unwrap_or(&defaults.ignore).clone(),
            also: self.also.as_ref().unwrap_or(&defaults.also).clone(),
            keep_replies: self.keep_replies.or(defaults.keep_replies),
            embedder: self.embedder.clone().or(defaults.embedder.clone()),
        };
        match settings.flaw() {
            Some(flaw) => Err(file.error(&["gate", flaw.key], flaw.message()).remedy(flaw.remedy)),
            None => Ok(settings),
        }
    }
}
