//! A config's values, and the files that they name.

use crate::error::{Error, Result};
use crate::project::table::yaml;
use crate::project::{columns, limits, text};
use crate::role::{Definition, Renderer};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub fn line(key: &str, value: impl Into<toml::Value>) -> String {
    format!("{key} = {}\n", value.into())
}

/// The variables that a prompt uses.
pub fn inputs(definition: &Definition) -> Result<Vec<String>> {
    Ok(Renderer::new(definition)?.inputs().into_iter().map(String::from).collect())
}

/// A list's items, or the one value that stands for a list.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn is_data(path: &Path) -> bool {
    matches!(text::extension(path).as_deref(), Some("yaml" | "yml" | "json"))
}

pub fn read_data(path: &Path) -> Result<Value> {
    yaml::parse(&text::read(path, limits::FILE_BYTES)?, path)
}

/// The files that a path or a glob names, with or without `file://`. There is at least one.
pub fn files(written: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let written = written.trim_start_matches("file://").replace('\\', "/");
    let path = folder.join(&written);
    if path.exists() || !written.contains(['*', '?', '[']) {
        return Ok(vec![path]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(written);
    let found = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
    let found: Vec<PathBuf> = found.filter(|path| path.is_file()).collect();
    match found.is_empty() {
        true => Err(Error::in_file(&path, "matches no file").remedy("check the pattern")),
        false => Ok(found),
    }
}

/// Whether `written` names something to run or to download, and not a file to read.
pub fn is_elsewhere(written: &str) -> bool {
    const PROGRAMS: [&str; 10] = ["py", "js", "cjs", "mjs", "ts", "cts", "mts", "rb", "sh", "go"];
    let written = written.trim_start_matches("file://");
    // A function's name may follow the file's, after a colon.
    let is_program = |part: &str| part.rsplit_once('.').is_some_and(|it| PROGRAMS.contains(&it.1));
    written.contains("://")
        || written.starts_with("exec:")
        || written.starts_with("package:")
        || written.split(':').any(is_program)
}

/// Enough of a reference to find it in the config. An address or a command line may hold a key.
pub fn shown(written: &str) -> String {
    let written = written.trim_start_matches("file://");
    match written.split_once("://").or_else(|| written.split_once(' ')) {
        Some((start, _)) => format!("{}…", columns::excerpt(start)),
        None => columns::excerpt(written),
    }
}
