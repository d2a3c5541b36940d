//! A table with one sample a row: `task`, and `verdict`, the reply itself or a whole conversation.

use super::artifacts::Artifacts;
use super::entry::{READ_REPLIES, RecordingEntry, VisitEntry};
use super::promptfoo::AS_JSON;
use crate::error::{Error, Result};
use crate::measure::match_label;
use crate::project::table::{self, Cell, Row};
use crate::project::{columns, text};
use crate::role::{
    ANSWERED, Conversation, Message, ModelCall, REFUSED, Reply, TRUNCATED, ToolCall, UNREADABLE,
};
use std::io::Read;
use std::path::Path;

const COLUMNS: [&str; 8] =
    ["task", "verdict", "expected", "run", "tags", "critical", "output", "reply"];
/// The verdict that marks a call which got no answer.
const FAILED: &str = "(error)";

pub fn read(path: &Path, role: Option<&str>, visit: VisitEntry) -> Result<()> {
    let mut artifacts = Artifacts::of(role);
    table::read(path, &COLUMNS, &mut |row| {
        let Some(row) = artifacts.flatten(row)? else { return Ok(()) };
        let missing = |column: &&str| row.cell(column).is_none();
        // In JSON, the row of a failed call may well have no `verdict`.
        let excused = reply_cell(&row).is_some() || is_conversation(&row) || is_failed_call(&row);
        let needed: &[&str] = if excused { &["task"] } else { &["task", "verdict"] };
        if let Some(column) = needed.iter().copied().find(missing) {
            let found = columns::excerpt(&row.columns().collect::<Vec<_>>().join(", "));
            return Err(row
                .error(format!("there is no column `{column}`"))
                .remedy(format!("a recording needs `task` and `verdict`; this one has: {found}")));
        }
        columns::refuse_near_misses(&row)?;
        visit(RecordingEntry { row, logged: None })
    })
    .map_err(|error| without_task_column(path).unwrap_or(error))?;
    artifacts.missing().map_or(Ok(()), |(role, known)| {
        Err(Error::in_file(path, format!("has no artifact of `{role}`")).remedy(known))
    })
}

/// In a CSV without `task`, nothing tells the header from a row, so any other mistake may be none.
fn without_task_column(path: &Path) -> Option<Error> {
    const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
    text::extension(path).filter(|it| ["csv", "tsv", "txt"].contains(&&**it))?;
    let mut start = Vec::new();
    text::open(path).ok()?.take(1 << 20).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    let lines =
        || start.split(['\r', '\n']).filter(|it| it.contains(SEPARATORS) && !it.contains('\0'));
    let header = lines().find(|it| !it.starts_with("sep="))?;
    let cells =
        || lines().flat_map(|it| it.split(SEPARATORS)).map(|it| it.trim_matches([' ', '"']));
    // A column is headed `[provider] prompt`, and its cells or the next column say how it fared.
    let is_grade = |cell: &str| {
        cell == "Grader Reason" || cell.starts_with("[PASS]") || cell.starts_with("[FAIL]")
    };
    if header.contains('[') && cells().any(is_grade) {
        let message = "is promptfoo's CSV export, which is not read";
        return Some(Error::in_file(path, message).remedy(AS_JSON));
    }
    let remedy = format!(
        "rename the column that names each row's task to `task`; this file has: {}",
        columns::excerpt(header)
    );
    let has_task = cells().any(|it| it.eq_ignore_ascii_case("task"));
    (!has_task).then(|| Error::in_file(path, "there is no column `task`").remedy(remedy))
}

fn reply_cell(row: &Row) -> Option<&Cell> {
    row.cell("output").or_else(|| row.cell("reply"))
}

