//! A list of turns, as any chat API or OpenTelemetry writes it, to messages.

use super::attachment::Attachment;
use super::message::{EarlierCall, Message, Speaker};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::fmt;

#[derive(Debug, Default, PartialEq)]
pub struct Conversation {
    /// The system messages that open it.
    pub system: Vec<String>,
    /// Only the last may have calls with no result.
    pub messages: Vec<Message>,
}

/// Why turns cannot be sent again. It is worded to follow "has".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadTurn {
    Bare,
    Lacks(&'static str),
    UnknownSpeaker(String),
    LateSystem,
    NotText,
    UnnamedCall,
    Unanswered(String),
    Unasked,
}

impl fmt::Display for BadTurn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let short =
            |name: &str| name.chars().take(60).flat_map(char::escape_debug).collect::<String>();
        match self {
            BadTurn::Bare => write!(out, "a bare value in place of a turn"),
            BadTurn::Lacks(key) => write!(out, "a turn with no text in `{key}`"),
            BadTurn::UnknownSpeaker(name) => write!(out, "a turn by `{}`", short(name)),
            BadTurn::LateSystem => write!(out, "a turn by `system` among the others"),
            BadTurn::NotText => write!(out, "a turn with a part that is not text"),
            BadTurn::UnnamedCall => write!(out, "a tool call with no `name`"),
            BadTurn::Unanswered(name) => write!(out, "a call of `{}` with no result", short(name)),
            BadTurn::Unasked => write!(out, "a tool's result that answers no call just before it"),
        }
    }
}

impl Conversation {
    /// Reasoning is left out. Results are put in the order of their calls, and no two calls share an id.
    pub fn read(turns: &[Value]) -> Result<Conversation, BadTurn> {
        let mut written = WrittenTurns::default();
        turns.iter().try_for_each(|turn| written.add(turn))?;
        Ok(Conversation { system: written.system, messages: linked(written.messages)? })
    }

    /// The assistant's turns alone, whatever the others hold.
    pub fn replies(turns: &[Value]) -> Result<Vec<Message>, BadTurn> {
        let mut written = WrittenTurns::default();
        for turn in turns {
            match written.add(turn) {
                Err(BadTurn::NotText | BadTurn::LateSystem | BadTurn::Lacks("content"))
                    if speaker(turn).is_ok_and(|it| it != Some(Speaker::Assistant)) =>
                {
                    written.messages.push((Message::user(""), String::new()));
                }
                other => other?,
            }
        }
        let messages = written.messages.into_iter().map(|(message, _)| message);
        Ok(messages.filter(|it| it.role == Speaker::Assistant).collect())
    }
}

#[derive(Default)]
struct WrittenTurns {
    system: Vec<String>,
    /// Each with the name of its tool, where it is a result that gives one.
    messages: Vec<(Message, String)>,
}

impl WrittenTurns {
    fn add(&mut self, turn: &Value) -> Result<(), BadTurn> {
        if !turn.is_object() {
            return Err(BadTurn::Bare);
        }
        // In OpenAI's Responses, each of these is an item of its own.
        match turn["type"].as_str().filter(|_| turn["role"].is_null()) {
            Some("reasoning") => return Ok(()),
            Some("function_call_output") => return self.add_result(turn),
            Some("function_call") => {
                if self.messages.last().is_none_or(|(last, _)| last.role != Speaker::Assistant) {
                    self.messages.push((Message::assistant(""), String::new()));
                }
                let last = self.messages.len() - 1;
                self.messages[last].0.tool_calls.push(call(turn)?);
                return Ok(());
            }
            _ => {}
        }
        let speaker = speaker(turn)?;
        let content = first(turn, &["content", "parts"]);
        let parts = content.as_array().map_or(&[][..], Vec::as_slice);
        if speaker == Some(Speaker::Tool) && !parts.iter().any(|it| result_in(it).is_some()) {
            return self.add_result(turn);
        }
        let listed = turn["tool_calls"].as_array().into_iter().flatten();
        let listed = listed.chain(turn.get("function_call").filter(|it| !it.is_null()));
        let mut tool_calls = listed.map(call).collect::<Result<Vec<_>, _>>()?;
        if !(turn["tool_calls"].is_array() || turn["tool_calls"].is_null()) {
            return Err(BadTurn::UnnamedCall);
        }
        let are_listed = !tool_calls.is_empty();
        let mut texts: Vec<&str> =
            content.as_str().or(turn["refusal"].as_str()).into_iter().collect();
        let (mut attachments, mut has_other_parts) = (Vec::new(), false);
        for part in parts {
            if let Some(result) = result_in(part) {
                self.add_result(result)?;
            } else if is_call(part) {
                // LangChain lists a call both ways.
                tool_calls.extend((!are_listed).then(|| call(part)).transpose()?);
            } else if speaker == Some(Speaker::User)
                && let Some(attachment) = Attachment::of_part(part)
            {
                attachments.push(attachment);
            } else if !is_reasoning(part) {
                texts.push(text_in(part).ok_or(BadTurn::NotText)?);
                continue;
            }
            has_other_parts = true;
        }
        if texts.is_empty() && tool_calls.is_empty() && attachments.is_empty() {
            return if has_other_parts { Ok(()) } else { Err(BadTurn::Lacks("content")) };
        }
        let content = texts.join("\n").replace("\r\n", "\n");
        match speaker {
            None if self.messages.is_empty() => self.system.push(content),
            None => return Err(BadTurn::LateSystem),
            Some(speaker) => {
                let role = match speaker {
                    Speaker::Assistant => speaker,
                    _ if tool_calls.is_empty() => Speaker::User,
                    _ => return Err(BadTurn::Unanswered(tool_calls.remove(0).name)),
                };
                let message =
                    Message { role, content, attachments, tool_calls, ..Message::default() };
                self.messages.push((message, String::new()));
            }
        }
        Ok(())
    }

