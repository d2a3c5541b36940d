//! The one error type, and the exit codes of every command.

use std::fmt;
use std::path::Path;

/// How a command ended. The numbers are a public interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    RuleBroken = 1,
    BadInput = 2,
    Undecided = 3,
    Unfinished = 4,
}

impl Exit {
    /// The code that stands for both: 2 wins over 1, 1 over 4, 4 over 3.
    pub fn worst(self, other: Exit) -> Exit {
        let rank = |exit| match exit {
            Exit::Passed => 0,
            Exit::Undecided => 1,
            Exit::Unfinished => 2,
            Exit::RuleBroken => 3,
            Exit::BadInput => 4,
        };
        if rank(other) > rank(self) { other } else { self }
    }
}

/// Why a command could not give an answer, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub remedy: Option<String>,
    pub reason: Reason,
}

/// What kind of error it is, where a caller acts on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The run stopped early, and its samples are kept for the next one.
    Resumable,
    /// A call was needed, and a dry run makes none.
    DryRun,
    ScorerFailed,
    /// Input is past a stated limit.
    PastLimit,
    /// The template of the user's message is not valid.
    InputTemplate,
    Other,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Bad usage, configuration or input: exit 2.
    pub fn input(message: impl Into<String>) -> Self {
        Error { exit: Exit::BadInput, message: message.into(), remedy: None, reason: Reason::Other }
    }

    /// A mistake at a line of one of the user's files: exit 2.
    pub fn at(file: &Path, line: usize, message: impl fmt::Display) -> Self {
        Error::input(format!("{}:{line}: {message}", file.display()))
    }

    /// A mistake in one of the user's files as a whole: exit 2.
    pub fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Error::input(format!("{}: {message}", file.display()))
    }

    /// The work could not be finished (carrier down, no key, budget spent): exit 4.
    pub fn unfinished(message: impl Into<String>) -> Self {
        Error {
            exit: Exit::Unfinished,
            message: message.into(),
            remedy: None,
            reason: Reason::Other,
        }
    }

    /// A file of ours could not be written: exit 4.
    pub fn writing(file: &Path, cause: impl fmt::Display) -> Self {
        Error::unfinished(format!("cannot write {}: {cause}", file.display()))
    }

    /// A name that is not among `known`: exit 2, with the nearest one or else the list.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Error::input(format!("unknown {kind} `{name}`")).remedy(suggest(name, known))
    }

    pub fn because(self, reason: Reason) -> Self {
        Error { reason, ..self }
    }

    /// Says that a rerun pays only for the rest. `when` ends the sentence.
    pub fn resumable(self, when: &str) -> Self {
        self.remedy(format!("what was paid for is kept: run it again {when}"))
            .because(Reason::Resumable)
    }

    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }
}

/// Advice for a mistyped `name`: the nearest of `known` if one is near, and the list.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    if known.is_empty() {
        return "there are none yet".into();
    }
    let more = if known.len() > LISTED { ", …" } else { "" };
    let list = format!("known: {}{more}", known[..known.len().min(LISTED)].join(", "));
    let name = name.to_lowercase();
    let likeness = |candidate: &&str| strsim::jaro_winkler(&name, &candidate.to_lowercase());
    match known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(&nearest) >= 0.8 => format!("did you mean `{nearest}`? ({list})"),
        _ => list,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.remedy {
            Some(remedy) => write!(f, "\n  {remedy}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
