//! One turn of a conversation: text, tool calls, or a tool's result.

use super::{Attachment, is_default};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    #[default]
    User,
    Assistant,
    Tool,
}

/// Tasks and requests are hashed as this is serialized, so a turn of text has only two keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Message {
    pub role: Speaker,
    pub content: String,
    /// The user's images and PDFs. They are sent before the text, as the providers advise.
    #[serde(skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    /// The assistant's calls. Their results are the next messages, in the same order.
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: Vec<EarlierCall>,
    /// In a result, the id of its call.
    #[serde(skip_serializing_if = "is_default")]
    pub tool_call_id: String,
    /// In a result, whether the tool failed.
    #[serde(skip_serializing_if = "is_default")]
    pub is_error: bool,
}

/// A tool call in a conversation so far, with what an API needs back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct EarlierCall {
    pub id: String,
    pub name: String,
    /// An object, or the raw text where the model wrote invalid JSON.
    pub arguments: Value,
    /// Gemini's record of the reasoning that led to the call.
    #[serde(skip_serializing_if = "is_default")]
    pub thought_signature: Option<String>,
}

impl EarlierCall {
    /// An id that every API takes. Mistral's must be nine letters and digits.
    pub fn numbered_id(number: usize) -> String {
        format!("call{number:05}")
    }

    /// For the APIs that take arguments as text.
    pub fn arguments_text(&self) -> String {
        self.arguments.as_str().map_or_else(|| self.arguments.to_string(), String::from)
    }

    /// For the APIs that take only an object.
    pub fn arguments_object(&self) -> Value {
        match &self.arguments {
            object @ Value::Object(_) => object.clone(),
            other => json!({ "arguments": other }),
        }
    }
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Message { content: content.into(), ..Message::default() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Message { role: Speaker::Assistant, ..Message::user(content) }
    }

    pub fn result(tool_call_id: impl Into<String>, content: impl Into<String>) -> Self {
        Message { role: Speaker::Tool, tool_call_id: tool_call_id.into(), ..Message::user(content) }
    }

    pub fn is_text(&self) -> bool {
        self.role != Speaker::Tool && self.tool_calls.is_empty()
    }

    pub fn bytes(&self) -> usize {
        let calls = self.tool_calls.iter().map(|it| it.name.len() + it.arguments_text().len());
        self.content.len() + calls.sum::<usize>()
    }

    /// The text alone, or where there are attachments, a list of parts. `text` is the type of a part of text.
    pub fn content_as(&self, text: &str, part: impl Fn(&Attachment) -> Value) -> Value {
        if self.attachments.is_empty() {
            return self.content.as_str().into();
        }
        let has_text = !self.content.trim().is_empty();
        let text = has_text.then(|| json!({"type": text, "text": self.content}));
        self.attachments.iter().map(part).chain(text).collect()
    }

    /// The text for a person, after a mark for each attachment.
    pub fn shown_text(&self) -> String {
        let marks = self.attachments.iter().map(|it| format!("{it} "));
        marks.chain([self.content.clone()]).collect()
    }

    /// As Chat Completions takes it, which is also how users' programs are given it.
    pub fn as_chat(&self) -> Value {
        let content = self.content_as("text", Attachment::as_chat);
        let mut turn = json!({"role": self.role, "content": content});
        if self.role == Speaker::Tool {
            turn["tool_call_id"] = json!(self.tool_call_id);
        }
        if !self.tool_calls.is_empty() {
            let call = |it: &EarlierCall| {
                let function = json!({"name": it.name, "arguments": it.arguments_text()});
                json!({"id": it.id, "type": "function", "function": function})
            };
            turn["tool_calls"] = self.tool_calls.iter().map(call).collect();
            if self.content.is_empty() {
                turn["content"] = Value::Null;
            }
        }
        turn
    }
}

/// For a person: who speaks, and each call on a line of its own.
impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let speaker = match self.role {
            Speaker::User => "user",
            Speaker::Assistant => "assistant",
            Speaker::Tool if self.is_error => "tool failed",
            Speaker::Tool => "tool",
        };
        let has_text = !self.content.is_empty() || self.tool_calls.is_empty();
        let text = has_text.then(|| format!("{speaker}: {}", self.shown_text()));
        let call =
            |it: &EarlierCall| format!("{speaker} calls {} {}", it.name, it.arguments_text());
        let lines: Vec<String> = text.into_iter().chain(self.tool_calls.iter().map(call)).collect();
        out.write_str(&lines.join("\n"))
    }
}
