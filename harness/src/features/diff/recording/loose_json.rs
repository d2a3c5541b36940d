//! JSON as Python and JavaScript write it, which is more than the standard allows.

use regex::{Captures, Regex};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::sync::LazyLock;

static STRING_OR_NON_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).expect("the pattern is valid")
});
/// An escaped backslash, a surrogate pair, or in the group half of one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\\\|\\u(?i:d[89ab]..)\\u(?i:d[c-f]..)|(\\u(?i:d[89a-f]..))")
        .expect("the pattern is valid")
});

/// With `null` for `NaN` and `Infinity`, and U+FFFD for the half of an emoji that a cut text ends in.
pub fn standard(text: &str) -> Cow<'_, str> {
    STRING_OR_NON_NUMBER.replace_all(text, |found: &Captures| match &found[0] {
        string if string.starts_with('"') => {
            let mend =
                |it: &Captures| if it.get(1).is_some() { r"\ufffd" } else { &it[0] }.to_owned();
            ESCAPE.replace_all(string, mend).into_owned()
        }
        _ => "null".into(),
    })
}

/// The keys of the object that opens `source`, as far as it is valid.
pub fn first_keys(source: impl Read) -> Vec<String> {
    let mut keys = Vec::new();
    // The reader that the keys choose names the mistake.
    let _ = serde_json::Deserializer::from_reader(source).deserialize_map(KeyVisitor(&mut keys));
    keys
}

struct KeyVisitor<'a>(&'a mut Vec<String>);

impl<'de> Visitor<'de> for KeyVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            self.0.push(key);
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_standard_bars_is_changed() {
        let text = r#"[NaN, -Infinity, "NaN \" NaN", "\ud83d\ude00 \ud83d", "\\ud83d"]"#;
        let mended = r#"[null, null, "NaN \" NaN", "\ud83d\ude00 \ufffd", "\\ud83d"]"#;
        assert_eq!(standard(text), mended);
    }
}
