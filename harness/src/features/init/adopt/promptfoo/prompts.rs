//! promptfoo's prompts: a text is the user's message, and a list of messages is a conversation.

use super::left_out::LeftOut;
use super::values::{files, is_elsewhere, items, shown};
use crate::error::{Error, Result};
use crate::project::prompt::turns::{self, Turn};
use crate::project::table::yaml;
use crate::project::{limits, text};
use crate::role::Definition;
use regex::Regex;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A message that is one variable, quoted by a filter.
static DUMPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(content"?:\s*)\{\{\s*([\w.]+)\s*\|\s*dump\s*\}\}"#)
        .expect("the pattern is valid")
});

const TEXT_FILES: [&str; 7] = ["txt", "md", "j2", "json", "jsonl", "yaml", "yml"];

pub struct ImportedPrompt {
    pub name: String,
    pub definition: Definition,
    /// Where it was written, unless in the config itself.
    pub file: Option<PathBuf>,
}

pub fn read(listed: &Value, folder: &Path, left: &mut LeftOut) -> Result<Vec<ImportedPrompt>> {
    let mut entries: Vec<(&str, Option<&str>)> = Vec::new();
    match listed {
        Value::Object(labels) => {
            entries.extend(labels.iter().map(|(it, label)| (&**it, label.as_str())))
        }
        _ => {
            for entry in items(listed) {
                left.keys(entry, &["raw", "id", "label"], "a prompt");
                match [entry, &entry["raw"], &entry["id"]].into_iter().find_map(Value::as_str) {
                    Some(written) => entries.push((written, entry["label"].as_str())),
                    None => left.add("prompts that are neither a text nor a file"),
                }
            }
        }
    }
    let mut prompts = Vec::new();
    for (written, label) in entries {
        let is_word = !written.contains(char::is_whitespace) && !written.contains("{{");
        let is_reference =
            is_word || written.starts_with("file://") || written.starts_with("exec:");
        if is_reference && is_elsewhere(written) {
            left.add(format!("prompt `{}`: it is a program, or is kept elsewhere", shown(written)));
            continue;
        }
        let is_file = written.starts_with("file://")
            || (is_word && (is_text_file(Path::new(written)) || written.contains(['*', '/'])));
        let mut texts = Vec::new();
        if is_file {
            for file in files(written, folder)? {
                match is_text_file(&file) {
                    true => {
                        texts.extend(in_file(&file)?.into_iter().map(|it| (it, Some(file.clone()))))
                    }
                    false => left
                        .add(format!("prompt `{}`: its kind of file is not read", file.display())),
                }
            }
        } else {
            texts.push((written.to_owned(), None));
        }
        for (text, file) in texts {
            let stem = file.as_deref().and_then(Path::file_stem).and_then(|stem| stem.to_str());
            let name: String = label.or(stem).unwrap_or("prompt").chars().take(60).collect();
            let name = name.replace(['/', '\\'], "-");
            match definition(&text, file.as_deref(), &name) {
                Ok(definition) => prompts.push(ImportedPrompt { name, definition, file }),
                Err(error) => left.add(format!("prompt {}", error.message)),
            }
        }
    }
    Ok(prompts)
}

fn is_text_file(path: &Path) -> bool {
    text::extension(path).is_some_and(|extension| TEXT_FILES.contains(&&*extension))
}

/// A `.txt` holds several prompts between `---` lines, and a `.jsonl` one a line.
fn in_file(file: &Path) -> Result<Vec<String>> {
    let text = text::read(file, limits::TEXT_BYTES)?.replace("\r\n", "\n");
    let lines: Vec<&str> = text.lines().collect();
    let parts: Vec<String> = match text::extension(file).as_deref() {
        Some("txt") => lines.split(|line| line.trim() == "---").map(|it| it.join("\n")).collect(),
        Some("jsonl") => lines.into_iter().map(String::from).collect(),
        _ => return Ok(vec![text]),
    };
    Ok(parts.iter().map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect())
}

/// A text, or a list of one part that is a text.
fn content(written: &Value) -> Option<&str> {
    match items(written) {
        [part] => part.as_str().or(part["text"].as_str()),
        _ => None,
    }
}

fn definition(text: &str, file: Option<&Path>, name: &str) -> Result<Definition> {
    let place = file.unwrap_or(Path::new(name));
    let unfit = |why: &str| Error::in_file(place, why);
    if text.len() as u64 > limits::TEXT_BYTES {
        return Err(unfit(&format!(
            "larger than the limit of {}",
            limits::in_words(limits::TEXT_BYTES)
        )));
    }
    let turn = |speaker: &str, text: &str| Turn {
        is_template: ["{{", "{%", "{#"].iter().any(|tag| text.contains(tag)),
        text: text.into(),
        ..Turn::by(speaker)
    };
    let start = text.trim_start();
    let is_chat = file.is_some_and(super::values::is_data)
        || start.starts_with("- role:")
        || start
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start().starts_with('{') && rest.contains("\"role\""));
    if !is_chat {
        return turns::definition(vec![turn("user", text)], place);
    }
    let text = DUMPED.replace_all(text, r#"$1"{{ $2 }}""#);
    let Ok(Value::Array(messages)) = yaml::parse(&text, place) else {
        return Err(unfit("it is not a list of messages before its template is filled"));
    };
    let message = |it: &Value| match (it["role"].as_str(), content(&it["content"])) {
        (Some(speaker), Some(content)) if !content.starts_with("file://") => {
            Ok(turn(speaker, content))
        }
        _ => Err(unfit("a message is not plain text")),
    };
    let definition =
        turns::definition(messages.iter().map(message).collect::<Result<_>>()?, place)?;
    match definition.input {
        Some(_) => Ok(definition),
        None => Err(unfit("it does not end with a user's message")),
    }
}
