//! The decoding parameters that a prompt file sets.

use super::keys::Keys;
use crate::error::{Error, Result};
use crate::role::{Api, CarrierSpec};
use std::path::Path;

#[derive(Debug, Default)]
pub struct Parameters {
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<u32>,
    /// Fields of a Chat Completions request, which no other API takes.
    pub chat_fields: Keys,
}

impl Parameters {
    /// Takes out of `table` what a request can carry, however the format spells it.
    pub(super) fn take(table: &mut Keys, path: &Path) -> Result<Parameters> {
        let mut parameters = Parameters::default();
        for (key, value) in std::mem::take(table).into_iter().filter(|(_, it)| !it.is_null()) {
            let bad = |remedy| Error::in_file(path, format!("`{key}` is {value}")).remedy(remedy);
            let up_to = |high: f64, remedy| {
                value.as_f64().filter(|it| (0.0..=high).contains(it)).ok_or_else(|| bad(remedy))
            };
            let field = match key.to_lowercase().replace('_', "").as_str() {
                "temperature" => {
                    parameters.temperature = Some(up_to(100.0, "write a number from 0 up")?);
                    continue;
                }
                "topp" => {
                    parameters.top_p = Some(up_to(1.0, "write a number from 0 to 1")?);
                    continue;
                }
                "maxtokens" | "maxoutputtokens" | "maxcompletiontokens" => {
                    let count = value.as_u64().and_then(|it| u32::try_from(it).ok());
                    let count = count.filter(|it| *it > 0).ok_or_else(|| bad("write 1 or more"));
                    parameters.max_tokens = Some(count?);
                    continue;
                }
                "stop" | "stopsequences" => "stop",
                "frequencypenalty" => "frequency_penalty",
                "presencepenalty" => "presence_penalty",
                "logitbias" => "logit_bias",
                "reasoningeffort" => "reasoning_effort",
                "responseformat" => "response_format",
                "toolchoice" => "tool_choice",
                _ => {
                    table.insert(key, value);
                    continue;
                }
            };
            parameters.chat_fields.insert(field.into(), value);
        }
        Ok(parameters)
    }

    pub fn sets_sampling(&self) -> bool {
        self.temperature.or(self.top_p).is_some()
    }

    /// The file wins over the carrier, since it is what ships. False if some could not be set.
    pub fn set_on(&self, spec: &mut CarrierSpec) -> bool {
        spec.temperature = self.temperature.or(spec.temperature);
        spec.top_p = self.top_p.or(spec.top_p);
        spec.max_tokens = self.max_tokens.or(spec.max_tokens);
        if spec.api == Api::Openai {
            spec.extra.extend(self.chat_fields.clone());
        }
        spec.api == Api::Openai || self.chat_fields.is_empty()
    }
}
