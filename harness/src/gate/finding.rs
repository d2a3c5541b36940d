//! What a rule found, and what to type next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One thing that roledrift reports. `roledrift --explain ID` and the manual print these fields.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// A public interface.
    pub id: &'static str,
    /// That of its findings, unless `explanation` names another.
    pub level: Level,
    /// The page of the manual that says more, from `docs/reference/`.
    pub page: &'static str,
    pub explanation: &'static str,
    pub remedy: &'static str,
}

/// Declares each rule as a constant, and `RULES` as the list of them.
macro_rules! rules {
    ($($name:ident = $id:literal, $level:ident, $page:literal, $explanation:literal, $remedy:literal;)*) => {
        $(pub const $name: $crate::gate::Rule = $crate::gate::Rule {
            id: $id,
            level: $crate::gate::Level::$level,
            page: $page,
            explanation: $explanation,
            remedy: $remedy,
        };)*
        pub const RULES: &[$crate::gate::Rule] = &[$($name),*];
    };
}
pub(crate) use rules as declare_rules;

impl Rule {
    pub fn finding(self, message: impl Into<String>) -> Finding {
        self.finding_at(self.level, message)
    }

    pub fn finding_at(self, level: Level, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id.into(),
            level,
            message: message.into(),
            next: Vec::new(),
            place: None,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Notice,
    Warning,
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The id of its rule.
    pub rule: String,
    pub level: Level,
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<Advice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

/// A line of a file, whose path is from the working folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

/// One way on from a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    /// When to take it, as in "intended?".
    pub when: String,
    /// A command, or an edit to make.
    pub action: String,
    pub effect: String,
}

impl Finding {
    pub fn is(&self, rule: Rule) -> bool {
        self.rule == rule.id
    }

    pub fn next(
        mut self,
        when: &str,
        action: impl Into<String>,
        effect: impl Into<String>,
    ) -> Self {
        self.next.push(Advice { when: when.into(), action: action.into(), effect: effect.into() });
        self
    }
}

/// "1 task", "2 tasks".
pub fn plural<N: fmt::Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first names of a list, with an ellipsis where there are more.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const MOST: usize = 10;
    let mut names: Vec<String> =
        names.into_iter().take(MOST + 1).map(|name| name.as_ref().to_owned()).collect();
    if names.len() > MOST {
        names[MOST] = "…".into();
    }
    names.join(", ")
}

/// `roledrift VERB ROLE`, as it is typed into a shell.
pub fn command(verb: &str, role: &str) -> String {
    format!("roledrift {verb} {}", quoted(role))
}

/// Text as one word to a shell.
pub fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or(text.into()).into()
}

impl Advice {
    /// The `roledrift` command that it advises, if it advises one.
    pub fn subcommand(&self) -> Option<&str> {
        subcommand(&self.action)
    }
}

/// The verb of a line that [`command`] made.
pub fn subcommand(line: &str) -> Option<&str> {
    line.strip_prefix("roledrift ")?.split(' ').next()
}
