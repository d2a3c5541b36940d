//! What runs a role: the part that can change behavior, and the part that only reaches it.

use super::{Program, Relocation, Usage, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::time::Duration;

/// What `embedded` runs where a project names no model. It is in fingerprints, so it cannot change.
pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
pub const DEFAULT_REVISION: &str = "a10cc1512eabd3dde888204e902eca88bddb4951";

/// What `meaning` uses where a project names no `embedder`.
pub const DEFAULT_EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Goldens name it by its hash, so another would have every one read again.
pub const EMBEDDER_REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    #[default]
    Openai,
    OpenaiResponses,
    Anthropic,
    Gemini,
    Bedrock,
    Vertex,
    Embedded,
    Command,
    /// A pipeline's: each step runs on its member's own carrier. No config can name it.
    #[schemars(skip)]
    Members,
}

/// What a `command` carrier's program reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stdin {
    /// The whole request, as one line.
    #[default]
    Json,
    /// The task's input alone.
    Text,
}

/// All of a carrier that can change behavior. It is fingerprinted, and kept in goldens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CarrierSpec {
    pub api: Api,
    /// For `embedded`, a hub name or a folder relative to the project.
    #[serde(skip_serializing_if = "is_default")]
    pub model: String,
    /// For `embedded`, the hub commit.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<Program>,
    #[serde(skip_serializing_if = "is_default")]
    pub stdin: Stdin,
    /// For `command`, the server that the program's model calls pass through to.
    #[serde(skip_serializing_if = "is_default")]
    pub through: Option<Box<CarrierSpec>>,
    /// For `command`, whether one process answers many samples.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_alive: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub base_url_env: Option<String>,
    /// For `bedrock` and `vertex`.
    #[serde(skip_serializing_if = "is_default")]
    pub region: Option<String>,
    /// For `vertex`.
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub top_p: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub seed: Option<u64>,
    /// For `embedded`, pick among the role's labels instead of generating.
    #[serde(skip_serializing_if = "is_default")]
    pub choose: bool,
    /// Raw fields of the request body.
    #[serde(skip_serializing_if = "is_default")]
    pub extra: Map<String, Value>,
    /// Headers that hold no credential. Names are in lower case.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
}

impl CarrierSpec {
    pub fn has_seed(&self) -> bool {
        // Gemini's is a level down.
        let in_extra = self.extra.contains_key("seed")
            || self.extra.values().any(|field| field.get("seed").is_some());
        self.seed.is_some() || in_extra
    }

    pub fn is_same_server(&self, other: &CarrierSpec) -> bool {
        let is_same_behind = match (&self.through, &other.through) {
            (Some(own), Some(others)) => own.is_same_server(others),
            (own, others) => own == others,
        };
        is_same_behind
            && (self.api, &self.base_url, &self.base_url_env)
                == (other.api, &other.base_url, &other.base_url_env)
            && (&self.region, &self.project) == (&other.region, &other.project)
    }

    /// Whether Anthropic's rules hold for its requests. A cloud tells only by the model's name.
    pub fn serves_claude(&self) -> bool {
        self.api == Api::Anthropic
            || matches!(self.api, Api::Bedrock | Api::Vertex) && self.model.contains("claude")
    }

    /// The part that counts for calls which pass through it, and bring their own model and parameters.
    pub fn server(&self) -> CarrierSpec {
        let CarrierSpec { api, base_url, base_url_env, headers, .. } = self.clone();
        CarrierSpec { api, base_url, base_url_env, headers, ..CarrierSpec::default() }
    }

    /// What tells this model's embeddings from another's. Where it is served does not.
    pub fn embedder_hash(&self) -> String {
        super::hash::short(&(&self.model, &self.revision, &self.extra))
    }

    /// Whether the two differ in their parameters at most.
    pub fn is_same_model(&self, other: &CarrierSpec) -> bool {
        self.is_same_server(other)
            && (&self.model, &self.revision, &self.command)
                == (&other.model, &other.revision, &other.command)
    }
}

/// How a carrier is reached and paid for. It is in no fingerprint and no golden.
#[derive(Clone, Default, PartialEq)]
pub struct Connection {
    pub api_key_env: Option<String>,
    /// Headers whose names mark them as credentials. Names are in lower case.
    pub secret_headers: BTreeMap<String, String>,
    /// Headers whose values come from the environment: name to variable.
    pub headers_env: BTreeMap<String, String>,
    pub concurrency: Option<usize>,
    pub timeout: Option<Duration>,
    pub retries: Option<u32>,
    pub prices: Option<Prices>,
    /// For an earlier version of a program, the checkout that it is run from.
    pub relocation: Option<Box<Relocation>>,
    /// Whether it is asked for the embeddings of a request's messages, and not for a reply.
    pub embeds: bool,
    /// How many tokens the model can read.
    pub context: Option<u64>,
    /// The carrier that `through` names.
    pub through: Option<Box<NamedCarrier>>,
}

impl Connection {
    /// What stands in a fingerprint for a header of this connection, whose value no golden may keep.
    /// For one from the environment, it is the variable's name that counts.
    pub fn header_digest(&self, name: &str) -> Option<String> {
        let variable = self.headers_env.get(name).map(|it| format!("${it}"));
        let value = variable.or(self.secret_headers.get(name).cloned())?;
        Some(match value.starts_with(Connection::DIGEST) {
            // A rollback wrote it, and the value itself is yet to be put back.
            true => value,
            false => format!("{}{})", Connection::DIGEST, super::hash::short(&value)),
        })
    }

    /// How a [digest](Connection::header_digest) begins.
    pub const DIGEST: &str = "(withheld ";
}

// Written out so that a credential cannot reach a debug print.
impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Connection").field("api_key_env", &self.api_key_env).finish_non_exhaustive()
    }
}

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    #[schemars(range(min = 0))]
    pub input: f64,
    #[schemars(range(min = 0))]
    pub output: f64,
    #[schemars(range(min = 0))]
    pub cached_input: Option<f64>,
    #[schemars(range(min = 0))]
    pub cache_write: Option<f64>,
}

impl Prices {
    pub fn cost(&self, usage: &Usage) -> f64 {
        let plain = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_write);
        (plain as f64 * self.input
            + usage.cached as f64 * self.cached_input.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input)
            + usage.output as f64 * self.output)
            / 1e6
    }
}

/// A carrier as a project names it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedCarrier {
    pub name: String,
    pub spec: CarrierSpec,
    pub connection: Connection,
}

impl NamedCarrier {
    /// Has the program's calls pass through `lender`, which lends its address, key and prices.
    pub fn pass_through(&mut self, lender: &NamedCarrier) {
        self.spec.through = Some(lender.spec.server().into());
        self.connection.prices = self.connection.prices.or(lender.connection.prices);
        self.connection.api_key_env.clone_from(&lender.connection.api_key_env);
        self.connection.through = Some(lender.clone().into());
    }

    /// Where the program's calls go. Of a server that the project no longer names, only the key's variable is known.
    pub fn through(&self) -> Option<NamedCarrier> {
        let spec = *self.spec.through.clone()?;
        Some(match self.connection.through.as_deref().filter(|it| it.spec.is_same_server(&spec)) {
            Some(lender) => NamedCarrier { spec, ..lender.clone() },
            None => {
                let api_key_env = self.connection.api_key_env.clone();
                let connection = Connection { api_key_env, ..Connection::default() };
                NamedCarrier { name: self.name.clone(), spec, connection }
            }
        })
    }
}
