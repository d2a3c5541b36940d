//! Prose. `wording` compares it with no model, by the `distance` between replies and by single `terms`. `meaning` is the distance by embeddings.
//!
//! The two tests see different changes. A reply on another subject moves no one word much, and an added promise moves the distance hardly at all.

mod distance;
mod marks;
mod meaning;
mod measure;
mod shifts;
mod sides;
mod substance;
mod tail;
mod terms;
mod test;
mod word_space;

use super::comparison::Pair;
use crate::role::Settings;
pub use marks::ProseMarks;
pub use meaning::has_meaning;
pub use test::ProseTest;

pub type ProseTests<'a> = Vec<Box<dyn ProseTest + 'a>>;

/// Those that are gated, and that some deal of the samples could move.
pub fn prose_tests<'a>(pairs: &[Pair<'a>], settings: &'a Settings) -> ProseTests<'a> {
    let mut tests = ProseTests::new();
    if let Some(wording) = measure::Wording::of(pairs, settings) {
        tests.push(Box::new(wording));
    }
    if let Some(meaning) = meaning::Meaning::of(pairs, settings) {
        tests.push(Box::new(meaning));
    }
    tests
}
