//! One of a program's calls at the carrier: its attempts, and its response on the way back.

use super::outgoing::{Destination, OF_THE_CONNECTION, Outgoing};
use super::server::{Outbound, whole};
use super::stream;
use super::traffic::{Claim, Meter};
use crate::carrier::http::{Endpoint, FailedResponse, Forwarded, Secrets};
use crate::carrier::{CallError, DependsOnReply, Fault};
use crate::role::Reply;
use futures_util::stream::poll_fn;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_TYPE, SET_COOKIE};
use serde_json::Value;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::sync::{mpsc, oneshot};

/// Each token of a streamed reply comes in an event of some hundred bytes.
const STREAM_LIMIT: usize = 64 << 20;
/// An attempt that fails sooner than this was not waiting for its reply.
const SOON: Duration = Duration::from_secs(1);

pub struct Upstream {
    endpoint: Endpoint,
    pub destination: Destination,
    retries: Option<u32>,
    has_answered: AtomicBool,
}

/// An attempt that got as far as its first byte.
pub enum Begun<'a, M: Meter + ?Sized> {
    Whole(Outbound, Option<(Reply, Value)>),
    Streaming(Forwarded<'a>, Bytes, Option<Claim<'a, M>>),
}

/// With the carrier's own response, where there is one.
type FailedAttempt = Box<(CallError, Option<Outbound>)>;

impl Upstream {
    pub fn new(endpoint: Endpoint, destination: Destination, retries: Option<u32>) -> Self {
        Upstream { endpoint, destination, retries, has_answered: false.into() }
    }

    pub fn secrets(&self) -> &Secrets {
        self.endpoint.secrets()
    }

