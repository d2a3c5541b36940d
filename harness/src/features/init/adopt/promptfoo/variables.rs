//! A test's variables, which promptfoo fills from one another.

use super::left_out::LeftOut;
use super::values::plain;
use crate::project::limits;
use crate::role::{CarrierSpec, Definition, Renderer, Task, Variable, variable_name};
use regex::Regex;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("the pattern is valid"));
/// As in promptfoo, so that variables which name each other come to an end.
const PASSES: usize = 5;

pub type Variables = BTreeMap<String, Value>;

/// With each `{{ name }}` of a known variable replaced. `None` past the limit on a text.
pub fn substituted(text: &str, variables: &Variables) -> Option<String> {
    let (mut filled, mut done) = (String::new(), 0);
    for found in PLACEHOLDER.captures_iter(text) {
        let whole = found.get(0)?;
        let Some(value) = variables.get(&variable_name(&found[1])) else { continue };
        filled += &text[done..whole.start()];
        filled += &plain(value);
        done = whole.end();
        if filled.len() as u64 > limits::TEXT_BYTES {
            return None;
        }
    }
    Some(filled + &text[done..])
}

pub fn fill(variables: &mut Variables, left: &mut LeftOut) {
    let is_template = |text: &&str| text.contains("{{") || text.contains("{%");
    let written = variables.clone();
    for (name, value) in variables {
        let Some(text) = value.as_str().filter(is_template) else { continue };
        let mut others = written.clone();
        others.remove(name);
        let rendered = |text: String| render(&text, &others).filter(|it| *it != text);
        let plain = (0..PASSES).try_fold(text.to_owned(), |text, _| substituted(&text, &others));
        let filled = match plain {
            Some(text) if is_template(&&*text) => rendered(text),
            plain => plain,
        };
        match filled {
            Some(filled) => *value = filled.into(),
            None => left.add(format!(
                "the filling of a template inside the variable `{name}`, which stays as written"
            )),
        }
    }
}

fn render(template: &str, variables: &Variables) -> Option<String> {
    let mut definition = Definition { input: Some(template.into()), ..Definition::default() };
    for (name, value) in variables {
        let variable = Variable { default: Some(value.clone()), ..Variable::default() };
        definition.variables.insert(name.clone(), variable);
    }
    let request =
        Renderer::new(&definition).ok()?.request(&Task::default(), &CarrierSpec::default());
    Some(request.ok()?.messages.pop()?.content)
}

/// The names in `text` that a template or an assertion's code may read.
pub fn mentioned(text: &str) -> impl Iterator<Item = String> {
    static READING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\{[{%][^{}]*[%}]\}|vars\W{1,6}\w+"#).expect("the pattern is valid")
    });
    let parts = READING.find_iter(text).map(|it| it.as_str());
    parts.flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_')).map(variable_name)
}
