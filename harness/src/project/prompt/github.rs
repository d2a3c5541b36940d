//! GitHub Models' `*.prompt.yml`.

use super::turns::{self, Turn};
use super::{Parameters, Prompt, put_back, take_table, unsupported};
use crate::error::{Error, Result};
use crate::project::table::yaml;
use crate::role::variable_name;
use regex::Regex;
use serde_json::Value;
use std::path::Path;
use std::sync::LazyLock;

/// With spaces inside the braces, it is plain text to `gh models`.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{[\w-]([\w -]*[\w-])?\}\}").expect("the pattern is valid"));
static BRACED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{([^{}]+)\}\}").expect("the pattern is valid"));

pub fn read(text: &str, path: &Path) -> Result<Prompt> {
    let mut keys = yaml::parse(text, path)?.as_object().cloned().unwrap_or_default();
    let Some(Value::Array(messages)) = keys.shift_remove("messages") else {
        return Err(Error::in_file(path, "has no list of `messages`")
            .remedy("add one, with `role` and `content` in each"));
    };
    let turns = messages.iter().map(|message| turn(message, path)).collect::<Result<_>>()?;
    let mut table = take_table(&mut keys, "modelParameters", path)?;
    let mut prompt = Prompt {
        definition: turns::definition(turns, path)?,
        parameters: Parameters::take(&mut table, path)?,
        samples: keys.shift_remove("testData").unwrap_or_default(),
        ..Prompt::default()
    };
    put_back(&mut keys, "modelParameters", table);
    // They score replies, and so change none.
    prompt.evaluators = keys.shift_remove("evaluators").unwrap_or_default();
    let contents = messages.iter().filter_map(|it| it["content"].as_str());
    let braced = contents.flat_map(|it| BRACED.captures_iter(it));
    let spaced = braced.filter(|it| it[1].trim() != &it[1]);
    prompt.unfilled = spaced.map(|it| variable_name(&it[1])).collect();
    let schema = keys.shift_remove("jsonSchema");
    match keys.shift_remove("responseFormat").unwrap_or_default() {
        format if format.is_null() || format == "text" => {}
        format if format == "json_object" => prompt.ask_for_json(None, path)?,
        format if format == "json_schema" => {
            prompt.ask_for_json(Some(inner(schema, path)?), path)?
        }
        format => return Err(unsupported(path, format!("`responseFormat` {format}"))),
    }
    prompt.keep(keys);
    Ok(prompt)
}

fn inner(wrapper: Option<Value>, path: &Path) -> Result<Value> {
    let wrapper = match wrapper.unwrap_or_default() {
        Value::String(json) => serde_json::from_str(&json).unwrap_or_default(),
        written => written,
    };
    wrapper.get("schema").cloned().ok_or_else(|| {
        Error::in_file(path, "`jsonSchema` is not JSON with a `schema` in it")
            .remedy(r#"write jsonSchema: '{"name": "reply", "schema": {…}}'"#)
    })
}

fn turn(message: &Value, path: &Path) -> Result<Turn> {
    let (Some(speaker), Some(content)) = (message["role"].as_str(), message["content"].as_str())
    else {
        return Err(Error::in_file(path, "a message has no text in `role` or `content`")
            .remedy("put quotes around content that is a number, or begins with `{` or `[`"));
    };
    let (mut turn, mut done) = (Turn::by(speaker), 0);
    for found in PLACEHOLDER.find_iter(content) {
        let name = turns::spelling(found.as_str().trim_matches(['{', '}']))
            .ok_or_else(|| unsupported(path, format!("the name in `{}`", found.as_str())))?;
        turn.push_text(&content[done..found.start()]);
        turn.push_tag(&format!("{{{{ {name} }}}}"));
        done = found.end();
    }
    turn.push_text(&content[done..]);
    Ok(turn)
}
