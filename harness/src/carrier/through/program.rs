//! A `command` carrier with `through`. All the calls of one run of its program are one sample.

use super::api::ModelApi;
use super::relay::Relay;
use super::server::LoopbackServer;
use super::traffic::{Meter, Traffic, Unmetered};
use crate::carrier::command::Agent;
use crate::carrier::{CallError, Carrier, Fault, Secrets};
use crate::error::Result;
use crate::role::{Finish, ModelCall, NamedCarrier, Reply, Request, Usage};
use futures_util::future::BoxFuture;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::watch;

pub struct RelayedProgram {
    agent: Agent,
    relay: Relay,
    /// Whether the user lets a run be repeated after it has made a call.
    may_repeat: bool,
    concurrency: usize,
    runs: watch::Sender<RunsSoFar>,
    /// Under `keep_alive`, the address of each process that waits for a sample.
    waiting: Mutex<Vec<LoopbackServer>>,
}

#[derive(Default)]
struct RunsSoFar {
    under_way: usize,
    any_has_called: bool,
}

impl RelayedProgram {
    /// `through` is the HTTP carrier.
    pub fn open(carrier: &NamedCarrier, through: &NamedCarrier, root: &Path) -> Result<Self> {
        let model = Some(carrier.spec.model.clone()).filter(|model| !model.is_empty());
        let agent = Agent::new(carrier, root);
        Ok(RelayedProgram {
            relay: Relay::open(through, model)?,
            may_repeat: carrier.connection.retries.is_some_and(|retries| retries > 0),
            concurrency: agent
                .concurrency()
                .min(through.connection.concurrency.unwrap_or(usize::MAX)),
            runs: watch::Sender::new(RunsSoFar::default()),
            waiting: Mutex::default(),
            agent,
        })
    }

    /// The carrier, if it is one of these, whose model calls are counted one by one.
    pub fn of(carrier: &dyn Carrier) -> Option<&Self> {
        (carrier as &dyn std::any::Any).downcast_ref()
    }

    /// Draws one sample, at an address that no other is using.
    pub async fn run<M: Meter + ?Sized>(
        &self,
        request: &Request,
        meter: &M,
    ) -> Result<Reply, CallError> {
        let mut server = self.server().await.map_err(|cause| {
            CallError::new(
                Fault::Fatal,
                format!("cannot listen on the loopback interface: {cause}"),
            )
        })?;
        let environment = self.relay.environment(&server);
        let environment = borrowed(&environment);
        self.runs.send_modify(|runs| runs.under_way += 1);
        let (printed, traffic) =
            self.relay.serve(&mut server, meter, self.agent.answer(request, &environment)).await;
        if self.agent.stays_alive() && printed.is_ok() && traffic.fault().is_none() {
            self.waiting().push(server);
        } else {
            drop(server);
            self.agent.dismiss(&environment);
        }
        self.runs.send_modify(|runs| {
            runs.under_way -= 1;
            runs.any_has_called |= traffic.begun > 0;
        });
        self.sample(printed, traffic).await
    }