    fn add_result(&mut self, result: &Value) -> Result<(), BadTurn> {
        let is_media = |part: &Value| {
            let kinds = ["image", "image_url", "input_image", "input_file", "document", "blob"];
            let sources = ["source", "image_url", "data", "file_id", "file_data", "mime_type"];
            kinds.iter().any(|it| part["type"] == *it) && !first(part, &sources).is_null()
        };
        // A tool's own list of strings or records is data, and not parts.
        let as_part = |part: &Value| part["type"].as_str().and(text_in(part)).map(String::from);
        let content = match first(result, &["content", "output", "response", "result"]) {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(parts) if parts.iter().any(is_media) => return Err(BadTurn::NotText),
            list @ Value::Array(parts) if !parts.is_empty() => {
                let texts: Option<Vec<String>> = parts.iter().map(as_part).collect();
                texts.map_or_else(|| list.to_string(), |texts| texts.join("\n"))
            }
            other => other.to_string(),
        };
        let id = id(result, &["tool_call_id", "tool_use_id", "call_id", "id"]);
        let message = Message::result(id, content.replace("\r\n", "\n"));
        let name = result["name"].as_str().unwrap_or_default().into();
        self.messages.push((Message { is_error: result["is_error"] == true, ..message }, name));
        Ok(())
    }
}

/// `None` is the system.
fn speaker(turn: &Value) -> Result<Option<Speaker>, BadTurn> {
    match turn["role"].as_str().ok_or(BadTurn::Lacks("role"))?.trim().to_lowercase().as_str() {
        "system" | "developer" => Ok(None),
        "user" => Ok(Some(Speaker::User)),
        "assistant" | "model" => Ok(Some(Speaker::Assistant)),
        "tool" | "function" => Ok(Some(Speaker::Tool)),
        other => Err(BadTurn::UnknownSpeaker(other.into())),
    }
}

fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &object[*key]).find(|it| !it.is_null()).unwrap_or(&Value::Null)
}

fn id(object: &Value, keys: &[&str]) -> String {
    match first(object, keys) {
        Value::String(id) => id.clone(),
        Value::Number(id) => id.to_string(),
        _ => String::new(),
    }
}

fn text_in(part: &Value) -> Option<&str> {
    let kind = part["type"].as_str().unwrap_or("text");
    let is_text = matches!(kind, "text" | "input_text" | "output_text" | "refusal");
    part.as_str().or(first(part, &["text", "content", "refusal"]).as_str().filter(|_| is_text))
}

fn is_reasoning(part: &Value) -> bool {
    matches!(part["type"].as_str(), Some("thinking" | "redacted_thinking" | "reasoning"))
        || part["thought"] == true
}

fn is_call(part: &Value) -> bool {
    matches!(part["type"].as_str(), Some("tool_use" | "tool_call"))
        || part["functionCall"].is_object()
}

fn result_in(part: &Value) -> Option<&Value> {
    match part["type"].as_str() {
        Some("tool_result" | "tool_call_response") => Some(part),
        _ => part.get("functionResponse"),
    }
}

fn call(written: &Value) -> Result<EarlierCall, BadTurn> {
    let function = Some(first(written, &["function", "functionCall"])).filter(|it| it.is_object());
    let function = function.unwrap_or(written);
    let name = function["name"].as_str().filter(|it| !it.is_empty()).ok_or(BadTurn::UnnamedCall)?;
    let arguments = match first(function, &["arguments", "input", "args"]) {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
        other => other.clone(),
    };
    let signature = first(written, &["thought_signature", "thoughtSignature"]).as_str();
    let signature = signature.or(written["extra_content"]["google"]["thought_signature"].as_str());
    let holder = if written["functionCall"].is_object() { function } else { written };
    Ok(EarlierCall {
        id: id(holder, &["call_id", "id"]),
        name: name.into(),
        arguments,
        thought_signature: signature.map(String::from),
    })
}

