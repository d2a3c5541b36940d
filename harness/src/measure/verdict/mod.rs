//! From a reply to its outcome: a label, or why it gives none.

mod line;
mod outcome;
mod reading;
#[cfg(test)]
mod tests;

pub use outcome::outcome;
pub use reading::{Reading, compile_pattern, compile_schema, substance};
