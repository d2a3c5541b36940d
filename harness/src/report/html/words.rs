//! Text for a reader who has never seen the tool: code as code, names in their order, terms explained.

use maud::{Markup, html};

pub const GLOSSARY: &str = "words";

/// Each term, what shows that a page uses it, and its meaning.
const TERMS: [(&str, &str, &str); 15] = [
    (
        "accuracy",
        "accuracy",
        "The share of samples whose outcome is the one that their task expects.",
    ),
    (
        "agreement",
        "agreement",
        "How often a new sample matches an old one of the same task, beside how often two old ones match.",
    ),
    ("baseline", "baseline", "The recorded behavior that each night is compared with."),
    (
        "carrier",
        "carrier",
        "A model with its settings, on which a role runs. A role is a prompt that does one job.",
    ),
    (
        "churn",
        "churn",
        "The share of answers that changed, beyond those that change anyway from one call to the next. It counts flips that cancel out in the totals.",
    ),
    (
        "geometric mean",
        "geometric mean",
        "An average of ratios, in which one huge value counts little. It is lower than the plain mean. Near zero, differences count in place of ratios.",
    ),
    ("golden", "golden", "The recorded behavior of a version, which an edit is compared with."),
    ("margin", "margin", "The size of shift that must not pass."),
    ("outcome", "utcome", "What a reply was read as: its verdict, or why it has none."),
    (
        "points",
        " point",
        "Percentage points: from 50% to 40% is 10 points. The range in brackets is what chance leaves open.",
    ),
    (
        "proven",
        "proven",
        "The task moved by more than chance explains, even among this many tasks. Otherwise p is the chance of such a move in one task alone.",
    ),
    (
        "sample",
        "ample",
        "One reply to one task. A model can answer the same task differently, so several are drawn.",
    ),
    (
        "shift",
        "shift",
        "A change in behavior that is too large to be chance, and large enough to matter.",
    ),
    (
        "steady",
        "steady",
        "How often two samples of one task have the same outcome. An unsteady task has more than one outcome on a side.",
    ),
    (
        "undecided",
        "undecided",
        "There is too little evidence to call behavior the same, or shifted.",
    ),
];

/// The terms that `page` uses.
pub fn glossary(page: &Markup) -> Option<Markup> {
    let used: Vec<_> = TERMS.iter().filter(|(_, sign, _)| page.0.contains(sign)).collect();
    (!used.is_empty()).then(|| {
        html! {
            aside id=(GLOSSARY) tabindex="-1" aria-label="What the words mean" {
                p { b { "What the words mean" } }
                dl.facts { @for (term, _, meaning) in used { dt { (term) } dd { (meaning) } } }
            }
        }
    })
}

/// A message, with what stands in backticks set as code. Backticks that do not pair up stay.
pub fn prose(text: &str) -> Markup {
    let parts: Vec<&str> = text.split('`').collect();
    let is_paired =
        parts.len() % 2 == 1 && parts.iter().skip(1).step_by(2).all(|it| !it.is_empty());
    html! {
        @if is_paired {
            @for (at, part) in parts.iter().enumerate() {
                @if at % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else { (text) }
    }
}

/// A sort key under which `t7` comes before `t43`: runs of digits by their length, then by value.
pub fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run.to_vec());
        }
        let digits: Vec<u8> = run.iter().copied().skip_while(|it| *it == b'0').collect();
        (digits.len(), digits)
    };
    runs.map(key).collect()
}

/// Spells out the characters that would hide or reorder the text around them.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for it in text.replace("\r\n", "\n").chars() {
        match crate::report::text::steers(it) && !matches!(it, '\n' | '\t') {
            true => shown.extend(it.escape_default()),
            false => shown.push(it),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["t43", "T8", "t7b", "t007", "é", "10", "9", "t"];
        names.sort_by_key(|it| natural(it));
        assert_eq!(names, ["9", "10", "t", "t007", "t7b", "T8", "t43", "é"]);
    }

    #[test]
    fn only_backticks_that_pair_up_become_code() {
        assert_eq!(prose("`<a>` rose").0, "<code>&lt;a&gt;</code> rose");
        for text in ["it`s", "```json```", ""] {
            assert_eq!(prose(text).0, text);
        }
    }
}
