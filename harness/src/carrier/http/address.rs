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

/// A sentence for each variable that the provider's SDK would obey, and that has no effect here.
/// `variable` is the one from which that SDK takes its address.
pub fn ignored_variables(
    carrier: &NamedCarrier,
    provider: &Provider,
    variable: &str,
    environment: ReadVariable,
) -> Vec<String> {
    let NamedCarrier { name, spec, .. } = carrier;
    let set = |name: &str| environment(name).filter(|value| !value.trim().is_empty());
    let Ok(url) = resolve(carrier, provider, "/", &set) else { return Vec::new() };
    let mut ignored = Vec::new();
    // To obey it would change the server under an unchanged fingerprint.
    if spec.base_url.is_none() && spec.base_url_env.is_none() && set(variable).is_some() {
        ignored.push(format!(
            "{variable} is set, but carrier `{name}` calls {}. To use it, add base_url_env = \"{variable}\" and api_key_env to the carrier",
            host_and_port(&url)
        ));
    }
    let proxies = [url.scheme(), "all"].map(|scheme| format!("{scheme}_proxy"));
    let mut proxies = proxies.into_iter().flat_map(|it| [it.to_uppercase(), it]);
    if let Some((variable, proxy)) = proxies.find_map(|it| set(&it).map(|proxy| (it, proxy)))
        && proxy.trim().to_lowercase().starts_with("socks")
        && !is_loopback(&url)
    {
        ignored.push(format!(
            "{variable} names a SOCKS proxy, which carrier `{name}` cannot use. Name an HTTP proxy in {}_PROXY",
            url.scheme().to_uppercase()
        ));
    }
    ignored
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::carrier::openai::OPENAI;

    #[test]
    fn names_a_base_url_and_a_socks_proxy_that_it_does_not_use() {
        let named = |base_url: Option<&str>, set: &[(&str, &str)]| {
            let mut carrier = NamedCarrier::default();
            carrier.spec.base_url = base_url.map(Into::into);
            let value = |name: &str| set.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
            let all = ignored_variables(&carrier, &OPENAI, "OPENAI_BASE_URL", &value);
            all.iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        let (url, socks) =
            (("OPENAI_BASE_URL", "http://a.test"), ("all_proxy", "socks5h://b.test"));
        assert_eq!(named(None, &[url, socks]), ["OPENAI_BASE_URL", "all_proxy"]);
        assert!(named(Some("http://localhost/v1"), &[url, socks]).is_empty());
        assert!(named(None, &[socks, ("HTTPS_PROXY", "http://b.test")]).is_empty());
    }
}
