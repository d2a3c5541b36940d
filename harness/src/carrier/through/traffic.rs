//! What passed through during one run of a program, and who is told of it.

use super::api::ModelApi;
use crate::carrier::CallError;
use crate::role::{ModelCall, Reply, SentPrompt};
use serde_json::Value;
use std::collections::BTreeMap;

/// Follows a run's model calls, and may stop them. The defaults allow all, and keep nothing.
pub trait Meter {
    /// Whether one more attempt may be made. Each that may is followed by [`Meter::settle`].
    fn claim(&self) -> bool {
        true
    }

    fn settle(&self, _reply: Option<&Reply>) {}

    /// Is told of each failure that is about to be retried.
    fn retrying(&self, _: &CallError) {}

    fn answered(&self, _: &AnsweredCall) {}

    /// Whether the calls after a fault are still passed on. A sample is void by then, so they would be wasted.
    fn outlasts_faults(&self) -> bool {
        false
    }
}

pub struct Unmetered;

impl Meter for Unmetered {}

/// One model call in its API's own shape. A streamed reply is put together.
pub struct AnsweredCall<'a> {
    pub api: ModelApi,
    pub request: &'a Value,
    pub response: &'a Value,
    pub reply: &'a Reply,
}

#[derive(Default)]
pub struct Traffic {
    /// How many model calls the program made, answered or not.
    pub begun: usize,
    /// By their place among those that began.
    pub(super) answers: BTreeMap<usize, (SentPrompt, Reply)>,
    /// The first call that failed for good.
    pub(super) fault: Option<CallError>,
    /// Calls that the program stopped waiting for with no other answered meanwhile, and has not made
    /// again, by the hash of their bodies. Those are its own timeouts, and not a race that it settled.
    pub(super) given_up: BTreeMap<u64, CallError>,
    pub wrong_keys: usize,
}

impl Traffic {
    pub fn fault(&self) -> Option<&CallError> {
        self.fault.as_ref().or(self.given_up.values().next())
    }

    pub fn into_calls(self) -> Vec<ModelCall> {
        let mut last = None;
        let call = |(sent, reply): (SentPrompt, Reply)| {
            let sent = (last.as_ref() != Some(&sent)).then(|| last.insert(sent).clone());
            ModelCall { sent, reply }
        };
        self.answers.into_values().map(call).collect()
    }
}

/// An attempt that the meter allowed. It is settled even if its call is cancelled.
pub struct Claim<'a, M: Meter + ?Sized>(Option<&'a M>);

impl<'a, M: Meter + ?Sized> Claim<'a, M> {
    pub fn take(meter: &'a M) -> Option<Self> {
        meter.claim().then(|| Claim(Some(meter)))
    }

    pub fn settle(mut self, reply: &Reply) {
        self.0.take().into_iter().for_each(|meter| meter.settle(Some(reply)));
    }
}

impl<M: Meter + ?Sized> Drop for Claim<'_, M> {
    fn drop(&mut self) {
        self.0.into_iter().for_each(|meter| meter.settle(None));
    }
}
