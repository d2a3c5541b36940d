//! A carrier, written as a table of `roledrift.toml`.

use crate::error::{Error, Result};
use crate::role::NamedCarrier;
use serde_json::{Value, json};

/// The lines to add to the file's end. They hold no credential.
pub fn text(name: &str, carrier: &NamedCarrier) -> Result<String> {
    let NamedCarrier { spec, connection, .. } = carrier;
    let (mut keys, mut before) = (json!(spec), String::new());
    if let Some(mut server) = carrier.through() {
        if connection.through.as_ref().is_none_or(|it| it.spec.server() != server.spec) {
            // The program names its own model, and a table must have one.
            (server.name, server.spec.model) = (format!("{name}-through"), "unused".into());
            before = text(&server.name, &server)?;
        }
        keys["through"] = json!(server.name);
    }
    keys["command"] = json!(spec.command.as_ref().map(|it| &it.arguments));
    keys["api_key_env"] = json!(connection.api_key_env);
    keys["headers_env"] = json!(Some(&connection.headers_env).filter(|it| !it.is_empty()));
    keys["concurrency"] = json!(connection.concurrency);
    keys["timeout"] = json!(connection.timeout.map(|it| it.as_secs_f64()));
    keys["retries"] = json!(connection.retries);
    keys["prices"] = json!(connection.prices.map(|it| set_keys(json!({
        "input": it.input, "output": it.output,
        "cached_input": it.cached_input, "cache_write": it.cache_write,
    }))));
    let mut text = format!("{before}\n[carriers.{}]\n", toml_edit::Key::new(name));
    for (key, value) in set_keys(keys) {
        let value = toml::Value::try_from(value).map_err(|cause| {
            Error::input(format!("`{key}` of carrier `{name}` cannot be written as TOML: {cause}"))
        })?;
        text += &format!("{key} = {value}\n");
    }
    Ok(text)
}

fn set_keys(object: Value) -> serde_json::Map<String, Value> {
    let keys = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    keys.map(|(key, value)| (key.clone(), value.clone())).collect()
}
