//! The assertions that name a test's right answer, and the labels that they add up to.

use super::LeftOut;
use super::tests_file::Test;
use crate::measure::label_key;
use crate::project::columns::excerpt;
use regex::Regex;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// More answers than this are not a set of labels.
const MOST_LABELS: usize = 30;

static FIELD_EQUALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^JSON\.parse\(output\)\.([\w.]+) *===? *['"]([^'"\\]+)['"];?$"#)
        .expect("the pattern is valid")
});
static TYPED_CELL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?s)^(?:([a-z][a-z0-9-]*)(?:\([\d.]+\))?:(.*)|((?:not-)?(?:is|contains)-[a-z-]+))$",
    )
    .expect("the pattern is valid")
});

#[derive(Clone)]
pub struct AssertedAnswer {
    pub label: String,
    field: Option<String>,
}

/// An `__expected` cell, which is `type: value` or else a value to equal.
pub fn in_cell(cell: &str) -> Value {
    let Some(found) = TYPED_CELL.captures(cell.trim()) else {
        return json!({"type": "equals", "value": cell});
    };
    let [kind, value, bare] = [1, 2, 3].map(|group| found.get(group).map(|it| it.as_str()));
    json!({"type": kind.or(bare), "value": value})
}

/// The first of `assertions` that names one answer. `variable` fills a value such as `{{answer}}`.
pub fn expected<'a>(
    assertions: impl Iterator<Item = &'a Value>,
    variable: impl Fn(&str) -> Option<String>,
    left: &mut LeftOut,
) -> Option<AssertedAnswer> {
    let mut first = None;
    for assertion in assertions {
        let kind = assertion["type"].as_str().unwrap_or("$ref");
        let value = assertion["value"].as_str().unwrap_or_default().trim();
        let named = value.strip_prefix("{{").and_then(|it| variable(it.strip_suffix("}}")?.trim()));
        let found = match kind {
            _ if first.is_some() || assertion.get("transform").is_some() => None,
            "equals" => Some(AssertedAnswer { label: named.unwrap_or(value.into()), field: None }),
            "javascript" => FIELD_EQUALS
                .captures(value)
                .map(|it| AssertedAnswer { label: it[2].into(), field: Some(it[1].into()) }),
            _ => None,
        };
        match found.filter(|found| is_label(&found.label)) {
            None => left.add(format!("assertion `{}`", excerpt(kind))),
            found => first = found,
        }
    }
    first
}

fn is_label(text: &str) -> bool {
    (1..=40).contains(&text.len())
        && text.starts_with(char::is_alphanumeric)
        && text.split(' ').count() <= 3
        && text.chars().all(|it| it.is_alphanumeric() || " _-".contains(it))
}

pub struct Verdict {
    pub labels: Vec<String>,
    pub field: Option<String>,
}

impl Verdict {
    /// Where the tests expect a few answers over and over, the role is a classifier.
    pub fn of(tests: &[Test], left: &mut LeftOut) -> Option<Verdict> {
        let expected: Vec<&AssertedAnswer> =
            tests.iter().filter_map(|it| it.expected.as_ref()).collect();
        let field = &expected.first()?.field;
        let labels: BTreeMap<_, _> =
            expected.iter().rev().map(|it| (label_key(&it.label), it.label.clone())).collect();
        let are_labels = (2..=MOST_LABELS).contains(&labels.len())
            && labels.len() < expected.len()
            && 2 * expected.len() >= tests.len()
            && expected.iter().all(|it| it.field == *field);
        if !are_labels {
            left.add("the answers that tests expect, which do not look like a set of labels");
        }
        are_labels.then(|| Verdict { labels: labels.into_values().collect(), field: field.clone() })
    }
}
