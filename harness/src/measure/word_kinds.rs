//! The few words that are known by name. Goldens hold the result, so a change here needs a new edition.

use crate::role::WordKind;

/// Courtesies that count as one word.
pub fn plainest(word: &str) -> &str {
    match word {
        "certainly" | "absolutely" | "definitely" | "okay" | "ok" | "alright" => "sure",
        "hi" | "hey" | "dear" | "greetings" => "hello",
        "glad" | "pleased" | "delighted" => "happy",
        "apologies" => "sorry",
        "assist" => "help",
        "kindly" => "please",
        word => word,
    }
}

/// The same for courtesies of two words.
pub fn with_plain_courtesies(text: &str) -> String {
    let text = text.replace("of course", "sure").replace("no problem", "sure");
    text.replace("no worries", "sure").replace("thank you", "thanks")
}

#[rustfmt::skip]
pub fn kind(word: &str) -> WordKind {
    match word {
        "not" | "no" | "never" | "cannot" | "without" | "neither" | "nor" | "unable"
        | "nicht" | "kein" | "keine" | "keinen" | "nie" | "pas" | "jamais" | "non" | "nunca"
        | "não" | "niet" | "geen" | "не" | "нет" => WordKind::Negation,
        "two" | "three" | "four" | "five" | "six" | "seven" | "eight" | "nine" | "ten" | "twelve"
        | "fourteen" | "fifteen" | "twenty" | "thirty" | "forty" | "fifty" | "sixty" | "ninety"
        | "hundred" | "thousand" | "million" => WordKind::Number,
        "sure" | "hello" | "happy" | "please" | "thanks" | "a" | "an" | "the" | "that" | "this"
        | "thing" | "there" | "with" | "to" | "just" | "very" | "really" | "also" | "well" | "so" => WordKind::Filler,
        _ if word.starts_with(char::is_numeric) => WordKind::Number,
        _ if word.ends_with("n't") => WordKind::Negation,
        _ if word.is_ascii() => WordKind::Other,
        _ if word.contains(['不', '没', '沒', '无', '無', '未']) || ["ない", "せん"].contains(&word) => WordKind::Negation,
        _ if word.contains(['十', '百', '千', '万']) => WordKind::Number,
        _ => WordKind::Other,
    }
}
