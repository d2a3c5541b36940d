//! Prompt files, as they are. Each format's templates become MiniJinja, so that a golden replays without its files.

mod contents;
mod dotprompt;
mod files;
mod format;
mod front_matter;
mod github;
mod handlebars;
mod includes;
mod keys;
mod parameters;
mod picoschema;
mod prompty;
mod prompty2;
pub mod search;
pub mod turns;

pub use contents::Prompt;
pub use format::PromptFormat;
pub use parameters::Parameters;

use super::Staged;
use crate::error::{Error, Result};
use crate::role::Edition;
use files::PromptFiles;
use keys::{Keys, PROSE, put_back, take_table, unsupported};
use std::path::Path;

/// Reads `paths`, which are from `root`, and joins them with a blank line.
pub fn read(root: &Path, paths: &[String], template: bool) -> Result<Prompt> {
    read_staged(root, &Staged::default(), paths, template, Edition::LATEST)
}

pub fn read_staged(
    root: &Path,
    staged: &Staged,
    paths: &[String],
    template: bool,
    edition: Edition,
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
            PromptFormat::Prompty => prompt = prompty::read(&text, &mut files, edition)?,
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

/// The keys of a Markdown file's front matter.
pub fn front_matter_keys(text: &str, path: &Path) -> Result<Keys> {
    Ok(front_matter::split_loosely(text, path)?.0)
}

/// How many bytes of a file's text are its front matter.
pub fn front_matter_length(text: &str, path: &Path) -> Result<usize> {
    Ok(text.len() - front_matter::split_loosely(text, path)?.1.len())
}
