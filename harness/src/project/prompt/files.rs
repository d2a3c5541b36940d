//! The files that one prompt is read from, and the limits on them.

use super::PromptFormat;
use crate::error::{Error, Result};
use crate::project::{Staged, limits, paths};
use crate::role::SourceFile;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct PromptFiles<'a> {
    root: &'a Path,
    staged: &'a Staged,
    sources: Vec<SourceFile>,
    texts: HashMap<String, Rc<str>>,
    /// The file being read, after those that include it.
    open: Vec<String>,
    /// A file counts each time that it is included, which bounds time as well as size.
    bytes: u64,
}

impl<'a> PromptFiles<'a> {
    pub fn new(root: &'a Path, staged: &'a Staged) -> Self {
        PromptFiles {
            root,
            staged,
            sources: Vec::new(),
            texts: HashMap::new(),
            open: Vec::new(),
            bytes: 0,
        }
    }

    /// The text of `file`, with LF line endings. It is the current file until [`Files::leave`].
    pub fn enter(&mut self, file: &str) -> Result<Rc<str>> {
        if let Some(start) = self.open.iter().position(|open| open == file) {
            let cycle = format!("include cycle: {} → {file}", self.open[start..].join(" → "));
            return Err(Error::in_file(&self.path(), cycle).remedy("remove one of the includes"));
        }
        if self.open.len() > limits::DEPTH {
            let message = format!("includes nest more than {} deep", limits::DEPTH);
            return Err(Error::in_file(&self.path(), message).remedy("flatten them"));
        }
        let text = match self.texts.get(file) {
            Some(text) => text.clone(),
            None => self.load(file)?,
        };
        self.open.push(file.into());
        self.bytes += text.len() as u64;
        if self.bytes > limits::TEXT_BYTES {
            return Err(Error::in_file(&self.path(), "takes the prompt past the limit of 4 MiB")
                .remedy("shorten the prompt; a file counts each time that it is included"));
        }
        Ok(text)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    fn load(&mut self, file: &str) -> Result<Rc<str>> {
        let path = self.root.join(file);
        if !self.open.is_empty() && !path.exists() && !self.staged.has(file) {
            return Err(Error::in_file(
                &self.path(),
                format!("needs {file}, which does not exist"),
            )
            .remedy("add that file, or correct its name"));
        }
        let source = self.staged.read(self.root, file)?;
        let text = source.content();
        let has_structure =
            text.starts_with("---\r") || PromptFormat::of(file) != PromptFormat::Markdown;
        if has_structure && text.contains('\r') && !text.contains('\n') {
            return Err(Error::in_file(&path, "ends its lines with CR alone")
                .remedy("save it with LF or CRLF line endings"));
        }
        let shared: Rc<str> = text.as_str().into();
        self.texts.insert(file.into(), shared.clone());
        self.sources.push(source);
        Ok(shared)
    }

    /// The current file, for messages.
    pub fn path(&self) -> PathBuf {
        self.root.join(self.open.last().map_or("", String::as_str))
    }

    /// The path from the root of what the current file calls `written`.
    pub fn beside_current(&self, written: &str) -> String {
        beside(self.open.last(), written)
    }

    /// The path from the root of what the prompt's own file would call `written`.
    pub fn beside_prompt(&self, written: &str) -> String {
        beside(self.open.first(), written)
    }

    pub fn exists(&self, file: &str) -> bool {
        self.texts.contains_key(file) || self.staged.has(file) || self.root.join(file).is_file()
    }

    pub fn into_sources(self) -> Vec<SourceFile> {
        self.sources
    }
}

fn beside(file: Option<&String>, written: &str) -> String {
    let folder = file.and_then(|file| file.rsplit_once('/')).map_or("", |(folder, _)| folder);
    let path = paths::from_root(folder, written);
    if folder.starts_with('/') && !path.starts_with('/') { format!("/{path}") } else { path }
}
