//! The rules as a person reads them: `roledrift --explain RULE`, and the table in the manual.

use crate::error::{Error, Result};
use crate::features;
use crate::gate::Rule;

pub fn entry(id: &str) -> Result<String> {
    // As it is copied from a finding, too: `error[unbumped-shift]`.
    let id = id.split(['[', ']']).nth(1).unwrap_or(id).trim().to_lowercase().replace('_', "-");
    let rule = features::ALL.rules().find(|it| it.id == id);
    let known = features::ALL.rules().map(|it| it.id);
    let Rule { level, page, explanation, remedy, .. } =
        rule.ok_or_else(|| Error::unknown("rule", &id, known))?;
    Ok(format!("{level}[{id}]\n\n{explanation}\n\nRemedy: {remedy}\nSee docs/reference/{page}\n"))
}

/// In Markdown, with links from `docs/reference/`.
pub fn table() -> String {
    let row = |Rule { id, level, page, explanation, remedy }: &Rule| {
        format!("| [`{id}`]({page}) | {level} | {explanation} | {remedy} |\n")
    };
    let rows: String = features::ALL.rules().map(row).collect();
    format!("| Rule | Level | When | Remedy |\n|---|---|---|---|\n{rows}")
}
