//! Files that are given to the wrong form of `init`, and what to do with each.

use crate::error::{Error, Result};
use crate::gate::quoted;
use crate::project::prompt::PromptFormat;
use crate::project::{limits, text};
use std::io::Read;
use std::path::Path;

const PROGRAMS: &str = "bash c cc cjs cpp cs cts dart ex exs go ipynb java js jsx kt lua mjs mts php \
                        pl ps1 py r rb rs scala sh swift ts tsx zsh";

fn is_program(extension: &str) -> bool {
    PROGRAMS.split_whitespace().any(|it| it == extension)
}

/// Refuses what would be sent as a system message, and is plainly none.
pub fn require_prompt(path: &Path) -> Result<()> {
    let name = path.to_string_lossy();
    if PromptFormat::of(&name) != PromptFormat::Markdown {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = text::open(path)?.take(limits::TEXT_BYTES).read_to_end(&mut start);
    read.map_err(|cause| text::unreadable(path, &cause))?;
    let start = String::from_utf8_lossy(&start);
    let has_key = |key: &str| {
        start.lines().any(|line| line.starts_with(&format!("{key}:")))
            || start.contains(&format!("\"{key}\":"))
    };
    let from = format!("roledrift init --from {}", quoted(&name));
    let (what, remedy) = match text::extension(path).unwrap_or_default().as_str() {
        kind if is_program(kind) || start.starts_with("#!/") => (
            "a program",
            "name the file that holds its prompt, or run it as a `command` carrier; see docs/reference/agents.md".into(),
        ),
        "json" if has_key("evalId") || has_key("eval") => {
            ("another tool's results", "compare two such files with roledrift diff".into())
        }
        "yaml" | "yml" | "json" if has_key("prompts") && ["providers", "targets", "tests"].into_iter().any(has_key) => {
            ("a promptfoo config", format!("run {from}"))
        }
        "json" | "jsonl" | "ndjson" => (
            "data",
            format!("if it holds traces, run {from}; if tasks, name it in a suite's `tasks`; if a prompt, save its text as .md"),
        ),
        "csv" | "tsv" | "xlsx" | "xlsm" | "parquet" | "eval" => {
            ("data", "name tasks in a suite's `tasks`, and compare results with roledrift diff".into())
        }
        _ => return Ok(()),
    };
    Err(Error::in_file(path, format!("is {what}, not a prompt")).remedy(remedy))
}

/// Refuses a prompt file where another tool's config is wanted.
pub fn refuse_prompt(path: &Path) -> Result<()> {
    let name = path.to_string_lossy();
    let is_text = matches!(text::extension(path).as_deref(), Some("md" | "txt"));
    match is_text || PromptFormat::of(&name) != PromptFormat::Markdown {
        true => Err(Error::in_file(path, "is a prompt file, not a promptfoo config")
            .remedy(format!("run roledrift init {}", quoted(&name)))),
        false => Ok(()),
    }
}
