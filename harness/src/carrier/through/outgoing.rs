//! A program's request as it goes on: at the carrier's address, and without the run's token.

use super::api::ModelApi;
use super::server::KEY_HEADERS;
use crate::carrier::{CallError, Fault};
use hyper::body::Bytes;
use hyper::header::{HeaderMap, UPGRADE};
use hyper::{Method, Request};
use reqwest::Url;
use serde_json::Value;

/// Headers that are about one connection, or about one encoding of the body.
pub const OF_THE_CONNECTION: [&str; 12] = [
    "host",
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
    "http2-settings",
    "expect",
    "content-length",
    "accept-encoding",
];

/// Where a program's requests go.
pub struct Destination {
    /// The name of the HTTP carrier.
    pub name: String,
    pub api: ModelApi,
    /// Up to the API's version.
    pub base: Url,
    /// Replaces the model in each call.
    pub model: Option<String>,
    /// The names of the headers that the carrier sets, which win over the program's.
    pub own_headers: Vec<String>,
}

pub struct Outgoing {
    /// `None` for a route that is not a model call.
    pub api: Option<ModelApi>,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The body of a model call. Gemini's gets the `model` that its path names.
    pub json: Value,
}

impl Destination {
    pub fn address(&self, request: Request<Bytes>) -> Result<Outgoing, CallError> {
        let (head, mut body) = request.into_parts();
        let (version, path) = split_version(head.uri.path());
        let mut path = path.replace("%3A", ":");
        let api = ModelApi::of_path(&path).filter(|_| head.method == Method::POST);
        let mut json = api.and_then(|_| serde_json::from_slice(&body).ok()).unwrap_or(Value::Null);
        self.admit(api, &head.headers, &json)?;

        if api == Some(ModelApi::Gemini) {
            let (folder, call) = path.rsplit_once('/').unwrap_or_default();
            let (asked, method) = call.rsplit_once(':').unwrap_or_default();
            let model = self.model.as_deref().map_or(asked, |it| it.trim_start_matches("models/"));
            json["model"] = model.into();
            path = format!("{folder}/{model}:{method}");
        } else if let (Some(_), Some(model)) = (api, &self.model) {
            json["model"] = model.as_str().into();
            body = json.to_string().into();
        }

        let mut headers = head.headers;
        let own = self.own_headers.iter().map(String::as_str);
        for name in own.chain(OF_THE_CONNECTION).chain(KEY_HEADERS) {
            headers.remove(name);
        }
        let url = self.url(version, &path, head.uri.query())?;
        Ok(Outgoing { api, method: head.method, url, headers, body, json })
    }

    /// Refuses a call that could not be served, or whose reply would not be seen.
    fn admit(
        &self,
        api: Option<ModelApi>,
        headers: &HeaderMap,
        json: &Value,
    ) -> Result<(), CallError> {
        let refused = |what: &str, remedy: &str| {
            Err(CallError::new(Fault::Fatal, format!("the program {what}")).remedy(remedy))
        };
        if headers.get(UPGRADE).is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket")) {
            return refused("opened a WebSocket", "have it call the model over HTTP");
        }
        let Some(api) = api else { return Ok(()) };
        if api.provider().base_url != self.api.provider().base_url {
            let (called, name, served) = (api.name(), &self.name, self.api.name());
            return refused(
                &format!("called the `{called}` API, and carrier `{name}` serves `{served}`"),
                &format!(
                    "calls are not translated: pass them through a carrier with api = \"{called}\""
                ),
            );
        }
        if !json.is_object() {
            return refused(
                "sent a call that is not a JSON object",
                "have it send plain JSON, not compressed",
            );
        }
        if json["background"] == true {
            return refused("asked for a reply in the background", "have it wait for the reply");
        }
        Ok(())
    }

    fn url(
        &self,
        version: Option<&str>,
        path: &str,
        query: Option<&str>,
    ) -> Result<Url, CallError> {
        let mut folder = self.base.path().trim_end_matches('/').to_owned();
        // Gemini has several versions at once, and the choice is the program's.
        if let (ModelApi::Gemini, Some(asked), Some((above, own))) =
            (self.api, version, folder.rsplit_once('/'))
            && is_version(own)
        {
            folder = format!("{above}/{asked}");
        }
        let mut url = self.base.clone();
        url.set_path(&format!("{folder}{path}"));
        if !url.path().starts_with(&format!("{folder}/")) {
            let message = format!("the program asked for a path outside carrier `{}`", self.name);
            return Err(CallError::new(Fault::Fatal, message));
        }
        let asked = query.unwrap_or_default().split('&');
        let asked = asked.filter(|pair| !pair.is_empty() && !pair.starts_with("key="));
        let query = self.base.query().into_iter().chain(asked).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }
}

/// SDKs differ on whether a base URL ends in the version, so a path may have it or not.
fn split_version(path: &str) -> (Option<&str>, &str) {
    match path.split('/').nth(1) {
        Some(first) if is_version(first) => (Some(first), &path[first.len() + 1..]),
        _ => (None, path),
    }
}

fn is_version(segment: &str) -> bool {
    matches!(segment, "v1" | "v1beta" | "v1alpha")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(api: ModelApi, base: &str, model: Option<&str>, path: &str) -> Option<String> {
        let (base, model) = (Url::parse(base).unwrap(), model.map(Into::into));
        let to = Destination { name: "main".into(), api, base, model, own_headers: Vec::new() };
        Some(to.address(Request::post(path).body("{}".into()).unwrap()).ok()?.url.into())
    }

    #[test]
    fn a_path_goes_under_the_carriers_base_url_with_or_without_its_version() {
        let to = |path| address(ModelApi::Anthropic, "https://a.test/team/v1?a=1", None, path);
        let expected = "https://a.test/team/v1/messages?a=1&beta=true";
        assert_eq!(to("/v1/messages?beta=true").unwrap(), expected);
        assert_eq!(to("/messages?beta=true").unwrap(), expected);
        assert_eq!(to("/v1/../../other/v1/models"), None);
        assert_eq!(to("/v1/%2e%2e/models"), None);
        assert_eq!(to("http://b.test/v1/models").unwrap(), "https://a.test/team/v1/models?a=1");
    }

    #[test]
    fn geminis_path_keeps_its_version_and_takes_the_carriers_model() {
        let path = "/v1alpha/models/a:streamGenerateContent?alt=sse&key=token";
        assert_eq!(
            address(ModelApi::Gemini, "https://a.test/v1beta", Some("models/b"), path).unwrap(),
            "https://a.test/v1alpha/models/b:streamGenerateContent?alt=sse"
        );
    }
}