pub fn reply(row: &Row) -> Result<Reply> {
    match reply_cell(row) {
        None if row.cell("messages").is_some() => conversation(row),
        None => Err(row
            .error("there is no column `output` or `reply` to read a verdict from")
            .remedy("leave out --labels, --field and --pattern to compare the `verdict` column")),
        Some(cell) if cell.is_blank() && row.cell("error").is_none() => Err(row
            .error("the reply is empty, which may be a failed call")
            .remedy("add an `error` column, and fill it where the call failed")),
        // How the file was saved must not change a reply's length.
        Some(cell) => Ok(Reply::text(cell.text().replace("\r\n", "\n"))),
    }
}

/// Whether `messages` is all that the row says of its sample.
fn is_conversation(row: &Row) -> bool {
    is_unlabelled(row) && reply_cell(row).is_none()
}

/// Whether a reply or a conversation is all that the row says of its sample.
pub fn is_unlabelled(row: &Row) -> bool {
    row.cell("verdict").is_none() && reply_cell(row).or(row.cell("messages")).is_some()
}

/// A whole conversation as one run: each of the assistant's turns is a model call, and the last is the answer.
fn conversation(row: &Row) -> Result<Reply> {
    let fault = |what: String| {
        row.error(format!("`messages` {what}")).remedy(
            "write a whole conversation as a list of turns, in OpenAI's or Anthropic's shape; fill `error` where the run failed",
        )
    };
    let text = row.filled("messages").map(Cell::text).unwrap_or_default();
    let turns: Vec<serde_json::Value> =
        serde_json::from_str(&text).map_err(|_| fault("is not a list in JSON".into()))?;
    let replies = Conversation::replies(&turns).map_err(|bad| fault(format!("has {bad}")))?;
    let model_call = |turn: Message| {
        let calls = turn.tool_calls.into_iter();
        let tool_calls =
            calls.map(|it| ToolCall { name: it.name, arguments: it.arguments }).collect();
        ModelCall {
            reply: Reply { tool_calls, ..Reply::text(turn.content) },
            ..ModelCall::default()
        }
    };
    let model_calls: Vec<ModelCall> = replies.into_iter().map(model_call).collect();
    let last = model_calls.last().ok_or_else(|| fault("has no turn by the assistant".into()))?;
    let answer = last.reply.clone();
    Ok(Reply { model_calls, ..answer })
}

pub fn is_failed_call(row: &Row) -> bool {
    let word = |column| row.filled(column).map(|cell| cell.text().trim().to_lowercase());
    let is_nothing = |text: &str| {
        columns::flag(text) == Some(false)
            || ["none", "null", "nan", "na", "n/a", "{}", "[]"].contains(&text)
    };
    let verdict = word("verdict");
    verdict.as_deref() == Some(FAILED)
        || word("error").is_some_and(|error| !is_nothing(&error))
        || match word("status").as_deref() {
            Some("error" | "timeout") => true,
            // Beside a verdict, this is a test that failed and not a call.
            Some("failed") => verdict.is_none() && reply_cell(row).is_none_or(Cell::is_absent),
            _ => false,
        }
}

/// The outcome as the row spells it.
pub fn outcome(row: &Row, labels: &[String]) -> Result<String> {
    if row.cell("verdict").is_none() {
        return Err(row.error("there are replies, and no column `verdict`").remedy(READ_REPLIES));
    }
    let Some(text) = row.filled("verdict").map(Cell::text) else {
        if row.cell("error").is_some() {
            // The file marks its failed calls, and this is not one.
            return Ok(UNREADABLE.into());
        }
        return Err(row.error("`verdict` is empty").remedy(format!(
            "write {UNREADABLE} where the reply held no verdict, and {FAILED} where the call failed"
        )));
    };
    let text = text.trim();
    match reserved(text).or_else(|| match_label(text, labels)) {
        Some(outcome) => Ok(outcome.into()),
        None if labels.is_empty() => Ok(text.into()),
        None => Err(columns::not_a_label(row, "verdict", text, labels)),
    }
}

pub fn reserved(text: &str) -> Option<&'static str> {
    let outcomes = [UNREADABLE, REFUSED, TRUNCATED, ANSWERED];
    outcomes.into_iter().find(|outcome| outcome.eq_ignore_ascii_case(text))
}
