//! What a gateway does to samples: it may replay them from a cache, or draw them from another model.
//!
//! A cached reply is no sample, since it would make every draw of a task alike.
//! A bypass goes out only after a hit, since other servers refuse fields that they do not know.

use super::name_in;
use crate::carrier::{CallError, Fault};
use crate::role::ALIAS_OF;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Map, Value, json};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// Shorter ids repeat by chance: Ollama draws its own from 999.
const SHORTEST_UNIQUE_ID: usize = 20;
/// At least this many of the latest replies are remembered, and at most twice as many.
const REMEMBERED: usize = 1 << 16;

/// Each gateway's name, the header that reports a hit, and the header and value that bypass it.
const BY_HEADER: [(&str, &str, (&str, &str)); 4] = [
    ("Cloudflare", "cf-aig-cache-status", ("cf-aig-skip-cache", "true")),
    ("Helicone", "helicone-cache", ("helicone-cache-enabled", "false")),
    ("OpenRouter", "x-openrouter-cache-status", ("x-openrouter-cache", "false")),
    ("Portkey", "x-portkey-cache-status", ("x-portkey-cache-force-refresh", "true")),
];

/// Which bypasses a call carries.
#[derive(Clone, Copy, Default)]
pub struct Bypass {
    headers: bool,
    /// LiteLLM takes its own in the body.
    litellm: bool,
}

impl Bypass {
    pub fn apply(self, body: &mut Map<String, Value>, headers: &mut HeaderMap) {
        if self.litellm {
            body.insert("cache".into(), json!({"no-cache": true}));
        }
        if self.headers {
            for (_, _, (name, value)) in BY_HEADER {
                headers.insert(name, HeaderValue::from_static(value));
            }
        }
    }
}

#[derive(Default)]
pub struct CacheGuard {
    state: Mutex<GatewayState>,
    hasher: RandomState,
}

#[derive(Default)]
struct GatewayState {
    bypass: Bypass,
    recent: HashSet<u64>,
    older: HashSet<u64>,
}

impl CacheGuard {
    pub fn bypass(&self) -> Bypass {
        self.state().bypass
    }

    /// Passes a fresh reply. A cached one may be retried, unless its call carried the bypass.
    pub fn admit(
        &self,
        host: &str,
        sent: Bypass,
        headers: &HeaderMap,
        body: &Value,
    ) -> Result<(), CallError> {
        let sign = match reporting_a_hit(headers) {
            Some(gateway) => format!("{gateway} reports a hit"),
            None if self.is_replay(body) => "it repeats an earlier reply, id and all".into(),
            None => return Ok(()),
        };
        let is_litellm = headers.keys().any(|name| name.as_str().starts_with("x-litellm-"));
        let bypass = &mut self.state().bypass;
        *bypass = Bypass { headers: true, litellm: bypass.litellm || is_litellm };

        let message = format!("{host} sent a cached reply, which is no sample: {sign}");
        let error = if sent.headers && (sent.litellm || !is_litellm) {
            CallError::new(Fault::Fatal, format!("{message}, though asked to bypass its cache"))
        } else {
            let error = CallError::new(Fault::Transient, message);
            CallError { retry_after: Some(Duration::ZERO), ..error }
        };
        Err(error.remedy("turn the gateway's response cache off, or call the provider directly"))
    }

    /// Equal text proves nothing, so the whole body must be equal, with its id and its time.
    fn is_replay(&self, body: &Value) -> bool {
        let id = body["id"].as_str().or(body["responseId"].as_str());
        if id.is_none_or(|id| id.len() < SHORTEST_UNIQUE_ID) {
            return false;
        }
        let hash = self.hasher.hash_one(body);
        let mut state = self.state();
        if state.recent.len() >= REMEMBERED {
            state.older = std::mem::take(&mut state.recent);
        }
        !state.recent.insert(hash) || state.older.contains(&hash)
    }

    fn state(&self) -> MutexGuard<'_, GatewayState> {
        self.state.lock().expect("nothing panics under this lock")
    }
}

/// The model with its route, where a gateway gives several back ends one name.
pub fn served(model: String, headers: &HeaderMap, body: &Value) -> String {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    // LiteLLM names the alias that was asked for, whichever model answered.
    if header("x-litellm-attempted-fallbacks").is_some_and(|count| count != "0") {
        return format!("{model} via a fallback");
    }
    if let Some(own) = header("x-litellm-model-name").filter(|it| !it.is_empty() && *it != model) {
        return format!("{model}{ALIAS_OF}{own}");
    }
    // OpenRouter's back ends differ in quantization.
    match name_in(&body["provider"]) {
        Some(provider) => format!("{model} via {provider}"),
        None => model,
    }
}

fn reporting_a_hit(headers: &HeaderMap) -> Option<&'static str> {
    let says_hit = |name: &str| {
        let value = headers.get(name).and_then(|value| value.to_str().ok());
        value.is_some_and(|value| value.to_ascii_uppercase().ends_with("HIT"))
    };
    let by_header = BY_HEADER.iter().find(|(_, status, _)| says_hit(status));
    let by_key = headers.get("x-litellm-cache-key").is_some_and(|key| !key.is_empty());
    by_header.map(|(name, ..)| *name).or(by_key.then_some("LiteLLM"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remembers_the_latest_replies_and_no_more() {
        let guard = CacheGuard::default();
        let reply = |number: usize| json!({"id": format!("{number:020}")});
        let total = 2 * REMEMBERED + 1;
        assert!((0..total).all(|number| !guard.is_replay(&reply(number))));
        assert!(guard.is_replay(&reply(total - REMEMBERED)));
        assert!(!guard.is_replay(&reply(0)));
    }
}
