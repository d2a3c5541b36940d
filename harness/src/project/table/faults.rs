//! What any format of table can be refused for.

use crate::error::{Error, Reason};
use crate::project::limits;
use std::path::Path;

pub fn too_long(file: &Path, line: usize) -> Error {
    let limit = limits::in_words(limits::TEXT_BYTES);
    Error::at(file, line, format!("this row is larger than the limit of {limit}"))
        .remedy("shorten it, or close a quote that was left open")
}

pub fn too_deep(file: &Path, line: usize) -> Error {
    Error::at(file, line, format!("nested more than {} deep", limits::DEPTH))
        .remedy("flatten the value, or write it as text")
        .because(Reason::PastLimit)
}

/// Whether `text` is what Git LFS leaves in place of a file that it has not fetched.
pub fn is_lfs_pointer(text: &str) -> bool {
    text.starts_with("version https://git-lfs.github.com/spec/") && text.contains("\noid ")
}

pub fn lfs_pointer(file: &Path) -> Error {
    Error::in_file(file, "is a Git LFS pointer, and not the file itself")
        .remedy("run git lfs pull; in GitHub Actions, check out with lfs: true")
}
