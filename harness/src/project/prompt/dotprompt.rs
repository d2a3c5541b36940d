//! Dotprompt: front matter, then Handlebars.

use super::files::PromptFiles;
use super::{
    Parameters, Prompt, front_matter, handlebars, picoschema, put_back, take_table, turns,
    unsupported,
};
use crate::error::Result;
use crate::role::variable_name;
use serde_json::Value;

pub fn read(text: &str, files: &mut PromptFiles) -> Result<Prompt> {
    let path = &files.path();
    let (mut keys, body) = front_matter::split(text, path)?;
    let body = if body.len() < text.len() { body.trim() } else { body };
    let (turns, used) = handlebars::translate(body, files)?;
    let mut config = take_table(&mut keys, "config", path)?;
    let mut prompt = Prompt {
        definition: turns::definition(turns, path)?,
        parameters: Parameters::take(&mut config, path)?,
        ..Prompt::default()
    };
    put_back(&mut keys, "config", config);

    let variables = &mut prompt.definition.variables;
    variables.extend(used);
    let mut input = take_table(&mut keys, "input", path)?;
    // A schema that is defined in code has only its name here.
    if let Some(schema) = input.get("schema").filter(|schema| schema.is_object()) {
        let schema = picoschema::to_json_schema(schema, path)?;
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let kind = property["type"].get(0).unwrap_or(&property["type"]);
            let variable = variables.entry(variable_name(name)).or_default();
            variable.json = kind.as_str().map_or(variable.json, |kind| kind != "string");
            variable.untyped &= kind.is_null() && property.get("enum").is_none();
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&name.as_str().into()));
            variable.default = (!is_required).then(|| "".into());
        }
    }
    for (name, default) in take_table(&mut input, "default", path)? {
        let variable = variables.entry(variable_name(&name)).or_default();
        variable.json |= !default.is_string() && !default.is_null();
        variable.default = Some(if default.is_null() { "".into() } else { default });
    }
    variables.retain(|_, variable| *variable != Default::default());

    let mut output = take_table(&mut keys, "output", path)?;
    let schema = output.shift_remove("schema").filter(|schema| !schema.is_null());
    let schema = schema.map(|it| picoschema::to_json_schema(&it, path)).transpose()?;
    match output.shift_remove("format").unwrap_or(Value::Null) {
        format if format == "text" || (format.is_null() && schema.is_none()) => {}
        format if format == "json" || format.is_null() => prompt.ask_for_json(schema, path)?,
        format => return Err(unsupported(path, format!("`output.format` {format}"))),
    }
    put_back(&mut keys, "output", output);
    prompt.keep(keys);
    Ok(prompt)
}
