//! A command's result as a file: the same JSON that it prints.

use crate::error::{Error, Result};
use crate::gate::Run;
use crate::project::{limits, text};
use crate::store::{PRIVATE, check_format, private_dir, replace};
use serde_json::{Map, Value};
use std::path::Path;

const LAST: &str = "last-run.json";

pub fn write(file: &Path, run: &Run) -> Result<()> {
    replace(file, serde_json::to_string(run).expect("a result is valid JSON"))
}

pub fn read(file: &Path) -> Result<Run> {
    let text = text::read(file, limits::FILE_BYTES)?;
    let foreign = |why: &dyn std::fmt::Display| {
        Error::in_file(file, format!("is not a result of roledrift: {why}"))
            .remedy("a result is what a command writes under --format json")
    };
    let fields: Map<String, Value> =
        serde_json::from_str(&text).map_err(|cause| foreign(&cause))?;
    // First, since a later format may have any shape.
    let format = fields.get("format").and_then(Value::as_u64);
    check_format(file, format.ok_or_else(|| foreign(&"it has no format"))?, Run::FORMAT)?;
    let run: Run = serde_json::from_str(&text).map_err(|cause| foreign(&cause))?;
    if run.command.is_empty() {
        return Err(foreign(&"it names no command"));
    }
    let is_own = |key: &&String| {
        ["format", "command", "results", "findings", "shard", "notes", "error"]
            .contains(&key.as_str())
    };
    match fields.keys().find(|key| !is_own(key)) {
        Some(key) if run.results.is_empty() && run.answer.is_none() => Err(Error::in_file(
            file,
            format!("its `{key}` cannot be read back"),
        )
        .remedy(format!("run roledrift {} again, in the format that you want", run.command))),
        _ => Ok(run),
    }
}

pub fn keep_last(root: &Path, run: &Run) -> Result<()> {
    let file = private_dir(root, "")?.join(LAST);
    // Better none than an older run that passes for the last.
    write(&file, run).inspect_err(|_| drop(std::fs::remove_file(&file)))
}

pub fn has_last(root: &Path) -> bool {
    root.join(PRIVATE).join(LAST).exists()
}

pub fn last(root: &Path) -> Result<Run> {
    let file = root.join(PRIVATE).join(LAST);
    if !file.exists() {
        return Err(Error::input("there is no run to report yet")
            .remedy("run roledrift check first, or name a result that was saved as JSON"));
    }
    read(&file)
}
