//! JSON and JSONL, with numbers as written and the line of each object.

use super::cell::{Cell, Row};
use super::{Visit, too_deep, too_long};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

/// The JSON values in `text`, which begins at `line` of `file`.
pub fn documents(text: &str, file: &Path, line: usize) -> Result<Vec<Cell>> {
    let mut builder = JsonBuilder { text, file, counted: 0, line };
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let fault =
        |cause| foreign_word(text, file, line, &cause).unwrap_or(invalid(file, line, &cause));
    values.map(|raw| builder.cell(raw.map_err(fault)?, 0)).collect()
}

/// Names a value that Python or JavaScript writes and JSON lacks, where that is the fault.
fn foreign_word(text: &str, file: &Path, line: usize, cause: &serde_json::Error) -> Option<Error> {
    const WORDS: [(&str, &str); 7] = [
        ("NaN", "null"),
        ("nan", "null"),
        ("Infinity", "null"),
        ("undefined", "null"),
        ("None", "null"),
        ("True", "true"),
        ("False", "false"),
    ];
    let faulty = text.split('\n').nth(cause.line().checked_sub(1)?)?;
    let before = faulty.get(..cause.column())?.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (word, instead) = WORDS.into_iter().find(|it| faulty[before.len()..].starts_with(it.0))?;
    let message = format!("invalid JSON: `{word}` is not a JSON value; write `{instead}`");
    Some(Error::at(file, line + cause.line() - 1, message))
}

pub(super) fn read_lines(file: &Arc<Path>, known: &[&str], visit: Visit) -> Result<()> {
    // An escape such as \u0001 takes six bytes for one.
    const LINE_BYTES: u64 = 7 * limits::TEXT_BYTES;
    let mut reader = BufReader::new(text::open(file)?);
    // A list saved under this extension is JSON all the same.
    if reader.fill_buf().is_ok_and(|start| start.starts_with(b"[")) {
        let documents = documents(&text::read(file, limits::FILE_BYTES)?, file, 1)?;
        return super::read_documents(file, documents, known, visit);
    }
    let mut bytes = Vec::new();
    for line in 1.. {
        bytes.clear();
        let read = reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes);
        match read.map_err(|cause| text::unreadable(file, &cause))? as u64 {
            0 => break,
            LINE_BYTES => return Err(too_long(file, line)),
            _ => {}
        }
        // Files that were joined end to end keep their byte order marks.
        let text = text::check(&bytes, file, line)?.trim_start_matches('\u{feff}').trim_end();
        let values = documents(text, file, line).map_err(|error| match error.remedy {
            Some(_) => {
                error.remedy("JSONL holds one whole object a line; other JSON goes in a .json file")
            }
            None => error,
        })?;
        for value in values {
            let Cell::Map { line, entries } = value else {
                return Err(Error::at(file, line, "this line is not a JSON object")
                    .remedy("write each row as {\"column\": \"value\", …}"));
            };
            visit(Row::of_entries(file, line, entries)?)?;
        }
    }
    Ok(())
}

/// The items of the lists at the top, and the objects there.
pub(super) fn count(file: &Path) -> Option<usize> {
    let mut reader = BufReader::new(text::open(file).ok()?.take(limits::FILE_BYTES));
    let is_list = reader.fill_buf().ok()?.trim_ascii_start().starts_with(b"[");
    let values = serde_json::Deserializer::from_reader(reader);
    match is_list {
        true => values.into_iter::<Vec<IgnoredAny>>().map(|list| Some(list.ok()?.len())).sum(),
        false => values.into_iter::<IgnoredAny>().map(|value| value.ok().map(|_| 1)).sum(),
    }
}

pub fn invalid(file: &Path, first_line: usize, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what);
    Error::at(file, first_line + cause.line().saturating_sub(1), format!("invalid JSON: {message}"))
        .remedy(format!("look near column {}; JSON has no comments or last commas", cause.column()))
}

struct JsonBuilder<'a> {
    text: &'a str,
    file: &'a Path,
    /// Values are met in order, so lines are counted once: `line` is that of byte `counted`.
    counted: usize,
    line: usize,
}

impl<'a> JsonBuilder<'a> {
    fn cell(&mut self, raw: &'a RawValue, depth: usize) -> Result<Cell> {
        let raw = raw.get();
        let offset = raw.as_ptr().addr() - self.text.as_ptr().addr();
        self.line += text::line_breaks(&self.text.as_bytes()[self.counted..offset]);
        self.counted = offset;
        let (file, line) = (self.file, self.line);
        let invalid = |cause| invalid(file, line, &cause);
        Ok(match raw.as_bytes().first() {
            Some(b'[' | b'{') if depth == limits::DEPTH => return Err(too_deep(file, line)),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(raw).map_err(invalid)?;
                let items = items.into_iter().map(|item| self.cell(item, depth + 1));
                Cell::List(items.collect::<Result<_>>()?)
            }
            Some(b'{') => {
                let Entries(entries) = serde_json::from_str(raw).map_err(invalid)?;
                super::cell::distinct(entries.iter().map(|(key, _)| key.as_str()), file, line)?;
                let entries =
                    entries.into_iter().map(|(key, value)| Ok((key, self.cell(value, depth + 1)?)));
                Cell::Map { line, entries: entries.collect::<Result<_>>()? }
            }
            Some(b'"') => Cell::Text(serde_json::from_str(raw).map_err(invalid)?),
            Some(b'n') => Cell::Empty,
            _ => Cell::Bare(raw.to_owned()),
        })
    }
}

/// An object's entries in order, repeated keys included.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
