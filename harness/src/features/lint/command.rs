//! `roledrift lint`

use super::actor::Actor;
use super::settings::{Levels, Setting, levels, require_rule};
use super::{agents, pipelines, read};
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::gate::{Finding, Level, Run, plural};
use crate::project::{CONFIG, Project, stray_suites};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Projects, or files and folders of agents and commands [default: this project, or else this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Do not report this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Exit 1 on this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let here = Project::find().ok();
    let own = here.as_deref().map(|root| levels(&cx.hooks.open(root)?));
    let mut settings = own.transpose()?.unwrap_or_default();
    let default = [here.unwrap_or(".".into())];
    let (mut found, mut unread) = (Vec::new(), Vec::new());
    let mut strays = Vec::new();
    for path in if args.paths.is_empty() { &default[..] } else { &args.paths } {
        if path.join(CONFIG).is_file() {
            let project = cx.hooks.open(path)?;
            found.extend(read::of_project(&project, &mut unread)?);
            strays.extend(stray_suites::find(path));
            settings.extend(levels(&project)?);
        } else {
            found.extend(read::of_path(path, &mut unread)?);
        }
    }
    for (rules, setting) in [(&args.allow, Setting::Allow), (&args.deny, Setting::Deny)] {
        for rule in rules {
            require_rule(rule)?;
            settings.insert(rule.clone(), setting);
        }
    }
    if found.is_empty() && !unread.is_empty() {
        return Err(unread.remove(0).error);
    } else if found.is_empty() {
        return Err(Error::input("found no role, agent or command, so there is nothing to lint")
            .remedy("name a project, a file, or a folder such as .claude"));
    }
    let mut findings = lint(&found, &unread, &settings);
    findings.extend(strays.iter().map(stray_suites::StraySuite::finding));
    let commands = found.iter().filter(|actor| actor.is_command).count();
    let note = format!(
        "{} in {} and {}",
        plural(findings.len(), "finding"),
        plural(found.len() - commands, "role"),
        plural(commands, "command")
    );
    Ok(Run { findings, notes: vec![note], ..Run::new("lint", Vec::new()) }.into())
}

/// In the order of their places.
fn lint(actors: &[Actor], unread: &[read::Unread], settings: &Levels) -> Vec<Finding> {
    let mut found = agents::findings(actors);
    found.extend(actors.iter().flat_map(pipelines::findings));
    found.extend(unread.iter().map(read::Unread::finding));
    found.retain_mut(|finding| {
        let setting = settings.get(&finding.rule);
        if setting == Some(&Setting::Deny) {
            finding.level = Level::Error;
        }
        setting != Some(&Setting::Allow)
    });
    found.sort_by(|a, b| a.place.cmp(&b.place));
    found.dedup();
    found
}
