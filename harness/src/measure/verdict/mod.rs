//! From a reply to its outcome: a label, or why it gives none.

mod doubt;
mod line;
mod notation;
mod outcome;
mod reading;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_editions;

pub use outcome::outcome;
pub use reading::{Reading, compile_pattern, compile_schema, substance};
