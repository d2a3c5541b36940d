//! Excel workbooks, cell by cell, so that one far-off cell costs no memory.

use super::Visit;
use super::grid::{self, GridLine};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

type Workbook = Xlsx<BufReader<File>>;

pub fn read(file: &Arc<Path>, known: &[&str], visit: Visit) -> Result<()> {
    let open = || File::open(file).map_err(|cause| text::unreadable(file, &cause));
    let allowance = limits::expansion(open()?.metadata().map_or(0, |metadata| metadata.len()));
    check_unpacked_size(open()?, file, allowance)?;
    let mut workbook = Xlsx::new(BufReader::new(open()?)).map_err(|cause| damaged(file, cause))?;
    match sheet(&mut workbook, file, known, allowance)? {
        Some(sheet) => {
            grid::read(file, lines(&mut workbook, &sheet, file, allowance)?, known, visit)
        }
        None => Ok(()),
    }
}

fn damaged(file: &Path, cause: impl Display) -> Error {
    Error::in_file(file, format!("not a readable xlsx workbook: {cause}"))
        .remedy("save it again as xlsx with no password, or as CSV")
}

fn too_large(file: &Path, allowance: u64) -> Error {
    let limit = limits::in_words(allowance);
    Error::in_file(file, format!("the workbook expands past {limit}, the limit for its size"))
        .remedy("save the sheet as CSV")
}

/// Unpacks each part to nowhere, because the sizes that an archive declares need not be true.
fn check_unpacked_size(archive: File, file: &Path, allowance: u64) -> Result<()> {
    let mut archive =
        zip::ZipArchive::new(BufReader::new(archive)).map_err(|cause| damaged(file, cause))?;
    let mut left = allowance;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|cause| damaged(file, cause))?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink())
                .map_err(|cause| damaged(file, cause))?,
        };
        left = left.checked_sub(size).ok_or_else(|| too_large(file, allowance))?;
    }
    Ok(())
}

/// The visible sheet called `tasks`, or else the one whose header names the most known columns.
fn sheet(
    workbook: &mut Workbook,
    file: &Path,
    known: &[&str],
    allowance: u64,
) -> Result<Option<String>> {
    let visible = workbook.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut fits = Vec::new();
    for name in visible.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let top = grid::top(&mut lines(workbook, &name, file, allowance)?)?;
        if let Some(at) = grid::header(&top, known) {
            fits.push(((name.trim().eq_ignore_ascii_case("tasks"), top[at].known(known)), name));
        }
    }
    let best = fits.iter().map(|&(fit, _)| fit).max();
    let best = fits.into_iter().filter(|&(fit, _)| Some(fit) == best);
    let mut names: Vec<String> = best.map(|(_, name)| name).collect();
    if names.len() > 1 {
        let message = format!("the rows could be on any of these sheets: {}", names.join(", "));
        return Err(Error::in_file(file, message)
            .remedy("rename the right one to `tasks`, or hide the others"));
    }
    Ok(names.pop())
}

fn lines<'a>(
    workbook: &'a mut Workbook,
    sheet: &str,
    file: &'a Path,
    allowance: u64,
) -> Result<impl Iterator<Item = Result<GridLine>> + use<'a>> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(|cause| damaged(file, cause))?;
    let mut open: Option<GridLine> = None;
    let mut left = allowance;
    let mut ended = false;
    let mut next = move || -> Result<Option<GridLine>> {
        while !ended && let Some(cell) = cells.next_cell().map_err(|cause| damaged(file, cause))? {
            let (row, column) = cell.get_position();
            let (number, column) = (row as usize + 1, column as usize);
            let text = shown(cell.get_value());
            if text.is_empty() {
                continue;
            }
            let finished = open.take_if(|line| line.number != number);
            let line = open.get_or_insert_with(|| GridLine { number, cells: Vec::new() });
            // Cells can share one long text, and a far column is reached through empty ones.
            let gap = column.saturating_sub(line.cells.len()) * size_of::<String>();
            let cost = (text.len() + gap) as u64;
            left = left.checked_sub(cost).ok_or_else(|| too_large(file, allowance))?;
            if line.cells.len() <= column {
                line.cells.resize(column + 1, String::new());
            }
            line.cells[column] = text;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        ended = true;
        Ok(open.take())
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}

/// A cell's value in Excel's General format, with dates as ISO 8601.
fn shown(value: &DataRef) -> String {
    // Excel shows 15 digits, so that 0.1 + 0.2 is 0.3.
    let number = |value: f64| format!("{value:.14e}").parse().unwrap_or(value).to_string();
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) if value.fract() == 0.0 => value.to_string(),
        DataRef::Float(value) => number(*value),
        DataRef::Bool(value) => if *value { "TRUE" } else { "FALSE" }.into(),
        DataRef::Error(error) => error.to_string(),
        // Excel's calendar ends with the year 9999.
        DataRef::DateTime(time) if !(0.0..2_958_466.0).contains(&time.as_f64()) => {
            number(time.as_f64())
        }
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as u64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
