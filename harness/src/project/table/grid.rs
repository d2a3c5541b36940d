//! What CSV and workbooks share: lines of cells, one of which is the header.

use super::cell::{self, Cell, Row};
use super::{Visit, is_known};
use crate::error::{Error, Result};
use crate::role::variable_name;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

/// How many lines from the top are searched for the header.
pub const TOP_LINES: usize = 30;

pub struct GridLine {
    pub number: usize,
    pub cells: Vec<String>,
}

impl GridLine {
    /// The cells up to the last that is filled.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it was typed as `a, b, c`, and not merely padded.
    fn is_spaced(&self) -> bool {
        !self.cells[0].starts_with(' ')
            && self.cells[1..].iter().all(|cell| cell.is_empty() || cell.starts_with(' '))
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn known(&self, known: &[&str]) -> usize {
        self.cells.iter().filter(|cell| is_known(cell, known)).count()
    }
}

/// Which of the `top` lines is the header: the first that names a known column and is as wide as
/// most lines; failing that, the one that names the most; failing that, the first that is as wide.
pub fn header(top: &[GridLine], known: &[&str]) -> Option<usize> {
    let mut widths: Vec<usize> = top.iter().map(GridLine::filled).collect();
    widths.sort_unstable();
    let usual = *widths.get(widths.len() / 2)?;
    let rank = |&at: &usize| {
        let (names, wide) = (top[at].known(known), top[at].filled() >= usual);
        let rank = if names > 0 && wide { usize::MAX } else { names };
        (rank, wide, Reverse(at))
    };
    (0..top.len()).max_by_key(rank)
}

/// The first lines that are not empty.
pub fn top(lines: &mut impl Iterator<Item = Result<GridLine>>) -> Result<Vec<GridLine>> {
    lines.filter(|line| !matches!(line, Ok(line) if line.filled() == 0)).take(TOP_LINES).collect()
}

pub fn read(
    file: &Arc<Path>,
    mut lines: impl Iterator<Item = Result<GridLine>>,
    known: &[&str],
    visit: Visit,
) -> Result<()> {
    let mut top = top(&mut lines)?;
    let Some(at) = header(&top, known) else { return Ok(()) };
    let below = top.split_off(at + 1);
    let header = &top[at];
    let names = header.cells[..header.width()].iter();
    let names: Vec<Arc<str>> = names.map(|name| variable_name(name).into()).collect();
    cell::distinct(names.iter().map(|name| &**name), file, header.number)?;
    let several = header.filled() > 1;
    let spaced = several && header.is_spaced();

    for line in below.into_iter().map(Ok).chain(lines) {
        let mut line = line?;
        let width = line.width();
        // Files that were joined end to end repeat their header.
        if width == 0 || (several && line.cells[..width] == header.cells[..names.len()]) {
            continue;
        }
        if spaced {
            unspace(&mut line, file)?;
        }
        // A lone cell is a footer, or the rest of a text whose line break was not quoted.
        if width > names.len() || (several && line.cells.len() == 1) {
            return Err(misfit(file, &line, header));
        }
        let cells = line.cells.into_iter().map(Cell::Text).chain(std::iter::repeat(Cell::Empty));
        // A column with no name, such as a data frame's index, is nothing that a role can use.
        let cells = names.iter().cloned().zip(cells).filter(|(name, _)| !name.is_empty());
        visit(Row { file: file.clone(), line: line.number, cells: cells.collect() })?;
    }
    Ok(())
}

/// Under a header such as `id, input`, the space after a separator belongs to the separator.
fn unspace(line: &mut GridLine, file: &Path) -> Result<()> {
    for cell in line.cells.iter_mut().skip(1).filter(|cell| cell.starts_with(' ')) {
        cell.remove(0);
        if cell.starts_with('"') {
            return Err(Error::at(file, line.number, "a space comes before an opening quote")
                .remedy("remove the spaces after the separators"));
        }
    }
    Ok(())
}

fn misfit(file: &Path, line: &GridLine, header: &GridLine) -> Error {
    let cells = if line.width() == 1 { "1 cell".into() } else { format!("{} cells", line.width()) };
    let (number, columns) = (header.number, header.width());
    let message = format!("this row has {cells}, and the header on line {number} has {columns}");
    Error::at(file, line.number, message).remedy(
        "put double quotes around text that holds a separator or a line break, \
         name every column, and remove notes between or below the rows",
    )
}
