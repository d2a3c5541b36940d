//! Why a call got no answer, and whether to try again.

use std::time::Duration;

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
