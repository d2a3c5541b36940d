//! Each key of the config and of a suite, as `roledrift schema` lists them, and ways to change it.

use super::is_within;
use crate::project::*;
use crate::server::Server;
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeSet;

/// A key or a table, where in the sample it is set, and values that it does not have there.
/// The place is a table of the config, or a role. Of a list of tables, the last is changed.
const CHANGES: &[(&str, &str, &[&str])] = &[
    ("aliases", "", &["{ small = 'spare' }"]),
    ("carriers.*.api", "local", &["'anthropic'", "'gemini'", "'openai-responses'"]),
    ("carriers.*.api_key_env", "local", &["'SOME_KEY'"]),
    ("carriers.*.base_url", "local", &["'URL/'", "'URL?region=eu'"]),
    ("carriers.*.base_url_env", "local", &["'SOME_URL'"]),
    ("carriers.*.choose", "local", &["true"]),
    ("carriers.*.command", "program", &["['sh', 'agent.sh']", "['sh', 'agent.sh', '-v']"]),
    ("carriers.*.concurrency", "local", &["1", "3"]),
    ("carriers.*.context", "local", &["4096"]),
    ("carriers.*.extra", "local", &["{ reasoning_effort = 'low' }", "{ stop = ['x'] }"]),
    (
        "carriers.*.headers",
        "local",
        &["{ x-portkey-config = 'a' }", "{ x-routing-key = 'a' }", "{ x-team = 'a' }"],
    ),
    (
        "carriers.*.headers_env",
        "local",
        &["{ x-portkey-config = 'SOME_KEY' }", "{ x-route = 'SOME_KEY' }"],
    ),
    ("carriers.*.keep_alive", "local", &["true"]),
    ("carriers.*.max_tokens", "local", &["100", "9000"]),
    ("carriers.*.model", "local", &["'steady-2'", "'Steady'"]),
    (
        "carriers.*.prices",
        "local",
        &["{ input = 1, output = 2, cached_input = 0.5, cache_write = 2 }"],
    ),
    ("carriers.*.project", "local", &["'shop'"]),
    ("carriers.*.region", "local", &["'us-east-1'"]),
    ("carriers.*.retries", "local", &["0", "9"]),
    ("carriers.*.revision", "local", &["'abc'"]),
    ("carriers.*.seed", "local", &["0", "7"]),
    ("carriers.*.stdin", "program", &["'text'"]),
    ("carriers.*.temperature", "local", &["0.0", "1.0"]),
    ("carriers.*.through", "program", &["'local'"]),
    ("carriers.*.timeout", "local", &["30", "900"]),
    ("carriers.*.top_p", "local", &["0.5", "1.0"]),
    ("changelog.folder", "", &["'changes'"]),
    ("consumers.*.as", "reader", &["2"]),
    ("consumers.*.fields", "reader", &["['verdict']"]),
    ("consumers.*.kind", "reader", &["'memory'"]),
    ("consumers.*.labels", "reader", &["['approve']", "['approve', 'reject']"]),
    ("consumers.*.reads", "reader", &["'checker'"]),
    ("consumers.*.sends", "reader", &["['input']"]),
    ("consumers.*.strict", "reader", &["true"]),
    ("consumers.*.versions", "reader", &["'^2'", "'~1.0'"]),
    ("gate.edits", "drafter", &["'require-patch'"]),
    ("gate.false_alarms", "drafter", &["0.001", "0.2"]),
    ("gate.also", "drafter", &["['input_tokens']"]),
    ("gate.embedder", "drafter", &["'spare'"]),
    ("gate.ignore", "drafter", &["['form']"]),
    ("gate.keep_replies", "drafter", &["false"]),
    ("gate.margin", "drafter", &["0.05", "0.5"]),
    ("gate.numeric_margin", "drafter", &["0.1", "2.0"]),
    ("gate.samples", "drafter", &["2", "3", "'auto'"]),
    ("graph.ingest_runs", "", &["true", "false"]),
    ("graph.path", "", &["'graph.db'"]),
    ("graph.stale_after", "", &["'7d'"]),
    ("lint", "", &["{ router-role = 'allow' }", "{ deep-tree = 'deny' }"]),
    ("carrier", "checker", &["['spare', 'local']", "'local'", "'spare'"]),
    ("catalog", "router", &["['catalog.json', 'tools.json']"]),
    ("examples", "drafter", &["[{ user = 'diff 9', assistant = 'reject' }]"]),
    ("input", "drafter", &["'Look: {{ input }}'"]),
    ("merge.carrier", "led", &["'spare'"]),
    ("merge.id", "led", &["'lead'"]),
    ("merge.input", "led", &["'Look: {{ input }}'"]),
    ("merge.majority", "team", &["true"]),
    ("merge.pass", "led", &["['aliased']"]),
    ("merge.role", "led", &["'scored'"]),
    ("merge.rounds", "team", &["2"]),
    ("merge.worst_of", "team", &["['reject', 'approve']"]),
    ("prompt", "drafter", &["'skill.md'", "['drafter.md', 'rules.md']"]),
    ("prompt_command", "printed", &["['echo', 'Look again.']"]),
    ("retention", "drafter", &["'90d'", "'none'"]),
    ("steps.as", "team", &["2"]),
    ("steps.carrier", "team", &["'spare'"]),
    ("steps.checkpoint", "team", &["true"]),
    ("steps.digest_limit", "led", &["50"]),
    ("steps.id", "team", &["'second'"]),
    ("steps.input", "team", &["'Look: {{ input }}'"]),
    ("steps.needs", "team", &["['aliased']"]),
    ("steps.pass", "team", &["['aliased']", "['aliased.verdict']"]),
    ("steps.role", "team", &["'scored'"]),
    ("steps.skill", "team", &["'rules.md'"]),
    ("tasks", "drafter", &["'../app'"]),
    ("template", "checker", &["false"]),
    ("tools", "drafter", &["[{ name = 'vote' }]", "[]"]),
    ("verdict.command", "scored", &["['sh', '-c', 'echo reject']"]),
    ("verdict.field", "drafter", &["'decision'"]),
    ("verdict.judge", "drafter", &["'checker'"]),
    ("verdict.labels", "drafter", &["['approve', 'reject', 'hold']", "['reject', 'accept']"]),
    ("verdict.pattern", "drafter", &["'(approve|reject)'"]),
    ("verdict.schema", "drafter", &["{ type = 'object' }"]),
    ("verdict.structured", "drafter", &["true"]),
    ("verdict.tool", "drafter", &["true", "'vote'"]),
    ("version", "drafter", &["'1.0.1'", "'1.1.0'", "'0.9.0'"]),
    ("watch", "drafter", &["[]", "['../app', '../agent.ini']"]),
];