    async fn server(&self) -> std::io::Result<LoopbackServer> {
        let waiting = self.waiting().pop();
        if let Some(mut server) = waiting {
            if tokio::time::timeout(Duration::from_millis(1), server.next()).await.is_err() {
                return Ok(server);
            }
            // It has called since it answered, and that call is no part of the next sample.
            let environment = self.relay.environment(&server);
            drop(server);
            self.agent.dismiss(&borrowed(&environment));
        }
        LoopbackServer::open().await
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<LoopbackServer>> {
        self.waiting.lock().expect("nothing panics under this lock")
    }

    async fn sample(
        &self,
        printed: Result<Reply, CallError>,
        traffic: Traffic,
    ) -> Result<Reply, CallError> {
        // Whatever the program made of it: an answer that it wrote around a fault is no sample.
        if let Some(fault) = traffic.fault() {
            let gave_up = traffic.fault.is_none();
            return Err(
                self.after_a_call(printed.err().filter(|_| gave_up).unwrap_or(fault.clone()))
            );
        }
        if traffic.begun == 0 {
            return self.without_a_call(printed, &traffic).await;
        }
        let calls = traffic.into_calls();
        let was_refused = calls.last().is_some_and(|last| last.reply.finish == Finish::Refused);
        let printed = match printed {
            Ok(printed) => printed,
            // SDKs raise an error for a filtered prompt, which is an answer.
            Err(_) if was_refused => Reply { finish: Finish::Refused, ..Reply::default() },
            Err(error) => return Err(self.after_a_call(error)),
        };
        Ok(self.relay.secrets().scrub_reply(with_calls(printed, calls)))
    }

    /// The program's tools may have run, and would run again.
    fn after_a_call(&self, error: CallError) -> CallError {
        if self.may_repeat || !error.kind.may_pass() {
            return error;
        }
        let once =
            "a program that has made a call is run again only if its own carrier sets `retries`";
        let remedy =
            error.remedy.as_ref().map_or(once.into(), |remedy| format!("{remedy}; {once}"));
        CallError { kind: Fault::Unrepeatable, ..error }.remedy(remedy)
    }

    /// A program may answer some tasks by itself, but one that never calls is calling somewhere else.
    async fn without_a_call(
        &self,
        printed: Result<Reply, CallError>,
        traffic: &Traffic,
    ) -> Result<Reply, CallError> {
        let mut runs = self.runs.subscribe();
        let known = runs.wait_for(|runs| runs.any_has_called || runs.under_way == 0);
        let others_call = known.await.is_ok_and(|runs| runs.any_has_called);
        let remedy = why_no_call(self.relay.api(), traffic.wrong_keys);
        match printed {
            Ok(reply) if others_call && traffic.wrong_keys == 0 => {
                Ok(Reply { usage: Some(Usage::default()), ..reply })
            }
            Ok(_) => Err(CallError::new(
                Fault::Fatal,
                "the program made no model call through roledrift",
            )
            .remedy(remedy)),
            Err(error) if others_call || error.remedy.is_some() => Err(error),
            Err(error) => {
                let message =
                    format!("{}, and made no model call through roledrift", error.message);
                let (kind, remedy) = match traffic.wrong_keys {
                    0 => (
                        error.kind,
                        format!(
                            "run the command yourself, to see all of its error. If it runs, {remedy}"
                        ),
                    ),
                    _ => (Fault::Fatal, remedy),
                };
                Err(CallError { message, kind, ..error }.remedy(remedy))
            }
        }
    }
}

fn borrowed(environment: &[(String, String)]) -> Vec<(&str, &str)> {
    environment.iter().map(|(name, value)| (&**name, &**value)).collect()
}

/// The likely cause of a run with no call, and what to do about it.
pub fn why_no_call(api: ModelApi, wrong_keys: usize) -> String {
    let (address, key) = (api.address_variable(), api.provider().key_env);
    match wrong_keys {
        0 => format!(
            "it must take its address from {address}. Look for a base URL in its code, a .env file \
             that overrides the environment, or a container that hides it"
        ),
        _ => format!(
            "it called with a key of its own, and must take the one in {key}. Look for a key in its \
             code, or a .env file that overrides the environment"
        ),
    }
}

fn with_calls(printed: Reply, model_calls: Vec<ModelCall>) -> Reply {
    let replies = || model_calls.iter().map(|call| &call.reply);
    let usage = replies().try_fold(Usage::default(), |mut sum, reply| {
        sum += reply.tokens()?;
        Some(sum)
    });
    // A reply that was cut off or refused is the run's own ending only where the program printed it.
    let last = replies().next_back().filter(|last| match last.text.trim() {
        "" => printed.text.is_empty(),
        text => printed.text.contains(text),
    });
    let finish = last
        .filter(|_| printed.finish == Finish::Complete)
        .map_or(printed.finish, |last| last.finish);
    Reply { finish, usage, model_calls, ..printed }
}

impl Carrier for RelayedProgram {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        _draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>> {
        Box::pin(self.run(request, &Unmetered))
    }

    fn concurrency(&self) -> usize {
        self.concurrency
    }

    fn secrets(&self) -> Option<&Secrets> {
        self.agent.secrets()
    }
}
