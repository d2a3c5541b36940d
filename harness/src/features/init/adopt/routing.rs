//! The suite that gates the choice among adopted skills and agents.

use super::location::locate;
use super::spelling::TASK_HINT;
use crate::error::Result;
use crate::gate::listed;
use crate::project::prompt::search::SKILL;
use crate::project::{Project, catalog, suite};
use std::path::{Path, PathBuf};

/// The folders of a new catalog, from the root.
pub struct Places {
    folders: Vec<String>,
    entries: usize,
}

/// Those of `named` that hold skills or agents, unless the project's catalogs have them all.
pub fn places(
    root: &Path,
    project: Option<&Project>,
    named: &[PathBuf],
    notes: &mut Vec<String>,
) -> Result<Option<Places>> {
    let mut folders = Vec::new();
    for path in named.iter().filter(|it| it.is_dir()) {
        let (inside, _) = locate(root, &path.join(SKILL))?;
        let folder = inside.trim_end_matches(SKILL).trim_end_matches('/').to_owned();
        if !folders.contains(&folder) && catalog::has_entries(root, &folder) {
            folders.push(folder);
        }
    }
    if folders.is_empty() {
        return Ok(None);
    }
    let mut entries = match catalog::read(root, &folders) {
        Ok(entries) => entries,
        Err(error) => {
            notes.push(format!("wrote no routing suite: {}", error.message));
            return Ok(None);
        }
    };
    let (count, mut first_catalog) = (entries.len(), None);
    if let Some(project) = project {
        for role in project.role_names()? {
            let gated =
                catalog::read(root, &suite::catalog_paths(project, &role)?).unwrap_or_default();
            entries.retain(|entry| gated.iter().all(|it| it.place.file != entry.place.file));
            first_catalog = first_catalog.or((!gated.is_empty()).then_some(role));
        }
    }
    let Some(role) = first_catalog else { return Ok(Some(Places { folders, entries: count })) };
    // Entries compete for requests only within one catalog.
    if !entries.is_empty() {
        let written = listed(folders.iter().map(|it| written(it)));
        notes.push(format!(
            "to gate their routing, add {written} to `catalog` in suites/{role}.toml"
        ));
    }
    Ok(None)
}

/// A suite's paths are from its own folder.
fn written(folder: &str) -> String {
    format!("../{folder}").trim_end_matches('/').into()
}

/// The task file and the suite.
pub fn files(role: &str, places: &Places, carrier: &str) -> [(String, String); 2] {
    let catalog = toml::Value::from(Vec::from_iter(places.folders.iter().map(|it| written(it))));
    let mut suite = format!(
        "version = \"1.0.0\"\ncatalog = {catalog}\ntasks = \"{role}/tasks.yaml\"\ncarrier = {}\n",
        toml::Value::from(carrier)
    );
    if places.entries > 10 {
        suite += "\n[gate]\nmargin = 0.05   # each entry has only a small share of the tasks\n";
    }
    let tasks = format!("{TASK_HINT}- id: task-1\n  input: \"Write the input here.\"\n");
    [(format!("suites/{role}/tasks.yaml"), tasks), (format!("suites/{role}.toml"), suite)]
}
