//! Tasks that are handed to `run`, and are in no file.

use super::{COLUMNS, TaskRow, name_unnamed, refuse_duplicates, task};
use crate::error::{Error, Result};
use crate::project::{limits, table};
use crate::role::Task;
use std::path::Path;

/// The tasks in JSON or JSONL `text`, in its order. Errors call it `name`.
pub fn given(text: &str, name: &str) -> Result<Vec<Task>> {
    let mut rows = Vec::new();
    table::read_json(text, &Path::new(name).into(), &COLUMNS, &mut |mut row| {
        if rows.len() == limits::TASKS {
            return Err(row.error(format!("more than the limit of {} tasks", limits::TASKS)));
        }
        // Live tasks may come from anyone, who must not be able to send a file to the model.
        if row.filled("input_file").is_some() {
            return Err(row.error("`input_file` is read only in a --tasks file"));
        }
        // Artifacts and recordings call a task's id `task`.
        if row.cell("id").is_none() && row.cell("input").is_some() {
            let id = row.cell("task").cloned();
            row.cells.extend(id.map(|id| ("id".into(), id)));
        }
        rows.push(TaskRow {
            task: task(&row, &[], &mut Default::default())?,
            file: row.file,
            line: row.line,
        });
        Ok(())
    })?;
    if rows.is_empty() {
        return Err(Error::in_file(Path::new(name), "there are no tasks in it").remedy(
            "give --input TEXT, or a line for each task: {\"id\": \"t1\", \"input\": \"…\"}",
        ));
    }
    name_unnamed(&mut rows);
    refuse_duplicates(&rows)?;
    Ok(rows.into_iter().map(|row| row.task).collect())
}
