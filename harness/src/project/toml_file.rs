//! A TOML file of the user's, and errors that point at its lines.

use super::{Staged, limits, text};
use crate::error::{Error, Result, suggest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use toml_edit::Document;

#[derive(Clone)]
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<TomlFile> {
        Ok(TomlFile { path: path.into(), text: text::read(path, limits::TEXT_BYTES)? })
    }

    /// `file`, which is from `root`, as it is staged or else on disk.
    pub fn staged(root: &Path, file: &str, staged: &Staged) -> Result<TomlFile> {
        match staged.has(file) {
            true => {
                Ok(TomlFile { path: root.join(file), text: staged.read(root, file)?.content() })
            }
            false => TomlFile::read(&root.join(file)),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.parse_part_of::<T, T>()
    }

    /// Some keys of a file whose keys are those of `Whole`.
    pub fn parse_part_of<Whole: DeserializeOwned, T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text.replace("\r\n", "\n"))
            .map_err(|cause| self.explain::<Whole>(&cause))
    }

    /// Refuses a file that a later release wrote, whatever keys it has.
    pub fn check_format(&self, known: u32) -> Result<()> {
        let found = self.parse::<toml::Table>()?.get("format").and_then(toml::Value::as_integer);
        let found = found.and_then(|it| it.try_into().ok()).unwrap_or(0);
        crate::store::check_format(&self.path, found, known)
    }

    /// An error at the line of the key at `keys`, or of as much of that path as there is.
    pub fn error(&self, keys: &[&str], message: impl Display) -> Error {
        Error::at(&self.path, self.line_of(keys), message)
    }

    /// Puts an error that has no place yet at the line of the key at `keys`.
    pub fn place(&self, keys: &[&str], error: Error) -> Error {
        Error { message: self.error(keys, &error.message).message, ..error }
    }

    /// The file's text with the string at the top-level `key` replaced, and no other byte changed.
    pub fn with_string(&self, key: &str, value: &str) -> Result<String> {
        let document = Document::parse(&self.text).ok();
        let span = document.and_then(|document| document.get(key)?.span());
        let span = span.ok_or_else(|| self.error(&[], format!("has no `{key}`")))?;
        let mark = if text::has_utf8_mark(&self.path)? { "\u{feff}" } else { "" };
        Ok(format!("{mark}{}\"{value}\"{}", &self.text[..span.start], &self.text[span.end..]))
    }

    fn line_of(&self, keys: &[&str]) -> usize {
        let Ok(document) = Document::parse(&self.text) else { return 1 };
        let (mut item, mut start) = (document.as_item(), 0);
        for key in keys {
            let inner = item.get(key).or_else(|| item.get(key.parse::<usize>().ok()?));
            let Some(inner) = inner else { break };
            start = inner.span().map_or(start, |span| span.start);
            item = inner;
        }
        line_at(&self.text, start)
    }

    /// The manual's page on this kind of file.
    fn page(&self) -> &str {
        let is_in = |folder| self.path.parent().is_some_and(|it| it.ends_with(folder));
        match self.path.file_stem().and_then(|it| it.to_str()) {
            _ if is_in("suites") => "configuration",
            _ if is_in("adapters") => "adapters",
            Some("vocabulary") => "graph",
            Some("lifecycle") => "retiring",
            Some("environments") => "rollout",
            _ => "configuration",
        }
    }

    // The offending line is never quoted, since it may hold a key.
    fn explain<T: DeserializeOwned>(&self, cause: &toml::de::Error) -> Error {
        let start = cause.span().map_or(0, |span| span.start);
        let line = line_at(&self.text.replace("\r\n", "\n"), start);
        let message = cause.message().trim();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let at = |message: String| Error::at(&self.path, line, message);
        match (message.split(" `").next(), quoted.next()) {
            (Some("unknown field"), Some("api_key")) => {
                at("a key does not belong in this file".into())
                    .remedy("put it in an environment variable, and name that with api_key_env")
            }
            (Some("unknown field"), Some(key)) if is_top_level::<T>(key) => {
                at(format!("unknown key `{key}` in this table")).remedy(format!(
                    "move it above the first [table], or use a key of this one ({})",
                    suggest(key, quoted)
                ))
            }
            (Some("unknown field"), Some(key)) => {
                at(format!("unknown key `{key}`")).remedy(suggest(key, quoted))
            }
            (Some("unknown variant"), Some(value)) => {
                at(format!("unknown value `{value}`")).remedy(suggest(value, quoted))
            }
            (Some("missing field"), Some(key)) => at(format!("`{key}` is missing")).remedy(
                format!("add {key} = …; docs/reference/{}.md shows an example", self.page()),
            ),
            _ if message.starts_with("invalid type") || message.starts_with("invalid value") => {
                let expected = message.rsplit_once("expected ").map_or("another value", |it| it.1);
                let expected = match expected {
                    "f64" => "a number, without quotes",
                    "u32" | "u64" | "usize" => "a whole number of 0 or more, without quotes",
                    "a sequence" => "a list, as in [\"a\", \"b\"]",
                    "a string" => "text in quotes",
                    other => other,
                };
                at("this value is of the wrong kind".into()).remedy(format!("write {expected}"))
            }
            _ => at(message.into()).remedy(mend(self.text.lines().nth(line - 1).unwrap_or(""))),
        }
    }
}

/// Whether a file of the type `T` takes `key` outside any table.
fn is_top_level<T: DeserializeOwned>(key: &str) -> bool {
    let probe = toml::Table::from_iter([(key.to_owned(), toml::Value::Boolean(true))]);
    !probe.try_into::<T>().is_err_and(|cause| cause.message().starts_with("unknown field"))
}

/// The remedy for a line that is not TOML.
fn mend(line: &str) -> &'static str {
    let code = line.split('#').next().unwrap_or(line).trim();
    if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| code.starts_with(marker)) {
        "this is a merge-conflict marker: finish the merge"
    } else if line.contains('\r') {
        "lines end in CR alone here: save the file with LF or CRLF line endings"
    } else if code.starts_with("```") {
        "remove the ``` lines, which belong to Markdown"
    } else if code.contains('\u{a0}') {
        "this line holds a no-break space: type its spaces again"
    } else if code.contains(['“', '”', '‘', '’']) {
        "write straight quotes (\"), not curly ones"
    } else if code.contains('\\') {
        "write paths with /, and put other text that holds a backslash in 'single quotes'"
    } else if code.ends_with('%') {
        "write a share as a number: 0.10 for 10%"
    } else {
        "mend the TOML on that line; text goes in quotes"
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// A key that takes one text or a list of them.
#[derive(Clone, Debug, Default, serde::Deserialize, JsonSchema)]
#[serde(from = "Spelled")]
pub struct OneOrMore(pub Vec<String>);

#[derive(serde::Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text in quotes, or a list of such")]
enum Spelled {
    One(String),
    More(Vec<String>),
}

impl From<Spelled> for OneOrMore {
    fn from(spelled: Spelled) -> Self {
        OneOrMore(match spelled {
            Spelled::One(one) => vec![one],
            Spelled::More(more) => more,
        })
    }
}

/// `labels = [1, 2, 3]` and `[true, false]` mean their text.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a label is text in quotes")]
pub enum Label {
    Text(String),
    Whole(i64),
    Truth(bool),
}

impl Label {
    pub fn text(&self) -> String {
        match self {
            Label::Text(text) => text.clone(),
            Label::Whole(number) => number.to_string(),
            Label::Truth(truth) => truth.to_string(),
        }
    }
}
