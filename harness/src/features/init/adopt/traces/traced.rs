//! What a trace says of a request and its reply, whatever its format.

use crate::project::embedded_json;
use crate::role::{BadTurn, Conversation, Message, Speaker, Tool};
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The model of a call, and how it sampled.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TracedModel {
    pub name: String,
    /// The API or the provider, as the trace names it.
    pub provider: String,
    /// Each key of a carrier, with its number as written.
    pub parameters: Vec<(&'static str, String)>,
}

/// A request with its reply, or a whole conversation.
#[derive(Default)]
pub struct Traced {
    /// Text or a list of parts, where it is apart from the turns.
    pub system: Value,
    pub tools: Value,
    /// The JSON Schema that the reply was made to follow.
    pub schema: Value,
    pub turns: Vec<Value>,
    /// Whether each of the assistant's turns stands for a call, and not only the last.
    pub is_whole: bool,
    pub model: Option<TracedModel>,
    /// Where log events hold the messages, the span that names the model.
    pub span: u64,
    /// Whether the request made the model call a tool.
    pub forces_tool: bool,
}

/// Why a call makes no task.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unusable {
    NoContent,
    Has(String),
}

impl From<BadTurn> for Unusable {
    fn from(bad: BadTurn) -> Self {
        Unusable::Has(match bad {
            BadTurn::Unanswered(_) => "a tool call with no result".into(),
            BadTurn::UnknownSpeaker(_) => "a turn by an unknown speaker".into(),
            BadTurn::Bare => {
                "messages that are no list of turns, or were cut short by a limit on attributes"
                    .into()
            }
            other => other.to_string(),
        })
    }
}

impl TracedModel {
    /// `parameters` are named as in a request's body.
    pub fn new(name: &Value, provider: &Value, parameters: &Value) -> Option<TracedModel> {
        let cap = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
        let keys: [&[&'static str]; 3] = [&["temperature"], &["top_p"], &cap];
        let number = |names: &[&'static str]| {
            let number = names.iter().find_map(|name| parameters[*name].as_f64())?;
            Some((names[0], number.to_string()))
        };
        Some(TracedModel {
            name: name.as_str().filter(|it| !it.trim().is_empty())?.into(),
            provider: provider.as_str().unwrap_or_default().into(),
            parameters: keys.into_iter().filter_map(number).collect(),
        })
    }
}

impl Traced {
    /// A row of JSONL, which is `None` unless it has `messages`.
    pub fn of_row(mut row: Value) -> Option<Traced> {
        let Value::Array(mut turns) = parsed(row.get_mut("messages")?.take()) else { return None };
        let reply = row.pointer_mut("/response/choices/0/message").map(Value::take);
        turns.extend(reply);
        Some(Traced {
            system: row["system"].take(),
            tools: parsed(row["tools"].take()),
            turns,
            // `capture` writes a line for each call.
            is_whole: row["api"].is_null(),
            model: TracedModel::new(&row["model"], &row["api"], &row),
            ..Traced::of_parameters(&row)
        })
    }

    /// What a request's body sets beside its messages, tools and model.
    pub fn of_parameters(body: &Value) -> Traced {
        let choice = &body["tool_choice"];
        Traced {
            schema: body["response_format"]["json_schema"]["schema"].clone(),
            forces_tool: !(choice.is_null() || choice == "auto" || choice["type"] == "auto"),
            ..Traced::default()
        }
    }

    /// The system message, and the turns after it.
    pub fn conversation(&mut self) -> Result<(String, Vec<Message>), Unusable> {
        if !self.system.is_null() {
            let system = serde_json::json!({"role": "system", "content": self.system.take()});
            self.turns.insert(0, system);
        }
        let Conversation { mut system, messages } = match Conversation::read(&self.turns) {
            Err(_) if self.turns.iter().all(lacks_content) => {
                return Err(Unusable::NoContent);
            }
            other => other?,
        };
        // A task file of such turns would be mostly base64, which nobody can review.
        if messages.iter().any(|it| !it.attachments.is_empty()) {
            return Err(BadTurn::NotText.into());
        }
        // OpenInference leaves this in the place of what it is told to hide.
        let is_told = |it: &Message| it.role == Speaker::User && it.content != "__REDACTED__";
        if !messages.iter().any(is_told) {
            return Err(
                match messages.iter().any(|it| it.role == Speaker::User) || messages.is_empty() {
                    true => Unusable::NoContent,
                    false => Unusable::Has("no turn by the user".into()),
                },
            );
        }
        // Some libraries write it both apart and among the turns.
        system.dedup();
        Ok((system.join("\n\n"), messages))
    }

    pub fn tools(&self) -> Result<Vec<Tool>, Unusable> {
        match &self.tools {
            Value::Null => Ok(Vec::new()),
            list => embedded_json::tools(list)
                .map_err(|_| Unusable::Has("a tool that is no function with a name".into())),
        }
    }
}

fn lacks_content(turn: &Value) -> bool {
    let is_bare = |part: &Value| part["content"].is_null();
    turn["role"].is_string()
        && is_bare(turn)
        && turn["parts"].as_array().is_none_or(|parts| parts.iter().all(is_bare))
}

/// Traces write a list or an object as JSON text.
pub fn parsed(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// A hash for use within one run.
pub fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
