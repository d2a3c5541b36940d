//! Whether the text after a label adds another, or takes it back.

use crate::measure::label::Labels;
use regex::Regex;
use std::sync::LazyLock;

/// Words that join labels.
const JOINERS: [&str; 12] =
    ["and", "or", "plus", "also", "both", "und", "oder", "et", "ou", "y", "和", "或"];
/// With those, the words of a sentence that does nothing but offer a label.
const FILLERS: [&str; 40] = [
    "actually",
    "alternatively",
    "answer",
    "as",
    "be",
    "but",
    "correct",
    "could",
    "else",
    "er",
    "final",
    "hmm",
    "i",
    "instead",
    "is",
    "it",
    "make",
    "maybe",
    "mean",
    "meant",
    "might",
    "my",
    "no",
    "oh",
    "oops",
    "option",
    "perhaps",
    "possibly",
    "probably",
    "rather",
    "s",
    "should",
    "so",
    "sorry",
    "that",
    "the",
    "think",
    "too",
    "wait",
    "well",
];
/// How far a label may lie from the words that bring it in, in bytes.
const NEAR: usize = 200;
/// The most words of a label that is looked for in prose.
const LONGEST_LABEL: usize = 4;

/// A clause that begins by withdrawing the answer, by correcting it, or perhaps only by adding to it.
static SECOND_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?im)(?:^|[.!?,;:(—–…-])[ *_]*(?:(?:but|no|oh|hmm+|or) )?(?:",
        r"(scratch that|i take that back|that(?:['’]s| is| was) (?:wrong|incorrect|not right) *(?:[.!,]|$))",
        r"|(?:(wait *[,.!:…—-]|(?:on second thoughts?|on reflection|correction|i meant?|make that|oops",
        r"|let me (?:reconsider|correct)|i was wrong|i changed? my mind)\b)|(?:actually|rather|sorry|wait)\b))",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// A word, or the words of a label.
struct Word<'t> {
    text: &'t str,
    /// All that follows it.
    rest: &'t str,
    is_label: bool,
    /// Whether it is another label than the one that was stated.
    is_other: bool,
}

impl Word<'_> {
    fn is_among(&self, words: &[&str]) -> bool {
        words.iter().any(|it| it.eq_ignore_ascii_case(self.text))
    }

    fn ends_clause(&self) -> bool {
        !self.rest.trim_start().starts_with(char::is_alphanumeric)
    }
}

/// The first words of `text`, after the label `stated`.
fn words<'t>(text: &'t str, stated: &str, labels: Labels) -> Vec<Word<'t>> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\w+(?:\.\d+)?[+#]*").expect("the pattern is valid"));
    let spans: Vec<_> = WORD.find_iter(&text[..text.floor_char_boundary(NEAR)]).collect();
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(first) = spans.get(at) {
        let label = (at..spans.len().min(at + LONGEST_LABEL)).rev().find_map(|last| {
            let written = &text[first.start()..spans[last].end()];
            // The article is not the option `A`.
            let is_article = written == "a" && text[first.end()..].starts_with(' ');
            Some((last, labels.find(written).filter(|it| !is_article || *it == "a")?))
        });
        let last = label.map_or(at, |it| it.0);
        words.push(Word {
            text: &text[first.start()..spans[last].end()],
            rest: &text[spans[last].end()..],
            is_label: label.is_some(),
            is_other: label.is_some_and(|it| it.1 != stated),
        });
        at = last + 1;
    }
    words
}

/// Whether `rest`, which follows a comma, is more of a list of labels: `C and D`.
pub(super) fn continues_a_list(stated: &str, rest: &str, labels: Labels) -> bool {
    let words = words(rest, stated, labels);
    let mut words = words.iter().skip_while(|it| it.text == stated || it.is_among(&JOINERS));
    words.next().is_some_and(|first| {
        first.is_other
            && (first.ends_clause() || words.next().is_some_and(|it| it.is_among(&JOINERS)))
    })
}

/// Whether a sentence in the rest of the line does nothing but offer another label: `Or maybe C.`
pub(super) fn offers_another(stated: &str, rest: &str, labels: Labels) -> bool {
    let rest = &rest[..rest.floor_char_boundary(4 * NEAR)];
    let is_end = |c| matches!(c, '!' | '?' | ';' | '(' | '—' | '。');
    rest.split(". ").flat_map(|it| it.split(is_end)).enumerate().any(|(at, sentence)| {
        let words = words(sentence, stated, labels);
        let is_idle = |it: &Word| it.is_label || it.is_among(&JOINERS) || it.is_among(&FILLERS);
        // A label alone after a bracket or a full stop may head a remark, as in `(A) leaks`.
        let is_remark = at > 0 && words.len() == 1 && sentence.contains(')');
        words.iter().any(|it| it.is_other) && words.iter().all(is_idle) && !is_remark
    })
}

/// Whether `rest` is not just the text of the option `stated`: it names another option, or judges this one.
pub(super) fn is_more_than_an_option(stated: &str, rest: &str, labels: Labels) -> bool {
    let words = words(rest, stated, labels);
    let is_judged = words.first().is_some_and(|it| {
        it.is_among(&["is", "isn", "was", "seems", "would", "cannot", "can", "does", "doesn"])
    });
    let is_right =
        words.iter().skip(1).take(2).any(|it| it.is_among(&["correct", "right", "best"]))
            && !words.iter().take(3).any(|it| it.is_among(&["not", "isn"]));
    (is_judged && !is_right)
        || continues_a_list(stated, rest, labels)
        || words.iter().any(|it| it.is_other && it.rest.starts_with([')', ']', '）']))
}

/// Whether `rest` withdraws the label `stated`, or has a second thought that names another.
pub(super) fn takes_back(stated: &str, rest: &str, labels: Labels) -> bool {
    // More than this many is no longer an answer with a remark.
    const MOST: usize = 64;
    SECOND_THOUGHT.captures_iter(rest).enumerate().any(|(count, found)| {
        let after = &rest[found.get(0).map_or(0, |it| it.end())..];
        let is_correction = found.get(2).is_some();
        let is_offered = |it: &Word| {
            it.is_other && (is_correction || it.ends_clause() || it.rest.starts_with(" is "))
        };
        count == MOST
            || found.get(1).is_some()
            || words(after, stated, labels).iter().any(is_offered)
    })
}
