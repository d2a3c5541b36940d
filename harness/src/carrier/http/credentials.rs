//! The headers of every call, and which key may go to which host.

use super::Secrets;
use super::{Provider, ReadVariable};
use crate::error::{Error, Result};
use crate::role::{Connection, NamedCarrier};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

pub struct Credentials {
    pub headers: HeaderMap,
    pub secrets: Secrets,
    /// The variable whose key is sent, if any.
    pub key_env: Option<String>,
}

impl Credentials {
    pub fn gather(
        carrier: &NamedCarrier,
        provider: &Provider,
        url: &Url,
        environment: ReadVariable,
    ) -> Result<Self> {
        let NamedCarrier { name, spec, connection } = carrier;
        let required = |variable: &str, what: &str| {
            environment(variable).ok_or_else(|| missing(name, variable, what))
        };
        let mut secret_headers = connection.secret_headers.clone();
        let is_lost = |(header, value): &(&String, &String)| {
            value.starts_with(Connection::DIGEST)
                && (connection.header_digest(header).as_ref() != Some(*value)
                    || secret_headers.get(*header) == Some(*value)
                        && !connection.headers_env.contains_key(*header))
        };
        if let Some((header, _)) = spec.headers.iter().find(is_lost) {
            let message = format!(
                "carrier `{name}` was recorded with another `{header}` header, and no golden keeps its value"
            );
            return Err(Error::unfinished(message).remedy("put that value back in roledrift.toml"));
        }
        for (header, variable) in &connection.headers_env {
            let value = required(variable, &format!("`{header}` header"))?;
            secret_headers.insert(header.clone(), value);
        }

        let own_host = Url::parse(provider.base_url).is_ok_and(|own| own.origin() == url.origin());
        let has_key =
            [provider.key_header, "authorization"].map(|it| secret_headers.contains_key(it));
        let usual = own_host && !has_key.contains(&true);
        let key_env = connection.api_key_env.as_deref().or(usual.then_some(provider.key_env));
        if let Some(variable) = key_env {
            let value = format!("{}{}", provider.key_prefix, required(variable, "key")?);
            // A header that the carrier spells out wins.
            secret_headers.entry(provider.key_header.into()).or_insert(value);
        }

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (header, value) in provider.headers {
            headers.insert(*header, HeaderValue::from_static(value));
        }
        for (header, value) in spec.headers.iter().chain(&secret_headers) {
            let (Ok(key), Ok(mut value)) =
                (HeaderName::try_from(header), HeaderValue::try_from(value))
            else {
                return Err(Error::input(format!(
                    "carrier `{name}`: cannot send header {header:?}"
                ))
                .remedy("a header's name holds no space, and its value or key no line break"));
            };
            value.set_sensitive(secret_headers.contains_key(header));
            headers.insert(key, value);
        }

        let in_query = url.query_pairs().filter(|(name, _)| names_a_credential(name));
        let values = (secret_headers.into_values())
            .chain(url.password().map(str::to_owned))
            .chain(in_query.map(|(_, value)| value.into_owned()));
        Ok(Credentials { headers, secrets: Secrets::new(values), key_env: key_env.map(Into::into) })
    }
}

fn missing(carrier: &str, variable: &str, what: &str) -> Error {
    let is_name = variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && (variable.len() < 32 || !variable.bytes().any(|byte| byte.is_ascii_lowercase()));
    if !is_name {
        // Most likely the key itself, pasted in, so it is not repeated.
        let message = format!("carrier `{carrier}`: the variable for its {what} has no valid name");
        return Error::input(message)
            .remedy("give the name of an environment variable, such as MY_API_KEY, not its value");
    }
    Error::unfinished(format!("carrier `{carrier}` has no {what}: {variable} is unset or empty"))
        .remedy(format!("set {variable}; in CI, a pull request from a fork gets no secrets"))
}

fn names_a_credential(parameter: &str) -> bool {
    let parameter = parameter.to_ascii_lowercase();
    ["key", "token", "secret", "sig", "code"].iter().any(|word| parameter.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROVIDER: Provider = Provider {
        base_url: "https://api.provider.example/v1",
        key_env: "USUAL_KEY",
        key_header: "authorization",
        key_prefix: "Bearer ",
        headers: &[],
    };

    fn gather(url: &str, key: Option<&str>) -> Result<Credentials> {
        let url = Url::parse(url).unwrap();
        Credentials::gather(&NamedCarrier::default(), &PROVIDER, &url, &|_| key.map(Into::into))
    }

    #[test]
    fn the_usual_key_goes_only_to_the_providers_own_host() {
        let sent = |url| gather(url, Some("k")).unwrap().headers.get("authorization").cloned();
        assert_eq!(sent("https://API.provider.example:443/v2").unwrap(), "Bearer k");
        assert_eq!(sent("http://api.provider.example/v1"), None);
        assert_eq!(sent("https://api.provider.example:8443/v1"), None);
        assert_eq!(sent("https://api.provider.example.other.example/v1"), None);
    }

    #[test]
    fn a_bearer_token_stands_in_for_the_usual_key() {
        let provider = Provider { key_header: "x-api-key", ..PROVIDER };
        let mut carrier = NamedCarrier::default();
        carrier.connection.secret_headers.insert("authorization".into(), "Bearer t".into());
        let url = Url::parse(provider.base_url).unwrap();
        let headers = Credentials::gather(&carrier, &provider, &url, &|_| None).unwrap().headers;
        assert!(headers["authorization"] == "Bearer t" && !headers.contains_key("x-api-key"));
    }

    #[test]
    fn the_providers_own_host_needs_a_key() {
        let error = gather(PROVIDER.base_url, None).err().unwrap();
        assert_eq!(error.exit, crate::error::Exit::Unfinished);
        assert!(error.remedy.unwrap().contains("set USUAL_KEY"));
    }
}
