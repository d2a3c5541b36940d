//! Keeps credentials out of whatever a server sends back.

use crate::role::Reply;
use regex::{Captures, Regex};
use serde_json::Value;
use std::sync::LazyLock;

const HIDDEN: &str = "[redacted]";
/// A shorter secret is a placeholder, such as `none`, and may be a label: replies keep it.
const SHORTEST_IN_REPLY: usize = 8;
/// This much of a long secret's start gives it away, whatever follows.
const TELLING_START: usize = 16;
/// This much beside a mask, as in `sk-ab***wxyz`, is taken for part of a secret.
const TELLING_END: usize = 4;
const MASKS: [&str; 4] = ["***", "...", "…", "•"];

static MASKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([A-Za-z0-9_-]*)(?:\*{3,}|\.{3,}|…|•+)([A-Za-z0-9_-]*)").expect("a valid pattern")
});

pub struct Secrets {
    /// Longest first, so that one which holds another goes whole.
    values: Vec<String>,
}

impl Secrets {
    pub fn new(header_values: impl IntoIterator<Item = String>) -> Self {
        // In `Bearer abc`, the secret is the last word.
        let secret = |value: String| match value.trim().split_once(' ') {
            Some((scheme, rest)) if scheme.chars().all(char::is_alphabetic) => rest.trim().into(),
            _ => value.trim().to_owned(),
        };
        let mut values: Vec<String> = header_values.into_iter().map(secret).collect();
        values.retain(|value| !value.is_empty());
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Secrets { values }
    }

    pub fn of_environment() -> Self {
        const MARKS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"];
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let named = variables
            .filter(|(name, _)| MARKS.iter().any(|mark| name.to_uppercase().contains(mark)));
        Secrets::new(named.map(|(_, value)| value).filter(|value| value.len() >= SHORTEST_IN_REPLY))
    }

    /// Those that are no part of `words`, which are in lower case. What a suite spells out is no secret,
    /// and to hide it would spoil a verdict.
    pub fn not_in(&self, words: &str) -> Secrets {
        let values = self.values.iter().filter(|it| !words.contains(&it.to_lowercase()));
        Secrets { values: values.cloned().collect() }
    }

    pub fn scrub_message(&self, message: &str) -> String {
        self.values.iter().fold(message.to_owned(), |message, secret| scrub(&message, secret))
    }

    pub fn scrub_reply(&self, mut reply: Reply) -> Reply {
        self.scrub_text(&mut reply.text);
        reply.model.iter_mut().for_each(|model| self.scrub_text(model));
        for call in &mut reply.tool_calls {
            self.scrub_text(&mut call.name);
            self.scrub_value(&mut call.arguments);
        }
        for call in &mut reply.model_calls {
            call.reply = self.scrub_reply(std::mem::take(&mut call.reply));
            let Some(sent) = &mut call.sent else { continue };
            self.scrub_text(&mut sent.system);
            for tool in &mut sent.tools {
                self.scrub_text(&mut tool.description);
                tool.parameters.iter_mut().for_each(|schema| self.scrub_value(schema));
            }
        }
        reply
    }

    /// The text less its secrets, if it may show any.
    pub fn hidden(&self, bytes: &[u8]) -> Option<String> {
        let text = std::str::from_utf8(bytes).ok()?;
        let shows = |secret: &String| secret.len() >= SHORTEST_IN_REPLY && may_show(text, secret);
        let mut hidden = self.values.iter().any(shows).then(|| text.to_owned())?;
        self.scrub_text(&mut hidden);
        (hidden != text).then_some(hidden)
    }

    /// A variable's value with `token` for each secret, if it has any. A short one may be a word in a path.
    pub fn replaced(&self, value: &str, token: &str) -> Option<String> {
        let is_in = |secret: &&String| match secret.len() {
            TELLING_START.. => value.contains(*secret),
            length => {
                length >= SHORTEST_IN_REPLY && value.split_whitespace().any(|it| it == *secret)
            }
        };
        let mut found = self.values.iter().filter(is_in).peekable();
        found.peek()?;
        Some(found.fold(value.to_owned(), |value, secret| value.replace(secret, token)))
    }

