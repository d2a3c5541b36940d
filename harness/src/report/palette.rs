//! The outcomes' colors in a page.

use crate::role::{REFUSED, TRUNCATED, UNREADABLE};
use std::collections::{BTreeMap, BTreeSet};

/// The class that paints each outcome, the same wherever a card shows it.
pub struct Palette(BTreeMap<String, &'static str>);

impl Palette {
    pub fn of(mut names: BTreeSet<String>) -> Self {
        const PAINTS: [&str; 8] = ["o0", "o1", "o2", "o3", "o4", "o5", "o6", "o7"];
        names.retain(|name| ![UNREADABLE, REFUSED, TRUNCATED].contains(&name.as_str()));
        Palette(names.into_iter().zip(PAINTS.into_iter().cycle()).collect())
    }

    pub fn paint(&self, outcome: &str) -> &'static str {
        self.0.get(outcome).copied().unwrap_or("no-verdict")
    }
}
