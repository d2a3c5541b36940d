//! Tasks as a new file, or added to a suite's own in its format.

use super::written::{TAG, cells};
use crate::error::{Error, Result};
use crate::project::{limits, table, tasks, text};
use crate::role::{SourceFile, Task, variable_name};
use crate::store;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

/// UTF-8 has no such byte, so a file of one column keeps its commas.
const NO_SEPARATOR: u8 = 0xFF;

pub fn row(task: &Task) -> Map<String, Value> {
    let id = [("id".to_owned(), json!(task.id))];
    id.into_iter().chain(cells(task)).chain([("tags".to_owned(), json!(task.tags))]).collect()
}

/// Whether a file or folder is missing, or has no rows.
pub fn is_empty(path: &Path) -> bool {
    let mut rows = 0;
    let mut count = |_: table::Row| -> Result<()> {
        rows += 1;
        Ok(())
    };
    let is_blank = text::read(path, 1024).is_ok_and(|it| it.trim().is_empty());
    !path.exists()
        || is_blank
        || table::read(path, &tasks::COLUMNS, &mut count).is_ok() && rows == 0
}

/// The text of a file that is named as `path` is, with `old` and then `tasks` in it.
pub fn text_with(path: &Path, old: &str, tasks: &[Task]) -> Option<String> {
    let rows = tasks.iter().map(|it| Value::Object(row(it)));
    let ended =
        if old.is_empty() || old.ends_with('\n') { old.to_owned() } else { format!("{old}\n") };
    match text::extension(path).filter(|_| !text::is_gzip(path))?.as_str() {
        "jsonl" | "ndjson" => Some(ended + &String::from_iter(rows.map(|it| format!("{it}\n")))),
        "json" => {
            let mut all: Value =
                if old.trim().is_empty() { json!([]) } else { serde_json::from_str(old).ok()? };
            let list = if all.is_array() { &mut all } else { all.get_mut("tasks")? };
            list.as_array_mut()?.extend(rows);
            Some(format!("{all:#}\n"))
        }
        "yaml" | "yml" => Some(ended + &yaml(old, tasks)),
        "tsv" => delimited(&ended, tasks, b'\t'),
        "csv" => delimited(&ended, tasks, b','),
        _ => None,
    }
}

/// Items of a list, indented as those in `old` are.
fn yaml(old: &str, tasks: &[Task]) -> String {
    let first = old.lines().find(|it| it.trim_start().starts_with("- ") || it.trim() == "-");
    let indent = first.map_or("", |it| &it[..it.len() - it.trim_start().len()]);
    let mut text = String::new();
    for task in tasks {
        for (at, (name, value)) in row(task).iter().enumerate() {
            let lead = if at == 0 { "- " } else { "  " };
            text += &format!("{indent}{lead}{name}: {}\n", table::yaml::as_yaml(value));
        }
    }
    text
}

/// The old rows stay as they are written, unless the header needs another column.
fn delimited(old: &str, tasks: &[Task], usual: u8) -> Option<String> {
    let mut needed: Vec<&str> =
        tasks.iter().flat_map(|it| it.variables.keys()).map(String::as_str).collect();
    needed.push("tags");
    let is_known = |cell: &String| {
        let name = variable_name(cell);
        tasks::COLUMNS.contains(&name.as_str()) || needed.contains(&name.as_str())
    };
    let records = |separator: u8| -> Vec<Vec<String>> {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(old.as_bytes());
        reader.into_records().flatten().map(|it| it.iter().map(String::from).collect()).collect()
    };
    let header_at = |rows: &[Vec<String>]| rows.iter().position(|it| it.iter().any(is_known));
    let width = |rows: &[Vec<String>]| header_at(rows).map_or(0, |at| rows[at].len());
    let read =
        [b',', b';', b'\t', b'|', NO_SEPARATOR].map(|separator| (separator, records(separator)));
    let (read_by, mut rows) = read.into_iter().max_by_key(|(_, rows)| width(rows))?;
    if rows.is_empty() {
        rows.push(vec!["id".into()]);
    }
    let (at, old_rows) = (header_at(&rows)?, rows.len());
    let mut names: Vec<String> = rows[at].iter().map(|it| variable_name(it)).collect();
    let old_width = names.len();
    for name in &needed {
        if !names.iter().any(|it| it == name) {
            names.push(name.to_string());
        }
    }
    rows[at].extend_from_slice(&names[old_width..]);
    rows[at + 1..].iter_mut().for_each(|row| row.resize(names.len().max(row.len()), String::new()));
    rows.extend(tasks.iter().map(|task| Vec::from_iter(names.iter().map(|name| cell(task, name)))));
    let (kept, from) = if names.len() == old_width { (old, old_rows) } else { ("", 0) };
    let separator = if read_by == NO_SEPARATOR { usual } else { read_by };
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
    rows[from..].iter().try_for_each(|row| writer.write_record(row)).ok()?;
    Some(kept.to_owned() + &String::from_utf8(writer.into_inner().ok()?).ok()?)
}

