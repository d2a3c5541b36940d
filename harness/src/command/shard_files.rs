//! `reports/shards/`: each shard's result, waiting for `merge`.

use crate::error::Result;
use crate::gate::{Run, Slice};
use crate::store::replace;
use std::path::{Path, PathBuf};

/// Not under `.roledrift/`, since CI services leave hidden folders out of artifacts.
pub const FOLDER: &str = "reports/shards";

/// Writes the result, and gives its path from the root.
pub fn write(root: &Path, run: &Run, slice: Slice) -> Result<String> {
    let file = format!("{FOLDER}/{}-{}-of-{}.json", run.command, slice.index, slice.count);
    replace(&root.join(FOLDER).join(".gitignore"), "*\n")?;
    super::saved_runs::write(&root.join(&file), run)?;
    Ok(file)
}

/// `path` itself, or the JSON files at any depth under it.
pub fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let pattern = format!("{}/**/*.json", glob::Pattern::escape(&path.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

/// By the name that [`write`] gave it.
pub fn is_of_another_command(file: &Path, command: &str) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.split_once('-').is_some_and(|(of, rest)| of != command && rest.contains("-of-"))
}
