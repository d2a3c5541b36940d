//! The files that a task names in `input_file`: a text, and any images and PDFs.

use crate::error::{Error, Result};
use crate::project::table::{self, Cell, Row};
use crate::project::{limits, text};
use crate::role::{Attachment, Task};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Reads an image or a PDF once, however many tasks ask about it.
#[derive(Default)]
pub struct InputFiles {
    attachments: HashMap<PathBuf, Attachment>,
}

impl InputFiles {
    pub fn add_to(&mut self, task: &mut Task, row: &Row) -> Result<()> {
        let place = |cause: Error| Error {
            remedy: cause.remedy,
            ..row.error(format!("`input_file`: {}", cause.message))
        };
        let mut has_text = false;
        for path in named(row) {
            if table::is_attachment(&path) {
                task.attachments.push(self.attachment(path).map_err(place)?);
                // Such a task needs no words of its own.
                task.variables.entry("input".into()).or_default();
            } else if row.filled("input").is_some() {
                return Err(row.error("both `input` and `input_file` are set").remedy("keep one"));
            } else if std::mem::replace(&mut has_text, true) {
                return Err(row.error("`input_file` names two text files").remedy("keep one"));
            } else {
                let input = text::read(&path, limits::TEXT_BYTES).map_err(place)?;
                task.typed.remove("input");
                task.variables.insert("input".into(), input.replace("\r\n", "\n"));
            }
        }
        Ok(())
    }

    fn attachment(&mut self, path: PathBuf) -> Result<Attachment> {
        if let Some(known) = self.attachments.get(&path) {
            return Ok(known.clone());
        }
        let unreadable = |cause| text::unreadable(&path, &cause);
        if path.metadata().map_err(unreadable)?.len() > limits::ATTACHMENT_BYTES {
            let limit = limits::in_words(limits::ATTACHMENT_BYTES);
            return Err(Error::in_file(&path, format!("larger than the limit of {limit}"))
                .remedy("scale the image down, or keep the pages that matter"));
        }
        let bytes = std::fs::read(&path).map_err(unreadable)?;
        let Some(attachment) = Attachment::new(&bytes) else {
            return Err(match std::str::from_utf8(&bytes).is_ok_and(table::is_lfs_pointer) {
                true => table::lfs_pointer(&path),
                false => Error::in_file(&path, "it holds no PNG, JPEG, GIF, WebP or PDF")
                    .remedy("save it again in one of those formats"),
            });
        };
        self.attachments.insert(path, attachment.clone());
        Ok(attachment)
    }
}

pub fn named(row: &Row) -> Vec<PathBuf> {
    let names: Vec<String> = match row.filled("input_file") {
        None => Vec::new(),
        Some(Cell::List(names)) => names.iter().map(|it| it.text().to_string()).collect(),
        Some(cell) => {
            // A cell of a table has no lists. One file's name may hold a comma too.
            let text = cell.text();
            let names = text.split([',', ';', '\n']).map(str::trim).filter(|it| !it.is_empty());
            match names.clone().all(|it| table::is_attachment(Path::new(it))) {
                true => names.map(String::from).collect(),
                false => vec![text.to_string()],
            }
        }
    };
    let folder = row.file.parent().unwrap_or(Path::new(""));
    // A path typed on Windows must work in CI too.
    names.iter().map(|it| folder.join(it.trim().replace('\\', "/"))).collect()
}
