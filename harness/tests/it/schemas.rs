//! The JSON Schemas, checked against real files, real output and the parser's own keys.

use crate::project::{CONFIG, PROMPT, Project, SUITE, steady_model};
use crate::repository::{files, pages, read};
use jsonschema::Validator;
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Each schema of a config file, with a file of that kind and a command that reads it.
const CONFIGS: [(&str, &str, &str); 6] = [
    ("config", CONFIG, "status"),
    ("suite", SUITE, "status"),
    ("adapter", "adapters/reviewer.toml", "status"),
    ("environments", "environments.toml", "status"),
    ("lifecycle", "lifecycle.toml", "deprecate reviewer@1.0.0"),
    ("vocabulary", "vocabulary.toml", "graph health"),
];

fn schema(name: &str) -> Value {
    Project::empty().run(&format!("schema {name}")).exits(0).json()
}

fn validator(schema: &Value) -> Validator {
    jsonschema::validator_for(schema).unwrap()
}

fn from_toml(text: &str) -> Value {
    serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap()
}

fn faults(validator: &Validator, value: &Value) -> Vec<String> {
    validator.iter_errors(value).map(|it| format!("{}: {it}", it.instance_path())).collect()
}

/// The output's schema allows new fields, for later releases. This release must list its own.
fn close(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            keywords.values_mut().for_each(close);
            if keywords.contains_key("properties") {
                keywords.insert("additionalProperties".into(), false.into());
            }
        }
        Value::Array(choices) => choices.iter_mut().for_each(close),
        _ => {}
    }
}

#[track_caller]
pub fn assert_is_output(printed: &Value) {
    static OUTPUT: LazyLock<Validator> = LazyLock::new(|| {
        let mut schema = schema("output");
        close(&mut schema);
        validator(&schema)
    });
    let (faults, command) = (faults(&OUTPUT, printed), &printed["command"]);
    assert!(faults.is_empty(), "{command} does not fit the schema of the output: {faults:#?}");
}

/// Checks each config file of a project that has them all against its schema.
pub fn assert_fits(project: &Project) {
    for (name, file, _) in CONFIGS {
        let faults = faults(&validator(&schema(name)), &from_toml(&project.read(file)));
        assert!(faults.is_empty(), "{file}: {faults:#?}");
    }
}

#[test]
fn the_repositorys_own_files_fit() {
    for (name, patterns) in [
        ("config", &["roledrift.toml", "harness/assets/ollama.toml"][..]),
        ("suite", &["suites/*.toml", "harness/assets/patterns/*.toml"]),
        ("environments", &["environments.toml"]),
    ] {
        let validator = validator(&schema(name));
        for file in patterns.iter().copied().flat_map(files) {
            let faults = faults(&validator, &from_toml(&read(&file)));
            assert!(faults.is_empty(), "{}: {faults:#?}", file.display());
        }
    }
}

#[test]
fn each_example_in_the_manual_is_part_of_some_file() {
    let validators = CONFIGS.map(|(name, ..)| {
        let mut schema = schema(name);
        schema["required"] = json!([]);
        validator(&schema)
    });
    for page in pages() {
        for block in page.blocks_of("toml").filter(|it| !it.starts_with("[dependencies]")) {
            let fits = validators.iter().any(|it| it.is_valid(&from_toml(block)));
            assert!(fits, "{}:\n{block}", page.path.display());
        }
    }
}

/// For each table of fixed keys within `schema`: a value with a misspelt key there, and its keys.
fn misspelt(schema: &Value) -> Vec<(Value, Vec<&str>)> {
    let mut found = Vec::new();
    let mut within = |inner, wrap: &dyn Fn(Value) -> Value| {
        found.extend(misspelt(inner).into_iter().map(|(value, keys)| (wrap(value), keys)));
    };
    if let Some(items) = schema.get("items") {
        within(items, &|value| json!([value]));
    }
    if let Some(entry) = schema.get("additionalProperties") {
        within(entry, &|value| json!({"1": value}));
    }
    if let Some(properties) = schema["properties"].as_object() {
        properties.iter().for_each(|(key, inner)| within(inner, &|value| json!({key: value})));
        found.push((json!({"misspelt": "warn"}), properties.keys().map(String::as_str).collect()));
    }
    found
}

