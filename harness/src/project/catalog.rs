//! A catalog's entries: the names and descriptions of skills, agents and tools.

use super::prompt::{self, PromptFormat, search};
use super::{embedded_json, limits, paths, staged, table, text};
use crate::error::{Error, Result};
use crate::measure::label_key;
use crate::role::{Definition, EntryPlace, Tool, catalog};
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub struct Entry {
    pub name: String,
    pub description: String,
    pub place: EntryPlace,
}

/// The entries under `places`, which are from `root`, sorted by name. There is at least one.
pub fn read(root: &Path, places: &[String]) -> Result<Vec<Entry>> {
    let (mut entries, mut seen, mut bytes) = (Vec::new(), HashSet::new(), 0);
    for place in places {
        for file in files(root, place)? {
            // Two folders may overlap, or link to one skill.
            if !seen.insert(root.join(&file).canonicalize().unwrap_or(root.join(&file))) {
                continue;
            }
            let found = in_file(root, &file)?;
            bytes +=
                found.iter().map(|it| (it.name.len() + it.description.len()) as u64).sum::<u64>();
            if bytes > limits::TEXT_BYTES {
                let limit = limits::in_words(limits::TEXT_BYTES);
                return Err(Error::input(format!(
                    "the entries are larger than the limit of {limit}"
                ))
                .remedy("split the catalog"));
            }
            entries.extend(found);
        }
    }
    if entries.is_empty() {
        return Err(Error::input("the catalog has no entries").remedy(
            "name folders of skills or agents that a model may choose, or a JSON or YAML file of tools",
        ));
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    refuse_clashes(&entries).map(|()| entries)
}

/// Whether a folder holds a skill or an agent that a model may choose.
pub fn has_entries(root: &Path, folder: &str) -> bool {
    let files = files(root, folder).unwrap_or_default();
    files.iter().any(|file| in_file(root, file).is_ok_and(|it| !it.is_empty()))
}

pub fn definition(entries: Vec<Entry>) -> Definition {
    let mut definition =
        Definition { catalog: true, prompt: catalog::PROMPT.into(), ..Definition::default() };
    for Entry { name, description, place } in entries {
        definition.written.entries.insert(name.clone(), place);
        definition.tools.push(Tool { name, description, parameters: None });
    }
    definition.contract.labels = catalog::labels(&definition.tools);
    definition
}

/// A skill's or an agent's entry. `None` for another file, and for one that no model may choose.
pub fn entry(file: &str, text: &str, root: &Path) -> Result<Option<Entry>> {
    let path = root.join(file);
    let keys = prompt::front_matter_keys(text, &path)?;
    let field = |key: &str| {
        let value = keys.get(key).filter(|it| !it.is_null())?;
        let text = value.as_str().map_or_else(|| value.to_string(), |it| it.trim().to_owned());
        Some(text).filter(|it| !it.is_empty())
    };
    let is_hidden =
        field("disable-model-invocation").is_some_and(|it| it.eq_ignore_ascii_case("true"));
    let is_entry =
        path.ends_with(search::SKILL) || field("name").or(field("description")).is_some();
    let line = text.lines().position(|it| it.starts_with("description")).map(|at| at + 1);
    Ok((is_entry && !is_hidden).then(|| Entry {
        name: field("name").unwrap_or_else(|| search::role_name(&path)),
        description: Vec::from_iter(field("description").into_iter().chain(field("when_to_use")))
            .join("\n"),
        place: EntryPlace { file: file.into(), line },
    }))
}

/// `place` itself, or the skills and agents in it.
fn files(root: &Path, place: &str) -> Result<Vec<String>> {
    let folder = Path::new(".").join(root).join(place);
    if !folder.is_dir() {
        return Ok(vec![place.into()]);
    }
    let mut found = search::FoundPrompts::default();
    search::prompts_in(&folder, 0, &mut found)?;
    let from_root = |path: &std::path::PathBuf| {
        let inside = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy();
        match Path::new(place).is_absolute() {
            true => format!("{place}/{inside}"),
            false => paths::from_root(place, &inside),
        }
    };
    let files = found.prompts.iter().map(from_root);
    Ok(files.filter(|it| PromptFormat::of(it) == PromptFormat::Markdown).collect())
}

fn in_file(root: &Path, file: &str) -> Result<Vec<Entry>> {
    let (path, text) = (root.join(file), staged::on_disk(root, file)?.content());
    if text::extension(&path).as_deref() == Some("md") {
        // Classic Mac line endings would hide the front matter.
        return Ok(Vec::from_iter(entry(file, &text.replace('\r', "\n"), root)?));
    }
    let written: Value = table::yaml::parse(&text, &path)?;
    // An MCP server's answer to `tools/list`, with or without its envelope.
    let list = written.get("result").unwrap_or(&written);
    let tools = embedded_json::tools(list).map_err(|error| Error {
        message: Error::in_file(&path, &error.message).message,
        ..error
    })?;
    let entry = |tool: Tool| Entry {
        name: tool.name.trim().into(),
        description: tool.description.trim().into(),
        place: EntryPlace { file: file.into(), line: None },
    };
    Ok(tools.into_iter().map(entry).collect())
}

/// Refuses names that could not be told apart, as labels or as tools.
fn refuse_clashes(entries: &[Entry]) -> Result<()> {
    let mut seen: HashMap<String, &Entry> = HashMap::new();
    for entry @ Entry { name, place, .. } in entries {
        let key = label_key(&catalog::tool_name(name));
        if name.is_empty() || name.starts_with('(') || key == catalog::NONE {
            return Err(Error::input(format!("`{name}` in {} cannot name an entry", place.file))
                .remedy("rename it: `none` and names in brackets are outcomes of their own"));
        }
        if let Some(twin) = seen.insert(key, entry) {
            let message = format!(
                "a model cannot tell `{}` in {} from `{name}` in {}",
                twin.name, twin.place.file, place.file
            );
            return Err(Error::input(message).remedy("rename one, or put them in two catalogs"));
        }
    }
    Ok(())
}
