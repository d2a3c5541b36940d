//! What every shape of recording gives, and what the readers of other tools' logs share.

use super::loose_json;
use crate::error::{Error, Result};
use crate::project::table::{Cell, Row, json};
use crate::role::{Reply, ToolCall, Usage};
use serde::de::DeserializeOwned;
use serde_json::Value;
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

pub fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    loosely(text, file, |text| serde_json::from_str(text))
}

pub fn parse_lines<T: DeserializeOwned>(text: &str, file: &Path) -> Result<Vec<T>> {
    loosely(text, file, |text| serde_json::Deserializer::from_str(text).into_iter().collect())
}

/// Most files are standard JSON, and are spared the copy.
fn loosely<T>(text: &str, file: &Path, parse: impl Fn(&str) -> serde_json::Result<T>) -> Result<T> {
    parse(text).or_else(|_| parse(&loose_json::standard(text))).map_err(|cause| unfit(file, &cause))
}

fn unfit(file: &Path, cause: &serde_json::Error) -> Error {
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