/// Gives each call its result: by id, and where either has none, by name or else by order.
fn linked(written: Vec<(Message, String)>) -> Result<Vec<Message>, BadTurn> {
    let (mut messages, mut used) = (Vec::with_capacity(written.len()), HashSet::new());
    let mut written = written.into_iter().peekable();
    while let Some((mut message, _)) = written.next() {
        if message.role == Speaker::Tool {
            return Err(BadTurn::Unasked);
        }
        let mut results: Vec<Option<Message>> = vec![None; message.tool_calls.len()];
        while let Some((result, name)) = written.next_if(|(it, _)| it.role == Speaker::Tool) {
            let is_its = |(call, place): &(&EarlierCall, &mut Option<Message>)| {
                place.is_none()
                    && match call.id.is_empty() || result.tool_call_id.is_empty() {
                        true => name.is_empty() || name == call.name,
                        false => call.id == result.tool_call_id,
                    }
            };
            let found = message.tool_calls.iter().zip(&mut results).find(is_its);
            *found.ok_or(BadTurn::Unasked)?.1 = Some(result);
        }
        let is_reply = written.peek().is_none() && results.iter().all(Option::is_none);
        for (call, result) in message.tool_calls.iter_mut().zip(&mut results) {
            // Some servers number each reply's calls from 0, and Anthropic refuses an id twice.
            let mut number = used.len();
            while call.id.is_empty() || !used.insert(call.id.clone()) {
                number += 1;
                call.id = EarlierCall::numbered_id(number);
            }
            match result {
                Some(result) => result.tool_call_id = call.id.clone(),
                None if is_reply => {}
                None => return Err(BadTurn::Unanswered(call.name.clone())),
            }
        }
        messages.push(message);
        messages.extend(results.into_iter().flatten());
    }
    Ok(messages)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(turns: Value) -> Result<Vec<Message>, BadTurn> {
        Conversation::read(turns.as_array().unwrap()).map(|it| it.messages)
    }

    #[test]
    fn every_shape_gives_the_same_messages() {
        let user = json!({"role": "user", "content": "Go"});
        let chat = read(json!([user,
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{\"n\": 1}"}},
                {"id": "b", "type": "function", "function": {"name": "g", "arguments": ""}}]},
            {"role": "tool", "tool_call_id": "b", "content": "two"},
            {"role": "tool", "tool_call_id": "a", "content": "{\"x\":1}"}]))
        .unwrap();
        assert_eq!(chat[1].tool_calls[0].arguments, json!({"n": 1}));
        assert_eq!(chat[2..], [Message::result("a", r#"{"x":1}"#), Message::result("b", "two")]);
        let anthropic = json!([user,
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"},
                {"type": "tool_use", "id": "a", "name": "f", "input": {"n": 1}},
                {"type": "tool_use", "id": "b", "name": "g", "input": {}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "{\"x\":1}"},
                {"type": "tool_result", "tool_use_id": "b", "content": [{"type": "text", "text": "two"}]}]}]);
        let responses = json!([user, {"type": "reasoning"},
            {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "f", "arguments": "{\"n\":1}"},
            {"type": "function_call", "call_id": "b", "name": "g", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "{\"x\":1}"},
            {"type": "function_call_output", "call_id": "b", "output": "two"}]);
        let gemini = json!([{"role": "user", "parts": [{"text": "Go"}]},
            {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "f", "args": {"n": 1}}},
                {"functionCall": {"id": "b", "name": "g"}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "g", "response": "two"}},
                {"functionResponse": {"name": "f", "response": {"x": 1}}}]}]);
        for turns in [anthropic, responses, gemini, json!(chat)] {
            assert_eq!(read(turns).as_ref(), Ok(&chat));
        }
    }

    #[test]
    fn calls_get_ids_of_their_own_and_must_be_answered() {
        let call = json!({"role": "assistant", "tool_calls": [{"id": "0", "name": "f"}]});
        let (user, result) =
            (json!({"role": "user", "content": "Go"}), json!({"role": "tool", "content": [1]}));
        let twice = read(json!([call, result, call, result])).unwrap();
        assert_eq!(
            [&twice[1], &twice[3]],
            [&Message::result("0", "[1]"), &Message::result("call00002", "[1]")]
        );
        assert_eq!(read(json!([call, user])), Err(BadTurn::Unanswered("f".into())));
        assert_eq!(read(json!([user, result])), Err(BadTurn::Unasked));
        assert_eq!(read(json!([call, result, result])), Err(BadTurn::Unasked));
    }
}
