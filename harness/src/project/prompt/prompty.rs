//! Prompty: front matter, then Jinja2 that is split at lines such as `user:`.

use super::files::PromptFiles;
use super::turns::{self, Turn};
use super::{Keys, Parameters, Prompt, front_matter, prompty2, put_back, take_table, unsupported};
use crate::error::{Error, Result};
use crate::project::{embedded_json, table::yaml};
use crate::role::{Definition, Edition, Renderer, variable_name};
use regex::Regex;
use serde_json::Value;
use std::path::Path;
use std::sync::LazyLock;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\s*#?\s*(system|user|assistant|function|tools)(\[.*=.*\])?\s*:\s*$")
});
/// Images and threads, a speaker that a variable names, and other templates.
static UNSUPPORTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)!\[[^\]]*\]\([^)\n]*\)|!\[thread\]|^[ \t]*\{\{[^}\n]*role[^}\n]*\}\}[ \t]*:[ \t]*$",
        r"|\{%-?\s*(include|extends|import|from)\s[^%]*%\}"
    ))
});
/// A variable that is looped over or looked into.
static OPENED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\{%-?\s*for\s[^%]*?\sin\s+(\w+)\s*(?:-?%\}|if\s)|(\w+)(?:\.\w|\[["']|\s*\|\s*join)"#)
});
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{.*?\}\}|\{%.*?%\}"));

pub fn read(text: &str, files: &mut PromptFiles, edition: Edition) -> Result<Prompt> {
    let path = &files.path();
    let (mut keys, body) = front_matter::split(text.trim_start(), path)?;
    let is_version_2 = edition >= Edition::SECOND && prompty2::is_version_2(&keys);
    let body = &match is_version_2 {
        true => {
            for (_, section) in keys.iter_mut().filter(|it| prompty2::SECTIONS.contains(&&**it.0)) {
                read_references(section, files)?;
            }
            prompty2::simplify(&mut keys, body, path)?
        }
        false => body.to_owned(),
    };
    refuse_other_kinds(&mut keys, path)?;
    let mut prompt = Prompt {
        definition: turns::definition(split(body, path)?, path)?,
        samples: keys.shift_remove("sample").unwrap_or_default(),
        ..Prompt::default()
    };
    let inputs = take_table(&mut keys, "inputs", path)?;
    declare(&mut prompt, &inputs, body, path)?;
    keys.retain(|key, _| !matches!(key.as_str(), "authors" | "tags"));
    let mut model = match keys.get("model") {
        Some(Value::String(_)) => Keys::new(),
        _ => take_table(&mut keys, "model", path)?,
    };
    model.values_mut().try_for_each(|value| read_references(value, files))?;
    if let Some(api) = model.shift_remove("api").filter(|api| api != "chat") {
        return Err(unsupported(path, format!("`model.api` {api}")));
    }
    let mut configuration = take_table(&mut model, "configuration", path)?;
    configuration.extend(take_table(&mut model, "connection", path)?);
    let key = ["api_key", "apiKey"].iter().find_map(|key| configuration.shift_remove(*key));
    if key.is_some_and(|key| {
        key.as_str().is_some_and(|it| !it.is_empty() && !it.starts_with(['$', '<']))
    }) {
        return Err(Error::in_file(path, "holds an API key, and goldens keep this file's text")
            .remedy("write api_key: ${env:NAME}"));
    }
    let name = ["azure_deployment", "name"].iter().find_map(|key| configuration.shift_remove(*key));
    keys.extend(model.shift_remove("id").or(name).map(|name| ("model".into(), name)));
    let mut table = take_table(&mut model, "parameters", path)?;
    table.extend(take_table(&mut model, "options", path)?);
    set_parameters(&mut prompt, &mut table, path)?;
    if is_version_2 {
        prompty2::take_requests(&mut keys, &mut prompt, path)?;
    }
    put_back(&mut model, "configuration", configuration);
    put_back(&mut model, "parameters", table);
    put_back(&mut keys, "model", model);
    prompt.keep(keys);
    Ok(prompt)
}

fn refuse_other_kinds(keys: &mut Keys, path: &Path) -> Result<()> {
    if keys.contains_key("base") {
        return Err(unsupported(path, "`base`"));
    }
    let template = keys.shift_remove("template").unwrap_or_default();
    let language = template.get("format").or(template.get("type")).unwrap_or(&template);
    match language.get("kind").unwrap_or(language).as_str() {
        None | Some("jinja2" | "nunjucks") => Ok(()),
        Some(other) => Err(unsupported(path, format!("the template language `{other}`"))),
    }
}

fn set_parameters(prompt: &mut Prompt, table: &mut Keys, path: &Path) -> Result<()> {
    if let Some(tools) = table.shift_remove("tools") {
        prompt.definition.tools = embedded_json::tools(&tools).map_err(|error| Error {
            message: Error::in_file(path, &error.message).message,
            ..error
        })?;
    }
    prompt.parameters = Parameters::take(table, path)?;
    let fields = &mut prompt.parameters.chat_fields;
    let schema = fields.get("response_format").and_then(|it| it.pointer("/json_schema/schema"));
    if let Some(schema) = schema.cloned() {
        fields.shift_remove("response_format");
        prompt.ask_for_json(Some(schema), path)?;
    }
    Ok(())
}

