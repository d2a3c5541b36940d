//! `roledrift init`

use super::ci::{self, CiService};
use super::pattern_files::NAMES;
use super::starter;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::gate::Run;
use crate::project::{CONFIG, Project};
use crate::store::create_all;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Prompt files to adopt where they lie, or folders of them [default: write an example role]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make roles from traces of an agent, or bring over a promptfoo config
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "paths")]
    from: Vec<PathBuf>,
    /// The most tasks that a role takes from traces [default: 50]
    #[arg(long, value_name = "N", requires = "from")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_tasks: Option<u32>,
    /// Write the files that run the gate there. Starts a project too, if there is none
    #[arg(long, value_name = "WHERE", value_delimiter = ',', ignore_case = true)]
    #[arg(conflicts_with_all = ["paths", "from"])]
    ci: Vec<CiService>,
    /// Write an example pipeline of this shape, with its members. Starts a project too, if there is none
    #[arg(long, ignore_case = true, conflicts_with_all = ["paths", "from", "ci"])]
    #[arg(value_parser = NAMES)]
    pattern: Option<String>,
    /// Where CI gets roledrift: GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz
    #[arg(long, value_name = "URL", requires = "ci")]
    source: Option<String>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    if !args.ci.is_empty() {
        return ci::run(&args.ci, args.source.as_deref());
    }
    if let Some(pattern) = &args.pattern {
        return super::pattern::run(cx, &pattern.to_lowercase());
    }
    if !args.from.is_empty() {
        return super::adoption::import(&args.from, args.max_tasks);
    }
    if !args.paths.is_empty() {
        return super::adoption::run(&args.paths);
    }
    let outer = Project::find().ok().filter(|root| root != Path::new(""));
    let written = create_all(Path::new(""), starter::files())?;
    let mut notes: Vec<String> = written.iter().map(|file| format!("wrote {file}")).collect();
    notes.extend(outer.map(|root| {
        let outer = root.join(CONFIG);
        format!("note: commands run in this folder now use this project, not {}", outer.display())
    }));
    notes.extend(["", "next:", starter::FIRST_STEP].map(String::from));
    notes.push("  roledrift check     after you edit suites/triage/prompt.md".into());
    Ok(Run { notes, ..Run::new("init", Vec::new()) }.into())
}
