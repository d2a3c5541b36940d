//! The APIs that run a role, behind one trait.

mod anthropic;
mod command;
#[cfg(feature = "embedded")]
mod embedded;
mod gemini;
mod http;
mod openai;
pub mod process;
mod responses;
#[cfg(test)]
#[path = "../../tests/it/server.rs"]
pub(crate) mod server;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::role::{Api, NamedCarrier, Reply, Request};
use futures_util::future::BoxFuture;
pub use http::Secrets;
use std::path::Path;
use std::time::Duration;

/// Makes one attempt at one sample. Retries, concurrency and budgets belong to `replay`.
pub trait Carrier: Send + Sync {
    /// `draw` differs for every sample of a project, and is the same when that sample is
    /// asked for again. Only a carrier that owns its sampler has a use for it.
    fn call<'a>(
        &'a self,
        request: &'a Request,
        draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>>;

    /// How many calls to keep in flight where the project does not say.
    fn concurrency(&self) -> usize;

    /// What a reply may echo, and must not keep.
    fn secrets(&self) -> Option<&Secrets> {
        None
    }
}

/// A call that got no answer. It holds no key.
#[derive(Clone, Debug, PartialEq)]
pub struct CallError {
    pub kind: Fault,
    pub message: String,
    pub remedy: Option<String>,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    pub depends: DependsOnReply,
}

/// Whether an attempt may have failed because of what the model wrote. To try such an attempt
/// again, and say nothing, would pick the sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependsOnReply {
    /// It was turned away: a refused connection, a rate limit, an overloaded server.
    No,
    /// Only if it lasted as long as a reply takes: a dropped connection, or a bare server error.
    IfLate,
    /// A timeout, a body that was cut off, a tool call that the server could not parse, a crash.
    Maybe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// May pass: a lost connection, a timeout, a 5xx, a 200 that holds no answer.
    Transient,
    /// Too many calls at once: wait, and send fewer.
    RateLimited,
    /// This request will never be answered, though others may be.
    Rejected,
    /// No request will be answered: a bad key, an unknown model, spent quota.
    Fatal,
}

impl CallError {
    pub fn new(kind: Fault, message: impl Into<String>) -> Self {
        let (message, depends) = (message.into(), DependsOnReply::No);
        CallError { kind, message, remedy: None, retry_after: None, depends }
    }

    /// A failure that may pass, and may have lost a reply.
    pub fn lost(message: impl Into<String>) -> Self {
        CallError { depends: DependsOnReply::Maybe, ..CallError::new(Fault::Transient, message) }
    }

    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }
}

/// Readies a carrier. It is called just before the first call, so that a role which
/// needs none needs no key and no model. `root` is the project's folder.
pub fn open(carrier: &NamedCarrier, root: &Path) -> Result<Box<dyn Carrier>> {
    let environment = |name: &str| std::env::var(name).ok();
    match carrier.spec.api {
        Api::Openai => Ok(Box::new(openai::open(carrier, &environment)?)),
        Api::OpenaiResponses => Ok(Box::new(responses::open(carrier, &environment)?)),
        Api::Anthropic => Ok(Box::new(anthropic::open(carrier, &environment)?)),
        Api::Gemini => Ok(Box::new(gemini::open(carrier, &environment)?)),
        Api::Members => {
            Err(crate::error::Error::input("only a pipeline can run on its members' carriers"))
        }
        Api::Command => Ok(Box::new(command::Agent::new(carrier, root))),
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
    let (provider, variable) = match carrier.spec.api {
        Api::Openai | Api::OpenaiResponses => (&openai::OPENAI, "OPENAI_BASE_URL"),
        Api::Anthropic => (&anthropic::ANTHROPIC, "ANTHROPIC_BASE_URL"),
        Api::Gemini => (&gemini::GOOGLE, "GOOGLE_GEMINI_BASE_URL"),
        Api::Embedded | Api::Command | Api::Members => return Vec::new(),
    };
    http::ignored_variables(carrier, provider, variable, &|name| std::env::var(name).ok())
}

/// Hides the value of each environment variable that is named like a key, which a program may have printed.
pub fn scrub_environment(text: &str) -> String {
    http::Secrets::of_environment().scrub_message(text)
}
