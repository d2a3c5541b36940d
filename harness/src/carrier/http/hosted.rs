//! A carrier made of an endpoint and the dialect that it speaks.

use super::{Endpoint, FailedResponse, Secrets};
use crate::carrier::{CallError, Carrier};
use crate::role::{Reply, Request};
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};

/// Calls in flight where the project does not say.
const CONCURRENCY: usize = 8;

/// One API's shapes for a request and a reply.
pub trait Dialect: Send + Sync {
    /// Holds only what is configured, since models refuse even the default of some parameters.
    fn write(&self, request: &Request) -> Map<String, Value>;

    /// Reads the body of a success.
    fn read(&self, body: &Value) -> Result<Reply, FailedResponse>;
}

pub struct Hosted {
    endpoint: Endpoint,
    dialect: Box<dyn Dialect>,
}

impl Hosted {
    pub fn new(endpoint: Endpoint, dialect: impl Dialect + 'static) -> Self {
        Hosted { endpoint, dialect: Box::new(dialect) }
    }
}

impl Carrier for Hosted {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>> {
        Box::pin(self.endpoint.exchange(request, draw, &*self.dialect))
    }

    fn concurrency(&self) -> usize {
        CONCURRENCY
    }

    fn secrets(&self) -> Option<&Secrets> {
        Some(&self.endpoint.secrets)
    }
}

/// An object of the fields that hold something: no null, and no empty text, list or object.
pub fn fields<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let is_set = |value: &Value| ![json!(null), json!(""), json!([]), json!({})].contains(value);
    let fields = fields.into_iter().filter(|(_, value)| is_set(value));
    fields.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The items of a list that may be missing.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The items of a list that have this `type`.
pub fn of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == kind)
}

pub fn name_in(field: &Value) -> Option<String> {
    field.as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// A count of tokens that is left out where it is 0.
pub fn count(field: &Value) -> u64 {
    field.as_u64().unwrap_or(0)
}

/// A tool call's arguments, which come as an object or as the text of one.
pub fn arguments(field: &Value) -> Value {
    match field {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
        Value::Null => json!({}),
        object => object.clone(),
    }
}

/// The size of what every task of a role begins with.
pub fn shared_bytes(request: &Request) -> usize {
    let shared = request.messages.iter().take(request.shared_messages);
    request.system.len() + shared.map(|turn| turn.bytes()).sum::<usize>()
}
