//! What every hosted API shares: its address, credentials, one attempt, and what a failure means.

mod address;
mod body;
mod credentials;
mod dialect;
mod endings;
mod faults;
mod forward;
mod gateway;
mod hosted;
mod provider;
mod sign;

pub use address::ignored_variables;
pub use body::{arguments, count, fields, items, name_in, of_type, shared_bytes};
pub use dialect::Dialect;
pub use faults::{FailedResponse, one_line};
pub use forward::Forwarded;
pub use hosted::Hosted;
pub use provider::{Provider, ReadVariable};
pub use sign::Sign;

pub use super::Secrets;
use super::{CallError, DependsOnReply, Fault};
use crate::error::{Error, Result};
use crate::role::{NamedCarrier, Reply, Request};
use credentials::Credentials;
use endings::Endings;
use gateway::{Bypass, CacheGuard};
use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, Response, StatusCode, Url, redirect};
use serde_json::{Map, Value};
use std::time::Duration;

/// As in OpenAI's and Anthropic's SDKs.
const TIMEOUT: Duration = Duration::from_secs(600);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_LIMIT: usize = 16 << 20;

/// One URL that takes JSON, with the connections to it.
pub struct Endpoint {
    client: Client,
    url: Url,
    secrets: Secrets,
    context: faults::FaultContext,
    extra: Map<String, Value>,
    cache_guard: CacheGuard,
    endings: Endings,
    signer: Option<Box<dyn Sign>>,
}

