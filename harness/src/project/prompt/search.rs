//! Which files in a folder are prompts.

use crate::error::{Error, Result};
use crate::gate::{listed, plural};
use crate::project::prompt::PromptFormat;
use crate::project::{limits, text};
use std::path::{Path, PathBuf};

pub const SKILL: &str = "SKILL.md";
const SKIPPED: [&str; 6] = [".git", ".roledrift", ".venv", "changelog", "node_modules", "target"];

#[derive(Default)]
pub struct FoundPrompts {
    pub prompts: Vec<PathBuf>,
    /// Markdown that nothing marks as a prompt.
    pub others: Vec<PathBuf>,
}

impl FoundPrompts {
    pub fn note(&self) -> Option<String> {
        let names = listed(self.others.iter().map(|path| path.to_string_lossy()));
        let files = plural(self.others.len(), "Markdown file");
        (!self.others.is_empty()).then(|| {
            format!(
                "left out {files} with no sign of being a prompt; name any that is one: {names}"
            )
        })
    }
}

/// Adds the prompts under `folder`, in the order of their names.
pub fn prompts_in(folder: &Path, depth: usize, found: &mut FoundPrompts) -> Result<()> {
    if depth > limits::DEPTH {
        return Err(Error::in_file(
            folder,
            format!("folders nest more than {} deep", limits::DEPTH),
        ));
    }
    // All else in a skill's folder is that skill's material.
    if folder.join(SKILL).is_file() {
        found.prompts.push(folder.join(SKILL));
        return Ok(());
    }
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| text::unreadable(folder, &cause))?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
        // Installers link to a skill's folder. No other link is followed, so none can lead in a circle.
        let is_folder = entry.file_type().is_ok_and(|it| it.is_dir()) || path.join(SKILL).is_file();
        if is_folder && !SKIPPED.contains(&name.as_str()) {
            prompts_in(&path, depth + 1, found)?;
        } else if path.is_file() && !name.starts_with('.') && name != "readme.md" {
            if is_prompt(&path, &name) {
                found.prompts.push(path);
            } else if name.ends_with(".md") {
                found.others.push(path);
            }
        }
    }
    Ok(())
}

fn is_prompt(path: &Path, name: &str) -> bool {
    match PromptFormat::of(name) {
        PromptFormat::Dotprompt => !name.starts_with('_'),
        PromptFormat::Github | PromptFormat::Prompty => true,
        PromptFormat::Markdown => {
            name.ends_with(".agent.md") || (name.ends_with(".md") && is_agent(path))
        }
    }
}

/// A description alone says little, since the pages of a website have one too.
fn is_agent(path: &Path) -> bool {
    let text = text::read(path, limits::TEXT_BYTES).unwrap_or_default();
    let block = text.strip_prefix("---").and_then(|rest| rest.split("\n---").next());
    let has = |key: &str| block.is_some_and(|block| block.contains(&format!("\n{key}:")));
    let is_agents = |folder: &Path| folder.ends_with("agents");
    let folder = path.parent().unwrap_or(path);
    is_agents(folder)
        || folder.canonicalize().is_ok_and(|folder| is_agents(&folder))
        || (has("description")
            && (["name", "model", "tools"].into_iter().any(has)
                || folder.ancestors().any(is_agents)))
}

/// A role's name: the file's less its endings, or a skill's folder's.
pub fn role_name(file: &Path) -> String {
    let named = if file.ends_with(SKILL) { file.parent().unwrap_or(file) } else { file };
    let mut name = named.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    for ending in [".md", ".txt", ".yml", ".yaml", ".prompty", ".prompt", ".agent"] {
        name.truncate(name.strip_suffix(ending).map_or(name.len(), str::len));
    }
    let words =
        name.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
    Some(words.collect::<Vec<_>>().join("-")).filter(|it| !it.is_empty()).unwrap_or("role".into())
}
