//! Which URL a carrier's calls go to.

use super::{Provider, ReadVariable};
use crate::error::{Error, Result};
use crate::role::NamedCarrier;
use reqwest::Url;
use std::net::IpAddr;

/// `path` under the first of: the variable `base_url_env`, `base_url`, the provider's own URL.
pub fn resolve(
    carrier: &NamedCarrier,
    provider: &Provider,
    path: &str,
    environment: ReadVariable,
) -> Result<Url> {
    let NamedCarrier { name, spec, .. } = carrier;
    let variable = spec.base_url_env.as_deref();
    let (base, source) = match (variable, variable.and_then(environment), &spec.base_url) {
        (Some(variable), Some(base), _) => (base, variable),
        (_, _, Some(base)) => (base.clone(), "`base_url`"),
        (None, _, None) => (provider.base_url.to_owned(), "`base_url`"),
        (Some(variable), None, None) => {
            let message = format!("carrier `{name}` has no URL: {variable} is unset or empty");
            return Err(Error::unfinished(message)
                .remedy(format!("set {variable} to the server's base URL")));
        }
    };
    // The message leaves the URL out, since it may hold a password.
    let url = Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        Error::input(format!("carrier `{name}`: {source} is not an http:// or https:// URL"))
            .remedy("write it in full, such as http://127.0.0.1:11434/v1")
    })?;
    let folder = url.path().trim_end_matches('/');
    let whole_path = format!("{}{path}", folder.strip_suffix(path).unwrap_or(folder));
    url.set_path(&whole_path);
    Ok(url)
}

pub fn host_and_port(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// Whether the server, or a proxy on the way to it, is reached over TLS.
pub fn needs_tls(url: &Url, environment: ReadVariable) -> bool {
    let mut proxies =
        ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].into_iter().filter_map(environment);
    url.scheme() == "https" || (!is_loopback(url) && proxies.any(|it| it.starts_with("https:")))
}
