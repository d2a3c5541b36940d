//! promptfoo's providers, to carriers.

use super::left_out::LeftOut;
use super::values::{files, is_data, items, line, read_data, shown};
use crate::error::Result;
use crate::features::init::adopt::{carriers::Additions, models};
use serde_json::Value;
use std::path::Path;

/// Providers that speak Chat Completions: each one's prefix, address and key variable.
const COMPATIBLE: [(&str, &str, &str); 7] = [
    ("ollama", "http://127.0.0.1:11434/v1", ""),
    ("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    ("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    ("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    ("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    ("togetherai", "https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    ("xai", "https://api.x.ai/v1", "XAI_API_KEY"),
];
/// Kinds of endpoint, written between a provider and its model, that hold no conversation.
const NOT_CHAT: &str = "agents assistant audio chatkit codex codex-sdk completion embedding embeddings \
                        image live moderation realtime responses transcription video voice";
/// Fields that Chat Completions takes just as the config has them.
const CHAT_FIELDS: &str = "stop frequency_penalty presence_penalty reasoning_effort response_format \
                           tools tool_choice";

/// Adds a carrier for each provider that has one, and gives their names. There is at least one.
pub fn add(
    listed: &Value,
    folder: &Path,
    additions: &mut Additions,
    left: &mut LeftOut,
) -> Result<Vec<String>> {
    let mut providers = Vec::new();
    for entry in items(listed) {
        match entry.as_str().filter(|it| it.starts_with("file://") && is_data(Path::new(it))) {
            None => providers.push(entry.clone()),
            Some(written) => {
                for file in files(written, folder)? {
                    providers.extend_from_slice(items(&read_data(&file)?));
                }
            }
        }
    }
    let (mut names, mut tables) = (Vec::new(), Vec::new());
    for provider in &providers {
        // The id is the whole entry, its `id`, or its only key.
        let only = provider.as_object().and_then(|it| it.iter().next()).map(|(id, it)| (&**id, it));
        let named = provider.as_str().or(provider["id"].as_str()).map(|id| (id, provider));
        let (id, options) = named.or(only).unwrap_or(("", provider));
        let whose = format!("provider `{}`", shown(id));
        let Some(table) = table(id, &options["config"], &whose, left) else {
            left.add(whose);
            continue;
        };
        left.keys(options, &["id", "label", "config"], &whose);
        if !tables.contains(&table) {
            let name = additions.add(
                options["label"].as_str().unwrap_or(table.model),
                table.api,
                table.model,
            );
            additions.add_lines(&table.lines);
            additions.notes.extend(table.advice.iter().map(|it| format!("carrier `{name}` {it}")));
            names.push(name);
            tables.push(table);
        }
    }
    if names.is_empty() {
        let name = additions.stand_in();
        additions.notes.push(format!("carrier `{name}` only stands in for the providers"));
        names.push(name);
    }
    Ok(names)
}

#[derive(PartialEq)]
struct ProviderTable<'a> {
    api: &'static str,
    model: &'a str,
    lines: String,
    advice: Vec<&'static str>,
}

fn table<'a>(
    id: &'a str,
    config: &'a Value,
    whose: &str,
    left: &mut LeftOut,
) -> Option<ProviderTable<'a>> {
    let (vendor, rest) = id.split_once(':').filter(|_| !id.contains("{{"))?;
    let (kind, after) = rest.split_once(':').unwrap_or((rest, ""));
    let compatible = COMPATIBLE.iter().find(|it| it.0 == vendor);
    let (api, model) = match (vendor, kind) {
        ("openai", "responses") => ("openai-responses", after),
        ("anthropic", "messages") => ("anthropic", after),
        _ if NOT_CHAT.split_whitespace().any(|other| other == kind) => return None,
        ("anthropic", _) if !rest.contains("-sdk") && rest != "claude-code" => ("anthropic", rest),
        ("google", _) => ("gemini", rest),
        _ if vendor != "openai" && compatible.is_none() => return None,
        (_, "chat") => ("openai", after),
        _ => ("openai", rest),
    };
    let model = Some(model).filter(|it| !it.is_empty()).or(config["model"].as_str())?;
    let is_hosted =
        compatible.is_none() && config["apiBaseUrl"].is_null() && config["apiHost"].is_null();
    let wants_chat =
        kind == "chat" || CHAT_FIELDS.split_whitespace().any(|it| !config[it].is_null());
    let api =
        if is_hosted && api == "openai" { models::openai_api(model, wants_chat) } else { api };
    let effort = config["reasoning_effort"].as_str();
    let refuses_sampling = is_hosted && models::refuses_sampling(model, effort);
    let mut table = ProviderTable { api, model, lines: String::new(), advice: Vec::new() };
    let mut handled = vec!["apiBaseUrl", "apiHost", "model"];

    let host = config["apiHost"].as_str().map(|host| format!("https://{host}/v1"));
    let own = host.as_deref().or(config["apiBaseUrl"].as_str());
    // An address that is not known here must not become the provider's own.
    let is_unknown =
        own.is_some_and(|url| url.contains(['@', '?', '{']) || !url.starts_with("http"));
    if is_unknown || (own.is_some() && matches!(api, "anthropic" | "gemini")) {
        return None;
    }
    table.lines.extend(own.or(compatible.map(|it| it.1)).map(|url| line("base_url", url)));
    let usual = compatible.map(|it| it.2).filter(|name| !name.is_empty() && own.is_none());
    let is_name = |name: &&str| name.chars().all(|it| matches!(it, 'A'..='Z' | '0'..='9' | '_'));
    let named = config["apiKeyEnvar"].as_str().filter(is_name);
    handled.extend(named.map(|_| "apiKeyEnvar"));
    table.lines.extend(named.or(usual).map(|name| line("api_key_env", name)));
    if own.is_some() && named.is_none() {
        table.advice.push("sends no key; if its server needs one, add `api_key_env`");
    }

    let seeds: &[&str] = if matches!(api, "openai" | "gemini") { &["seed"] } else { &[] };
    let lengths = [
        "max_completion_tokens",
        "max_output_tokens",
        "max_tokens",
        "maxOutputTokens",
        "num_predict",
    ];
    for (key, spellings, is_whole) in [
        ("temperature", &["temperature"][..], false),
        ("top_p", &["top_p", "topP"], false),
        ("max_tokens", &lengths, true),
        ("seed", seeds, true),
    ] {
        let fits =
            |it: &&&str| if is_whole { config[**it].is_u64() } else { config[**it].is_number() };
        if let Some(spelling) = spellings.iter().find(fits) {
            match refuses_sampling && !is_whole {
                true => left.add(format!("`{spelling}` of {whose}, which that model refuses")),
                false => table.lines += &format!("{key} = {}\n", config[*spelling]),
            }
            handled.push(spelling);
        }
    }
    let has_tools = is_hosted && api == "openai" && !config["tools"].is_null();
    if has_tools && models::needs_responses_for_tools(model) && effort != Some("none") {
        table
            .advice
            .push("calls tools only with `api = \"openai-responses\"`, and `tools` in the suite");
    }
    if !refuses_sampling
        && !handled.contains(&"temperature")
        && !matches!(vendor, "ollama" | "google")
    {
        table.advice.push("sets no `temperature`, where promptfoo sends 0 to most models");
    }

    let mut extra = toml::Table::new();
    let fields = CHAT_FIELDS.split_whitespace().filter(|_| api == "openai");
    for field in fields.chain(["passthrough"]) {
        let written = config[field].to_string();
        let is_plain = !written.contains("file://") && !written.contains("{{");
        match toml::Value::try_from(&config[field]).ok().filter(|_| is_plain) {
            None => continue,
            Some(toml::Value::Table(fields)) if field == "passthrough" => extra.extend(fields),
            Some(value) => extra.extend([(field.into(), value)]),
        }
        handled.push(field);
    }
    table.lines.extend((!extra.is_empty()).then(|| line("extra", extra)));
    left.keys(config, &handled, whose);
    Some(table)
}
