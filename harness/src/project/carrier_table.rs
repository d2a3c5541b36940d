//! A `[carriers.NAME]` table.

use super::toml_file::TomlFile;
use super::watch;
use crate::error::{Error, Result};
use crate::role::{
    Api, CarrierSpec, Connection, DEFAULT_MODEL, DEFAULT_REVISION, Edition, NamedCarrier, Prices,
    Stdin,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CarrierTable {
    api: Api,
    /// The model's name on the server; for `embedded`, a hub name or a folder.
    model: Option<String>,
    /// For `embedded`: the hub commit.
    revision: Option<String>,
    /// For `command`: the program and its arguments.
    command: Option<Vec<String>>,
    /// For `command`: what the program reads.
    stdin: Option<Stdin>,
    /// For `command`: the HTTP carrier that the program's model calls pass through to.
    through: Option<String>,
    /// For `command`: one process answers many samples, a line each.
    #[serde(default)]
    keep_alive: bool,
    /// The API's path is added to it.
    base_url: Option<String>,
    /// A variable that holds the URL, and wins over `base_url`.
    base_url_env: Option<String>,
    /// For `bedrock` and `vertex`: such as `us-east-1`, `europe-west4` or `global`.
    region: Option<String>,
    /// For `vertex`: the Google Cloud project's id.
    project: Option<String>,
    /// The variable that holds the key.
    api_key_env: Option<String>,
    #[schemars(range(min = 0))]
    temperature: Option<f64>,
    #[schemars(range(min = 0, max = 1))]
    top_p: Option<f64>,
    /// The cap on a reply, with its thinking.
    max_tokens: Option<u32>,
    /// Sent with every call.
    seed: Option<u64>,
    /// For `embedded`: pick among the role's labels instead of generating.
    #[serde(default)]
    choose: bool,
    /// Raw fields, merged over the request body.
    #[serde(default)]
    extra: Map<String, Value>,
    /// Header names to values.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Header names to the variables that hold their values.
    #[serde(default)]
    headers_env: BTreeMap<String, String>,
    /// The most calls in flight.
    #[schemars(range(min = 1, max = 4096))]
    concurrency: Option<usize>,
    /// Seconds for one attempt.
    #[schemars(extend("exclusiveMinimum" = 0))]
    timeout: Option<f64>,
    /// Further attempts after a fault that may pass.
    #[schemars(range(max = 100))]
    retries: Option<u32>,
    /// Dollars per million tokens.
    prices: Option<Prices>,
    /// How many tokens the model can read, for `lint`.
    context: Option<u64>,
}

/// Whether a header or query parameter of this name is likely to hold a credential.
fn is_secret(name: &str) -> bool {
    const MARKS: [&str; 8] =
        ["auth", "key", "token", "secret", "cookie", "password", "credential", "sig"];
    MARKS.iter().any(|mark| name.to_lowercase().contains(mark))
}

/// Whether a header says only who calls. `x-portkey-config` and `x-routing-key` say what answers.
fn is_credential(name: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "auth",
        "authorization",
        "authentication",
        "key",
        "token",
        "secret",
        "cookie",
        "password",
        "credential",
        "credentials",
        "sig",
        "signature",
    ];
    const ROUTING: [&str; 8] =
        ["virtual", "routing", "route", "partition", "shard", "model", "prompt", "config"];
    let mut words = name.rsplit(['-', '_']);
    words.next().is_some_and(|last| ENDINGS.iter().any(|it| last.ends_with(it)))
        && words.next().is_none_or(|it| !ROUTING.contains(&it))
}

