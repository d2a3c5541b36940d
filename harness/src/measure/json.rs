//! The JSON in a reply: bare, fenced, or among prose.

use super::label::{is_blank, label_key};
use serde::de::IgnoredAny;
use serde_json::Deserializer;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Whether the text is one JSON value and nothing else, fenced or not.
pub(super) fn is_document(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(unfenced(text)).is_ok()
}

pub(super) fn unfenced(text: &str) -> &str {
    let text = text.trim_matches(is_blank);
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |block| block.split_once('\n').map_or(block, |(_language, code)| code))
}

/// A string's content, or a number or boolean as it is written. Nothing else can be a label.
pub(super) fn scalar_text(json: &str) -> Option<Cow<'_, str>> {
    match json.as_bytes().first()? {
        b'"' => serde_json::from_str(json).ok().map(Cow::Owned),
        b'{' | b'[' | b'n' => None,
        _ => Some(Cow::Borrowed(json)),
    }
}

/// A field, or a path such as `review.verdict` or `$.files[0].verdict`.
pub(super) struct FieldPath<'a> {
    written: &'a str,
    segments: Vec<&'a str>,
}

impl<'a> FieldPath<'a> {
    pub fn new(written: &'a str) -> Self {
        let segments = written.strip_prefix("$.").unwrap_or(written).split(['.', '[', ']']);
        FieldPath { written, segments: segments.filter(|segment| !segment.is_empty()).collect() }
    }

    pub fn last(&self) -> &'a str {
        self.segments.last().copied().unwrap_or(self.written)
    }

    /// The value at this path, as JSON text. A key may itself hold dots.
    pub fn find<'t>(&self, json: &'t str) -> Option<&'t str> {
        let nested = self.segments.iter().try_fold(json, |json, segment| member(json, segment));
        nested.or_else(|| member(json, self.written))
    }
}

// Values stay as text, so that depth costs no stack and a number keeps its spelling.
fn member<'t>(json: &'t str, name: &str) -> Option<&'t str> {
    let mut object = json;
    if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        match (name.parse::<usize>(), items.as_slice()) {
            (Ok(index), _) => return items.get(index).map(|item| item.get()),
            (_, [only]) => object = only.get(),
            _ => return None,
        }
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    let alike = || {
        let name = label_key(name);
        members.iter().find(|(key, _)| label_key(key) == name).map(|(_, value)| value)
    };
    members.get(name).or_else(alike).map(|value| value.get())
}

pub(super) enum Piece<'t> {
    Prose(&'t str),
    /// A valid object or array.
    Json(&'t str),
    /// Begins as one, and is not valid. Objects inside it are not the reply's own.
    Broken(&'t str),
}

/// The text in order, as prose and as the outermost JSON within it.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = text;
    // A search for a bracket that never comes reads to the end, so only a few may fail.
    let mut failed_searches_left = 8;
    std::iter::from_fn(move || {
        let (length, piece): (usize, fn(_) -> _) = match json_start(rest) {
            _ if rest.is_empty() => return None,
            None => (rest.len(), Piece::Prose),
            Some(start @ 1..) => (start, Piece::Prose),
            Some(0) => match valid_length(rest) {
                Ok(length) => (length, Piece::Json),
                Err(fault) => {
                    let closed = (failed_searches_left > 0).then(|| bracketed_length(rest));
                    failed_searches_left -= i32::from(closed == Some(None));
                    (closed.flatten().unwrap_or(0).max(fault), Piece::Broken)
                }
            },
        };
        let taken;
        (taken, rest) = rest.split_at(length);
        Some(piece(taken))
    })
}

/// Where the next object or array begins. Braces of code, links and `[1]` are prose.
fn json_start(text: &str) -> Option<usize> {
    let begins_json = |&(at, bracket): &(usize, &str)| {
        let next = text[at + 1..].trim_ascii_start().bytes().next();
        let is_index = || text[..at].ends_with(|c: char| c.is_alphanumeric() || c == ']');
        match (bracket, next) {
            ("{", Some(b'"')) => true,
            ("[", Some(b'"' | b'{')) => !is_index(),
            _ => false,
        }
    };
    text.match_indices(['{', '[']).find(begins_json).map(|(at, _)| at)
}

/// The length of the JSON value that begins the text, or else of what precedes its first fault.
fn valid_length(text: &str) -> Result<usize, usize> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(fault)) if fault.is_eof() => Err(text.len()),
        Some(Err(fault)) => {
            let lines = text.split_inclusive('\n').take(fault.line().saturating_sub(1));
            let end = lines.map(str::len).sum::<usize>() + fault.column();
            Err(text.floor_char_boundary(end.saturating_sub(1)).max(1))
        }
        _ => Ok(values.byte_offset()),
    }
}

/// The length up to the bracket that closes the first one.
fn bracketed_length(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}
