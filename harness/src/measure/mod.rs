//! From a reply to observations. No I/O, and time linear in the reply's length.

mod form;
mod json;
mod payload;
mod reasoning;
mod verdict;

pub use form::structure;
pub use payload::payload;
pub use verdict::{
    Reading, compile_pattern, compile_schema, label_key, match_label, outcome, substance,
};