/// The keys that cannot be set in the sample unless another is changed too.
pub const REFUSED: [&str; 7] = [
    "carriers.*.project",
    "carriers.*.region",
    "steps.as",
    "carriers.*.keep_alive",
    "carriers.*.choose",
    "carriers.*.revision",
    "merge.majority",
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// As [`CHANGES`] has it.
    pub name: String,
    is_of_config: bool,
}

impl Key {
    /// A carrier's keys go by their own names in the manual.
    pub fn documented_as(&self) -> &str {
        self.name.trim_start_matches("carriers.*.")
    }
}

pub fn environment(server: &Server) -> Vec<(String, String)> {
    vec![("SOME_KEY".into(), "not-a-real-key".into()), ("SOME_URL".into(), server.url())]
}

pub fn of_schemas(project: &Project) -> BTreeSet<Key> {
    let mut keys = BTreeSet::new();
    for of in ["config", "suite"] {
        let schema = project.run(&format!("schema {of}")).exits(0).json();
        for leaf in leaves(&schema, &schema, "") {
            let known = CHANGES.iter().find(|it| is_within(&leaf, it.0));
            let (name, ..) = known.unwrap_or_else(|| panic!("add `{leaf}` of the {of} to CHANGES"));
            keys.insert(Key { name: name.to_string(), is_of_config: of == "config" });
        }
    }
    let unused = CHANGES.iter().find(|it| keys.iter().all(|key| key.name != it.0));
    assert_eq!(unused, None, "no schema has this key");
    keys
}

/// The dotted names under `node` that have no keys of their own. `*` is a name of the user's choosing.
fn leaves(schema: &Value, node: &Value, prefix: &str) -> Vec<String> {
    let target = node["$ref"].as_str().and_then(|it| schema.pointer(&it[1..]));
    let branches = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|it| node[it].as_array());
    let alike = branches.flatten().chain(target).chain(node.get("items"));
    let mut found: Vec<String> = alike.flat_map(|it| leaves(schema, it, prefix)).collect();
    for (key, inner) in node["properties"].as_object().into_iter().flatten() {
        let below = leaves(schema, inner, &format!("{prefix}{key}."));
        found.extend(if below.is_empty() { vec![format!("{prefix}{key}")] } else { below });
    }
    let named = node.get("additionalProperties");
    found.extend(named.into_iter().flat_map(|it| leaves(schema, it, &format!("{prefix}*."))));
    found
}

/// Sets the key to one of its other values, and says what it did.
pub fn change(project: &Project, key: &Key, rng: &mut Rng) -> String {
    let (name, place, values) = CHANGES.iter().find(|it| it.0 == key.name).unwrap();
    let config: toml::Table = project.read(CONFIG).parse().unwrap();
    let url = config["carriers"]["local"]["base_url"].as_str().unwrap();
    let line =
        format!("value = {}", rng.choice(*values).unwrap().replace("'URL", &format!("'{url}")));
    let value = line.parse::<toml::Table>().unwrap().remove("value").unwrap();
    let file = if key.is_of_config { CONFIG.into() } else { format!("suites/{place}.toml") };
    let mut whole: toml::Table = project.read(&file).parse().unwrap();
    let path = name.replace('*', place);
    let mut names: Vec<&str> = path.split('.').collect();
    let (last, mut table) = (names.pop().unwrap(), &mut whole);
    for name in names {
        table = match table.entry(name).or_insert(toml::Table::new().into()) {
            toml::Value::Array(tables) => tables.last_mut().unwrap().as_table_mut().unwrap(),
            inner => inner.as_table_mut().unwrap(),
        };
    }
    let change = format!("{path} = {value} in {file}");
    assert_ne!(table.insert(last.into(), value.clone()), Some(value), "{change} changes nothing");
    project.write(&file, whole.to_string());
    change
}
