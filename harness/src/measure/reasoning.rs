//! Reasoning that a model leaves in its text. It is never searched for a verdict.

use super::json;
use std::borrow::Cow;

const TAG_NAMES: [&str; 5] = ["think", "thinking", "thought", "reasoning", "scratchpad"];

/// Every part of the reply that is not reasoning.
pub(super) fn all_but_reasoning(text: &str) -> Cow<'_, str> {
    match parts(text).as_slice() {
        [only] => Cow::Borrowed(only),
        parts => Cow::Owned(parts.join("\n")),
    }
}

struct Tag<'t> {
    start: usize,
    end: usize,
    name: &'t str,
    closes: bool,
}

fn parts(text: &str) -> Vec<&str> {
    let mut tags = tags(text).peekable();
    // In a reply that is all JSON, a tag can only be part of a string.
    if tags.peek().is_none() || json::is_document(text) {
        return vec![text];
    }
    let mut parts = Vec::new();
    let mut from = 0;
    let mut open: Option<Tag> = None;
    let begins_line = |from: usize, tag: &Tag| {
        let before = text[from..tag.start].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    };
    for tag in tags {
        match &open {
            None if tag.closes => {
                // The chat template may have written the opening tag.
                parts.clear();
                from = tag.end;
            }
            None => open = Some(tag),
            Some(opening) if tag.closes && tag.name.eq_ignore_ascii_case(opening.name) => {
                parts.push(&text[from..opening.start]);
                (from, open) = (tag.end, None);
            }
            Some(_) => {}
        }
    }
    // A tag that never closes begins unfinished reasoning, unless a sentence only mentions it.
    let end = open.filter(|tag| begins_line(from, tag)).map_or(text.len(), |tag| tag.start);
    parts.push(&text[from..end]);
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// `<think>`, `</think>` and their like, and Mistral's `[THINK]`, unless quoted as code.
fn tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    text.match_indices(['<', '[']).filter_map(|(start, bracket)| {
        let closes = text[start + 1..].starts_with('/');
        let name_at = start + 1 + usize::from(closes);
        let rest = &text[name_at..];
        let name = &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()];
        let known = match (bracket, rest.as_bytes().get(name.len())?) {
            ("<", b'>') => TAG_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)),
            ("[", b']') => name == "THINK",
            _ => false,
        };
        let end = name_at + name.len() + 1;
        let quoted = || text[..start].ends_with('`') && text[end..].starts_with('`');
        (known && !quoted()).then_some(Tag { start, end, name, closes })
    })
}
