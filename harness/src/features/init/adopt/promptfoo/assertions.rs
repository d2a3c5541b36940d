//! The assertions that name a test's right answer. Code in them is matched as text, and never run.

use super::left_out::LeftOut;
use super::values::{items, plain};
use super::variables::{self, Variables};
use crate::features::init::adopt::labels::{AssertedAnswer, is_label};
use crate::measure::label_key;
use crate::project::columns::excerpt;
use crate::role::variable_name;
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

/// The reply or a field of it, perhaps trimmed or in one case, in JavaScript or Python.
const SUBJECT: &str = concat!(
    r#"(?:(?:JSON\.parse|json\.loads)\(output(?:\.(?:trim|strip)\(\))?\)|output)"#,
    r#"(?<field>(?:\??\.\w+|\[['"]\w+['"]\])*?)"#,
    r"(?:\??\.(?:trim|strip|toLowerCase|toUpperCase|lower|upper)\(\))*"
);
/// A text, a number, a boolean or a variable.
const ANSWER: &str = concat!(
    r#"(?:['"`](?<text>[^'"`\\]+)['"`]|(?<bare>-?\d+|[Tt]rue|[Ff]alse)"#,
    r#"|context(?:\.vars|\[['"]vars['"]\])(?:\.|\[['"])(?<variable>\w+)(?:['"]\])?"#,
    r"(?:\.(?:trim|strip|toLowerCase|toUpperCase|lower|upper)\(\))*)"
);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static TRANSFORM: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^(?:return +)?{SUBJECT};?$")));
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let compare = r"(?: *===? *|(?<part>\.(?:includes|startsWith|startswith)\())";
    pattern(&format!(r"^(?:return +)?{SUBJECT}{compare}{ANSWER}\)?;?$"))
});
static WORD_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<start>\^)?(?:\\s\*|\\b)?(?<text>[\w /-]+)(?:\\s\*|\\b)?(?<end>\$)?$")
});
static TYPED_CELL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s)^(?:([a-z][a-z0-9-]*)(?:\([\d.]+\))?:(.*)|((?:not-)?(?:is|contains)-[a-z-]+))$")
});

/// A test's right answer, and the type of the assertion that gave it.
pub struct Assertion {
    pub answer: AssertedAnswer,
    pub kind: String,
}

/// An `__expected` cell, which is `type: value` or else a value to equal.
pub fn in_cell(cell: &str) -> Value {
    let Some(found) = TYPED_CELL.captures(cell.trim()) else {
        return json!({"type": "equals", "value": cell});
    };
    let [kind, value, bare] = [1, 2, 3].map(|group| found.get(group).map(|it| it.as_str()));
    json!({"type": kind.or(bare), "value": value})
}

/// The assertions that must all pass, with each `$ref` into `config` followed.
pub fn listed<'a>(written: &'a Value, config: &'a Value) -> Vec<&'a Value> {
    let followed = |it: &'a Value| {
        it["$ref"].as_str().and_then(|to| config.pointer(to.strip_prefix('#')?)).unwrap_or(it)
    };
    let members = |it: &'a Value| match it["type"] == "assert-set" && it["threshold"].is_null() {
        true => items(&it["assert"]),
        false => std::slice::from_ref(it),
    };
    items(written).iter().map(followed).flat_map(members).map(followed).collect()
}

/// The first assertion that names the whole answer, or else the one word that the reply must hold.
/// `transform` is the test's own, which comes before them all.
pub fn expected(
    assertions: &[Value],
    transform: &Value,
    variables: &Variables,
    left: &mut LeftOut,
) -> Option<Assertion> {
    let outer = transform.as_str().and_then(field_of).flatten();
    let answers: Vec<_> = assertions.iter().map(|it| answer(it, variables)).collect();
    let found = || answers.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
    let is_only = |(_, one): &(usize, &AssertedAnswer)| {
        found().all(|(_, other)| label_key(&other.label) == label_key(&one.label))
    };
    let chosen = found().find(|it| it.1.is_whole).or(found().next().filter(is_only));
    let kind = |at: usize| excerpt(assertions[at]["type"].as_str().unwrap_or("$ref"));
    for at in (0..assertions.len()).filter(|at| chosen.is_none_or(|it| it.0 != *at)) {
        left.add(format!("assertion `{}`", kind(at)));
    }
    let (at, answer) = chosen?;
    let answer = AssertedAnswer { field: joined(outer, answer.field.clone()), ..answer.clone() };
    Some(Assertion { answer, kind: kind(at) })
}

fn answer(assertion: &Value, variables: &Variables) -> Option<AssertedAnswer> {
    let outer = match assertion["transform"].as_str() {
        Some(transform) => field_of(transform)?,
        None => None,
    };
    let text = |value: &Value| {
        let is_one = !value.is_array() && !value.is_object();
        is_one.then(|| variables::substituted(&plain(value), variables))?
    };
    let value = &assertion["value"];
    let (label, field, is_whole) = match (assertion["type"].as_str()?, items(value)) {
        ("equals", [Value::Object(fields)]) if fields.len() == 1 && value.is_object() => {
            let (field, value) = fields.iter().next()?;
            (text(value)?, Some(field.clone()), true)
        }
        ("equals", _) => (text(value)?, None, true),
        (
            "contains" | "icontains" | "starts-with" | "contains-any" | "icontains-any"
            | "contains-all" | "icontains-all",
            [only],
        ) => (text(only)?, None, false),
        ("regex", _) => {
            let written = text(value)?;
            let found = WORD_PATTERN.captures(written.trim())?;
            let is_whole = found.name("start").and(found.name("end")).is_some();
            (found["text"].into(), None, is_whole)
        }
        ("javascript" | "python" | "fn" | "eval", _) => {
            let code = text(value)?;
            let found = COMPARISON.captures(code.trim())?;
            let label = match found.name("variable") {
                Some(name) => plain(variables.get(&variable_name(name.as_str()))?),
                None => found.name("text").or(found.name("bare"))?.as_str().into(),
            };
            (label, path(&found["field"])?, found.name("part").is_none())
        }
        _ => return None,
    };
    let label = label.trim().to_owned();
    is_label(&label).then(|| AssertedAnswer { label, field: joined(outer, field), is_whole })
}

/// The field that a transform picks, if any. `None` where it does more than that.
fn field_of(transform: &str) -> Option<Option<String>> {
    path(&TRANSFORM.captures(transform.trim())?["field"])
}

/// `.a['b']` as `a.b`. `None` for a length, which is no field.
fn path(written: &str) -> Option<Option<String>> {
    let steps = written.split(['.', '?', '[', ']', '\'', '"']).filter(|it| !it.is_empty());
    let steps: Vec<&str> = steps.collect();
    (steps.last() != Some(&"length")).then(|| (!steps.is_empty()).then(|| steps.join(".")))
}

fn joined(outer: Option<String>, inner: Option<String>) -> Option<String> {
    outer.into_iter().chain(inner).reduce(|outer, inner| format!("{outer}.{inner}"))
}
