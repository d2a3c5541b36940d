//! The APIs that run a role, behind one trait.

mod anthropic;
mod command;
#[cfg(feature = "embedded")]
mod embedded;
mod gemini;
mod http;
mod openai;
pub mod process;
pub mod relocated;
mod resident;
mod responses;
#[cfg(test)]
#[path = "../../tests/it/server.rs"]
pub(crate) mod server;
#[cfg(test)]
mod tests;
pub mod through;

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

    /// Itself, where one attempt is a program's run, whose model calls are counted one by one.
    fn relayed(&self) -> Option<&through::RelayedProgram> {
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
    /// It might pass, but the attempt has had effects that another would repeat.
    Unrepeatable,
}

impl Fault {
    /// Whether to try again.
    pub fn may_pass(self) -> bool {
        matches!(self, Fault::Transient | Fault::RateLimited)
    }
}

impl CallError {
    /// How often to try again where the project does not say.
    pub fn usual_retries(&self, has_answered: bool) -> u32 {
        // A carrier that has not answered once is more likely down than flaky.
        if self.kind == Fault::Transient && !has_answered { 4 } else { 6 }
    }

    /// The server's hint, or else a wait that doubles, with jitter so that calls do not return together.
    pub fn backoff(&self, failures: u32) -> Duration {
        // Six waits under a rate limit come to about a minute, the usual window.
        let (first, longest) =
            if self.kind == Fault::RateLimited { (1.25, 45.0) } else { (0.2, 4.0) };
        let doubled = f64::min(first * 2f64.powi(failures as i32 - 1), longest);
        match self.retry_after {
            Some(hint) => hint + Duration::from_secs_f64(0.1 * fastrand::f64()),
            None => Duration::from_secs_f64(doubled * (0.5 + fastrand::f64() / 2.0)),
        }
    }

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
