//! Which shape a recording has.

use super::entry::VisitEntry;
use super::{inspect, loose_json, promptfoo, rows};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

pub fn read(path: &Path, role: Option<&str>, visit: VisitEntry) -> Result<()> {
    let mut any = false;
    let visit: VisitEntry = &mut |entry| {
        any = true;
        visit(entry)
    };
    let file: Arc<Path> = path.into();
    let whole = || text::read(path, limits::FILE_BYTES);
    match text::extension(path).filter(|_| !path.is_dir()).as_deref() {
        Some("eval") => inspect::read_archive(&file, visit)?,
        Some("json" | "jsonl" | "ndjson") => {
            let keys = loose_json::first_keys(BufReader::new(start(path, limits::FILE_BYTES)?));
            let has = |wanted: &[&str]| wanted.iter().all(|it| keys.iter().any(|key| key == it));
            if has(&["testCase", "promptIdx"]) {
                promptfoo::read_lines(&file, &whole()?, visit)?
            } else if has(&["task"]) {
                rows::read(path, role, visit)?
            } else if has(&["eval", "version"]) {
                inspect::read(&file, &whole()?, visit)?
            } else if has(&["results", "stats"]) {
                promptfoo::read_summary(&file, &whole()?, visit)?
            } else if has(&["results", "config"]) || has(&["results", "evalId"]) {
                promptfoo::read(&file, &whole()?, visit)?
            } else {
                rows::read(path, role, visit)?
            }
        }
        Some("yaml" | "yml") if opens_with(path, "evalId:")? => {
            promptfoo::read_yaml(&file, &whole()?, visit)?
        }
        _ => rows::read(path, role, visit)?,
    }
    if !any {
        return Err(Error::in_file(path, "there are no samples in it")
            .remedy("add a row for each sample, with `task` and `verdict`"));
    }
    Ok(())
}

fn start(path: &Path, bytes: u64) -> Result<impl Read + use<>> {
    Ok(text::open(path)?.take(bytes))
}

fn opens_with(path: &Path, word: &str) -> Result<bool> {
    Ok(std::io::read_to_string(start(path, word.len() as u64)?).is_ok_and(|it| it == word))
}
