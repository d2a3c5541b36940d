//! A suite's tasks, from a file or a folder.

mod files;
mod given;
mod messages;

pub use given::given;

use super::table::{self, Row};
use super::{columns, limits};
use crate::error::{Error, Result};
use crate::role::{Edition, Task};
use files::InputFiles;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// All but `input` are kept from the template.
pub const COLUMNS: [&str; 7] =
    ["id", "input", "expected", "critical", "tags", "messages", "input_file"];

/// A task, and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskRow {
    pub task: Task,
    pub file: Arc<Path>,
    pub line: usize,
}

/// The tasks in the order of the file. There is at least one, and no two share an id.
pub fn read(path: &Path, labels: &[String]) -> Result<Vec<TaskRow>> {
    read_under(path, labels, Edition::FIRST)
}

/// As [`read`], with all that a suite of this edition refuses.
pub fn read_under(path: &Path, labels: &[String], edition: Edition) -> Result<Vec<TaskRow>> {
    let too_many = format!("more than the limit of {} tasks", limits::TASKS);
    const FEWER: &str = "split the suite, or keep a sample of its tasks";
    // A row takes two bytes at least, so most files need no counting.
    let is_large = path.metadata().is_ok_and(|file| file.len() > 2 * limits::TASKS as u64);
    if is_large && table::count(path, &COLUMNS) > Some(limits::TASKS) {
        return Err(Error::in_file(path, too_many).remedy(FEWER));
    }
    let mut rows = Vec::new();
    let (mut files, mut named) = (InputFiles::default(), HashSet::new());
    let (is_strict, mut total) = (edition >= Edition::SECOND, None::<(Arc<Path>, Error)>);
    table::read(path, &COLUMNS, &mut |row| {
        if rows.len() == limits::TASKS {
            return Err(row.error(&too_many).remedy(FEWER));
        }
        if let Some((_, error)) = total.take().filter(|(file, _)| *file != row.file) {
            return Err(error);
        }
        let as_total = columns::total(&row).filter(|_| is_strict && table::is_sheet(&row.file));
        let task =
            task(&row, labels, &mut files).map_err(|error| as_total.clone().unwrap_or(error))?;
        total = as_total.map(|error| (row.file.clone(), error));
        if is_strict {
            columns::foreign_expected(&row).map_or(Ok(()), Err)?;
            if task.variables.get("input").is_some_and(|it| table::is_lfs_pointer(it)) {
                let text = files::named(&row).into_iter().find(|it| !table::is_attachment(it));
                return Err(table::lfs_pointer(&text.unwrap_or(row.file.to_path_buf())));
            }
        }
        // An image in a folder is a row that names itself.
        let others = files::named(&row).into_iter().filter(|path| **path != *row.file);
        named.extend(others.filter_map(|path| path.canonicalize().ok()));
        rows.push(TaskRow { task, file: row.file, line: row.line });
        Ok(())
    })?;
    if let Some((_, error)) = total {
        return Err(error);
    }
    if path.is_dir() && !named.is_empty() {
        // A file that a task takes its input from is not a task of its own.
        rows.retain(|row| !row.file.canonicalize().is_ok_and(|file| named.contains(&file)));
    }
    if rows.is_empty() {
        return Err(Error::in_file(path, "there are no tasks in it")
            .remedy("add a row for each task, with `id` and `input`"));
    }
    name_unnamed(&mut rows);
    refuse_duplicates(&rows)?;
    Ok(rows)
}

/// The id is left empty where the file has none.
fn task(row: &Row, labels: &[String], files: &mut InputFiles) -> Result<Task> {
    columns::refuse_near_misses(row)?;
    let variables =
        row.cells.iter().filter(|(name, _)| &**name == "input" || !COLUMNS.contains(&&**name));
    let mut task = Task {
        id: row.cell("id").map(|id| columns::id(row, "id", id)).transpose()?.unwrap_or_default(),
        typed: variables
            .clone()
            .filter_map(|(name, it)| Some((name.to_string(), it.typed()?)))
            .collect(),
        variables: variables
            .map(|(name, cell)| (name.to_string(), cell.text().replace("\r\n", "\n")))
            .collect(),
        messages: messages::read(row)?,
        attachments: Vec::new(),
        expected: columns::expected(row, labels)?,
        critical: columns::critical(row)?,
        tags: columns::tags(row),
    };
    files.add_to(&mut task, row)?;
    Ok(task)
}

/// Names each task that has no id by its first words and a hash of its content, so that inserting
/// a row renames no other. Goldens hold these ids: the scheme must never change.
fn name_unnamed(rows: &mut [TaskRow]) {
    let mut copies: HashMap<String, usize> = HashMap::new();
    for task in rows.iter_mut().map(|row| &mut row.task).filter(|task| task.id.is_empty()) {
        // An empty cell in CSV is a missing key in JSON.
        let filled = |name: &str| !task.variables[name].is_empty();
        let hash = task.hash(filled);
        let text = task.variables.get("input").or_else(|| task.variables.values().next());
        let words = text.map_or("", String::as_str).split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).take(3);
        let words: String =
            words.map(|word| word[..word.len().min(12)].to_ascii_lowercase() + "-").collect();
        let id = words + &hash[..10];
        let count = copies.entry(id.clone()).or_default();
        *count += 1;
        task.id = if *count == 1 { id } else { format!("{id}-{count}") };
    }
}

fn refuse_duplicates(rows: &[TaskRow]) -> Result<()> {
    let mut seen = HashMap::with_capacity(rows.len());
    for row in rows {
        if let Some(first) = seen.insert(row.task.id.as_str(), row) {
            let place = match first.file == row.file {
                true => format!("line {}", first.line),
                false => format!("{}:{}", first.file.display(), first.line),
            };
            let id = columns::excerpt(&row.task.id);
            let message = format!("duplicate id `{id}`, first used at {place}");
            return Err(Error::at(&row.file, row.line, message).remedy("give each task its own id"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