#[test]
fn a_misspelt_key_fails_and_each_table_has_the_keys_that_roledrift_reads() {
    let project = Project::recorded(&steady_model(), 2);
    for (name, file, command) in CONFIGS {
        let (schema, before) = (schema(name), std::fs::read(project.path(file)));
        let (validator, tables) = (validator(&schema), misspelt(&schema));
        assert!(!tables.is_empty());
        for (value, mut keys) in tables {
            let faults = faults(&validator, &value).concat();
            assert!(faults.contains("'misspelt' was unexpected"), "{value}: {faults}");
            project.write(file, toml::to_string(&value).unwrap());
            let error = project.run(command).exits(2).says("`misspelt`").stderr;
            let known = error.split("known: ").nth(1).unwrap().trim_end_matches([')', '\n']);
            let mut known: Vec<&str> = known.split(", ").collect();
            known.sort();
            keys.sort();
            assert_eq!(keys, known, "{file}: {value}");
        }
        match before {
            Ok(text) => project.write(file, text),
            Err(_) => std::fs::remove_file(project.path(file)).unwrap(),
        }
    }
}

/// The frozen project checks the other commands' output against the schema.
#[test]
fn a_result_fits_until_a_key_is_misspelt() {
    let server = steady_model();
    let project = Project::recorded(&server, 50);
    assert_is_output(&project.run("check nobody --format json").exits(2).json());
    project.append(PROMPT, "flip-9\n");
    assert_is_output(&project.run("check --dry-run --format json").exits(0).json());
    let printed = project.run("check --format json").exits(1).stdout;
    let validator = validator(&schema("output"));
    let fits = |text: &str| validator.is_valid(&serde_json::from_str(text).unwrap());
    assert!(fits(&printed) && fits(&printed.replacen('{', "{\"of_a_later_release\": 1,", 1)));
    for word in ["results", "behavior", "shifted", "required_bump", "rule", "proven"] {
        let misspelt = printed.replace(&format!("\"{word}\""), &format!("\"{word}_\""));
        assert!(!fits(&misspelt), "{word}");
    }
}

#[test]
fn a_value_fits_only_in_its_range_and_of_its_kind() {
    for (name, text, good, bad) in [
        ("config", "gate.margin = @", "0.99", "1"),
        ("config", "gate.samples = @", "1", "0"),
        ("config", "gate.ignore = @", "['a', 'a']", "'a'"),
        ("config", "carriers.a.api = @", "'openai-responses'", "'members'"),
        ("config", "carriers.a = { api = 'openai', top_p = @ }", "1", "1.5"),
        ("config", "graph.ingest_runs = @", "false", "'no'"),
        ("config", "lint.deep-tree = @", "'deny'", "'forbid'"),
        ("suite", "tasks = 'a'\nversion = @", "'v1.0.0'", "'1.0'"),
        ("suite", "tasks = 'a'\nversion = '1.0.0'\nprompt = @", "['a']", "[1]"),
        ("adapter", "canonical = @", "2", "true"),
        ("environments", "environments.a.b = { version = '1.0.0', percent = @ }", "100", "101"),
        ("lifecycle", "format = @", "1", "2"),
        ("vocabulary", "version = @", "1", "0"),
    ] {
        let validator = validator(&schema(name));
        let fits = |value| validator.is_valid(&from_toml(&text.replace('@', value)));
        assert!(fits(good) && !fits(bad), "{name}: {text}");
    }
}

#[test]
fn a_field_is_null_only_where_the_output_writes_null() {
    let project = Project::recorded(&steady_model(), 2);
    let mut health = project.run("graph health --format json").json();
    assert_eq!(health["graph"].get("review_age_seconds"), Some(&Value::Null));
    assert_is_output(&health);
    health["error"] = Value::Null;
    assert!(!validator(&schema("output")).is_valid(&health));
}