/// Puts each file's content in the place of its `${file:…}`.
fn read_references(value: &mut Value, files: &mut PromptFiles) -> Result<()> {
    match value {
        Value::Object(table) => table.values_mut().try_for_each(|it| read_references(it, files))?,
        Value::String(text) => {
            if let Some(name) = text.strip_prefix("${file:").and_then(|it| it.strip_suffix('}')) {
                let text = files.enter(&files.beside_current(name.trim()))?;
                *value = yaml::parse(&text, &files.path())?;
                files.leave();
            }
        }
        _ => {}
    }
    Ok(())
}

/// Prompty splits the text once it is filled in. Splitting first keeps a task from opening a turn.
fn split(body: &str, path: &Path) -> Result<Vec<Turn>> {
    if let Some(found) = UNSUPPORTED.find(body) {
        return Err(unsupported(path, format!("`{}`", found.as_str().trim())));
    }

    let mut sections = vec![("system", Vec::new())];
    for line in body.lines() {
        match BOUNDARY.captures(line) {
            Some(found) if found.get(2).is_some() => {
                return Err(unsupported(path, format!("`{}`", line.trim())));
            }
            Some(found) => sections.push((found.get(1).map_or("", |it| it.as_str()), Vec::new())),
            None => sections.last_mut().into_iter().for_each(|(_, lines)| lines.push(line)),
        }
    }
    let turn = |(speaker, lines): (&str, Vec<&str>)| {
        let text = lines.join("\n").trim().to_owned();
        let is_template = ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark));
        // Prompty trims each message once it is filled in.
        let text =
            if is_template { format!("{{% filter trim %}}{text}{{% endfilter %}}") } else { text };
        Turn { text, is_template, ..Turn::by(speaker) }
    };
    Ok(sections.into_iter().map(turn).filter(|turn| !turn.text.is_empty()).collect())
}

/// Notes each variable's default, and which ones are more than text.
fn declare(prompt: &mut Prompt, inputs: &Keys, body: &str, path: &Path) -> Result<()> {
    let Prompt { definition, samples, .. } = prompt;
    let used = used_variables(definition, path)?;
    let mut typed: Vec<&str> = Vec::new();
    for found in TAG.find_iter(body).flat_map(|tag| OPENED.captures_iter(tag.as_str())) {
        typed.extend(found.get(1).or(found.get(2)).map(|name| name.as_str()));
    }
    let is_typed = |value: &Value| !value.is_string() && !value.is_null();
    // A number may stand for an id that is text in other tasks, and prints the same either way.
    let sampled = samples.as_object().into_iter().flatten();
    typed
        .extend(sampled.filter(|(_, it)| is_typed(it) && !it.is_number()).map(|(name, _)| &**name));
    let mut offered = Keys::new();
    for (name, input) in inputs {
        let is_declared = ["type", "kind", "default", "sample", "description"]
            .iter()
            .any(|it| input.get(it).is_some());
        let kind = input.get("type").or(input.get("kind"));
        if kind.map_or(!is_declared && is_typed(input), |kind| kind != "string") {
            typed.push(name);
        }
        let sample =
            if is_declared { input.get("sample").or(input.get("default")) } else { Some(input) };
        offered.extend(sample.map(|it| (name.clone(), it.clone())));
        if let Some(default) =
            input.get("default").filter(|it| !it.is_null() && used.contains(&variable_name(name)))
        {
            definition.variables.entry(variable_name(name)).or_default().default =
                Some(default.clone());
        }
    }
    for name in typed.into_iter().map(variable_name).filter(|name| used.contains(name)) {
        definition.variables.entry(name).or_default().json = true;
    }
    let declared = inputs.keys().chain(samples.as_object().into_iter().flat_map(|it| it.keys()));
    let declared: Vec<String> = declared.map(|name| variable_name(name)).collect();
    let is_gap = |it: char| !it.is_alphanumeric() && it != '_';
    for tag in TAG.find_iter(body) {
        let words: Vec<&str> =
            tag.as_str().trim_matches(['{', '}', '-', ' ']).split(is_gap).collect();
        // A variable that is only printed is text, whatever it looks like.
        let names = words.iter().filter(|_| words.len() > 1).map(|word| variable_name(word));
        for name in names.filter(|name| used.contains(name) && !declared.contains(name)) {
            definition.variables.entry(name).or_default().untyped = true;
        }
    }
    if samples.is_null() {
        *samples = offered.into();
    }
    Ok(())
}

fn used_variables(
    definition: &Definition,
    path: &Path,
) -> Result<std::collections::BTreeSet<String>> {
    let renderer = Renderer::new(definition).map_err(|error| {
        Error::in_file(path, error.message)
            .remedy("a block that spans a `user:` or `assistant:` line is not supported")
    })?;
    Ok(renderer.inputs().into_iter().map(String::from).collect())
}