    /// Tries a call until its first byte has come.
    pub async fn begin<'a, M: Meter + ?Sized>(
        &'a self,
        outgoing: &Outgoing,
        draw: u64,
        meter: &'a M,
        last_failure: &mut Option<CallError>,
    ) -> Result<Begun<'a, M>, FailedAttempt> {
        let mut failures = 0;
        loop {
            let started = Instant::now();
            let (mut error, response) = match self.attempt(outgoing, draw, meter).await {
                Ok(begun) => {
                    self.has_answered.store(true, Relaxed);
                    return Ok(begun);
                }
                Err(failed) => *failed,
            };
            failures += 1;
            let retries =
                self.retries.unwrap_or(error.usual_retries(self.has_answered.load(Relaxed)));
            if !error.kind.may_pass() || failures > retries {
                return Err((error, response).into());
            }
            if error.depends == DependsOnReply::IfLate && started.elapsed() >= SOON {
                error.depends = DependsOnReply::Maybe;
            }
            meter.retrying(&error);
            let wait = error.backoff(failures);
            *last_failure = Some(error);
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt<'a, M: Meter + ?Sized>(
        &'a self,
        outgoing: &Outgoing,
        draw: u64,
        meter: &'a M,
    ) -> Result<Begun<'a, M>, FailedAttempt> {
        let bare = |error| FailedAttempt::new((error, None));
        let spent = || bare(CallError::new(Fault::Fatal, "the spending limit is reached"));
        let claim = outgoing.api.map(|_| Claim::take(meter).ok_or_else(spent)).transpose()?;
        let Outgoing { method, url, headers, body, .. } = outgoing;
        let sent =
            self.endpoint.forward((method.clone(), url.clone()), headers.clone(), body.clone());
        let mut from = sent.await.map_err(bare)?;
        let status = from.response.status();

        // On another route, a 404 or the like is the program's own business.
        let is_fault = matches!(status.as_u16(), 401 | 408 | 429 | 500 | 502..);
        let content_type = from.response.headers().get(CONTENT_TYPE);
        let is_stream = content_type
            .is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"))
            || outgoing.json["stream"] == true
                && content_type.is_none_or(|it| !it.as_bytes().starts_with(b"application/json"))
            || url.path().ends_with(":streamGenerateContent")
            || outgoing.api.is_none();
        let dialect = outgoing.api.unwrap_or(self.destination.api).dialect();
        if status.is_success() && is_stream {
            let first = from.chunk().await.map_err(bare)?.unwrap_or_default();
            if let Some(error) = outgoing.api.and_then(|_| stream::opening_error(&first)) {
                from.read(&error, draw, &*dialect).map_err(bare)?;
            }
            return Ok(Begun::Streaming(from, first, claim));
        }

        let bytes = from.whole().await.map_err(bare)?;
        let response = self.outbound(&from, whole(self.without_key(bytes.clone())));
        if outgoing.api.is_none() && !is_fault {
            return Ok(Begun::Whole(response, None));
        }
        let (read, json) = match serde_json::from_slice(&bytes) {
            Ok(json) => (from.read(&json, draw, &*dialect), json),
            Err(_) => (
                from.fail(FailedResponse::NotJson(String::from_utf8_lossy(&bytes).into())),
                Value::Null,
            ),
        };
        match read {
            Ok(reply) => {
                claim.into_iter().for_each(|claim| claim.settle(&reply));
                Ok(Begun::Whole(response, Some((reply, json))))
            }
            Err(error) => Err((
                error,
                Some(response).filter(|_| !status.is_redirection() && !status.is_success()),
            )
                .into()),
        }
    }

    /// Hands each piece on as it comes, and reads a model's reply once it is whole.
    pub async fn stream<M: Meter + ?Sized>(
        &self,
        outgoing: &Outgoing,
        draw: u64,
        (mut from, first, claim): (Forwarded<'_>, Bytes, Option<Claim<'_, M>>),
        respond: oneshot::Sender<Outbound>,
    ) -> Result<Option<(Reply, Value)>, CallError> {
        let (pieces, mut receiver) = mpsc::channel::<io::Result<Frame<Bytes>>>(16);
        let body = StreamBody::new(poll_fn(move |cx| receiver.poll_recv(cx)));
        let _ = respond.send(self.outbound(&from, body.boxed_unsync()));
        let (mut kept, mut next) = (Vec::new(), Ok(Some(first)));
        loop {
            let piece = match next {
                Ok(Some(piece)) => piece,
                Ok(None) => break,
                Err(error) => {
                    let _ = pieces.send(Err(io::ErrorKind::UnexpectedEof.into())).await;
                    return Err(error);
                }
            };
            kept.extend_from_slice(outgoing.api.map_or(&[][..], |_| &piece));
            let is_read = pieces.send(Ok(Frame::data(self.without_key(piece)))).await.is_ok();
            if !is_read && outgoing.api.is_none() {
                break;
            }
            next = match kept.len() > STREAM_LIMIT {
                true => Err(CallError::new(
                    Fault::Rejected,
                    format!("a stream is over {} MiB", STREAM_LIMIT >> 20),
                )),
                false => from.chunk().await,
            };
        }
        drop(pieces);
        let Some(api) = outgoing.api else { return Ok(None) };
        tokio::task::yield_now().await;
        let body = stream::assemble(api, &kept).ok_or_else(|| {
            CallError::lost(format!(
                "carrier `{}` ended a stream before its reply was whole",
                self.destination.name
            ))
        })?;
        let reply = from.read(&body, draw, &*api.dialect())?;
        claim.into_iter().for_each(|claim| claim.settle(&reply));
        Ok(Some((reply, body)))
    }

    /// The carrier's status and headers, around `body`.
    fn outbound(&self, from: &Forwarded, body: UnsyncBoxBody<Bytes, io::Error>) -> Outbound {
        let mut response = Outbound::new(body);
        *response.status_mut() = from.response.status();
        for (name, value) in from.response.headers() {
            let shows_key = self.secrets().hidden(value.as_bytes()).is_some();
            if !shows_key && name != SET_COOKIE && !OF_THE_CONNECTION.contains(&name.as_str()) {
                response.headers_mut().append(name, value.clone());
            }
        }
        response
    }

    /// Providers quote the key in some errors.
    fn without_key(&self, bytes: Bytes) -> Bytes {
        self.secrets().hidden(&bytes).map_or(bytes, Bytes::from)
    }
}
