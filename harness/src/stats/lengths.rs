//! Which unit the lengths of replies are compared in.

use super::Pair;
use crate::role::{ANSWERED, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Settings, Tally};

/// Each unit, with the typical length from which that of a labelled reply is gated.
pub const LONG: [(&str, f64); 2] = [(OUTPUT_TOKENS, 50.0), (OUTPUT_CHARACTERS, 200.0)];

fn lengths<'a>(tally: &'a Tally, unit: &str) -> &'a [f64] {
    tally.numbers.get(unit).map_or(&[], Vec::as_slice)
}

/// A golden may have kept a zero for each reply of a carrier that counted nothing.
fn has_only_zero_tokens(pairs: &[Pair]) -> bool {
    pairs.iter().flat_map(|it| lengths(it.before, OUTPUT_TOKENS)).all(|&tokens| tokens == 0.0)
}

/// Tokens, unless a tenth more of the replies can be compared in characters. `None` where none can be in either.
pub fn unit(pairs: &[Pair]) -> Option<&'static str> {
    let comparable = |unit| -> usize {
        let sides = pairs.iter().map(|it| [it.before, it.after].map(|it| lengths(it, unit).len()));
        sides.filter(|it| !it.contains(&0)).map(|[before, after]| before.min(after)).sum()
    };
    let tokens = if has_only_zero_tokens(pairs) { 0 } else { comparable(OUTPUT_TOKENS) };
    match comparable(OUTPUT_CHARACTERS) {
        characters if 10 * characters > 11 * tokens => Some(OUTPUT_CHARACTERS),
        _ => (tokens > 0).then_some(OUTPUT_TOKENS),
    }
}

/// Whether the sides share no unit, though length is to be gated: the role has no labels, or its replies are long.
pub fn are_incomparable(pairs: &[Pair], settings: &Settings) -> bool {
    let has_length = |tally: &Tally| LONG.iter().any(|(unit, _)| !lengths(tally, unit).is_empty());
    // Counts from before characters were kept are judged as they were then.
    let is_new = |tally: &Tally| !lengths(tally, OUTPUT_CHARACTERS).is_empty();
    let measured = || {
        pairs.iter().filter(|it| {
            has_length(it.before) && has_length(it.after) && (is_new(it.before) || is_new(it.after))
        })
    };
    let is_long = |tally: &Tally| {
        let median = |unit| lengths(tally, unit).get(lengths(tally, unit).len() / 2);
        LONG.iter().any(|(unit, long)| median(unit).is_some_and(|it| it >= long))
    };
    let matters = |pair: &&Pair| {
        [pair.before, pair.after]
            .into_iter()
            .any(|it| it.outcomes.contains_key(ANSWERED) || is_long(it))
    };
    !settings.ignores(OUTPUT_TOKENS)
        && 2 * measured().filter(matters).count() > measured().count()
        && unit(pairs).is_none()
}
