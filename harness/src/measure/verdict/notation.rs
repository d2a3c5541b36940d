//! Ways to write an answer that the second edition reads: LaTeX, elements, scores and sentences.

use crate::measure::label::{Labels, label_key};
use regex::Regex;
use std::sync::LazyLock;

pub(super) const BOX: &str = "\\boxed{";
/// No value is longer, which keeps each search short.
const NEAR: usize = 400;

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"(?i)\A(?:\$(.+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|[（【『《［](.+)[）】』》］]",
        r"|\\(?:boxed|fbox|text|textbf|textit|texttt|mathrm|mathbf)\{(.+)\}",
        r"|<(?:b|i|em|strong|code)>(.+)</(?:b|i|em|strong|code)>|(?:option|choice) (.+))\z",
    ))
});
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?i)\A([\d.]+)[*_]*(?: ?[/／] ?| (?:out )?of )([\d.]+)(?: stars| points)?\z")
});
/// A bound on the name would copy Unicode's `\w` that many times, and slow the start of every run.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"<(/?)([\w-]+)(?: +[\w-]+="[^"<>\n]*")* *>"#));
/// What may come before a box on its line, so that `not \boxed{B}` is no answer.
static BEFORE_BOX: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?i)(?:\A|[:：=.]|\b(?:is|so|thus|therefore|hence|option|choice))[\s,*$\\(\[]*\z")
});
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"(?im)(?:^|[.!] )[ *#]*(?:(?:so|thus|therefore|hence|the|my|our|final|correct|best|overall),? )*",
        r"(\w+(?: \w+)?)[*]*(?: is[*]*:?| [=–—-]) ",
    ))
});

fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(NEAR)]
}

/// The text less one layer of notation. A score counts only out of the highest label.
pub(super) fn unwrapped<'t>(text: &'t str, labels: Labels) -> Option<&'t str> {
    if let Some(wrapped) = WRAPPED.captures(text) {
        return wrapped.iter().skip(1).flatten().next().map(|it| it.as_str());
    }
    let (_, [score, scale]) = SCORE.captures(text)?.extract();
    let highest = labels.names.iter().filter_map(|it| it.parse().ok()).reduce(f64::max)?;
    (labels.find(scale)?.parse() == Ok(highest)).then_some(score)
}

/// The content of each `\boxed{…}`, and the text after it. It is empty where the box states no answer.
pub(super) fn boxes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(BOX).map(move |(at, _)| {
        let (before, rest) =
            (&text[text.ceil_char_boundary(at.saturating_sub(40))..at], &text[at + BOX.len()..]);
        let mut depth = 1;
        let end = near(rest).bytes().position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        });
        let is_stated = BEFORE_BOX.is_match(before.rsplit('\n').next().unwrap_or(before));
        end.filter(|_| is_stated).map_or(("", ""), |end| (&rest[..end], &rest[end + 1..]))
    })
}

/// What follows each "The answer is": to the end of its line, and to the end of the text.
pub(super) fn sentences<'t>(
    text: &'t str,
    marker: &str,
    labels: Labels,
) -> impl Iterator<Item = (&'t str, &'t str)> {
    let marker = labels.key(marker);
    let stated = SENTENCE.captures_iter(text).filter(|it| labels.key(&it[1]) == marker);
    let rests: Vec<&str> = stated.filter_map(|it| Some(&text[it.get(0)?.end()..])).collect();
    rests.into_iter().map(|rest| (near(rest).lines().next().unwrap_or_default(), rest))
}

pub(super) struct Element<'t> {
    /// Empty where its line has another that disagrees.
    pub content: &'t str,
    pub rest: &'t str,
    /// Whether it stands inside a sentence, where it may be an example.
    pub is_aside: bool,
}

/// The last `<name>…</name>`. A stop sequence may have taken the closing tag.
pub(super) fn element<'t>(text: &'t str, name: &str, truncated: bool) -> Option<Element<'t>> {
    if !text.contains('<') {
        return None;
    }
    let (mut open, mut last, mut last_end) = (None, None::<Element>, 0);
    for tag in TAG.captures_iter(text).filter(|it| label_key(&it[2]) == name) {
        let span = tag.get(0)?.range();
        if tag[1].is_empty() {
            open = Some(span.clone()).filter(|_| !text[..span.start].ends_with('`'));
        } else if let Some(open) = open.take() {
            let (before, rest) =
                (text[..open.start].trim_end_matches([' ', '\t']), &text[span.end..]);
            let after = near(rest).trim_start_matches([' ', '\t', '\r', '.']);
            let starts_line = before.is_empty() || before.ends_with(['\n', '>']);
            let is_aside = !(starts_line || after.is_empty() || after.starts_with(['\n', '<']));
            let mut content = text[open.end..span.start].trim();
            let is_apart = text[last_end..open.start].contains('\n');
            if !is_apart && last.as_ref().is_some_and(|it| it.content != content) {
                content = "";
            }
            if !is_aside || !is_apart || last.as_ref().is_none_or(|it| it.is_aside) {
                (last, last_end) = (Some(Element { content, rest, is_aside }), span.end);
            }
        }
    }
    let unclosed = open.filter(|it| !truncated && !text[it.end..].trim().contains(['\n', ' ']));
    unclosed.map(|it| Element { content: &text[it.end..], rest: "", is_aside: false }).or(last)
}
