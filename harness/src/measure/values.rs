//! The value of each field of a reply's JSON, at any depth. Tools' arguments are read alike.

use super::kinds::{Measure, ParsedReply};
use super::label::label_key;
use super::numeric_fields;
use super::structure::{DEEPEST, joined};
use crate::role::{SampleParts, TOOL_CALL, VALUES, hash, marker, set_of};
use regex::Regex;
use serde_json::{Number, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Replies that use data as keys, or hold long lists, would otherwise fill a golden.
const MOST_PATHS: usize = 256;
const MOST_MEMBERS: usize = 32;
const LONGEST_TEXT: usize = 80;
const MOST_WORDS: usize = 6;

pub const MEASURE: Measure = Measure::Parts { read };

fn read(parsed: &ParsedReply, parts: &mut SampleParts) {
    let Some((_, data)) = parsed.data.as_ref().filter(|(form, _)| *form != TOOL_CALL) else {
        return;
    };
    let mut reader = ValueReader::new(parsed, false);
    reader.read(data, VALUES, 0);
    // The first numbers outside lists are measures under their own paths already.
    for (path, _) in numeric_fields::read(parsed) {
        reader.numbers.remove(&format!("{VALUES}.{path}"));
    }
    reader.finish(parts);
}

/// Whether text is too long to be one of a few answers.
pub fn is_prose(text: &str) -> bool {
    let mut words = text.split_whitespace();
    // An address or a path is long and has no spaces. So is a sentence in Chinese.
    let is_one_name = text.is_ascii() && words.clone().nth(1).is_none();
    words.nth(MOST_WORDS).is_some() || text.len() > LONGEST_TEXT && !is_one_name
}

/// Gathers values by path. A path has several where it lies in a list, or its tool is called again.
pub struct ValueReader<'a> {
    parsed: &'a ParsedReply<'a>,
    /// Whether a number is a value too. A program acts on an argument exactly, where a score is a degree.
    keeps_numbers: bool,
    values: BTreeMap<String, BTreeSet<String>>,
    numbers: BTreeMap<String, Vec<f64>>,
}

impl<'a> ValueReader<'a> {
    pub fn new(parsed: &'a ParsedReply<'a>, keeps_numbers: bool) -> Self {
        ValueReader { parsed, keeps_numbers, values: BTreeMap::new(), numbers: BTreeMap::new() }
    }

    pub fn read(&mut self, value: &Value, path: &str, depth: usize) {
        if self.values.len() >= MOST_PATHS && !self.values.contains_key(path) {
            return;
        }
        let member = match value {
            Value::Object(_) => marker::OBJECT.into(),
            Value::Array(_) => marker::LIST.into(),
            Value::Number(number) => self.number(number, path),
            Value::String(text) => text_member(text),
            Value::Null | Value::Bool(_) => value.to_string(),
        };
        // That a reply is an object is its `form`.
        if !(path == VALUES && value.is_object()) {
            self.values.entry(path.into()).or_default().insert(member);
        }
        match value {
            _ if depth == DEEPEST => {}
            Value::Object(fields) => {
                // By name, so that the order of the keys does not decide which are beyond the limit.
                for (key, field) in BTreeMap::from_iter(fields) {
                    if !self.is_verdict(key, field) {
                        self.read(field, &joined(path, key), depth + 1);
                    }
                }
            }
            Value::Array(items) => {
                self.numbers
                    .entry(format!("{path}.(length)"))
                    .or_default()
                    .push(items.len() as f64);
                let path = format!("{path}[]");
                items.iter().for_each(|item| self.read(item, &path, depth + 1));
            }
            _ => {}
        }
    }

    /// The verdict is compared as the outcome, however it is spelled.
    fn is_verdict(&self, key: &str, value: &Value) -> bool {
        let field = self.parsed.verdict_field.rsplit('.').next().unwrap_or_default();
        let text = || value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        !(value.is_object() || value.is_array())
            && label_key(key) == label_key(field)
            && label_key(&text()) == label_key(self.parsed.outcome)
    }

    fn number(&mut self, number: &Number, path: &str) -> String {
        // Larger ones would overflow a sum of squares.
        let Some(size) = number.as_f64().filter(|it| it.abs() < 1e100).map(|it| it + 0.0) else {
            return marker::NUMBER.into();
        };
        self.numbers.entry(path.into()).or_default().push(size);
        match number.is_f64() {
            _ if is_clock_reading(size) => marker::RANDOM_NUMBER.into(),
            _ if !(self.keeps_numbers || path.ends_with("[]")) => marker::NUMBER.into(),
            true => size.to_string(),
            false => number.to_string(),
        }
    }

    /// Several numbers at one path count as their mean, since the sample is the unit of every test.
    pub fn finish(self, parts: &mut SampleParts) {
        for (path, mut members) in self.values {
            if let Some(first_cut) = members.iter().nth(MOST_MEMBERS).cloned() {
                let rest = members.split_off(&first_cut);
                members.insert(format!("'… {}'", hash::short(&rest)));
            }
            parts.values.insert(path, set_of(&members));
        }
        for (path, mut all) in self.numbers {
            all.sort_by(f64::total_cmp);
            parts.numbers.insert(path, all.iter().sum::<f64>() / all.len() as f64);
        }
    }
}

fn text_member(text: &str) -> String {
    // A time that someone chose is on a whole minute, or ends one. Any other was read off a clock,
    // and may repeat only because the samples were drawn in one second.
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:([0-9]{2})")
            .expect("a pattern")
    });
    if CLOCK.captures(text).is_some_and(|time| !["00", "59"].contains(&&time[1])) {
        return marker::TIME_TEXT.into();
    }
    if is_prose(text) {
        return marker::LONG_TEXT.into();
    }
    let line = |text: &str| text.replace('\n', "\\n").replace('\r', "\\r");
    match text.len() > LONGEST_TEXT {
        true => {
            format!("'{}… {}'", line(&text[..text.floor_char_boundary(40)]), hash::short(&text))
        }
        false => format!("'{}'", line(text)),
    }
}

/// Seconds or milliseconds since 1970, from 2020 to 2049, and not on a whole minute.
fn is_clock_reading(number: f64) -> bool {
    [number, number / 1e3]
        .iter()
        .any(|seconds| (1.6e9..2.5e9).contains(seconds) && seconds % 60.0 != 0.0)
}
