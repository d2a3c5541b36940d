//! A role's files as they were written, so that a version can be restored byte for byte.

use super::is_default;
use super::lines;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MARK: char = '\u{feff}';

/// A file as it was written, front matter and all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceFile {
    /// From the project's root, with `/` between folders.
    pub path: String,
    /// With its byte order mark, if it had one, and with line endings that are mixed.
    #[serde(with = "lines")]
    pub text: String,
    /// Whether each LF of `text` was CRLF.
    #[serde(default, skip_serializing_if = "is_default")]
    pub crlf: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    #[default]
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16le")]
    Utf16Le,
    #[serde(rename = "utf-16be")]
    Utf16Be,
}

/// How the suite spelled the role, beside the prompt's own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Written {
    /// The suite's TOML, less all that is not the role's: its version, tasks, carrier, scorer and settings.
    #[serde(with = "lines")]
    pub keys: String,
    /// The files of a schema, of tools, and of steps' skills.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<SourceFile>,
    /// Where each entry of a catalog was read, by its name. The files are not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub entries: BTreeMap<String, EntryPlace>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntryPlace {
    /// From the project's root.
    pub file: String,
    /// The line on which its description begins.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 => text.into(),
            Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

impl SourceFile {
    /// `written` is the decoded file, with its mark and line endings.
    pub fn new(path: &str, written: String, encoding: Encoding) -> SourceFile {
        let plain = written.replace("\r\n", "\n");
        let crlf = plain.len() < written.len() && plain.replace('\n', "\r\n") == written;
        SourceFile { path: path.into(), text: if crlf { plain } else { written }, crlf, encoding }
    }

    /// What a reader sees, however the file was saved: no mark, and LF line endings.
    pub fn content(&self) -> String {
        let text = self.text.strip_prefix(MARK).unwrap_or(&self.text);
        if self.crlf { text.into() } else { text.replace("\r\n", "\n") }
    }

    /// Other content, saved as this file is.
    pub fn with_content(&self, content: &str) -> SourceFile {
        let mark = self.text.chars().take(1).filter(|it| *it == MARK);
        SourceFile { text: mark.chain(content.chars()).collect(), ..self.clone() }
    }

    /// `text` with this file's line endings.
    pub fn with_endings(&self, text: &str) -> String {
        if self.crlf { text.replace('\n', "\r\n") } else { text.into() }
    }
}
