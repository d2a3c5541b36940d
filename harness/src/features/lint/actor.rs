//! What is linted: a role, a pipeline or a command, with the places in its files.

use crate::gate::{Finding, Place, Rule};
use crate::role::{CarrierRecord, Pipeline};
use std::collections::BTreeMap;

/// A file that is linted.
#[derive(Clone, Default)]
pub struct Text {
    pub file: String,
    pub text: String,
}

impl Text {
    /// The first line that begins with `key`, or else the file's first.
    pub fn place_of(&self, key: &str) -> Place {
        let at = self.text.lines().position(|line| line.trim_start().starts_with(key));
        Place { file: self.file.clone(), line: at.unwrap_or(0) + 1 }
    }
}

/// A role, a pipeline, or a command that a person starts.
#[derive(Default)]
pub struct Actor {
    /// What it may be called. The first is shown.
    pub names: Vec<String>,
    /// A command or a skill runs at the top, where starting roles is its job.
    pub is_command: bool,
    pub prompts: Vec<Text>,
    pub suite: Option<Text>,
    pub tools: Vec<String>,
    pub labels: Vec<String>,
    pub pipeline: Option<Pipeline>,
    /// The first carrier record of a pipeline's golden, if that has the same steps.
    pub golden: Option<CarrierRecord>,
    /// For each step whose carrier declares it, how many tokens that can read.
    pub contexts: BTreeMap<String, u64>,
}

impl Actor {
    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// Where `key` is set: in the suite, or else in the prompt's front matter.
    pub fn place_of(&self, key: &str) -> Place {
        let files = || self.suite.iter().chain(&self.prompts);
        let has_key = |it: &&Text| it.text.lines().any(|line| line.trim_start().starts_with(key));
        files().find(has_key).or(files().next()).cloned().unwrap_or_default().place_of(key)
    }
}

pub fn warning(rule: Rule, place: Place, message: String, cost: &str, instead: &str) -> Finding {
    let finding = rule.finding(format!("{}:{}: {message}", place.file, place.line));
    Finding { place: Some(place), ..finding }.next("cost:", cost, "").next("instead:", instead, "")
}
