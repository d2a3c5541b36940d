//! From a reply to observations. No I/O, and time linear in the reply's length.

mod arguments;
mod fields;
mod form;
mod formats;
mod json;
mod kinds;
mod label;
mod layout;
mod length;
mod list;
mod numeric_fields;
mod payload;
mod pieces;
mod prose;
mod reasoning;
mod schema;
mod structure;
mod tools;
mod values;
mod verdict;
mod word_kinds;
mod words;
mod work;

pub use formats::in_one_format;
pub use kinds::Measure;
pub use label::{label_key, match_label};
pub use list::{MEASURES, set_members};
pub use payload::payload;
pub use pieces::embedding_request;
pub use structure::structure;
pub use verdict::{Reading, compile_pattern, compile_schema, outcome, substance};
pub use words::{prose_of, spellings, word_ids};
