//! Which shape a recording has, and what every shape gives.

use super::{inspect, promptfoo, rows};
use crate::error::{Error, Result};
use crate::project::table::{Cell, Row, json};
use crate::project::{limits, text};
use crate::role::{Reply, ToolCall, Usage};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub const READ_REPLIES: &str = "say how to read a verdict from each reply: --labels A,B (and --field NAME), or --pattern REGEX";

/// One sample.
pub struct RecordingEntry {
    pub row: Row,
    /// `None` in a table, whose row says it all.
    pub logged: Option<LoggedSample>,
}

/// What another tool's log says of a sample.
pub struct LoggedSample {
    pub source: EntrySource,
    pub call: LoggedCall,
    /// The answer that the tool looked for.
    pub target: Option<String>,
}

pub enum LoggedCall {
    Answered { reply: Reply, score: Option<String> },
    Failed,
    Cached,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntrySource {
    pub prompt: String,
    pub provider: String,
    /// The tool's scores, in words.
    pub scores: &'static str,
}

impl EntrySource {
    /// The column that names a prompt and a provider at once.
    pub const BOTH: &str = "prompt+provider";

    pub fn both(&self) -> String {
        format!("{}+{}", self.prompt, self.provider)
    }
}

impl LoggedSample {
    /// With the columns that `--by` can split on.
    pub fn entry(self, file: &Arc<Path>, task: String, run: u64) -> RecordingEntry {
        let cells = [
            ("task", task),
            ("run", run.to_string()),
            ("prompt", self.source.prompt.clone()),
            ("provider", self.source.provider.clone()),
            (EntrySource::BOTH, self.source.both()),
        ];
        let cells = cells.map(|(name, text)| (name.into(), Cell::Text(text))).into();
        RecordingEntry { row: Row { file: file.clone(), line: 1, cells }, logged: Some(self) }
    }
}

pub type VisitEntry<'a> = &'a mut dyn FnMut(RecordingEntry) -> Result<()>;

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
            let keys = first_keys(path)?;
            let has = |wanted: &[&str]| wanted.iter().all(|it| keys.iter().any(|key| key == it));
            if has(&["testCase", "promptIdx"]) {
                promptfoo::read_lines(&file, &whole()?, visit)?
            } else if has(&["results", "config"]) {
                promptfoo::read(&file, &whole()?, visit)?
            } else if has(&["eval", "version", "status"]) {
                inspect::read(&file, &whole()?, visit)?
            } else {
                rows::read(path, role, visit)?
            }
        }
        _ => rows::read(path, role, visit)?,
    }
    if !any {
        return Err(Error::in_file(path, "there are no samples in it")
            .remedy("add a row for each sample, with `task` and `verdict`"));
    }
    Ok(())
}

/// The keys of the object that opens the file. The reader of rows names any mistake in it.
fn first_keys(path: &Path) -> Result<Vec<String>> {
    type Keys = std::collections::BTreeMap<String, serde::de::IgnoredAny>;
    let reader = std::io::BufReader::new(text::open(path)?.take(limits::FILE_BYTES));
    let first = serde_json::Deserializer::from_reader(reader).into_iter::<Keys>().next();
    Ok(first.and_then(Result::ok).unwrap_or_default().into_keys().collect())
}

pub fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| unfit(file, &cause))
}

pub fn unfit(file: &Path, cause: &serde_json::Error) -> Error {
    json::invalid(file, 1, cause)
        .remedy("give the file as the tool wrote it, once its run has ended")
}

/// A string as it is, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn output_tokens(count: &Value) -> Option<Usage> {
    count.as_u64().filter(|&count| count > 0).map(|output| Usage { output, ..Usage::default() })
}

pub fn tool_call(name: &Value, arguments: &Value) -> Option<ToolCall> {
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
    Some(ToolCall { name: name.as_str()?.into(), arguments: parsed.unwrap_or(arguments.clone()) })
}
