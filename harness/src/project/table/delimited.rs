//! CSV and TSV, streamed.

use super::grid::{self, GridLine};
use super::{Visit, too_long};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// For a file of one column, where a comma is part of the text. UTF-8 has no such byte.
const NO_SEPARATOR: u8 = 0xFF;
const SAMPLE_BYTES: u64 = 64 << 10;

fn open<'a>(file: &'a Path, known: &[&str]) -> Result<Lines<'a, impl Read + use<>>> {
    let mut rest = text::open(file)?;
    let mut sample = Vec::with_capacity(8 << 10);
    let sampled = rest.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample);
    sampled.map_err(|cause| text::unreadable(file, &cause))?;
    let (separator, skipped) = match sample.as_slice() {
        // Excel's own way to name the separator.
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r' | b'\n', ..] => {
            (*separator, 5)
        }
        sample => (separator(sample, known), 0),
    };
    let source = Retained {
        source: io::Cursor::new(sample.split_off(skipped)).chain(rest),
        bytes: Vec::new(),
        taken: 0,
    };
    Ok(Lines { file, reader: reader(source, separator), line: 1, after_cr: false })
}

/// The rows that [`read`] would hand out, without building any.
pub fn count(file: &Path, known: &[&str]) -> Option<usize> {
    let mut lines = open(file, known).ok()?;
    let top = grid::top(&mut std::iter::from_fn(|| lines.next().transpose())).ok()?;
    let at = grid::header(&top, known)?;
    let header = &top[at].cells;
    let named = header.iter().position(|name| !name.trim().is_empty())?;
    let mut rows = top[at + 1..].iter().filter(|line| line.cells != *header).count();
    let mut record = csv::ByteRecord::new();
    while lines.reader.read_byte_record(&mut record).ok()? {
        let retained = lines.reader.get_mut();
        retained.taken = retained.bytes.len();
        let is_filled = record.iter().skip(named).any(|cell| !cell.trim_ascii().is_empty());
        rows += usize::from(is_filled && record != *header);
    }
    Some(rows)
}

pub fn read(file: &Arc<Path>, known: &[&str], visit: Visit) -> Result<()> {
    let mut lines = open(file, known)?;
    grid::read(file, std::iter::from_fn(|| lines.next().transpose()), known, visit)
}

fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

/// Cells of prose and code are full of every separator, so the header has the first word: the one
/// that brings out the most known columns wins, and the sniffer chooses among equals.
fn separator(sample: &[u8], known: &[&str]) -> u8 {
    let fit = |separator: u8| {
        let mut lines = reader(sample, separator).into_byte_records().flatten().map(|record| {
            let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned());
            Ok(GridLine { number: 0, cells: cells.collect() })
        });
        let top = grid::top(&mut lines).unwrap_or_default();
        let header = grid::header(&top, known).map(|at| &top[at]);
        header.map_or((0, false), |header| (header.known(known), header.cells.len() > 1))
    };
    let found = SEPARATORS.into_iter().filter(|separator| sample.contains(separator));
    let mut fits: Vec<_> = found.map(|separator| (separator, fit(separator))).collect();
    let mut best = fits.iter().map(|&(_, fit)| fit).max();
    // A separator that the sample lacks leaves one cell a line, and so one known column at most.
    if fits.len() < SEPARATORS.len() && best < Some((1, false)) {
        best = best.max(Some(fit(NO_SEPARATOR)));
    }
    fits.retain(|&(_, fit @ (_, splits))| splits && Some(fit) == best);
    match fits[..] {
        [] => NO_SEPARATOR,
        [(only, _)] => only,
        [(first, _), ..] => match csv_nose::Sniffer::new().sniff_bytes(sample) {
            Ok(found) if fits.iter().any(|fit| fit.0 == found.dialect.delimiter) => {
                found.dialect.delimiter
            }
            _ => first,
        },
    }
}

/// Keeps the bytes that the CSV parser has read, since it reports neither a misplaced quote nor
/// the line on which a row begins.
struct Retained<R> {
    source: R,
    bytes: Vec<u8>,
    /// How many of `bytes` belong to rows already handed out.
    taken: usize,
}

impl<R: Read> Read for Retained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        // Quoting at most doubles a row.
        if self.bytes.len() as u64 > 2 * limits::TEXT_BYTES + SAMPLE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.source.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

struct Lines<'a, R> {
    file: &'a Path,
    reader: csv::Reader<Retained<R>>,
    line: usize,
    /// The parser ends a row at the CR of a CRLF, and leaves the LF to the next.
    after_cr: bool,
}

impl<R: Read> Lines<'_, R> {
    fn next(&mut self) -> Result<Option<GridLine>> {
        let start = self.reader.position().byte();
        let mut record = csv::ByteRecord::new();
        match self.reader.read_byte_record(&mut record).map_err(csv::Error::into_kind) {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(csv::ErrorKind::Io(cause)) if cause.kind() != io::ErrorKind::FileTooLarge => {
                return Err(text::unreadable(self.file, &cause));
            }
            Err(_) => return Err(too_long(self.file, self.line)),
        }
        let length = (self.reader.position().byte() - start) as usize;
        let retained = self.reader.get_mut();
        let mut raw = &retained.bytes[retained.taken..][..length];
        retained.taken += length;
        if self.after_cr {
            raw = raw.strip_prefix(b"\n").unwrap_or(raw);
        }
        self.after_cr = raw.ends_with(b"\r");
        let (gap, raw) = raw.split_at(raw.iter().take_while(|byte| b"\r\n".contains(byte)).count());
        let number = self.line + text::line_breaks(gap);
        self.line = number + text::line_breaks(raw);

        let raw = text::check(raw, self.file, number)?;
        let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned());
        let cells: Vec<String> = cells.collect();
        if !quotes_pair_up(raw, &cells) {
            let message = "a cell opens with a double quote, and does not end with one";
            return Err(Error::at(self.file, number, message).remedy(
                "put the whole cell in double quotes, and write each one inside it as \"\"",
            ));
        }
        Ok(Some(GridLine { number, cells }))
    }
}

/// Whether each cell that opens with a quote is spelled in `raw` as a CSV writer spells it.
fn quotes_pair_up(mut raw: &str, cells: &[String]) -> bool {
    for cell in cells {
        let mut length = cell.len();
        if raw.starts_with('"') {
            let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
            if !raw.starts_with(&quoted) {
                return false;
            }
            length = quoted.len();
        }
        raw = raw.get(length + 1..).unwrap_or_default();
    }
    true
}
