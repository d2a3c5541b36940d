//! Prose, compared with no model: by the `distance` between replies, and by single `terms`.
//!
//! The two see different changes. A reply on another subject moves no one word much, and an added promise moves the distance hardly at all.

mod distance;
mod marks;
mod measure;
mod shifts;
mod sides;
mod tail;
mod terms;

pub use marks::WordingMarks;
pub use measure::Wording;
