//! What goes to a carrier and what comes back, in no API's own shape.

use super::{Embedding, Message, Speaker, Tool, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One task as a role puts it to a carrier.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Request {
    /// The system message. An empty one is not sent.
    pub system: String,
    /// The examples, the task's earlier turns, and last the task itself.
    pub messages: Vec<Message>,
    /// How many of `messages` are the same for every task, and so worth caching.
    #[serde(skip)]
    pub shared_messages: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<Tool>,
    /// A JSON Schema that the carrier is asked to enforce.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
    /// The labels to pick among, sorted. Empty unless the carrier has `choose`.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<String>,
}

impl Request {
    /// The task, for a person: the last turn, or after a tool's result, all from the user's last.
    pub fn task_text(&self) -> Option<String> {
        let last = self.messages.last()?;
        if last.is_text() {
            return Some(last.shown_text());
        }
        let asked = self.messages.iter().rposition(|it| it.role == Speaker::User).unwrap_or(0);
        Some(self.messages[asked..].iter().map(Message::to_string).collect::<Vec<_>>().join("\n"))
    }

    /// The size of its messages.
    pub fn bytes(&self) -> u64 {
        (self.system.len() + self.messages.iter().map(Message::bytes).sum::<usize>()) as u64
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finish {
    #[default]
    Complete,
    Truncated,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    /// An object, or the raw text where the model wrote invalid JSON.
    pub arguments: Value,
}

/// Tokens. `input` includes both cache counts, and `output` includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cached: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

/// A carrier's answer. A call that got none is a `CallError`, never a `Reply`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "is_default")]
    pub finish: Finish,
    /// The model id that the carrier says it served.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// As reported, with a zero for what was not. [`Reply::tokens`] and [`Reply::output_tokens`] tell what is known.
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Option<Usage>,
    /// Where this is a program's run, the calls that it made, in the order in which they began.
    /// `text` is then what it printed, and `usage` the sum.
    #[serde(skip_serializing_if = "is_default")]
    pub model_calls: Vec<ModelCall>,
    /// An embedder's answer, in place of text.
    #[serde(skip_serializing_if = "is_default")]
    pub embedding: Option<Embedding>,
}

/// One call that a program made to a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelCall {
    /// `None` where it is that of the call before, so that a long run stores it once.
    #[serde(skip_serializing_if = "is_default")]
    pub sent: Option<SentPrompt>,
    pub reply: Reply,
}

/// What a program sent beside the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SentPrompt {
    /// The model that the program asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub model: String,
    #[serde(with = "super::lines")]
    pub system: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<Tool>,
}

impl Reply {
    /// What the model wrote at each step: a run's calls, or else this reply alone.
    pub fn steps(&self) -> impl Iterator<Item = &Reply> {
        let alone = self.model_calls.is_empty().then_some(self);
        self.model_calls.iter().map(|call| &call.reply).chain(alone)
    }

    pub fn text(text: impl Into<String>) -> Self {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// Whether it ended as usual, with nothing in it.
    pub fn is_empty(&self) -> bool {
        self.finish == Finish::Complete
            && self.text.trim().is_empty()
            && self.embedding.is_none()
            && self.steps().all(|it| it.tool_calls.is_empty())
            && self.tool_calls.is_empty()
    }

    /// `None` where there is no count, or one that cannot be true, such as 0 for a reply with words.
    pub fn output_tokens(&self) -> Option<u64> {
        const MOST_CHARACTERS_PER_TOKEN: u64 = 64;
        let least = (self.text.trim().chars().count() as u64).div_ceil(MOST_CHARACTERS_PER_TOKEN);
        let least = least.max(u64::from(!self.tool_calls.is_empty()));
        let usage = self.usage.filter(|usage| *usage != Usage::default())?;
        (usage.output >= least).then_some(usage.output)
    }

    /// All that it is billed by, if all is known. A filtered prompt comes with no count, and is not billed.
    pub fn tokens(&self) -> Option<Usage> {
        let counted = self.output_tokens().and(self.usage).filter(|usage| usage.input > 0);
        counted.or((self.finish == Finish::Refused).then(Usage::default))
    }
}
