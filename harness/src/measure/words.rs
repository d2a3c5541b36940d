//! Text to words and phrases. Goldens hold the result, so a change here needs a new edition.

use super::word_kinds::{kind, plainest, with_plain_courtesies};
use crate::role::{Prose, TermId, TermSet};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;
use unicode_segmentation::UnicodeSegmentation;

/// What differs from run to run and says nothing: an ISO date, a time read off a clock, a UUID, a long run of digits.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let date = "[0-9]{4}-[0-9]{2}-[0-9]{2}t?";
    let time = "[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?z?";
    // Opening hours fall on a quarter of an hour, and a clock seldom does.
    let minutes = "[0-9]{1,2}:([03][1-9]|[14][0-46-9]|[25][0-9])";
    let id = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]{9,}";
    Regex::new(&[date, time, minutes, id].join("|")).expect("a pattern")
});

/// Whether it begins in a script that is written without spaces: Thai, Lao, Burmese, Khmer, Japanese or Chinese.
fn is_unspaced(word: &str) -> bool {
    word.starts_with(|first| {
        matches!(first, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
            | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
    })
}

/// Calls `visit` with each word in lower case, by Unicode's word boundaries. Where those give
/// single characters, each two in a row are a word, as in a search index.
fn each_word(text: &str, mut visit: impl FnMut(&str)) {
    let nfkc = icu_normalizer::ComposingNormalizerBorrowed::new_nfkc();
    let text = if text.is_ascii() { Cow::Borrowed(text) } else { nfkc.normalize(text) };
    let text = text.to_lowercase().replace('’', "'");
    let text = with_plain_courtesies(&text);
    let text = VOLATILE.replace_all(&text, " ");
    let mut words = text.unicode_word_indices().peekable();
    let mut paired_to = 0;
    while let Some((at, word)) = words.next() {
        let end = at + word.len();
        match words.peek() {
            Some(&(next_at, next)) if next_at == end && is_unspaced(word) && is_unspaced(next) => {
                paired_to = end + next.len();
                visit(&text[at..paired_to]);
            }
            _ if end <= paired_to => {}
            _ => visit(plainest(word)),
        }
    }
}

pub fn word_ids(text: &str) -> Vec<TermId> {
    let mut ids = Vec::new();
    each_word(text, |word| ids.push(TermId::word(word, kind(word))));
    ids
}

/// `None` where it has no word.
pub fn prose_of(text: &str) -> Option<Prose> {
    let mut terms = word_ids(text);
    let phrases = Vec::from_iter(terms.windows(2).map(|two| TermId::phrase(two[0], two[1])));
    terms.extend(phrases);
    (!terms.is_empty()).then(|| Prose { terms: TermSet::of(terms), text: text.into() })
}

/// Each term of `text` that is `wanted`, with its spelling.
pub fn spellings(text: &str, wanted: impl Fn(TermId) -> bool) -> Vec<(TermId, String)> {
    let (mut found, mut last) = (Vec::new(), None::<(TermId, String)>);
    each_word(text, |word| {
        let id = TermId::word(word, kind(word));
        found.extend(wanted(id).then(|| (id, word.to_owned())));
        if let Some((first, spelled)) = last.replace((id, word.into())) {
            let phrase = TermId::phrase(first, id);
            found.extend(wanted(phrase).then(|| (phrase, format!("{spelled} {word}"))));
        }
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let mut all = Vec::new();
        each_word(text, |word| all.push(word.to_owned()));
        all.join("|")
    }

    #[test]
    fn splits_any_script_and_keeps_small_words() {
        assert_eq!(words("We can’t: it's NOT in 30 days."), "we|can't|it's|not|in|30|days");
        assert_eq!(words("全额退款。好 ３０天"), "全额|额退|退款|好|30|天");
        assert_eq!(words("Cafe\u{301}"), words("café"));
        assert_eq!(words("Of course! Glad to assist."), words("Sure, happy to help"));
        assert_eq!(words("at 2031-01-02T09:00:41Z, ref 1924992041"), "at|ref");
        assert_eq!(words("2031-01-02 at 14:07, open till 17:30"), "at|open|till|17|30");
    }

    #[test]
    fn terms_are_stored_as_they_always_were() {
        let terms = prose_of("foobar").unwrap().terms;
        // FNV-1a's published hash of "foobar" is bf9cf968.
        assert_eq!(terms.all()[0].index(), 0xbf9c ^ 0xf968);
        assert_eq!(serde_json::to_string(&terms).unwrap(), "\"9I0B\"");
        let terms = prose_of("We can also give you a full refund").unwrap().terms;
        assert_eq!(serde_json::from_value::<TermSet>(serde_json::json!(terms)).unwrap(), terms);
        for damaged in ["!", "////////", "//9/"] {
            assert!(serde_json::from_value::<TermSet>(damaged.into()).is_err(), "{damaged}");
        }
    }
}
