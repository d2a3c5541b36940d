//! `golden/<role>/replies.json`: a typical reply to each task of the newest golden, for reports.
//!
//! It is one file for all versions, with a line for each line of a reply, so that a diff shows what a version changed.
//! A text counts only where its terms are those of one of the golden's samples, so a stale file is harmless.

use super::layout;
use crate::measure::prose_of;
use crate::role::{Record, TaskCounts};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct RepliesFile {
    format: u32,
    /// By carrier, then by task.
    replies: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

/// From the project's root.
pub fn file(role: &str) -> String {
    format!("golden/{role}/replies.json")
}

/// `None` where the golden has no text at hand.
pub fn to_text(golden: &Record) -> Option<String> {
    const LEVELS_TO_A_LINE: usize = 4;
    let reply = |task: &TaskCounts| {
        let text = task.tally.parts.prose.typical(|_| true)?;
        Some((task.id.clone(), text.split('\n').map(String::from).collect()))
    };
    let carriers = golden.carriers.iter();
    let replies = carriers.map(|it| (it.name.clone(), it.tasks.iter().filter_map(reply).collect()));
    let file = RepliesFile { format: FORMAT, replies: replies.collect() };
    file.replies.values().any(|it| !it.is_empty()).then(|| layout::to_text(&file, LEVELS_TO_A_LINE))
}

/// Gives `golden` its texts. No decision needs them, so a file that cannot be read counts as none.
pub fn attach(root: &Path, role: &str, golden: &mut Record) {
    let text = std::fs::read_to_string(root.join(file(role))).unwrap_or_default();
    let file = serde_json::from_str::<RepliesFile>(text.trim_start_matches('\u{feff}')).ok();
    let Some(file) = file.filter(|it| it.format == FORMAT) else { return };
    for carrier in &mut golden.carriers {
        let Some(replies) = file.replies.get(&carrier.name) else { continue };
        for task in &mut carrier.tasks {
            let own = &mut task.tally.parts.prose;
            let kept = replies.get(&task.id).and_then(|lines| prose_of(&lines.join("\n")));
            let kept = kept.filter(|it| own.counts.contains_key(&it.terms));
            own.texts.extend(kept.map(|it| (it.terms, it.text)));
        }
    }
}
