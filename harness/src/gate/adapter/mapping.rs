//! How the replies of a role's other majors map to those of its canonical one, as it is written.

use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mappings {
    pub canonical: u64,
    pub of_major: BTreeMap<u64, Mapping>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    /// To the canonical contract.
    pub forth: Rules,
    /// What the way back needs beside undoing `forth`. `None` where there is no way back.
    pub back: Option<Rules>,
    /// The labels that are meant to become one that their own contract also has.
    pub folded: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// A path in the source, and its path in the target.
    pub moves: Vec<(String, String)>,
    /// Paths in the source.
    pub drops: Vec<String>,
    /// A path in the target, and its value where a reply has none.
    pub defaults: Vec<(String, Value)>,
    pub relabel: BTreeMap<String, String>,
}
