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
    /// Bring over the prompts, providers and tests of a promptfoo config
    #[arg(long, value_name = "CONFIG", conflicts_with = "paths")]
    from: Option<PathBuf>,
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
    if let Some(config) = &args.from {
        return super::adoption::import(config);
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
