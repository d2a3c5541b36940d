//! Which reader a file needs.

use super::{Visit, delimited, is_lfs_pointer, json, lfs_pointer, read_documents, workbook, yaml};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum TableFormat {
    Delimited,
    Json,
    JsonLines,
    Yaml,
    Workbook,
    Unsupported,
}

impl TableFormat {
    pub fn of(path: &Path) -> Option<TableFormat> {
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

pub fn read_file(
    file: &Arc<Path>,
    format: TableFormat,
    known: &[&str],
    visit: Visit,
) -> Result<()> {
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

/// Whether the file is one that a spreadsheet saves.
pub fn is_sheet(file: &Path) -> bool {
    matches!(TableFormat::of(file), Some(TableFormat::Delimited | TableFormat::Workbook))
}

/// Whether a file of this name is sent as an image or a document, and not read as text.
pub fn is_attachment(path: &Path) -> bool {
    let extensions = ["png", "jpg", "jpeg", "gif", "webp", "pdf"];
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
