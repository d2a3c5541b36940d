//! Which carrier embeds replies for `meaning`.

use super::config::Project;
use crate::error::{Error, Result};
use crate::role::{
    Api, CarrierSpec, DEFAULT_EMBEDDER, EMBEDDER_REVISION, MEANING, NamedCarrier, Settings,
};

impl Project {
    /// `None` where `meaning` is not gated.
    pub fn embedder(&self, settings: &Settings) -> Result<Option<NamedCarrier>> {
        let mut carrier = match &settings.embedder {
            Some(name) => self.carrier(name)?.clone(),
            None => {
                let (model, revision) = (DEFAULT_EMBEDDER.into(), Some(EMBEDDER_REVISION.into()));
                let spec =
                    CarrierSpec { api: Api::Embedded, model, revision, ..CarrierSpec::default() };
                NamedCarrier { name: MEANING.into(), spec, ..NamedCarrier::default() }
            }
        };
        if !matches!(carrier.spec.api, Api::Openai | Api::OpenaiResponses | Api::Embedded) {
            let message = format!("carrier `{}` cannot be the `embedder`", carrier.name);
            return Err(Error::input(message).remedy(
                "name one with api = \"openai\", for any embeddings endpoint, or \"embedded\"",
            ));
        }
        carrier.connection.embeds = true;
        Ok(settings.gates(MEANING).then_some(carrier))
    }
}
