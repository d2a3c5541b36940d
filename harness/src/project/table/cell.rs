//! Values as they were written, and rows of them.

use crate::error::{Error, Result};
use crate::role::variable_name;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// JSON's `null`, or a YAML key with nothing after it.
    Empty,
    Text(String),
    /// A JSON or YAML value without quotes. It is never converted, so `4.20` keeps its zero.
    Bare(String),
    List(Vec<Cell>),
    Map {
        line: usize,
        entries: Vec<(String, Cell)>,
    },
}

impl Cell {
    /// A single value as written; a list or an object as JSON.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Cell::Empty => "".into(),
            Cell::Text(text) | Cell::Bare(text) => text.into(),
            Cell::List(_) | Cell::Map { .. } => self.json().into(),
        }
    }

    /// The value, unless it is text. In YAML, as in its version 1.2, `no` and `007` are text.
    pub fn typed(&self) -> Option<Value> {
        match self {
            Cell::Text(_) => None,
            other => Some(other.value()).filter(|value| !value.is_string()),
        }
    }

    fn value(&self) -> Value {
        match self {
            Cell::Empty => Value::Null,
            Cell::Text(text) => text.replace("\r\n", "\n").into(),
            Cell::Bare(text) => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                "null" | "Null" | "NULL" | "~" => Value::Null,
                text => serde_json::from_str(text).map_or_else(|_| text.into(), Value::Number),
            },
            Cell::List(items) => items.iter().map(Cell::value).collect(),
            Cell::Map { entries, .. } => {
                entries.iter().map(|(key, cell)| (key.clone(), cell.value())).collect()
            }
        }
    }

    fn json(&self) -> String {
        let quoted = |text: &str| Value::from(text).to_string();
        let is_literal =
            |text: &str| !text.starts_with('"') && serde_json::from_str::<IgnoredAny>(text).is_ok();
        match self {
            Cell::Empty => "null".into(),
            Cell::Bare(text) if is_literal(text) => text.clone(),
            Cell::Text(text) | Cell::Bare(text) => quoted(text),
            Cell::List(items) => {
                format!("[{}]", items.iter().map(Cell::json).collect::<Vec<_>>().join(","))
            }
            Cell::Map { entries, .. } => {
                let entry = |(key, value): &(String, Cell)| quoted(key) + ":" + &value.json();
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(","))
            }
        }
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Cell::Empty => true,
            Cell::Text(text) | Cell::Bare(text) => text.trim().is_empty(),
            Cell::List(_) | Cell::Map { .. } => false,
        }
    }

    /// Blank, or YAML's `null`, which is text as an id and nothing in an optional column.
    pub fn is_absent(&self) -> bool {
        self.is_blank()
            || matches!(self, Cell::Bare(text) if text == "~" || text.eq_ignore_ascii_case("null"))
    }

    pub(super) fn into_items(self) -> Vec<Cell> {
        match self {
            Cell::List(items) => items,
            other => vec![other],
        }
    }

    /// The bytes of text in it.
    pub(super) fn bytes(&self) -> u64 {
        self.weight(0)
    }

    /// The bytes of text in it, plus `overhead` for each value.
    pub(super) fn weight(&self, overhead: u64) -> u64 {
        let inside = match self {
            Cell::Empty => 0,
            Cell::Text(text) | Cell::Bare(text) => text.len() as u64,
            Cell::List(items) => items.iter().map(|item| item.weight(overhead)).sum(),
            Cell::Map { entries, .. } => {
                entries.iter().map(|(key, value)| key.len() as u64 + value.weight(overhead)).sum()
            }
        };
        overhead + inside
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Cell::List(items) => 1 + items.iter().map(Cell::depth).max().unwrap_or(0),
            Cell::Map { entries, .. } => {
                1 + entries.iter().map(|(_, value)| value.depth()).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

#[derive(Debug)]
pub struct Row {
    pub file: Arc<Path>,
    /// The line on which the row begins; in a workbook, its row number.
    pub line: usize,
    /// By column, named as [`variable_name`] spells them.
    pub cells: Vec<(Arc<str>, Cell)>,
}

impl Row {
    pub(super) fn of_entries(
        file: &Arc<Path>,
        line: usize,
        entries: Vec<(String, Cell)>,
    ) -> Result<Row> {
        let named = |(key, cell): (String, Cell)| (variable_name(&key).into(), cell);
        let cells: Vec<(Arc<str>, Cell)> = entries.into_iter().map(named).collect();
        distinct(cells.iter().map(|(name, _)| &**name), file, line)?;
        Ok(Row { file: file.clone(), line, cells })
    }

    /// The cell of a column, even if blank.
    pub fn cell(&self, column: &str) -> Option<&Cell> {
        self.cells.iter().find(|(name, _)| **name == *column).map(|(_, cell)| cell)
    }

    /// The cell of an optional column, if it holds anything.
    pub fn filled(&self, column: &str) -> Option<&Cell> {
        self.cell(column).filter(|cell| !cell.is_absent())
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|(name, _)| &**name)
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::at(&self.file, self.line, message)
    }
}

pub(super) fn distinct<'a>(
    mut names: impl Iterator<Item = &'a str>,
    file: &Path,
    line: usize,
) -> Result<()> {
    let mut seen = HashSet::new();
    match names.find(|name| !name.is_empty() && !seen.insert(*name)) {
        Some(name) => Err(Error::at(file, line, format!("`{name}` is there twice"))
            .remedy("rename or remove one of the two")),
        None => Ok(()),
    }
}

/// Takes each row as it is read.
pub type Visit<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

pub fn is_known(header: &str, known: &[&str]) -> bool {
    known.contains(&variable_name(header).as_str())
}
