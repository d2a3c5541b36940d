//! Amazon Bedrock and Vertex AI, whose addresses name a region and whose credentials expire.

pub mod bedrock;
mod identity;
pub mod vertex;

use super::http::{Provider, ReadVariable};
use crate::error::{Error, Result};
use crate::role::NamedCarrier;

/// A cloud has no one address and no usual key. A key that the carrier names is a bearer token.
const CLOUD: Provider = Provider {
    base_url: "",
    key_env: "",
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
};

/// The carrier's `key`, or else the first of `variables` that is set. It becomes part of a URL.
fn setting(
    carrier: &NamedCarrier,
    (key, value): (&str, &Option<String>),
    variables: &[&str],
    environment: ReadVariable,
) -> Result<String> {
    let set = variables.iter().filter_map(|it| environment(it));
    let mut values = value.iter().cloned().chain(set).map(|it| it.trim().to_lowercase());
    let name = &carrier.name;
    let value = values.find(|it| !it.is_empty()).ok_or_else(|| {
        Error::unfinished(format!("carrier `{name}` has no `{key}`"))
            .remedy(format!("add {key} = \"…\" to the carrier, or set {}", variables[0]))
    })?;
    // An old project's id has a domain before it, as in `example.com:shop`.
    let marks = if key == "project" { "-.:" } else { "-" };
    match value.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it)) {
        true => Ok(value),
        false => Err(Error::input(format!("carrier `{name}`: {value:?} is no `{key}`"))
            .remedy("write its id, which has only letters, digits and hyphens")),
    }
}

/// The carrier, at `base_url` unless it names another address.
fn at(carrier: &NamedCarrier, base_url: String) -> NamedCarrier {
    let mut carrier = carrier.clone();
    if carrier.spec.base_url_env.is_none() {
        carrier.spec.base_url.get_or_insert(base_url);
    }
    carrier
}

/// Whether the carrier says how to authenticate, so that the cloud's own credentials are not sought.
fn has_key(carrier: &NamedCarrier) -> bool {
    let connection = &carrier.connection;
    let mut headers = connection.secret_headers.keys().chain(connection.headers_env.keys());
    connection.api_key_env.is_some()
        || headers.any(|it| it == "authorization" || it == "x-goog-api-key")
}
