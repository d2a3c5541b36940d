//! The prose of a reply: its text, or the long text in its JSON and its tools' arguments.

use super::json::is_document;
use super::kinds::{Measure, ParsedReply};
use super::reasoning::all_but_reasoning;
use super::values::is_prose;
use super::{layout, words};
use crate::role::{
    ANSWERED, REFUSED, SampleParts, TOOL_CALL, TRUNCATED, UNREADABLE, WORDING, marker,
};
use serde_json::Value;

pub const MEASURE: Measure = Measure::Parts { read };

fn read(parsed: &ParsedReply, parts: &mut SampleParts) {
    let text = all_but_reasoning(&parsed.reply.text);
    let is_the_answer = parsed.outcome == ANSWERED && !text.trim().is_empty();
    let mut passages = Vec::new();
    match parsed.data.as_ref().filter(|(form, _)| *form != TOOL_CALL && is_document(&text)) {
        Some((_, data)) => long_texts(data, &mut passages),
        None if is_the_answer || is_prose(&text) => {
            layout::read(&text, parts);
            passages.push(text.trim());
        }
        None if says_more_than_its_verdict(&text, parsed) => passages.push(text.trim()),
        None => {}
    }
    parsed.steps().flatten().for_each(|call| long_texts(&call.arguments, &mut passages));
    parts.prose = words::prose_of(&passages.join("\n\n"));
    // It stays where a golden drops the terms, so that a result can still name them as not compared.
    if parts.prose.is_some() {
        parts.values.insert(WORDING.into(), marker::LONG_TEXT.into());
    }
}

/// As a short `Verdict: approve` with `Escalate: no` does, which must not pass as compared.
fn says_more_than_its_verdict(text: &str, parsed: &ParsedReply) -> bool {
    fn words(text: &str) -> impl Iterator<Item = String> {
        text.split(|it: char| !it.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
    }
    let is_known = |word: &String| {
        words(parsed.outcome).chain(words(parsed.verdict_field)).any(|it| it == *word)
    };
    ![UNREADABLE, TRUNCATED, REFUSED].contains(&parsed.outcome)
        && words(text).any(|it| !is_known(&it))
}

fn long_texts<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_prose(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|it| long_texts(it, found)),
        Value::Object(fields) => {
            let by_name = std::collections::BTreeMap::from_iter(fields);
            by_name.into_values().for_each(|it| long_texts(it, found));
        }
        _ => {}
    }
}
