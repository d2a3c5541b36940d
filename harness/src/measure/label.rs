//! When two spellings are the same label.

use crate::role::Edition;
use icu_normalizer::ComposingNormalizerBorrowed;

/// A role's labels, and the rules by which a reply is matched to them.
#[derive(Clone, Copy)]
pub(super) struct Labels<'a> {
    pub names: &'a [String],
    pub edition: Edition,
}

impl<'a> Labels<'a> {
    pub fn find(self, text: &str) -> Option<&'a str> {
        match self.edition >= Edition::SECOND {
            true => match_label(text, self.names),
            false => match_spelling(text, self.names),
        }
    }

    pub fn key(self, text: &str) -> String {
        if self.edition >= Edition::SECOND { folded_key(text) } else { label_key(text) }
    }
}

/// The label that `text` spells, in any Unicode form: decomposed, or in full-width letters.
pub fn match_label<'a>(text: &str, labels: &'a [String]) -> Option<&'a str> {
    match_spelling(text, labels).or_else(|| {
        if text.is_ascii() && labels.iter().all(|label| label.is_ascii()) {
            return None;
        }
        let key = folded_key(text);
        only(labels.iter().map(String::as_str).filter(|label| folded_key(label) == key))
    })
}

/// A [`label_key`] that is the same for all forms that Unicode calls compatible.
pub(super) fn folded_key(text: &str) -> String {
    let forms = ComposingNormalizerBorrowed::new_nfkc();
    // A change of case may decompose a letter.
    forms.normalize(&label_key(&forms.normalize(text))).into_owned()
}

/// The label that `text` spells: exactly, or else by [`label_key`], or else as the same number
/// (`1.0` for `1`). A spelling that fits two labels equally fits none.
fn match_spelling<'a>(text: &str, labels: &'a [String]) -> Option<&'a str> {
    let labels = || labels.iter().map(String::as_str);
    if let Some(exact) = labels().find(|label| *label == text.trim()) {
        return Some(exact);
    }
    let key = label_key(text);
    only(labels().filter(|label| label_key(label) == key)).or_else(|| {
        let number = plain_decimal(&key)?;
        only(labels().filter(|label| plain_decimal(label) == Some(number)))
    })
}

/// A label's normal form: in lower case, without invisible characters, and with one space for each
/// run of spaces, hyphens and underscores between words. A sign stays: `-1` is not `1`, nor `A-` `A`.
pub fn label_key(text: &str) -> String {
    let text = text.trim_matches(is_blank);
    let is_separator = |c| is_blank(c) || c == '_' || is_hyphen(c);
    let start = text.len() - text.trim_start_matches(is_separator).len();
    let end = text.trim_end_matches(is_separator).len();
    let mut key = String::with_capacity(text.len());
    for (at, c) in text.char_indices().filter(|&(_, c)| !is_invisible(c)) {
        if (start..end).contains(&at) && is_separator(c) {
            if !key.ends_with(' ') {
                key.push(' ');
            }
        } else if is_hyphen(c) {
            key.push('-');
        } else {
            // Upper case first, so that `ß` meets `SS`, and `ς` meets `Σ`.
            key.extend(c.to_uppercase().flat_map(char::to_lowercase));
        }
    }
    key
}

/// White space, or a character that shows as nothing.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

fn is_hyphen(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2013}' | '\u{2212}')
}

/// A decimal number less its plus sign and a fraction of zeros. `None` for other text.
fn plain_decimal(text: &str) -> Option<&str> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_number = digits(whole.strip_prefix('-').unwrap_or(whole)) && digits(fraction);
    is_number.then(|| match fraction.trim_end_matches('0') {
        "" => whole,
        _ => text.trim_end_matches('0'),
    })
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
