//! Verdicts in prose: a `Verdict: …` line, or a label that stands alone.

use super::notation;
use crate::measure::label::{Labels, is_blank};
use crate::role::Edition;

/// Words that may precede a marker at the start of a sentence, as in "Final verdict:".
const LEAD_WORDS: [&str; 8] = ["final", "my", "our", "overall", "the", "revised", "updated", "so"];
/// What may part a label from its explanation.
const BREAKS: [&str; 14] =
    [". ", "! ", ", ", "; ", ": ", " - ", " – ", "—", " (", "** ", "` ", " because ", "。", "，"];
/// How many bytes a label or marker may gain from the Markdown and the words round it.
const SLACK: usize = 120;
/// How many characters of Markdown and punctuation may wrap a label.
const MOST_PEELED: usize = 16;

/// What follows the last marker of each kind.
#[derive(Default)]
pub(super) struct Markers<'t> {
    /// One that begins a line or a sentence.
    pub leading: Option<&'t str>,
    /// One inside a sentence, as in "a clean patch gets verdict: approve".
    pub mid_sentence: Option<&'t str>,
}

/// Finds `marker`, which is a [`Labels::key`], before a colon or as a heading.
pub(super) fn markers<'t>(prose: &'t str, marker: &str, labels: Labels) -> Markers<'t> {
    let mut found = Markers::default();
    let mut end = prose.len();
    for clause in prose.split_inclusive([':', '：', '\n']).rev() {
        let rest = &prose[end..];
        end -= clause.len();
        if clause.len() <= marker.len() {
            continue;
        }
        let words = match clause.strip_suffix([':', '：']) {
            Some(words) => words,
            None if clause.starts_with(['#', '*']) => clause,
            None => continue,
        };
        let words = words.trim_end_matches(|c| is_blank(c) || is_emphasis(c));
        let near = words.ceil_char_boundary(words.len().saturating_sub(marker.len() + SLACK));
        let key = labels.key(&words[near..]);
        let Some(lead) = key.strip_suffix(marker) else { continue };
        if lead.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let sentence = lead.rsplit(['.', '!', '?', '。']).next().unwrap_or(lead);
        let mut words = sentence.split(|c: char| !c.is_alphabetic());
        let follows_colon = sentence.len() == lead.len() && prose[..end].ends_with([':', '：']);
        if !follows_colon && words.all(|word| word.is_empty() || LEAD_WORDS.contains(&word)) {
            found.leading = Some(rest);
            break;
        }
        found.mid_sentence.get_or_insert(rest);
    }
    found
}

/// The first line that holds more than Markdown.
pub(super) fn first_line(text: &str) -> Option<&str> {
    lines(text).next()
}

/// The label that `text` is, once Markdown, quotes and a full stop are peeled off. Each layer is
/// tried in turn, since a label may itself end in such a character.
pub(super) fn whole_label<'a>(text: &str, labels: Labels<'a>) -> Option<&'a str> {
    let mut text = text.trim_matches(is_blank);
    if text.len() > longest(labels) {
        return None;
    }
    for _ in 0..=MOST_PEELED {
        if let Some(label) = labels.find(text) {
            return Some(label);
        }
        if labels.edition >= Edition::SECOND
            && let Some(inner) = notation::unwrapped(text, labels)
        {
            text = inner.trim_matches(is_blank);
            continue;
        }
        // A dash is a bullet only before a space, and otherwise a sign.
        let peeled = (text.strip_prefix("- "))
            .or_else(|| text.strip_prefix(|c| is_wrapping(c) || matches!(c, '#' | '>' | '•')))
            .or_else(|| text.strip_suffix(|c| is_wrapping(c) || ".!,;。！".contains(c)))
            .or_else(|| text.strip_prefix(is_pictogram))
            .or_else(|| text.strip_suffix(is_pictogram))?;
        text = peeled.trim_matches(is_blank);
    }
    None
}

/// The label that begins a line, where the rest is its explanation and not a second label.
pub(super) fn leading_label<'a>(line: &str, labels: Labels<'a>) -> Option<&'a str> {
    whole_label(line, labels).or_else(|| {
        let (label, rest) = split_label(line, labels)?;
        let rest = rest.trim_start_matches(|c| is_blank(c) || matches!(c, '/' | '|' | '('));
        let rest = ["or ", "and "].iter().find_map(|word| rest.strip_prefix(word)).unwrap_or(rest);
        let second = whole_label(rest, labels).or_else(|| Some(split_label(rest, labels)?.0));
        second.is_none_or(|second| second == label).then_some(label)
    })
}

/// The label of an option that is quoted with its text, as in `(B) the second valve`, and that text.
pub(super) fn option<'a, 't>(line: &'t str, labels: Labels<'a>) -> Option<(&'a str, &'t str)> {
    let near = &line[..line.floor_char_boundary(longest(labels))];
    near.match_indices([')', ']', '）', '】', '、', '．']).find_map(|(at, mark)| {
        let rest = &line[at + mark.len()..];
        let is_parted = !mark.is_ascii() || rest.trim_start_matches(is_emphasis).starts_with(' ');
        let is_fraction = mark == "．" && rest.starts_with(char::is_numeric);
        let label = whole_label(&line[..at], labels).filter(|_| is_parted && !is_fraction)?;
        Some((label, rest))
    })
}

/// The label that stands alone on the first or last line, unless another has a line too.
pub(super) fn lone_label<'a>(text: &str, labels: Labels<'a>) -> Option<&'a str> {
    let label = whole_label(lines(text).next()?, labels)
        .or_else(|| whole_label(lines(text).next_back()?, labels))?;
    lines(text).all(|line| whole_label(line, labels).is_none_or(|it| it == label)).then_some(label)
}

/// The longest label that ends at a break, and what follows the break.
pub(super) fn split_label<'a, 't>(line: &'t str, labels: Labels<'a>) -> Option<(&'a str, &'t str)> {
    let near = &line[..line.floor_char_boundary(longest(labels))];
    near.char_indices().rev().find_map(|(at, _)| {
        let rest = BREAKS.iter().find_map(|mark| line[at..].strip_prefix(mark))?;
        Some((whole_label(&line[..at], labels)?, rest))
    })
}

fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let opens_fence = |line: &str| line.starts_with("```") && !line.ends_with('`');
    let is_markup = |line: &str| line.chars().all(|c| is_blank(c) || is_emphasis(c));
    text.lines().map(str::trim).filter(move |line| !is_markup(line) && !opens_fence(line))
}

fn longest(labels: Labels) -> usize {
    2 * labels.names.iter().map(String::len).max().unwrap_or(0) + SLACK
}

fn is_emphasis(c: char) -> bool {
    matches!(c, '*' | '_' | '`')
}

fn is_wrapping(c: char) -> bool {
    is_emphasis(c) || "\"'“”‘’«»「」[]()".contains(c)
}

fn is_pictogram(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}