    pub fn scrub_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.scrub_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_value(item)),
            Value::Object(members) => {
                for (mut key, mut member) in std::mem::take(members) {
                    self.scrub_text(&mut key);
                    self.scrub_value(&mut member);
                    members.insert(key, member);
                }
            }
            _ => {}
        }
    }

    fn scrub_text(&self, text: &mut String) {
        for secret in self.values.iter().filter(|secret| secret.len() >= SHORTEST_IN_REPLY) {
            if may_show(text, secret) {
                *text = scrub(text, secret);
            }
        }
    }
}

/// A quick test that spares nearly every reply the patterns.
fn may_show(text: &str, secret: &str) -> bool {
    let start = &secret[..secret.ceil_char_boundary(TELLING_END)];
    let end = &secret[secret.floor_char_boundary(secret.len().saturating_sub(TELLING_END))..];
    // No escaping touches letters and digits.
    let mut runs = telling_start(secret).split(|c: char| !c.is_ascii_alphanumeric());
    runs.all(|run| text.contains(run))
        || ((text.contains(start) || text.contains(end)) && is_masked(text))
}

fn is_masked(text: &str) -> bool {
    MASKS.iter().any(|mask| text.contains(mask))
}

fn telling_start(secret: &str) -> &str {
    &secret[..secret.ceil_char_boundary(TELLING_START)]
}

fn scrub(text: &str, secret: &str) -> String {
    // A placeholder made of words, such as `no-key-required`, shares its ends with prose.
    let is_random = secret.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    let text = MASKED.replace_all(text, |found: &Captures| {
        let (start, end) = (&found[1], &found[2]);
        let telling = (start.len() >= TELLING_END && secret.starts_with(start))
            || (end.len() >= TELLING_END && secret.ends_with(end));
        if telling && is_random { HIDDEN.to_owned() } else { found[0].to_owned() }
    });
    match spellings(secret) {
        Ok(pattern) => pattern.replace_all(&text, HIDDEN).into_owned(),
        Err(_) => HIDDEN.to_owned(),
    }
}

/// Matches the secret, or a long one's start, whether plain, JSON-escaped or percent-encoded.
fn spellings(secret: &str) -> Result<Regex, regex::Error> {
    let spell = |part: &str| -> String {
        let spell_char = |c: char| match c {
            _ if c.is_ascii_alphanumeric() => c.to_string(),
            _ => {
                let (plain, code) = (regex::escape(&c.to_string()), u32::from(c));
                format!(r"(?:\\*{plain}|(?i:\\+u{code:04x}|%{code:02x}))")
            }
        };
        part.chars().map(spell_char).collect()
    };
    let (whole, start) = (spell(secret), spell(telling_start(secret)));
    let pattern = if secret.len() < SHORTEST_IN_REPLY {
        format!(r"(?-u:\b{{start-half}}){whole}(?-u:\b{{end-half}})")
    } else if secret.len() <= TELLING_START {
        whole
    } else {
        format!("{whole}|{start}[A-Za-z0-9_-]*")
    };
    Regex::new(&pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_a_key_however_it_is_echoed() {
        let secrets = Secrets::new(["Bearer sk-t/st+0123456789abcdefWXYZ".to_owned()]);
        for echo in [
            "sk-t/st+0123456789abcdefWXYZ",
            r"sk-t\/st\u002B0123456789abcdefWXYZ",
            "sk-t%2Fst%2b0123456789abcdefWXYZ",
            "sk-t/st+0123456789ab",
            "sk-t********WXYZ",
            "...WXYZ",
        ] {
            let text = format!("bad key {echo}. Hm...");
            assert_eq!(secrets.scrub_message(&text), "bad key [redacted]. Hm...");
            assert_eq!(secrets.scrub_reply(Reply::text(text)).text, "bad key [redacted]. Hm...");
        }
    }

    #[test]
    fn a_placeholder_key_spoils_no_verdict_and_no_word() {
        let secrets = Secrets::new(["none".to_owned(), "sk-no-key-required".to_owned()]);
        let reply = Reply::text("none, ***required***");
        assert_eq!(secrets.scrub_reply(reply.clone()), reply);
        assert_eq!(secrets.scrub_message("nonetheless none"), "nonetheless [redacted]");
    }
}
