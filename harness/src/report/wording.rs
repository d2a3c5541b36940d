//! The typical replies that show a shift in wording or meaning.

use crate::gate::RoleResult;
use crate::role::{MEANING, WORDING};
use crate::stats::{PartShift, TaskShift};
use std::collections::BTreeSet;

pub const NOT_KEPT: &str = "(its text is not kept: see keep_replies)";

/// Each task once, those that moved most first.
pub fn examples(result: &RoleResult) -> Vec<(&PartShift, &TaskShift)> {
    const MOST: usize = 8;
    let measures = result.evidence.iter().flat_map(|it| &it.measures);
    let parts =
        measures.filter(|it| [WORDING, MEANING].contains(&&*it.name)).flat_map(|it| &it.parts);
    let tasks = parts.flat_map(|part| part.tasks.iter().map(move |task| (part, task)));
    let mut seen = BTreeSet::new();
    tasks.filter(|(_, it)| !it.after.is_empty() && seen.insert(&it.task)).take(MOST).collect()
}

/// A line's worth of `text`, about `term` where it has that.
pub fn line(text: &str, term: Option<&str>) -> String {
    const WORDS_BEFORE: usize = 8;
    const MOST_CHARACTERS: usize = 110;
    let words = Vec::from_iter(text.split_whitespace());
    let is_term = |word: &&str| {
        let bare = word.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase();
        term.is_some_and(|term| term.split(' ').next() == Some(&bare))
    };
    let start = words.iter().position(is_term).unwrap_or(0).saturating_sub(WORDS_BEFORE);
    let rest = words[start..].join(" ");
    let shown: String = rest.chars().take(MOST_CHARACTERS).collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", dots(start > 0), dots(shown.len() < rest.len()))
}
