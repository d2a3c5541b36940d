//! Passes a program's requests to an HTTP carrier and its responses back, and reads the model calls among them.

use super::api::ModelApi;
use super::outgoing::Destination;
use super::sent::sent_prompt;
use super::server::{Arrival, LoopbackServer, Outbound, REQUEST_LIMIT, refusal};
use super::traffic::{AnsweredCall, Meter, Traffic};
use super::upstream::{Begun, Upstream};
use super::variables::CarrierVariables;
use crate::carrier::http::{Endpoint, Secrets, one_line};
use crate::carrier::{CallError, Fault};
use crate::error::{Error, Result};
use crate::role::{NamedCarrier, hash};
use futures_util::stream::{FuturesUnordered, StreamExt};
use hyper::body::Bytes;
use hyper::header::HeaderValue;
use hyper::{Request, StatusCode};
use std::pin::pin;
use std::sync::{Mutex, MutexGuard};
use tokio::sync::oneshot;

pub struct Relay {
    upstream: Upstream,
    variables: CarrierVariables,
}

/// One run of a program, while it is served.
struct ServedRun<'a, M: ?Sized> {
    upstream: &'a Upstream,
    meter: &'a M,
    traffic: Mutex<Traffic>,
}

impl Relay {
    /// `model` replaces the model in each call.
    pub fn open(carrier: &NamedCarrier, model: Option<String>) -> Result<Relay> {
        let NamedCarrier { name, spec, connection } = carrier;
        let api = ModelApi::of_carrier(spec.api).ok_or_else(|| {
            Error::input(format!("calls cannot pass through to carrier `{name}`")).remedy(
                "name a carrier whose `api` is openai, openai-responses, anthropic or gemini",
            )
        })?;
        let environment = |name: &str| std::env::var(name).ok();
        let endpoint = Endpoint::open(carrier, api.provider(), api.path(), &environment)?;
        let mut base = endpoint.url().clone();
        base.set_path(endpoint.url().path().strip_suffix(api.path()).unwrap_or_default());
        let headers = [&spec.headers, &connection.secret_headers, &connection.headers_env];
        let own_headers = headers.into_iter().flat_map(|it| it.keys().cloned()).collect();
        let keys = connection.api_key_env.iter().chain(connection.headers_env.values());
        let destination = Destination { name: name.clone(), api, base, model, own_headers };
        Ok(Relay {
            upstream: Upstream::new(endpoint, destination, connection.retries),
            variables: CarrierVariables {
                keys: keys.cloned().collect(),
                address: spec.base_url_env.clone(),
            },
        })
    }

    pub fn api(&self) -> ModelApi {
        self.upstream.destination.api
    }

    pub fn secrets(&self) -> &Secrets {
        self.upstream.secrets()
    }

    /// The variables to give the program that `server` is for.
    pub fn environment(&self, server: &LoopbackServer) -> Vec<(String, String)> {
        let inherited = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        self.variables.for_program(server, self.secrets(), inherited)
    }

    /// Serves requests until `program` is done. The server can then be used again.
    pub async fn serve<T, M: Meter + ?Sized>(
        &self,
        server: &mut LoopbackServer,
        meter: &M,
        program: impl Future<Output = T>,
    ) -> (T, Traffic) {
        let run = ServedRun { upstream: &self.upstream, meter, traffic: Mutex::default() };
        let (mut program, mut passing) = (pin!(program), FuturesUnordered::new());
        let ended = loop {
            let arrival = tokio::select! {
                // What came before the program ended is seen first.
                biased;
                Some(()) = passing.next() => continue,
                arrival = server.next() => arrival,
                ended = &mut program => break ended,
            };
            match arrival {
                Arrival::Request(request, respond) => passing.push(run.pass(*request, respond)),
                Arrival::WrongKey => run.traffic().wrong_keys += 1,
                Arrival::TooLarge => {
                    let message =
                        format!("the program sent a request of over {} MiB", REQUEST_LIMIT >> 20);
                    run.fail(CallError::new(Fault::Rejected, message));
                }
                Arrival::Broken(cause) => {
                    let error = CallError::new(
                        Fault::Fatal,
                        format!("cannot take the program's call: {cause}"),
                    );
                    run.fail(error.remedy("lower the carrier's `concurrency`"));
                }
            }
        };
        // A program may stop reading a stream before the tokens are counted.
        while passing.next().await.is_some() {}
        let traffic = std::mem::take(&mut *run.traffic());
        (ended, traffic)
    }
}

