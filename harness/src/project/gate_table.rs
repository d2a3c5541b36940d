//! The `[gate]` table, of the project or of a suite.

use super::toml_file::TomlFile;
use crate::error::Result;
use crate::role::{Edits, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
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
    /// The depth of a golden, and the most rounds that a harmless check takes. With "auto", a golden has 3 samples a task, and a check deepens both sides as far as it needs.
    samples: Option<Samples>,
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
            samples: match self.samples {
                Some(Samples::Number(samples)) => samples,
                Some(Samples::Auto) => Settings::default().samples,
                None => defaults.samples,
            },
            is_auto: self.samples.map_or(defaults.is_auto, |it| it == Samples::Auto),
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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Samples {
    Number(u32),
    Auto,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            // One that is out of range is refused with the range.
            toml::Value::Integer(number) => Ok(Samples::Number(number.try_into().unwrap_or(0))),
            toml::Value::String(word) if word.trim().eq_ignore_ascii_case("auto") => {
                Ok(Samples::Auto)
            }
            other => Err(serde::de::Error::invalid_type(
                serde::de::Unexpected::Other(other.type_str()),
                &"a whole number without quotes, or \"auto\"",
            )),
        }
    }
}

impl JsonSchema for Samples {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Samples".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["integer", "string"], "minimum": 1, "maximum": 10000, "pattern": "^auto$"})
    }
}
