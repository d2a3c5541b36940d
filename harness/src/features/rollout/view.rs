//! What the environments run, and what `promote`, `resolve`, `verify`, `deprecate` and `retire` came to.

use super::deployments::{Deployed, DeployedRole, Promoted, Resolved, Verified};
use super::endings::VersionState;
use crate::gate::{Answer, Block, listed};

const COMMIT: &str = "next: commit environments.toml";

impl Answer for Deployed {
    fn key(&self) -> &'static str {
        "environments"
    }

    fn blocks(&self) -> Vec<Block> {
        let Deployed { names, roles } = self;
        let or_none = |text: Option<String>| text.unwrap_or_else(|| "none".into());
        let row = |it: &DeployedRole| {
            let mut row =
                vec![it.role.clone(), or_none(it.latest.as_ref().map(ToString::to_string))];
            row.extend(
                names.iter().map(|name| or_none(it.runs.get(name).map(ToString::to_string))),
            );
            row.push(if it.differs { "differs" } else { "" }.into());
            row
        };
        let header = ["role", "recorded"].into_iter().chain(names.iter().map(String::as_str));
        let header = header.chain([""]).map(String::from).collect();
        let table = Block::Table { header, rows: roles.iter().map(row).collect() };
        vec![Block::Heading("Environments".into()), table]
    }
}

impl Answer for Promoted {
    fn key(&self) -> &'static str {
        "promoted"
    }

    fn blocks(&self) -> Vec<Block> {
        let Promoted { role, environment, created, before, after } = self;
        let new = if *created { ", a new environment," } else { "" };
        let line = format!("{environment}{new} runs {role} {after}");
        let lines = match before {
            Some(before) if before == after => vec![format!("{line}, as it did")],
            Some(before) => vec![format!("{line} (was {before})"), COMMIT.into()],
            None => vec![line, COMMIT.into()],
        };
        vec![Block::Lines(lines)]
    }
}

impl Answer for Resolved {
    fn key(&self) -> &'static str {
        "resolved"
    }

    /// The version alone, so that a script can hand it to `--pin`.
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Lines(vec![self.version.to_string()])]
    }
}

impl Answer for Verified {
    fn key(&self) -> &'static str {
        "verified"
    }

    fn blocks(&self) -> Vec<Block> {
        let Verified { role, versions, exact, .. } = self;
        let Some((version, earlier)) = versions.split_last() else { return Vec::new() };
        let mut line = format!("the prompt is {role} {version}");
        if !earlier.is_empty() {
            line += &format!(" (and {})", listed(earlier.iter().rev().map(ToString::to_string)));
        }
        if !exact {
            line += ", but for line breaks at its end";
        }
        vec![Block::Lines(vec![line])]
    }
}

impl Answer for VersionState {
    fn key(&self) -> &'static str {
        "lifecycle"
    }

    fn blocks(&self) -> Vec<Block> {
        let VersionState { role, version, ending, wrote, .. } = self;
        let state = ending.as_ref().map_or("live".into(), ToString::to_string);
        let wrote =
            wrote.as_ref().map_or("nothing was written".into(), |file| format!("wrote {file}"));
        vec![Block::Lines(vec![format!("{role} {version}: {state}"), format!("  {wrote}")])]
    }
}
