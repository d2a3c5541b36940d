//! What goes to the model, and what comes back.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    User,
    Assistant,
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub role: Speaker,
    pub content: String,
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Message { role: Speaker::User, content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Message { role: Speaker::Assistant, content: content.into() }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// The system message. An empty one is left out.
    pub system: String,
    pub messages: Vec<Message>,
    /// How many of `messages` other requests begin with too, and so are read once.
    #[serde(skip)]
    pub shared_messages: usize,
    /// The labels to pick among. With none, the reply is generated freely.
    pub choices: Vec<String>,
}

/// How one reply is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub temperature: f64,
    pub top_p: f64,
    /// Unused where the request has `choices`.
    pub max_tokens: usize,
    /// The same seed draws the same reply, whatever else is in its batch.
    pub seed: Option<u64>,
}

impl Default for Sampling {
    fn default() -> Self {
        Sampling { temperature: 1.0, top_p: 1.0, max_tokens: 512, seed: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Complete,
    /// It reached `max_tokens`, or the end of the model's context.
    Truncated,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    pub finish: Finish,
    /// `name@commit`, or a folder's name with a checksum of its weights.
    pub model: String,
    pub input_tokens: usize,
    pub output_tokens: usize,
}
