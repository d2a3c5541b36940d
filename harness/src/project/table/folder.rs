//! A folder with one file a task.

use super::cell::{Cell, Row};
use super::{TableFormat, Visit, holds_rows, json, read_documents, read_file, yaml};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use std::path::Path;
use std::sync::Arc;

pub fn read(folder: &Path, known: &[&str], visit: Visit) -> Result<()> {
    walk(folder, "", 0, known, visit)
}

fn walk(folder: &Path, prefix: &str, depth: usize, known: &[&str], visit: Visit) -> Result<()> {
    if depth > limits::DEPTH {
        return Err(Error::in_file(folder, format!("nested more than {} deep", limits::DEPTH))
            .remedy("look for a link that leads back to a folder above it"));
    }
    let entries = folder.read_dir().and_then(|entries| {
        entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
    });
    let mut paths = entries.map_err(|cause| text::unreadable(folder, &cause))?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if is_clutter(&name.to_lowercase()) {
            continue;
        }
        if path.is_dir() {
            walk(&path, &format!("{prefix}{name}/"), depth + 1, known, visit)?;
        } else {
            read_one(&path.as_path().into(), format!("{prefix}{stem}"), known, visit)?;
        }
    }
    Ok(())
}

/// What editors, file managers and tidy people leave beside the tasks.
fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with('~')
        || ["readme", "readme.md", "readme.txt", "thumbs.db", "desktop.ini", "__macosx"]
            .contains(&name)
}

fn read_one(file: &Arc<Path>, id: String, known: &[&str], visit: Visit) -> Result<()> {
    let whole = || text::read(file, limits::FILE_BYTES);
    let mut documents = match TableFormat::of(file) {
        Some(TableFormat::Json) => json::documents(&whole()?, file, 1)?,
        Some(TableFormat::Yaml) => yaml::documents(&whole()?, file)?,
        Some(format) => return read_file(file, format, known, visit),
        None if super::is_attachment(file) => {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let names = Cell::List(vec![Cell::Text(name.into())]);
            vec![Cell::Map { line: 1, entries: vec![("input_file".into(), names)] }]
        }
        None => {
            let input = Cell::Text(text::read(file, limits::TEXT_BYTES)?);
            vec![Cell::Map { line: 1, entries: vec![("input".into(), input)] }]
        }
    };
    match documents.as_mut_slice() {
        [Cell::Map { line, entries }] if !entries.iter().any(holds_rows) => {
            let mut row = Row::of_entries(file, *line, std::mem::take(entries))?;
            if row.cell("id").is_none() {
                row.cells.push(("id".into(), Cell::Text(id)));
            }
            visit(row)
        }
        _ => read_documents(file, documents, known, visit),
    }
}