impl<M: Meter + ?Sized> ServedRun<'_, M> {
    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().expect("nothing panics under this lock")
    }

    fn fail(&self, error: CallError) -> CallError {
        let error = self.safe(error);
        self.traffic().fault.get_or_insert(error.clone());
        error
    }

    fn safe(&self, error: CallError) -> CallError {
        CallError {
            message: one_line(&self.upstream.secrets().scrub_message(&error.message)),
            ..error
        }
    }

    /// Notes a fault, and gives what the program is told.
    fn refuse(&self, error: CallError, response: Option<Outbound>, status: StatusCode) -> Outbound {
        let error = self.fail(error);
        let mut response = response.unwrap_or_else(|| refusal(status, &error.message));
        // The retries have been made.
        response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
        response
    }

    async fn pass(&self, request: Request<Bytes>, mut respond: oneshot::Sender<Outbound>) {
        let earlier = self.traffic().fault.clone().filter(|_| !self.meter.outlasts_faults());
        let outgoing = match earlier.map_or_else(|| self.upstream.destination.address(request), Err)
        {
            Ok(outgoing) => outgoing,
            Err(error) => {
                return drop(respond.send(self.refuse(error, None, StatusCode::BAD_REQUEST)));
            }
        };
        let (place, answers_before) = {
            let mut traffic = self.traffic();
            let place = traffic.begun;
            traffic.begun += usize::from(outgoing.api.is_some());
            (place, traffic.answers.len())
        };
        let (draw, mut last_failure) = (hash::number(&outgoing.body), None);
        let begun = tokio::select! {
            begun = self.upstream.begin(&outgoing, draw, self.meter, &mut last_failure) => Some(begun),
            () = respond.closed() => None,
        };
        let answer = match begun {
            Some(Ok(Begun::Whole(response, answer))) => {
                let _ = respond.send(response);
                // The program gets its reply before any more is done with it.
                tokio::task::yield_now().await;
                answer
            }
            Some(Ok(Begun::Streaming(from, first, claim))) => {
                let streamed =
                    self.upstream.stream(&outgoing, draw, (from, first, claim), respond).await;
                streamed.map_err(|error| self.fail(error)).ok().flatten()
            }
            Some(Err(failed)) => {
                let (error, response) = *failed;
                return drop(respond.send(self.refuse(error, response, StatusCode::BAD_GATEWAY)));
            }
            None => return self.give_up(draw, answers_before, last_failure),
        };
        self.traffic().given_up.remove(&draw);
        if let (Some(api), Some((reply, response))) = (outgoing.api, answer) {
            self.meter.answered(&AnsweredCall {
                api,
                request: &outgoing.json,
                response: &response,
                reply: &reply,
            });
            self.traffic().answers.insert(place, (sent_prompt(api, &outgoing.json), reply));
        }
    }

    fn give_up(&self, draw: u64, answers_before: usize, last_failure: Option<CallError>) {
        if last_failure.is_some() || self.traffic().answers.len() == answers_before {
            let message = format!(
                "the program stopped waiting for carrier `{}`",
                self.upstream.destination.name
            );
            let error = CallError::lost(message)
                .remedy("raise the program's own timeout, or lower the carrier's `concurrency`");
            let error = self.safe(last_failure.unwrap_or(error));
            self.traffic().given_up.insert(draw, error);
        }
    }
}
