//! A file of traces as a stream of records. One record is in memory at a time, even where the file is one document.

use crate::error::{Error, Result};
use crate::project::{limits, text};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::path::Path;

const RECORD_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum RecordKind {
    Span,
    Log,
    /// An object that is no part of OTLP.
    Row,
}

/// Gives the line at which the file breaks off, if it does: a collector may still be writing it.
pub fn read(path: &Path, visit: &mut dyn FnMut(RecordKind, Value)) -> Result<Option<usize>> {
    let unvisited = Cell::new(0);
    let bytes = BufReader::new(Metered { source: text::open(path)?, unvisited: &unvisited });
    let mut json = serde_json::Deserializer::from_reader(bytes);
    let mut has_any = false;
    let mut visit = |kind, record| {
        unvisited.set(0);
        has_any = true;
        visit(kind, record)
    };
    let cause = loop {
        let step = match json.end() {
            Ok(()) => return Ok(None),
            Err(cause) if cause.is_io() => Err(cause),
            Err(_) => Walk { visit: &mut visit, is_top: true }.deserialize(&mut json),
        };
        match step {
            Ok(()) => unvisited.set(0),
            Err(cause) => break cause,
        }
    };
    if unvisited.get() > RECORD_BYTES {
        let limit = limits::in_words(RECORD_BYTES);
        return Err(Error::in_file(path, format!("has a span or row of more than {limit}"))
            .remedy("remove it; no model takes a request of that size"));
    }
    if cause.is_io() {
        return Err(text::unreadable(path, &cause.into()));
    }
    if cause.is_eof() && has_any {
        return Ok(Some(cause.line()));
    }
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    Err(Error::at(path, cause.line(), format!("bad JSON at column {}: {message}", cause.column()))
        .remedy("mend or remove that line: JSON has no NaN, comments or last commas. Have an exporter write JSON, not protobuf"))
}

/// Fails once a record grows past the limit.
struct Metered<'a, R> {
    source: R,
    unvisited: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unvisited.get() > RECORD_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.source.read(buffer)?;
        self.unvisited.set(self.unvisited.get() + count as u64);
        Ok(count)
    }
}

/// Goes down through lists, and through OTLP's resources and scopes.
struct Walk<'a> {
    visit: &'a mut dyn FnMut(RecordKind, Value),
    is_top: bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Walk { visit: self.visit, is_top: self.is_top })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (mut row, mut is_row) = (Map::new(), self.is_top);
        while let Some(key) = object.next_key::<String>()? {
            match key.as_str() {
                // `batches` is Tempo's name.
                "resourceSpans" | "scopeSpans" | "resourceLogs" | "scopeLogs" | "batches" => {
                    is_row = false;
                    object.next_value_seed(Walk { visit: self.visit, is_top: false })?
                }
                "spans" if !self.is_top => {
                    object.next_value_seed(RecordList(RecordKind::Span, self.visit))?
                }
                "logRecords" if !self.is_top => {
                    object.next_value_seed(RecordList(RecordKind::Log, self.visit))?
                }
                _ => drop(row.insert(key, object.next_value()?)),
            }
        }
        if is_row {
            (self.visit)(RecordKind::Row, row.into());
        }
        Ok(())
    }
}

struct RecordList<'a>(RecordKind, &'a mut dyn FnMut(RecordKind, Value));

impl<'de> DeserializeSeed<'de> for RecordList<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for RecordList<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list of spans or log records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(record) = list.next_element()? {
            (self.1)(self.0, record);
        }
        Ok(())
    }
}
