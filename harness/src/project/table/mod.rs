//! Rows of named cells, from each format in which people keep tasks and recordings.

mod cell;
mod delimited;
mod documents;
mod faults;
mod folder;
mod format;
mod grid;
pub mod json;
mod workbook;
pub mod yaml;

pub use cell::{Cell, Row, Visit};
pub use faults::{is_lfs_pointer, lfs_pointer};
pub use format::{is_attachment, is_sheet};

use cell::is_known;
use documents::{holds_rows, read_documents};
use faults::{too_deep, too_long};
use format::{TableFormat, read_file};

use super::limits;
use crate::error::Result;
use std::path::Path;
use std::sync::Arc;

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
