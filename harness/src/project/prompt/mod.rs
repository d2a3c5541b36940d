//! Prompt files, as they are. Each format's templates become MiniJinja, so that a golden replays without its files.

mod dotprompt;
mod files;
mod front_matter;
mod github;
mod handlebars;
mod includes;
mod parameters;
mod picoschema;
mod prompty;
pub mod search;
pub mod turns;

pub use parameters::Parameters;

use super::Staged;
use crate::error::{Error, Result};
use crate::role::Definition;
use files::PromptFiles;
use serde_json::{Map, Value};
use std::path::Path;

/// Front matter that only a person reads.
const PROSE: [&str; 6] = ["name", "description", "color", "version", "license", "metadata"];

type Keys = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum PromptFormat {
    /// Plain text, and agents and skills, whose body is the system message.
    Markdown,
    Github,
    Prompty,
    Dotprompt,
}

impl PromptFormat {
    pub fn of(file: &str) -> PromptFormat {
        let ends = |ending| file.to_lowercase().ends_with(ending);
        match () {
            _ if ends(".prompt.yml") || ends(".prompt.yaml") => PromptFormat::Github,
            _ if ends(".prompty") => PromptFormat::Prompty,
            _ if ends(".prompt") => PromptFormat::Dotprompt,
            _ => PromptFormat::Markdown,
        }
    }
}

#[derive(Debug, Default)]
pub struct Prompt {
    /// As far as the files say. A model that they name is `model` in its front matter.
    pub definition: Definition,
    pub parameters: Parameters,
    /// The keys that only a person reads.
    pub prose: Keys,
    /// The inputs that the file offers for trying it out: a list, one of them, or a file's name.
    pub samples: Value,
}

impl Prompt {
    /// The model that the file prefers: the only one, or the first of a list.
    pub fn model(&self) -> Option<String> {
        let written = self.definition.front_matter.get("model")?;
        let first = written.as_array().map_or(Some(written), |list| list.first())?;
        let name = first.as_str().map_or_else(|| first.to_string(), |it| it.trim().to_owned());
        (!first.is_null() && !name.is_empty()).then_some(name)
    }

    /// Files away the keys that no request carries.
    fn keep(&mut self, keys: Keys) {
        for (key, value) in keys {
            match PROSE.contains(&key.as_str()) {
                true => self.prose.insert(key, value),
                false => self.definition.front_matter.insert(key, value),
            };
        }
    }
}

/// Reads `paths`, which are from `root`, and joins them with a blank line.
pub fn read(root: &Path, paths: &[String], template: bool) -> Result<Prompt> {
    read_staged(root, &Staged::default(), paths, template)
}

pub fn read_staged(
    root: &Path,
    staged: &Staged,
    paths: &[String],
    template: bool,
) -> Result<Prompt> {
    let mut files = PromptFiles::new(root, staged);
    let mut prompt = Prompt::default();
    for file in paths {
        let (path, format) = (root.join(file), PromptFormat::of(file));
        if format != PromptFormat::Markdown && paths.len() > 1 {
            return Err(Error::in_file(&path, "is a whole conversation, so it cannot be joined")
                .remedy("make it the suite's only `prompt`"));
        }
        let text = files.enter(file)?;
        match format {
            PromptFormat::Github => prompt = github::read(&text, &path)?,
            PromptFormat::Prompty => prompt = prompty::read(&text, &mut files)?,
            PromptFormat::Dotprompt => prompt = dotprompt::read(&text, &mut files)?,
            PromptFormat::Markdown => {
                let (keys, body) = front_matter::split_loosely(&text, &path)?;
                prompt.keep(keys);
                prompt.definition.template = template;
                let system = &mut prompt.definition.prompt;
                if !system.is_empty() {
                    system.truncate(system.trim_end_matches('\n').len());
                    system.push_str("\n\n");
                }
                match template {
                    true => includes::expand(body, &mut files, system)?,
                    false => system.push_str(body),
                }
            }
        }
        files.leave();
    }
    prompt.definition.sources = files.into_sources();
    Ok(prompt)
}

/// Whether two texts differ in nothing but front matter that only a person reads.
pub fn same_but_for_prose(one: &str, other: &str) -> bool {
    fn essence(text: &str) -> Option<(Keys, &str)> {
        let (mut keys, body) = front_matter::split_loosely(text, Path::new("")).ok()?;
        keys.retain(|key, _| !PROSE.contains(&key.as_str()));
        Some((keys, body))
    }
    // Few texts end alike, which spares reading their front matter.
    let ends_alike = one.lines().next_back() == other.lines().next_back();
    one == other || ends_alike && essence(one).is_some_and(|it| Some(it) == essence(other))
}

/// How many bytes of a file's text are its front matter.
pub fn front_matter_length(text: &str, path: &Path) -> Result<usize> {
    Ok(text.len() - front_matter::split_loosely(text, path)?.1.len())
}

/// Refuses what the file's own tool would send and roledrift would not.
fn unsupported(path: &Path, construct: impl std::fmt::Display) -> Error {
    Error::in_file(path, format!("{construct} is not supported")).remedy(
        "docs/prompts.md lists what is; a `command` carrier can run the file through its own tool",
    )
}

/// Takes the table `key` out of `keys`.
fn take_table(keys: &mut Keys, key: &str, path: &Path) -> Result<Keys> {
    match keys.shift_remove(key) {
        None | Some(Value::Null) => Ok(Keys::new()),
        Some(Value::Object(table)) => Ok(table),
        Some(_) => Err(Error::in_file(path, format!("`{key}` is not a table"))
            .remedy("write its keys below it, indented")),
    }
}

/// Puts back what is left of a table, as `key.name`.
fn put_back(keys: &mut Keys, key: &str, table: Keys) {
    keys.extend(table.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
}
