//! Placeholders that name a task's column, in a syntax that nothing fills.

use crate::error::Error;
use crate::role::{Definition, Task, variable_name};
use regex::Regex;
use std::sync::LazyLock;

/// As Python, shells, JavaScript, Ruby, Go, Semantic Kernel and people write them.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"[$#]?\{{1,3} *[$.]?(\w+(?:[ -]\w+)*)(?:[.\[!|][^{}\n]{0,40}|:[^{}\s]{1,10})? *\}{1,3}",
        r"|\$([^\W\d]\w*)|%\((\w+)\)[sdrf]|%(\w+)%|<%= *(\w+) *%>|<< *(\w+) *>>|\[\[ *(\w+) *\]\]",
        r"|\[([A-Z_]{3,})\]|\b__([A-Z_]+)__\b",
    ))
    .expect("the pattern is valid")
});
/// What a template fills, and what it marks as literal.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\}|\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}")
        .expect("the pattern is valid")
});

pub struct Unfilled {
    /// Its message and remedy.
    pub error: Error,
    /// Whether it is in an `input` that fills nothing, so that no task reaches the model.
    pub is_all: bool,
}

/// The first such placeholder of the `input` template, and of the prompt.
pub fn unfilled(definition: &Definition, tasks: &[Task]) -> Vec<Unfilled> {
    let texts = [
        definition.input.as_deref().map(|input| ("`input`", input, true)),
        Some(("the prompt", &definition.prompt, definition.template)),
    ];
    let columns: std::collections::BTreeSet<&String> =
        tasks.iter().flat_map(|task| task.variables.keys()).collect();
    let first = |(place, text, is_template): (&str, &str, bool)| {
        // Most prompts have nothing like one, and then the patterns need not be compiled.
        text.find(['{', '$', '%', '<', '[', '_'])?;
        let literal = if is_template { TAG.replace_all(text, "\n") } else { text.into() };
        let (written, column) = PLACEHOLDER.captures_iter(&literal).find_map(|found| {
            let column = variable_name(found.iter().skip(1).flatten().next()?.as_str());
            columns.contains(&column).then(|| (found[0].to_owned(), column))
        })?;
        let message =
            format!("{place} has `{written}`, which names the column `{column}` and is not filled");
        let remedy = match is_template {
            true => format!(
                "write {{{{ {column} }}}}, or wrap literal text in {{% raw %}}…{{% endraw %}}"
            ),
            false => format!("write {{{{ {column} }}}}, and set template = true in the suite"),
        };
        let is_all = literal == text && !definition.template && is_template;
        Some(Unfilled { error: Error::input(message).remedy(remedy), is_all })
    };
    texts.into_iter().flatten().filter_map(first).collect()
}
