//! The aliases and carriers that adopted prompts need.

use super::models;
use crate::error::{Error, Result};
use crate::project::prompt::Prompt;
use crate::project::{CONFIG, Project};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use toml_edit::Key;

const LOCAL: &str = "local";
/// Claude Code's aliases float, and a carrier needs one model. From Anthropic's models overview, December 2026.
const CLAUDE: [(&str, &str); 4] = [
    ("fable", "claude-fable-5-2"),
    ("opus", "claude-opus-5-5"),
    ("sonnet", "claude-sonnet-5-5"),
    ("haiku", "claude-haiku-5-5"),
];

#[derive(Default)]
pub struct Additions {
    /// The project's carriers and the added ones, each to its model.
    models: BTreeMap<String, String>,
    aliased: BTreeSet<String>,
    /// The project's `local` carrier or else its first, for prompts whose model is not known.
    stand_in: Option<String>,
    tables: String,
    aliases: String,
    /// What was chosen, for the user to confirm.
    pub notes: Vec<String>,
}

impl Additions {
    pub fn to(project: Option<&Project>) -> Additions {
        let carriers = project.iter().flat_map(|project| &project.carriers);
        let models: BTreeMap<_, _> =
            carriers.map(|(name, it)| (name.clone(), it.spec.model.clone())).collect();
        Additions {
            stand_in: models.keys().min_by_key(|name| *name != LOCAL).cloned(),
            aliased: project.iter().flat_map(|project| project.aliases.keys().cloned()).collect(),
            models,
            ..Additions::default()
        }
    }

    /// The carrier for a prompt that names no model, or none that is known.
    pub fn stand_in(&mut self) -> String {
        let name = self.stand_in.take().unwrap_or_else(|| {
            let name = self.add(LOCAL, "openai", "llama3.2");
            self.tables
                .push_str("base_url = \"http://127.0.0.1:11434/v1\"   # Ollama on this machine\n");
            name
        });
        self.stand_in.insert(name).clone()
    }

    pub fn alias(&mut self, written: &str, prompt: &Prompt) {
        let fields = &prompt.parameters.chat_fields;
        let wants_chat = !fields.is_empty() && prompt.definition.tools.is_empty();
        let asks_for_responses =
            prompt.definition.front_matter.get("model.apiType").is_some_and(|it| it == "responses");
        let hosted = hosted(written).map(|(api, model)| match api {
            "openai" if asks_for_responses => ("openai-responses", model),
            "openai" => (models::openai_api(&model, wants_chat), model),
            _ => (api, model),
        });
        let effort = fields.get("reasoning_effort").and_then(|it| it.as_str());
        if let Some((_, model)) = &hosted
            && prompt.parameters.sets_sampling()
            && models::refuses_sampling(model, effort)
        {
            let file = prompt.definition.sources.first().map_or("", |it| &it.path);
            self.notes.push(format!(
                "warning: {file} sets a temperature or top-p, which `{model}` refuses"
            ));
        }
        if !self.aliased.insert(written.into()) {
            return;
        }
        let is_it = |(name, model): &(&String, &String)| {
            *name == written
                || *model == written
                || hosted.as_ref().is_some_and(|it| it.1 == **model)
        };
        let (carrier, remark) = match (self.models.iter().find(is_it), &hosted) {
            (Some((name, _)), _) => (name.clone(), ""),
            (None, Some((api, model))) => (self.add(model, api, model), ""),
            (None, None) => (self.stand_in(), ", which only stands in for it"),
        };
        self.aliases +=
            &format!("{} = {}\n", Key::new(written), toml::Value::from(carrier.as_str()));
        self.notes.push(format!("model `{written}` runs on carrier `{carrier}`{remark}"));
    }

    /// More keys for the carrier that was added last.
    pub fn add_lines(&mut self, lines: &str) {
        self.tables += lines;
    }

    pub fn add(&mut self, name: &str, api: &str, model: &str) -> String {
        let name = super::spelling::unused(name, |name| self.models.contains_key(name));
        let (key, quoted) = (Key::new(&name), toml::Value::from(model));
        self.tables += &format!("\n[carriers.{key}]\napi = \"{api}\"\nmodel = {quoted}\n");
        self.models.insert(name.clone(), model.into());
        name
    }

    /// `config` with lines added, and none changed.
    pub fn added_to(&self, config: &str, path: &Path) -> Result<String> {
        if self.tables.is_empty() && self.aliases.is_empty() {
            return Ok(config.into());
        }
        let ending = if config.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = config.to_owned();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(ending);
        }
        let is_header =
            |line: &&str| line.replace([' ', '\t', '\u{feff}'], "").starts_with("[aliases]");
        let mut tail = self.tables.clone();
        // TOML opens a table only once, so its new keys cannot go at the end.
        if let Some(header) = text.split_inclusive('\n').position(|line| is_header(&line)) {
            let end = text.split_inclusive('\n').take(header + 1).map(str::len).sum();
            text.insert_str(end, &self.aliases.replace('\n', ending));
        } else if !self.aliases.is_empty() {
            tail += &format!("\n[aliases]\n{}", self.aliases);
        }
        text +=
            &if config.is_empty() { tail.trim_start().into() } else { tail.replace('\n', ending) };
        match text.trim_start_matches('\u{feff}').parse::<toml::Table>() {
            Ok(_) => Ok(text),
            Err(_) => Err(Error::in_file(path, "cannot be added to, so nothing was written")
                .remedy(format!(
                    "in {CONFIG}, write `aliases` and `carriers` as [tables], not inline"
                ))),
        }
    }
}

/// The API and model id that a prompt's `model` plainly means.
pub fn hosted(written: &str) -> Option<(&'static str, String)> {
    if let Some((_, id)) = CLAUDE.iter().find(|(alias, _)| *alias == written) {
        return Some(("anthropic", (*id).into()));
    }
    let makers = ["openai/", "anthropic/", "google/", "googleai/"];
    let id = makers.iter().find_map(|it| written.strip_prefix(it)).unwrap_or(written);
    if !id.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || "-.".contains(it)) {
        return None;
    }
    match id.split('-').collect::<Vec<_>>()[..] {
        // Other catalogs write 4.6 where Anthropic writes 4-6.
        ["claude", _, ..] => Some(("anthropic", id.replace('.', "-"))),
        ["gemini", _, ..] => Some(("gemini", id.into())),
        // Open weights, which OpenAI does not serve.
        ["gpt", "oss", ..] => None,
        ["gpt", _, ..] => Some(("openai", id.into())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_spelled_as_its_provider_does() {
        for (written, api, id) in [
            ("sonnet", "anthropic", "claude-sonnet-5-5"),
            ("anthropic/claude-sonnet-4.6", "anthropic", "claude-sonnet-4-6"),
            ("googleai/gemini-2.5-flash", "gemini", "gemini-2.5-flash"),
            ("openai/gpt-4.1", "openai", "gpt-4.1"),
        ] {
            assert_eq!(hosted(written), Some((api, id.into())));
        }
        for written in ["openai/gpt-oss-120b", "Claude Sonnet 4.6", "claude", "llama3.2"] {
            assert_eq!(hosted(written), None, "{written}");
        }
    }
}
