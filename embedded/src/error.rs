//! Why there is no reply.

use std::fmt::Display;
use std::path::Path;

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub kind: Fault,
    pub message: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This request will never be answered, though others may be.
    Rejected,
    /// No request will be answered.
    Fatal,
}

impl Error {
    pub(crate) fn new(kind: Fault, message: impl Into<String>) -> Self {
        Error { kind, message: message.into(), remedy: None }
    }

    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Error { remedy: Some(remedy.into()), ..self }
    }
}

pub fn fatal(message: impl Into<String>) -> Error {
    Error::new(Fault::Fatal, message)
}

pub fn fatal_in(file: &Path, cause: impl Display) -> Error {
    fatal(format!("{}: {cause}", file.display()))
}
