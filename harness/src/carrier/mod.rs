//! The APIs that run a role, behind one trait.

mod anthropic;
mod call;
mod cloud;
mod command;
#[cfg(feature = "embedded")]
mod embedded;
mod embeddings;
mod fault;
mod gemini;
mod http;
mod openai;
pub mod process;
pub mod relocated;
mod resident;
mod responses;
mod secrets;
#[cfg(test)]
#[path = "../../tests/it/server.rs"]
pub(crate) mod server;
#[cfg(test)]
mod tests;
pub mod through;

use crate::error::Result;
use crate::role::{Api, NamedCarrier};
pub use call::Carrier;
pub use fault::{CallError, DependsOnReply, Fault};
pub use http::items;
pub use secrets::Secrets;
use std::path::Path;

/// Readies a carrier. It is called just before the first call, so that a role which
/// needs none needs no key and no model. `root` is the project's folder.
pub fn open(carrier: &NamedCarrier, root: &Path) -> Result<Box<dyn Carrier>> {
    let environment = |name: &str| std::env::var(name).ok();
    match carrier.spec.api {
        Api::Openai | Api::OpenaiResponses if carrier.connection.embeds => {
            Ok(Box::new(embeddings::open(carrier, &environment)?))
        }
        Api::Openai => Ok(Box::new(openai::open(carrier, &environment)?)),
        Api::OpenaiResponses => Ok(Box::new(responses::open(carrier, &environment)?)),
        Api::Anthropic => Ok(Box::new(anthropic::open(carrier, &environment)?)),
        Api::Gemini => Ok(Box::new(gemini::open(carrier, &environment)?)),
        Api::Bedrock => Ok(Box::new(cloud::bedrock::open(carrier, &environment)?)),
        Api::Vertex => Ok(Box::new(cloud::vertex::open(carrier, &environment)?)),
        Api::Members => {
            Err(crate::error::Error::input("only a pipeline can run on its members' carriers"))
        }
        Api::Command => match carrier.through() {
            Some(through) => Ok(Box::new(through::RelayedProgram::open(carrier, &through, root)?)),
            None => Ok(Box::new(command::Agent::new(carrier, root))),
        },
        #[cfg(feature = "embedded")]
        Api::Embedded => embedded::open(carrier, root),
        #[cfg(not(feature = "embedded"))]
        Api::Embedded => Err(crate::error::Error::unfinished(format!(
            "carrier `{}` is `embedded`, which this build of roledrift lacks",
            carrier.name
        ))
        .remedy("build or install it again without `--no-default-features`")),
    }
}

/// Names what is set in the environment that a provider's SDK would obey, and this carrier does not.
pub fn ignored_variables(carrier: &NamedCarrier) -> Vec<String> {
    let Some(api) = through::ModelApi::of_carrier(carrier.spec.api) else { return Vec::new() };
    let (provider, variable) = (api.provider(), api.address_variable());
    http::ignored_variables(carrier, provider, variable, &|name| std::env::var(name).ok())
}

/// Hides the value of each environment variable that is named like a key, which a program may have printed.
pub fn scrub_environment(text: &str) -> String {
    Secrets::of_environment().scrub_message(text)
}
