//! YAML, as written for rows, or typed for settings.

use super::cell::{self, Cell};
use super::too_deep;
use crate::error::{Error, Reason, Result};
use crate::project::limits;
use serde_saphyr::granit_parser::{Event, Parser, ScalarKind, ScanError, Span};
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;

/// One YAML document with its usual types, except that only `true` and `false` are booleans.
pub fn parse(text: &str, file: &Path) -> Result<serde_json::Value> {
    // For the limits, and the same messages as a task file gets.
    if documents(text, file)?.is_empty() {
        return Ok(serde_json::Value::Null);
    }
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|cause| {
        invalid(file, cause.location().map_or(1, |location| location.line() as usize), cause)
    })
}

pub(super) fn documents(text: &str, file: &Path) -> Result<Vec<Cell>> {
    let mut builder = YamlBuilder {
        events: Parser::new_from_str(text),
        file,
        anchors: HashMap::new(),
        allowance: limits::expansion(text.len() as u64),
    };
    std::iter::from_fn(|| builder.next(0).transpose()).collect()
}

fn invalid(file: &Path, line: usize, cause: impl Display) -> Error {
    Error::at(file, line, format!("invalid YAML: {cause}"))
        .remedy("check the indentation, and put quotes around text that holds `: ` or ` #`")
}

struct YamlBuilder<'a, Events> {
    events: Events,
    file: &'a Path,
    anchors: HashMap<usize, Cell>,
    /// How many more bytes anchors and aliases may copy.
    allowance: u64,
}

impl<'a, Events: Iterator<Item = Result<(Event<'a>, Span), ScanError>>> YamlBuilder<'a, Events> {
    /// The next value, or `None` at the end of the list, object or file that holds it.
    fn next(&mut self, depth: usize) -> Result<Option<Cell>> {
        while let Some(event) = self.events.next() {
            let (event, span) =
                event.map_err(|cause| invalid(self.file, cause.marker().line(), cause.info()))?;
            let line = span.start.line();
            let (anchor, cell) = match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                Event::SequenceStart { .. } | Event::MappingStart { .. }
                    if depth == limits::DEPTH =>
                {
                    return Err(too_deep(self.file, line));
                }
                Event::SequenceStart { anchor_id, .. } => {
                    let items = std::iter::from_fn(|| self.next(depth + 1).transpose());
                    (anchor_id, Cell::List(items.collect::<Result<_>>()?))
                }
                Event::MappingStart { anchor_id, .. } => (anchor_id, self.map(line, depth + 1)?),
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let cell = if style.kind() != ScalarKind::Plain || tag.is_some() {
                        Cell::Text(value.into_owned())
                    } else if value == "~" {
                        // The parser spells a missing value this way too.
                        Cell::Empty
                    } else {
                        Cell::Bare(value.into_owned())
                    };
                    (anchor_id, cell)
                }
                Event::Alias { anchor_id, .. } => (0, self.alias(anchor_id, line, depth)?),
                _ => continue,
            };
            if anchor != 0 {
                self.charge(&cell, line)?;
                self.anchors.insert(anchor, cell.clone());
            }
            return Ok(Some(cell));
        }
        Ok(None)
    }

    fn map(&mut self, line: usize, depth: usize) -> Result<Cell> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.next(depth)? {
            let value = self.next(depth)?.unwrap_or(Cell::Empty);
            match key {
                Cell::Bare(key) if key == "<<" => merged.extend(value.into_items()),
                // `input: {{ name }}` parses as an object whose key is an object.
                Cell::List(_) | Cell::Map { .. } => {
                    return Err(Error::at(self.file, line, "a key is a list or an object")
                        .remedy("put quotes around text that begins with `{` or `[`"));
                }
                key => entries.push((key.text().into_owned(), value)),
            }
        }
        cell::distinct(entries.iter().map(|(key, _)| key.as_str()), self.file, line)?;
        if !merged.is_empty() {
            let mut taken: HashSet<String> = entries.iter().map(|(key, _)| key.clone()).collect();
            for source in merged {
                let Cell::Map { entries: defaults, .. } = source else {
                    return Err(invalid(self.file, line, "`<<` merges only objects"));
                };
                entries.extend(defaults.into_iter().filter(|(key, _)| taken.insert(key.clone())));
            }
        }
        Ok(Cell::Map { line, entries })
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Cell> {
        let Some(cell) = self.anchors.get(&anchor).cloned() else {
            return Err(Error::at(self.file, line, "an alias is inside its own anchor")
                .remedy("write the value out"));
        };
        if depth + cell.depth() > limits::DEPTH {
            return Err(too_deep(self.file, line));
        }
        self.charge(&cell, line)?;
        Ok(cell)
    }

    fn charge(&mut self, copy: &Cell, line: usize) -> Result<()> {
        let left = self.allowance.checked_sub(copy.weight(size_of::<Cell>() as u64));
        self.allowance = left.ok_or_else(|| {
            Error::at(self.file, line, "aliases expand this file to over 200 times its size")
                .remedy("use fewer aliases of values that hold aliases")
                .because(Reason::PastLimit)
        })?;
        Ok(())
    }
}

/// JSON is YAML too, once the characters that YAML bars or breaks lines at are escaped.
pub fn as_yaml(value: &serde_json::Value) -> String {
    let mut text = String::new();
    for character in value.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn settings_are_typed_and_no_is_text() {
        let file = Path::new("prompt.md");
        let value = parse("a: no\nb: true\nc: 0.5\nd: [1, x]\ne:\n", file).unwrap();
        assert_eq!(value, json!({"a": "no", "b": true, "c": 0.5, "d": [1, "x"], "e": null}));
        assert_eq!(parse("# nothing\n", file).unwrap(), json!(null));
        assert!(parse("a: 1\nb: c: d\n", file).unwrap_err().message.starts_with("prompt.md:2:"));
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| parse(&("[".repeat(depth) + &"]".repeat(depth)), Path::new("x"));
        assert!(nested(limits::DEPTH).is_ok());
        assert!(nested(limits::DEPTH + 1).unwrap_err().message.contains("64 deep"));
    }
}
