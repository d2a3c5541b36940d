//! A task's `messages`.

use crate::error::Result;
use crate::project::table::{Cell, Row, json};
use crate::role::{BadTurn, Conversation, Message};
use serde_json::Value;

const FORM: &str = r#"write [{"role": "user", "content": "…"}, {"role": "assistant", …}]"#;
const SPEAKERS: &str = "use `user`, `assistant` or `tool`; the system message is the role's prompt";
const RESULTS: &str =
    r#"follow each call with {"role": "tool", "tool_call_id": "…", "content": "…"}"#;
/// The keys of a turn. Those of a tool's result, and of an item of OpenAI's Responses, are not checked.
const KEYS: [&str; 5] = ["role", "content", "parts", "tool_calls", "function_call"];

pub fn read(row: &Row) -> Result<Vec<Message>> {
    let fault = |what: &str| row.error(format!("`messages` {what}")).remedy(FORM);
    let refusal = |bad: BadTurn| {
        fault(&format!("has {bad}")).remedy(match bad {
            BadTurn::UnknownSpeaker(_) | BadTurn::LateSystem => SPEAKERS,
            BadTurn::Unanswered(_) | BadTurn::Unasked => RESULTS,
            BadTurn::UnnamedCall => r#"write "tool_calls": [{"name": "…", "arguments": {…}}]"#,
            BadTurn::NotText => {
                "name an image or a PDF in `input_file`, or put its base64 in a turn of the user's"
            }
            BadTurn::Bare | BadTurn::Lacks(_) => FORM,
        })
    };
    let parsed;
    let turns = match row.filled("messages") {
        None => return Ok(Vec::new()),
        Some(Cell::List(turns)) => turns,
        Some(cell) => {
            parsed = json::documents(&cell.text(), &row.file, row.line)
                .map_err(|cause| cause.remedy(format!("in `messages`, {FORM}")))?;
            let [Cell::List(turns)] = parsed.as_slice() else { return Err(fault("is not a list")) };
            turns
        }
    };
    let turns: Vec<Value> =
        turns.iter().map(turn).collect::<Option<_>>().ok_or_else(|| fault("holds a bare value"))?;
    if turns.iter().any(has_unread_key) {
        return Err(fault("has a turn with keys other than `role`, `content` and `tool_calls`"));
    }
    let Conversation { system, messages } = Conversation::read(&turns).map_err(refusal)?;
    if !system.is_empty() {
        return Err(refusal(BadTurn::UnknownSpeaker("system".into())));
    }
    match messages.last().and_then(|last| last.tool_calls.first()) {
        Some(call) => Err(refusal(BadTurn::Unanswered(call.name.clone()))),
        None => Ok(messages),
    }
}

fn turn(cell: &Cell) -> Option<Value> {
    let Cell::Map { entries, .. } = cell else { return None };
    let calls_tools = entries.iter().any(|(key, _)| key.eq_ignore_ascii_case("tool_calls"));
    let entry = |(key, cell): &(String, Cell)| {
        let key = key.to_ascii_lowercase();
        // `content: 4.20` is text, and keeps its zero.
        let is_text = matches!(cell, Cell::Bare(_))
            && (key == "role" || key == "content" && !(calls_tools && cell.is_absent()));
        (key, cell.typed().filter(|_| !is_text).unwrap_or_else(|| cell.text().into()))
    };
    Some(entries.iter().map(entry).collect())
}

/// An SDK's dump of a message has empty keys such as `refusal` and `annotations`, which lose nothing.
fn has_unread_key(turn: &Value) -> bool {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let is_result = |role: &str| ["tool", "function"].contains(&&*role.trim().to_lowercase());
    let mut entries = turn.as_object().into_iter().flatten();
    turn["type"].is_null()
        && !turn["role"].as_str().is_some_and(is_result)
        && entries.any(|(key, value)| !KEYS.contains(&key.as_str()) && !is_empty(value))
}
