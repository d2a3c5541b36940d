//! `roledrift schema`: JSON Schemas, from the types that read the files and write the output.

use crate::command::{Describe, SchemaPart};
use crate::features;
use crate::gate::Run;
use crate::project::ConfigFile;
use crate::project::suite::SuiteFile;
use clap::builder::{PossibleValue, PossibleValuesParser};
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    /// What the schema describes
    #[arg(ignore_case = true, value_parser = names())]
    of: String,
}

/// Each schema's name, what it describes, and how it is made.
fn schemas() -> Vec<(&'static str, &'static str, Describe)> {
    let mut all: Vec<(_, _, Describe)> = vec![
        ("config", "roledrift.toml", config),
        ("suite", "suites/ROLE.toml", SchemaGenerator::root_schema_for::<SuiteFile>),
    ];
    for part in features::ALL.schemas() {
        if let SchemaPart::File { name, path, describe } = *part {
            all.push((name, path, describe));
        }
    }
    all.push(("output", "What --format json prints", output));
    all
}

fn names() -> PossibleValuesParser {
    let named = schemas().into_iter().map(|(name, about, _)| PossibleValue::new(name).help(about));
    PossibleValuesParser::new(named)
}

pub fn text(args: &Args) -> String {
    let found = schemas().into_iter().find(|(name, ..)| name.eq_ignore_ascii_case(&args.of));
    let (.., describe) = found.expect("the parser takes no other name");
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let mut schema = describe(&mut settings.into_generator());
    RecursiveTransform(tidy).transform(&mut schema);
    let text = serde_json::to_string_pretty(&schema).expect("it is JSON already");
    // Descriptions are doc comments, which speak Rust.
    text.replace("`None`", "`null`") + "\n"
}

fn config(generator: &mut SchemaGenerator) -> Schema {
    let mut root = generator.root_schema_for::<ConfigFile>().to_value();
    for part in features::ALL.schemas() {
        if let SchemaPart::Table(key, describe) = *part {
            root["properties"][key] = describe(generator).to_value();
        }
    }
    root.try_into().expect("it is an object")
}

/// It has a generator of its own, since it describes what is written, and names its types.
fn output(_: &mut SchemaGenerator) -> Schema {
    let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
    let mut added = Vec::new();
    for part in features::ALL.schemas() {
        let (object, key, describe) = match *part {
            SchemaPart::Answer(key, describe) => ("", key, describe),
            SchemaPart::Detail(key, describe) => ("/definitions/RoleResult", key, describe),
            _ => continue,
        };
        added.push((object, key, describe(&mut generator)));
    }
    let mut root = generator.into_root_schema_for::<Run>();
    for (object, key, schema) in added {
        let properties = root.pointer_mut(&format!("{object}/properties"));
        properties.expect("a run has results")[key] = schema.to_value();
    }
    // The size of a number or an array in Rust is no promise to a reader.
    let sizes = ["minimum", "maximum", "minItems", "maxItems"];
    RecursiveTransform(|it: &mut Schema| remove(it, &sizes)).transform(&mut root);
    root
}

fn remove(schema: &mut Schema, keywords: &[&str]) {
    if let Some(object) = schema.as_object_mut() {
        object.retain(|keyword, _| !keywords.contains(&keyword.as_str()));
    }
}

/// Takes out what is true of the Rust types, and not of the files.
fn tidy(schema: &mut Schema) {
    remove(schema, &["format", "default", "uniqueItems"]);
    if schema.get("properties").is_none() {
        return;
    }
    let mut object = std::mem::take(schema).to_value();
    forbid_optional_nulls(&mut object);
    merge_variants(&mut object);
    *schema = object.try_into().expect("it is an object");
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A flattened enum's keys stand beside the struct's own, and those of every variant are required.
fn merge_variants(object: &mut Value) {
    let taken = object.as_object_mut().and_then(|it| it.remove("anyOf").or(it.remove("oneOf")));
    let Some(mut variants) = taken else { return };
    variants.as_array_mut().into_iter().flatten().for_each(forbid_optional_nulls);
    let mut required: Vec<Value> = items(&object["required"]).cloned().collect();
    for variant in items(&variants) {
        for (key, schema) in variant["properties"].as_object().into_iter().flatten() {
            let known = &mut object["properties"][key];
            *known = match known.take() {
                other if other.is_null() || other == *schema => schema.clone(),
                other => json!({"anyOf": [other, schema]}),
            };
        }
    }
    let is_common =
        |key: &&Value| items(&variants).all(|it| items(&it["required"]).any(|it| it == *key));
    required.extend(items(&variants[0]["required"]).filter(is_common).cloned());
    object["required"] = required.into();
}

/// A key that may be left out is never null: TOML has no null, and the output omits the key.
fn forbid_optional_nulls(object: &mut Value) {
    let required = object["required"].clone();
    let properties = object.get_mut("properties").and_then(Value::as_object_mut);
    for (key, property) in properties.into_iter().flatten() {
        if !items(&required).any(|it| it == key) {
            forbid_null(property);
        }
    }
}

fn forbid_null(property: &mut Value) {
    let Some(keywords) = property.as_object_mut() else { return };
    let nulls =
        [("type", json!("null")), ("enum", json!(null)), ("anyOf", json!({"type": "null"}))];
    for (keyword, null) in nulls {
        let Some(Value::Array(choices)) = keywords.get_mut(keyword) else { continue };
        choices.retain(|it| *it != null);
        if let ("type", [only]) = (keyword, &choices[..]) {
            let only = only.clone();
            keywords.insert(keyword.into(), only);
        }
    }
}
