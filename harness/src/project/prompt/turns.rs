//! A file's messages, to a system prompt, example turns and the user's message.

use super::unsupported;
use crate::error::Result;
use crate::role::{Definition, Example, variable_name};
use std::path::Path;

/// One message, as plain text until the first tag makes it a template.
#[derive(Default)]
pub struct Turn {
    pub speaker: String,
    pub text: String,
    pub is_template: bool,
}

impl Turn {
    pub fn by(speaker: &str) -> Turn {
        Turn { speaker: speaker.to_lowercase(), ..Turn::default() }
    }

    pub fn push_text(&mut self, text: &str) {
        match self.is_template {
            true => self.text.push_str(&quoted(text)),
            false => self.text.push_str(text),
        }
    }

    pub fn push_tag(&mut self, tag: &str) {
        self.make_template();
        self.text.push_str(tag);
    }

    fn make_template(&mut self) {
        if !std::mem::replace(&mut self.is_template, true) {
            self.text = quoted(&self.text);
        }
    }
}

/// A template that prints `text`, whatever follows it.
fn quoted(text: &str) -> String {
    let mut template = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('{', None | Some('{' | '%' | '#')) => template.push_str("{{ '{' }}"),
            _ => template.push(character),
        }
    }
    template
}

/// The text of a string in single or double quotes.
pub fn unquoted(word: &str) -> Option<&str> {
    let inside =
        |quote| word.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    inside('"').or_else(|| inside('\''))
}

/// How a template spells the task's column `name`, if it can.
pub fn spelling(name: &str) -> Option<String> {
    // Case means nothing to a column, and capitals keep it apart from MiniJinja's own words.
    const TAKEN: &str = "and caller debug dict else false if in is loop namespace none not or range self super true";
    let name = variable_name(name);
    let is_word = name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let is_taken = TAKEN.split(' ').any(|taken| taken == name);
    is_word.then(|| if is_taken { name.to_uppercase() } else { name })
}

pub fn definition(turns: Vec<Turn>, path: &Path) -> Result<Definition> {
    let mut definition = Definition::default();
    let mut turns = turns.into_iter().peekable();
    if let Some(system) = turns.next_if(|turn| turn.speaker == "system") {
        (definition.prompt, definition.template) = (system.text, system.is_template);
    }
    while let Some(mut user) = turns.next() {
        let misplaced = |turn: &Turn| {
            let order = "(one system message, pairs of user and assistant, then one user message)";
            Err(unsupported(path, format!("a `{}` message out of order {order}", turn.speaker)))
        };
        match turns.next() {
            _ if user.speaker != "user" => return misplaced(&user),
            None => {
                user.make_template();
                definition.input = Some(user.text);
            }
            Some(reply) if reply.speaker != "assistant" => return misplaced(&reply),
            Some(reply) if user.is_template || reply.is_template => {
                return Err(unsupported(path, "a variable in an example turn"));
            }
            Some(reply) => definition.examples.push(Example {
                user: user.text,
                tool_calls: Vec::new(),
                assistant: reply.text,
            }),
        }
    }
    Ok(definition)
}
