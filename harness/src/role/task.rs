//! One golden input.

use super::{Attachment, Message, hash};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub id: String,
    /// `input` and the other columns, by name, exactly as written but for CRLF, which is LF.
    pub variables: BTreeMap<String, String>,
    /// Those that a JSON or YAML file gave as other than text.
    pub typed: BTreeMap<String, serde_json::Value>,
    /// Earlier turns of the conversation.
    pub messages: Vec<Message>,
    /// They go with the input, in the last turn.
    pub attachments: Vec<Attachment>,
    /// The right label. It never reaches the model.
    pub expected: Option<String>,
    pub critical: bool,
    pub tags: Vec<String>,
}

impl Task {
    /// The hash of the task's content, counting only the variables that `used` accepts,
    /// so that a column of notes can be edited without recording anything again.
    pub fn hash(&self, used: impl Fn(&str) -> bool) -> String {
        let variables: BTreeMap<_, _> =
            self.variables.iter().filter(|(name, _)| used(name)).collect();
        match self.attachments.is_empty() {
            true => hash::short(&(variables, &self.messages)),
            false => hash::short(&(variables, &self.messages, &self.attachments)),
        }
    }
}

/// The one spelling of a column's or a template variable's name: `Ticket Text` is `ticket_text`.
/// Task hashes depend on it.
pub fn variable_name(header: &str) -> String {
    let header = header.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    header.to_lowercase().replace(|c: char| c.is_whitespace() || c == '-', "_")
}
