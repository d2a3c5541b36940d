//! How names and values are spelled in the files that `init` writes.

pub use crate::project::table::yaml::as_yaml;

pub const TASK_HINT: &str = "# Replace this task with inputs that the role really gets.\n";

/// `name`, or else the first of `name-2`, `name-3` and so on that is free.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
}

/// A system message as Markdown.
pub fn prompt_file(prompt: &str) -> String {
    // Empty front matter keeps a leading rule from being read as some.
    let guard = if prompt.starts_with("---") { "---\n---\n" } else { "" };
    format!("{guard}{prompt}")
}