impl Endpoint {
    /// `path` follows the base URL, and begins with a slash.
    pub fn open(
        carrier: &NamedCarrier,
        provider: &Provider,
        path: &str,
        environment: ReadVariable,
    ) -> Result<Self> {
        let extra = carrier.spec.extra.clone();
        if extra.get("stream").is_some_and(|stream| stream == true) {
            let message = format!("carrier `{}`: streamed replies are not read", carrier.name);
            return Err(Error::input(message).remedy("remove `stream` from `extra`"));
        }
        // CI hands a fork's job its secrets as empty variables.
        let environment = |name: &str| {
            environment(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let url = address::resolve(carrier, provider, path, &environment)?;
        let Credentials { headers, secrets, key_env } =
            Credentials::gather(carrier, provider, &url, &environment)?;
        let timeout = carrier.connection.timeout.unwrap_or(TIMEOUT);
        let context = faults::FaultContext {
            host: address::host_and_port(&url),
            model: carrier.spec.model.clone(),
            key_env,
            is_signed: false,
            timeout,
        };

        install_crypto();
        let mut client = Client::builder()
            .user_agent(concat!("roledrift/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout)
            .referer(false)
            .redirect(same_origin_only(&url));
        if address::is_loopback(&url) {
            client = client.no_proxy();
        }
        if !address::needs_tls(&url, &environment) {
            // Reading the system's trust store would be most of the start-up time.
            client = client.tls_certs_only([]);
        } else if cfg!(any(target_vendor = "apple", windows)) {
            // Elsewhere the system's verifier reads this variable itself.
            let pem = environment("SSL_CERT_FILE").and_then(|file| std::fs::read(file).ok());
            let roots = pem.and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
            client = client.tls_certs_merge(roots.unwrap_or_default());
        }
        let client = client.build().map_err(|cause| {
            let cause = faults::root_cause(&cause);
            Error::unfinished(format!("cannot set up a connection to {}: {cause}", context.host))
                .remedy("install the system's CA certificates, or set SSL_CERT_FILE")
        })?;
        let (cache_guard, endings) = Default::default();
        Ok(Endpoint { client, url, secrets, context, extra, cache_guard, endings, signer: None })
    }

    pub fn sign_with(&mut self, signer: impl Sign + 'static) {
        self.signer = Some(Box::new(signer));
        self.context.is_signed = true;
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    /// Makes one attempt. No secret is in its error.
    async fn exchange(
        &self,
        request: &Request,
        draw: u64,
        dialect: &dyn Dialect,
    ) -> Result<Reply, CallError> {
        self.attempt(request, draw, dialect).await.map_err(|error| {
            let message = faults::one_line(&self.secrets.scrub_message(&error.message));
            CallError { message, ..error }
        })
    }

    async fn attempt(
        &self,
        request: &Request,
        draw: u64,
        dialect: &dyn Dialect,
    ) -> Result<Reply, CallError> {
        let (mut body, mut headers) = (dialect.write(request), HeaderMap::new());
        merge(&mut body, &self.extra);
        let bypass = self.cache_guard.bypass();
        bypass.apply(&mut body, &mut headers);
        let body = serde_json::to_vec(&body).expect("a JSON value has a text");
        let mut signature = None;
        if let Some(signer) = &self.signer {
            let signed = signer.headers(&self.url, &body).await?;
            signature = Some(sign::secrets_in(&signed));
            headers.extend(signed);
        }
        let request = self.client.post(self.url.clone()).headers(headers).body(body);
        let mut response = request.send().await.map_err(|cause| self.context.transport(cause))?;
        let bytes = self.read_body(&mut response).await?;
        let scrubbed = signature.and_then(|secrets| secrets.hidden(&bytes));
        let text = scrubbed.map_or_else(|| String::from_utf8_lossy(&bytes), Into::into);
        match serde_json::from_str(&text) {
            Ok(body) => self.interpret(&response, &body, bypass, draw, dialect),
            Err(_) => {
                let failure = FailedResponse::NotJson(text.into_owned());
                self.context.judge(response.status().as_u16(), response.headers(), failure)
            }
        }
    }

    fn interpret(
        &self,
        response: &Response,
        body: &Value,
        bypass: Bypass,
        draw: u64,
        dialect: &dyn Dialect,
    ) -> Result<Reply, CallError> {
        let (status, headers) = (response.status(), response.headers());
        let read = match status.is_success() && !faults::holds_error(body) {
            true => self.whole(dialect.read(body), draw),
            false => Err(FailedResponse::Error(body.clone())),
        };
        match read {
            Ok(reply) => {
                self.cache_guard.admit(&self.context.host, bypass, headers, body)?;
                let model = reply.model.map(|model| gateway::served(model, headers, body));
                Ok(Reply { model, ..reply })
            }
            Err(failure) => self.context.judge(status.as_u16(), headers, failure),
        }
    }

    fn whole(
        &self,
        read: Result<Reply, FailedResponse>,
        draw: u64,
    ) -> Result<Reply, FailedResponse> {
        match read {
            Err(FailedResponse::Unended(reply)) if self.endings.is_whole(&reply, draw) => {
                Ok(*reply)
            }
            read => read.inspect(|_| self.endings.note_reason()),
        }
    }

    async fn read_body(&self, response: &mut Response) -> Result<Vec<u8>, CallError> {
        let mut bytes = Vec::new();
        let depends = match response.status().is_success() {
            true => DependsOnReply::Maybe,
            false => DependsOnReply::No,
        };
        let cut_off = |cause| CallError { depends, ..self.context.transport(cause) };
        while let Some(chunk) = response.chunk().await.map_err(cut_off)? {
            if bytes.len() + chunk.len() > REPLY_LIMIT {
                let (host, limit) = (&self.context.host, REPLY_LIMIT >> 20);
                let message = format!("{host} sent a reply of over {limit} MiB");
                return Err(CallError::new(Fault::Rejected, message)
                    .remedy("set `max_tokens` on the carrier, and check its `base_url`"));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

/// Must come before any HTTP client is built.
// rustls deprecates ring for its lack of post-quantum key exchange. The other provider,
// aws-lc, is a large C library to build.
#[allow(deprecated)]
pub fn install_crypto() {
    // An error means that a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Follows a redirect only if the credentials stay where they were sent, and the call stays a POST.
fn same_origin_only(url: &Url) -> redirect::Policy {
    let origin = url.origin();
    redirect::Policy::custom(move |attempt| {
        let keeps_method = [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT]
            .contains(&attempt.status());
        if keeps_method && attempt.url().origin() == origin && attempt.previous().len() <= 3 {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

/// Lays a carrier's `extra` over a request body: objects merge, and anything else replaces.
fn merge(body: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (key, value) in extra {
        match (body.get_mut(key), value) {
            (Some(Value::Object(inner)), Value::Object(value)) => merge(inner, value),
            _ => drop(body.insert(key.clone(), value.clone())),
        }
    }
}