/// A carrier of the config, with all that `edition` fingerprints of it.
pub fn under(edition: Edition, carrier: &NamedCarrier, root: &Path) -> Result<NamedCarrier> {
    let NamedCarrier { name, mut spec, connection } = carrier.clone();
    if let Some(program) = &mut spec.command {
        watch::fit_files(program, root, "", edition)?;
    }
    if let Some(lender) = &connection.through {
        spec.through = Some(under(edition, lender, root)?.spec.server().into());
    }
    if edition >= Edition::SECOND {
        let withheld = connection.secret_headers.keys().chain(connection.headers_env.keys());
        let digest = |header: &String| Some((header.clone(), connection.header_digest(header)?));
        spec.headers.extend(withheld.filter(|it| !is_credential(it)).filter_map(digest));
    }
    Ok(NamedCarrier { name, spec, connection })
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// The config's carriers, by name.
pub fn resolve_all(
    tables: BTreeMap<String, CarrierTable>,
    file: &TomlFile,
    root: &Path,
) -> Result<BTreeMap<String, NamedCarrier>> {
    let (mut carriers, mut borrowers) = (BTreeMap::new(), Vec::new());
    for (name, table) in tables {
        borrowers.extend(table.through.clone().map(|lender| (name.clone(), lender)));
        carriers.insert(name.clone(), table.resolve(&name, file, root)?);
    }
    for (name, lender) in borrowers {
        let place = |error| file.place(&["carriers", &name, "through"], error);
        let unknown = || Error::unknown("carrier", &lender, carriers.keys().map(String::as_str));
        let lender = carriers.get(&lender).cloned().ok_or_else(unknown).map_err(place)?;
        if matches!(lender.spec.api, Api::Embedded | Api::Command) {
            let message =
                format!("carrier `{}` has no server for calls to pass through to", lender.name);
            return Err(place(Error::input(message).remedy("name a carrier with an HTTP API")));
        }
        if matches!(lender.spec.api, Api::Bedrock | Api::Vertex) {
            let message = format!("calls cannot pass through to carrier `{}`", lender.name);
            let remedy = "a cloud's SDK signs its own calls: remove `through` to gate the program's output alone";
            return Err(place(Error::input(message).remedy(remedy)));
        }
        carriers.entry(name).and_modify(|carrier| carrier.pass_through(&lender));
    }
    Ok(carriers)
}

impl CarrierTable {
    fn resolve(self, name: &str, file: &TomlFile, root: &Path) -> Result<NamedCarrier> {
        if let Some(Mistake { key, problem, remedy }) = self.mistake(root) {
            let message = format!("`{key}` of carrier `{name}` {problem}");
            return Err(file.error(&["carriers", name, key], message).remedy(remedy));
        }
        let lower = |headers: BTreeMap<String, String>| {
            headers.into_iter().map(|(name, value)| (name.to_lowercase(), value))
        };
        let (secret_headers, headers) = lower(self.headers).partition(|(name, _)| is_secret(name));
        let model = self.model.or((self.api == Api::Embedded).then(|| DEFAULT_MODEL.into()));
        let is_default = self.api == Api::Embedded && model.as_deref() == Some(DEFAULT_MODEL);
        let spec = CarrierSpec {
            api: self.api,
            model: model.unwrap_or_default(),
            revision: self.revision.or(is_default.then(|| DEFAULT_REVISION.into())),
            command: self.command.map(|it| watch::program(&it, root, "")).transpose()?,
            stdin: self.stdin.unwrap_or_default(),
            through: None,
            base_url: self.base_url,
            base_url_env: self.base_url_env,
            region: self.region,
            project: self.project,
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_tokens,
            seed: self.seed,
            choose: self.choose,
            keep_alive: self.keep_alive,
            extra: self.extra,
            headers,
        };
        let connection = Connection {
            api_key_env: self.api_key_env,
            secret_headers,
            headers_env: lower(self.headers_env).collect(),
            concurrency: self.concurrency,
            timeout: self.timeout.map(Duration::from_secs_f64),
            retries: self.retries,
            prices: self.prices,
            relocation: None,
            embeds: false,
            context: self.context,
            through: None,
        };
        Ok(NamedCarrier { name: name.into(), spec, connection })
    }

    fn mistake(&self, root: &Path) -> Option<Mistake> {
        self.out_of_range().or_else(|| self.misplaced()).or_else(|| self.bad_address()).or_else(|| {
            let model = self.model.as_deref().filter(|model| !model.trim().is_empty());
            match (self.api, model) {
                (Api::Embedded, Some(model))
                    if model != DEFAULT_MODEL && self.revision.is_none() && !root.join(model).is_dir() =>
                {
                    mistake(
                        "model",
                        "is no folder, and has no revision",
                        "a hub model can change under its name: add revision = \"<commit hash>\"",
                    )
                }
                (Api::Command, _) if self.command.as_ref().is_none_or(Vec::is_empty) => {
                    mistake("command", "is missing", "add command = [\"python3\", \"agent.py\"]")
                }
                (Api::Members, _) => mistake("api", "is for pipelines", "name a provider's API"),
                (Api::Embedded | Api::Command, _) => None,
                (_, None) => mistake("model", "is missing", "add model = \"…\""),
                _ => None,
            }
        })
    }

    fn out_of_range(&self) -> Option<Mistake> {
        let outside =
            |value: Option<f64>, low, high| value.is_some_and(|it| !(low..=high).contains(&it));
        let prices = self
            .prices
            .iter()
            .flat_map(|it| [Some(it.input), Some(it.output), it.cached_input, it.cache_write]);
        let candidates = self.extra.get("generationConfig").and_then(|it| it.get("candidateCount"));
        let checks = [
            ("temperature", outside(self.temperature, 0.0, 100.0), "write a number from 0 up"),
            ("top_p", outside(self.top_p, 0.0, 1.0), "write a number from 0 to 1"),
            ("max_tokens", self.max_tokens == Some(0), "write 1 or more"),
            (
                "concurrency",
                outside(self.concurrency.map(|it| it as f64), 1.0, 4096.0),
                "write a number from 1 to 4096",
            ),
            ("timeout", outside(self.timeout, 0.001, 86_400.0), "write seconds, up to a day"),
            ("retries", self.retries > Some(100), "write a number from 0 to 100"),
            (
                "prices",
                prices.into_iter().any(|it| outside(it, 0.0, 1e9)),
                "write dollars per million tokens",
            ),
            (
                "extra",
                self.extra.get("n").or(candidates).is_some_and(|n| n != 1),
                "remove `n` or `candidateCount`: each sample is a request of its own",
            ),
        ];
        let (key, _, remedy) = checks.into_iter().find(|check| check.1)?;
        mistake(key, "is out of range", remedy)
    }

    /// A key that this API would silently ignore.
    fn misplaced(&self) -> Option<Mistake> {
        let (embedded, command) = (self.api == Api::Embedded, self.api == Api::Command);
        let has_no_server = embedded || command;
        let model = self.model.clone().unwrap_or_default();
        let is_claude =
            CarrierSpec { api: self.api, model, ..CarrierSpec::default() }.serves_claude();
        let checks = [
            ("choose", self.choose && !embedded),
            ("keep_alive", self.keep_alive && !command),
            ("revision", self.revision.is_some() && !embedded),
            ("command", self.command.is_some() && !command),
            ("stdin", self.stdin.is_some() && !command),
            ("through", self.through.is_some() && !command),
            (
                "seed",
                self.seed.is_some()
                    && (is_claude
                        || matches!(
                            self.api,
                            Api::OpenaiResponses | Api::Anthropic | Api::Bedrock
                        )),
            ),
            ("region", self.region.is_some() && !matches!(self.api, Api::Bedrock | Api::Vertex)),
            ("project", self.project.is_some() && self.api != Api::Vertex),
            ("base_url", self.base_url.is_some() && has_no_server),
            ("base_url_env", self.base_url_env.is_some() && has_no_server),
            ("extra", !self.extra.is_empty() && embedded),
            ("headers", !self.headers.is_empty() && has_no_server),
            ("headers_env", !self.headers_env.is_empty() && has_no_server),
        ];
        if let Some((key, _)) = checks.into_iter().find(|check| check.1) {
            return mistake(key, "has no meaning for its `api`", "remove it");
        }
        if self.keep_alive && self.stdin == Some(Stdin::Text) {
            return mistake(
                "stdin",
                "cannot be \"text\" under `keep_alive`",
                "remove it: each line is JSON, with the task as `input`",
            );
        }
        let in_json = [
            ("model", self.model.is_some() && self.through.is_none()),
            ("temperature", self.temperature.is_some()),
            ("top_p", self.top_p.is_some()),
            ("max_tokens", self.max_tokens.is_some()),
            ("seed", self.seed.is_some()),
            ("extra", !self.extra.is_empty()),
        ];
        let (key, _) = in_json.into_iter().find(|it| it.1 && self.stdin == Some(Stdin::Text))?;
        mistake(
            key,
            "reaches no program that reads stdin = \"text\"",
            "remove it, and set it in the program",
        )
    }

    fn bad_address(&self) -> Option<Mistake> {
        for (key, variable) in
            [("api_key_env", &self.api_key_env), ("base_url_env", &self.base_url_env)]
        {
            if variable.as_deref().is_some_and(|name| !is_variable_name(name)) {
                let remedy = "write the name of an environment variable, not its value, and no `$`";
                return mistake(key, "is not the name of a variable", remedy);
            }
        }
        let url = reqwest::Url::parse(self.base_url.as_deref()?).ok();
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return mistake(
                "base_url",
                "is not a URL",
                "write one like \"http://127.0.0.1:11434/v1\"",
            );
        };
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.query_pairs().any(|(name, _)| is_secret(&name)) {
            let remedy = "goldens keep base_url: use api_key_env, or put the URL in base_url_env";
            return mistake("base_url", "holds a credential", remedy);
        }
        None
    }
}

struct Mistake {
    key: &'static str,
    problem: &'static str,
    remedy: &'static str,
}

fn mistake(key: &'static str, problem: &'static str, remedy: &'static str) -> Option<Mistake> {
    Some(Mistake { key, problem, remedy })
}
