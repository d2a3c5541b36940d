//! The rows of JSON or YAML documents.

use super::cell::{Cell, Row, Visit, is_known};
use crate::error::{Error, Result};
use crate::role::variable_name;
use std::path::Path;
use std::sync::Arc;

/// Each JSON or YAML document is a list of rows, an object whose `tasks` is one, or a row.
pub fn read_documents(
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

pub fn holds_rows((key, value): &(String, Cell)) -> bool {
    matches!(value, Cell::List(_)) && variable_name(key) == "tasks"
}