/// A space keeps a spreadsheet from running a model's text as a formula. A list or a diff needs none.
fn cell(task: &Task, column: &str) -> String {
    let text = match column {
        "id" => task.id.as_str(),
        "tags" => TAG,
        _ => task.variables.get(column).map_or("", String::as_str),
    };
    let could_run = text.starts_with(['=', '@'])
        || text.starts_with(['+', '-']) && text.contains(['(', '|', '!']);
    format!("{}{text}", if could_run { " " } else { "" })
}

/// Where `--add` puts tasks.
pub struct SuiteTasks {
    pub path: PathBuf,
    /// Whether the file holds nothing worth keeping.
    pub is_replaced: bool,
}

impl SuiteTasks {
    /// A folder of tasks gets a file of its own.
    pub fn at(path: PathBuf, is_placeholder: bool) -> Self {
        match path.is_dir() || !path.exists() && path.extension().is_none() {
            true => SuiteTasks { path: path.join(format!("{TAG}.jsonl")), is_replaced: false },
            false => SuiteTasks { path, is_replaced: is_placeholder },
        }
    }

    pub fn add(&self, tasks: &[Task]) -> Result<()> {
        store::replace(&self.path, self.bytes_with(tasks)?)
    }

    /// The file in its own encoding, once it is known to read back with all of its old tasks and these.
    pub fn bytes_with(&self, new: &[Task]) -> Result<Vec<u8>> {
        let path = &self.path;
        let refused = || {
            Error::in_file(path, "is laid out in a way that --add cannot extend")
                .remedy("use --output FILE.csv in its place, and copy the rows over")
        };
        let fresh = text_with(path, "", new).ok_or_else(refused)?;
        if self.is_replaced || !path.exists() {
            return Ok(fresh.into());
        }
        let (mark, written) = (text::mark(path)?, text::read(path, limits::FILE_BYTES)?);
        let written = if mark.is_some() { format!("\u{feff}{written}") } else { written };
        let file = SourceFile::new("", written, mark.unwrap_or_default());
        let old = if is_empty(path) { Vec::new() } else { essence(path)? };
        let extended = text_with(path, &file.content(), new)
            .map(|it| file.encoding.encode(&file.with_endings(&file.with_content(&it).text)));
        let is_whole = |bytes: &Vec<u8>| {
            let read = self.read_back(bytes).unwrap_or_default();
            read.len() == old.len() + new.len() && read.starts_with(&old)
        };
        extended.filter(is_whole).or(old.is_empty().then(|| fresh.into())).ok_or_else(refused)
    }

    /// Beside the file, where the paths in it lead to the same places.
    fn read_back(&self, bytes: &[u8]) -> Option<Vec<Task>> {
        let (folder, name) = (Path::new(".").join(self.path.parent()?), self.path.file_name()?);
        let draft =
            tempfile::Builder::new().prefix(".roledrift-").suffix(name).tempfile_in(folder).ok()?;
        std::fs::write(draft.path(), bytes).ok()?;
        essence(draft.path()).ok()
    }
}

/// A file's tasks, less their empty cells.
fn essence(path: &Path) -> Result<Vec<Task>> {
    let mut all: Vec<Task> = tasks::read(path, &[])?.into_iter().map(|it| it.task).collect();
    all.iter_mut().for_each(|task| task.variables.retain(|_, text| !text.is_empty()));
    Ok(all)
}
