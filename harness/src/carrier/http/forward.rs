//! A request that someone else wrote, sent with a carrier's address and credentials.

use super::gateway::Bypass;
use super::{Dialect, Endpoint, FailedResponse, Secrets};
use crate::carrier::{CallError, DependsOnReply};
use crate::role::Reply;
use hyper::body::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Method, Response, Url};
use serde_json::{Map, Value};

/// A response whose body is still to come.
pub struct Forwarded<'a> {
    endpoint: &'a Endpoint,
    bypass: Bypass,
    pub response: Response,
}

impl Endpoint {
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// `url` is on this endpoint's own server. An error may hold a secret.
    pub async fn forward(
        &self,
        (method, url): (Method, Url),
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Forwarded<'_>, CallError> {
        let bypass = self.cache_guard.bypass();
        // The body is not ours to change.
        bypass.apply(&mut Map::new(), &mut headers);
        let sent = self.client.request(method, url).headers(headers).body(body).send().await;
        let response = sent.map_err(|cause| self.context.transport(cause))?;
        Ok(Forwarded { endpoint: self, bypass, response })
    }
}

impl Forwarded<'_> {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, CallError> {
        let cut_off = |cause| CallError {
            depends: DependsOnReply::Maybe,
            ..self.endpoint.context.transport(cause)
        };
        self.response.chunk().await.map_err(cut_off)
    }

    pub async fn whole(&mut self) -> Result<Bytes, CallError> {
        self.endpoint.read_body(&mut self.response).await.map(Bytes::from)
    }

    /// What the body means, by the rules for roledrift's own calls.
    pub fn read(&self, body: &Value, draw: u64, dialect: &dyn Dialect) -> Result<Reply, CallError> {
        self.endpoint.interpret(&self.response, body, self.bypass, draw, dialect)
    }

    pub fn fail(&self, failure: FailedResponse) -> Result<Reply, CallError> {
        let (status, headers) = (self.response.status(), self.response.headers());
        self.endpoint.context.judge(status.as_u16(), headers, failure)
    }
}
