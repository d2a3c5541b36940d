//! Rows of named cells, from each format in which people keep tasks and recordings.

mod cell;
mod delimited;
mod folder;
mod grid;
pub mod json;
mod workbook;
pub mod yaml;

pub use cell::{Cell, Row};

use super::{limits, text};
use crate::error::{Error, Reason, Result};
use crate::role::variable_name;
use std::path::Path;
use std::sync::Arc;

/// Takes each row as it is read.
pub type Visit<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

/// Reads a file, or a folder of files, row by row. Empty rows are skipped.
/// `known` are the columns that the caller understands: they tell a header from a title above it.
pub fn read(path: &Path, known: &[&str], visit: Visit) -> Result<()> {
    let visit = &mut |row: Row| sift(row, visit);
    if path.is_dir() {
        return folder::read(path, known, visit);
    }
    read_file(&path.into(), TableFormat::of(path).unwrap_or(TableFormat::Delimited), known, visit)
}

/// Reads JSON or JSONL that is in no file.
pub fn read_json(text: &str, name: &Arc<Path>, known: &[&str], visit: Visit) -> Result<()> {
    let documents = json::documents(text, name, 1)?;
    // As one list, a lone object is a row whatever its keys.
    let rows = Cell::List(documents.into_iter().flat_map(Cell::into_items).collect());
    read_documents(name, vec![rows], known, &mut |row| sift(row, visit))
}

fn sift(row: Row, visit: Visit) -> Result<()> {
    if row.cells.iter().map(|(_, cell)| cell.bytes()).sum::<u64>() > limits::TEXT_BYTES {
        return Err(too_long(&row.file, row.line));
    }
    if row.cells.iter().all(|(_, cell)| cell.is_blank()) { Ok(()) } else { visit(row) }
}

/// How many rows a file has, in the formats where counting is far quicker than reading.
/// A mistake in the file is left for [`read`] to name.
pub fn count(path: &Path, known: &[&str]) -> Option<usize> {
    match TableFormat::of(path).unwrap_or(TableFormat::Delimited) {
        TableFormat::Delimited => delimited::count(path, known),
        TableFormat::Json | TableFormat::JsonLines => json::count(path),
        TableFormat::Yaml | TableFormat::Workbook | TableFormat::Unsupported => None,
    }
}

#[derive(Clone, Copy)]
enum TableFormat {
    Delimited,
    Json,
    JsonLines,
    Yaml,
    Workbook,
    Unsupported,
}

impl TableFormat {
    fn of(path: &Path) -> Option<TableFormat> {
        Some(match text::extension(path)?.as_str() {
            "csv" | "tsv" => TableFormat::Delimited,
            "json" => TableFormat::Json,
            "jsonl" | "ndjson" => TableFormat::JsonLines,
            "yaml" | "yml" => TableFormat::Yaml,
            "xlsx" | "xlsm" => TableFormat::Workbook,
            "xls" | "xlsb" | "ods" | "numbers" | "parquet" | "gz" | "zip" => {
                TableFormat::Unsupported
            }
            _ => return None,
        })
    }
}

fn read_file(file: &Arc<Path>, format: TableFormat, known: &[&str], visit: Visit) -> Result<()> {
    // Far more than a pointer's three lines.
    if file.metadata().is_ok_and(|it| it.is_file() && it.len() < 1024)
        && std::fs::read_to_string(file).is_ok_and(|text| is_lfs_pointer(&text))
    {
        return Err(lfs_pointer(file));
    }
    let whole = || text::read(file, limits::FILE_BYTES);
    let documents = match format {
        TableFormat::Delimited => return delimited::read(file, known, visit),
        TableFormat::Workbook => return workbook::read(file, known, visit),
        TableFormat::JsonLines => return json::read_lines(file, known, visit),
        TableFormat::Json => json::documents(&whole()?, file, 1)?,
        TableFormat::Yaml => yaml::documents(&whole()?, file)?,
        TableFormat::Unsupported => {
            return Err(Error::in_file(file, "files of this kind are not read")
                .remedy("save it as CSV, TSV, JSON, JSONL, YAML or xlsx"));
        }
    };
    read_documents(file, documents, known, visit)
}

/// Whether `text` is what Git LFS leaves in place of a file that it has not fetched.
pub fn is_lfs_pointer(text: &str) -> bool {
    text.starts_with("version https://git-lfs.github.com/spec/") && text.contains("\noid ")
}

pub fn lfs_pointer(file: &Path) -> Error {
    Error::in_file(file, "is a Git LFS pointer, and not the file itself")
        .remedy("run git lfs pull; in GitHub Actions, check out with lfs: true")
}

/// Whether the file is one that a spreadsheet saves.
pub fn is_sheet(file: &Path) -> bool {
    matches!(TableFormat::of(file), Some(TableFormat::Delimited | TableFormat::Workbook))
}

/// Each JSON or YAML document is a list of rows, an object whose `tasks` is one, or a row.
fn read_documents(
    file: &Arc<Path>,
    documents: Vec<Cell>,
    known: &[&str],
    visit: Visit,
) -> Result<()> {
    let alone = documents.len() == 1;
    for document in documents {
        let items = match document {
            Cell::List(items) => items,
            Cell::Map { line, mut entries } => match entries.iter().position(holds_rows) {
                Some(at) => entries.swap_remove(at).1.into_items(),
                None if alone && !entries.iter().any(|(key, _)| is_known(key, known)) => {
                    return Err(Error::at(file, line, "this object has no list called `tasks`")
                        .remedy("put the rows in a list, at the top or under `tasks`"));
                }
                None => vec![Cell::Map { line, entries }],
            },
            other => vec![other],
        };
        for (index, item) in items.into_iter().enumerate() {
            match item {
                Cell::Map { line, entries } => visit(Row::of_entries(file, line, entries)?)?,
                item if item.is_absent() => {}
                _ => {
                    return Err(Error::in_file(file, format!("item {} has no keys", index + 1))
                        .remedy(format!("write each as an object: {}", known.join(", "))));
                }
            }
        }
    }
    Ok(())
}

fn holds_rows((key, value): &(String, Cell)) -> bool {
    matches!(value, Cell::List(_)) && variable_name(key) == "tasks"
}

fn is_known(header: &str, known: &[&str]) -> bool {
    known.contains(&variable_name(header).as_str())
}

fn too_long(file: &Path, line: usize) -> Error {
    let limit = limits::in_words(limits::TEXT_BYTES);
    Error::at(file, line, format!("this row is larger than the limit of {limit}"))
        .remedy("shorten it, or close a quote that was left open")
}

fn too_deep(file: &Path, line: usize) -> Error {
    Error::at(file, line, format!("nested more than {} deep", limits::DEPTH))
        .remedy("flatten the value, or write it as text")
        .because(Reason::PastLimit)
}
