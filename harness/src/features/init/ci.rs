//! `roledrift init --ci`

use super::ci_files::{ACTION, Fitting, GITLAB_JOBS};
use super::gitlab::{CONFIG as GITLAB_CONFIG, Placement, WORKFLOW};
use super::starter;
use crate::command::Ended;
use crate::error::{Error, Exit, Result};
use crate::gate::Run;
use crate::project::{Project, git};
use crate::store::create_all;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum CiService {
    /// An action, and workflows for pull requests, nightly drift and shards
    Github,
    /// Jobs for merge requests and nightly drift
    Gitlab,
    /// A git hook in this clone, which runs `status`
    PreCommit,
}

pub fn run(services: &[CiService], source: Option<&str>) -> Result<Ended> {
    let found = Project::find().ok().filter(|root| !lies_outside_this_repository(root));
    let project = found.map(|root| Project::open(&root)).transpose()?;
    let root = project.as_ref().map_or(Path::new(""), |it| &it.root);
    let place = git::RepositoryPlace::of(root);
    let fitting = Fitting::new(&place.folder, source, project.as_ref())?;
    let from_top = |file: &str| place.top.join(file).display().to_string();
    let placed = |(file, text): (String, String)| (from_top(&file), text);

    let (mut files, mut next) = (Vec::new(), Vec::new());
    if project.is_none() {
        files = starter::files();
        next.push(starter::FIRST_STEP.to_owned());
    }
    let name_the_source = |file: &str| {
        let file = from_top(file);
        source.is_none().then(|| {
            format!("  say where CI gets roledrift, on the line marked `# source` in {file}")
        })
    };
    if services.contains(&CiService::Github) {
        files.extend(fitting.github().into_iter().map(placed));
        next.extend(name_the_source(ACTION));
        next.push("  add each carrier's key as a repository secret".into());
        next.push("  commit these files, and make the job `roledrift` a required check".into());
    }
    if services.contains(&CiService::Gitlab) {
        let Placement { stage, in_merge_requests, is_guess } = Placement::find(&place.top);
        files.extend(fitting.gitlab(&stage, in_merge_requests).into_iter().map(placed));
        let kind = if in_merge_requests { "merge request" } else { "branch" };
        next.extend(is_guess.then(|| {
            format!(
                "  not all of {GITLAB_CONFIG} could be read: see that your tests run in {kind} pipelines \
                 and that there is a stage `{stage}`, or edit {}",
                from_top(GITLAB_JOBS)
            )
        }));
        let entry = format!("- local: {GITLAB_JOBS}");
        match std::fs::read(from_top(GITLAB_CONFIG)) {
            Ok(own) if String::from_utf8_lossy(&own).contains(GITLAB_JOBS) => {}
            Ok(_) => next.push(format!("  add `{entry}` under `include:` in {GITLAB_CONFIG}")),
            Err(_) => {
                files.push((from_top(GITLAB_CONFIG), format!("include:\n  {entry}\n\n{WORKFLOW}")))
            }
        }
        next.extend(name_the_source(GITLAB_JOBS));
        next.push("  add each carrier's key as a masked CI/CD variable".into());
        next.push("  for a note on each merge request, add ROLEDRIFT_GITLAB_TOKEN too".into());
        next.push("  commit these files, and add a nightly pipeline schedule".into());
    }
    let hook = services.contains(&CiService::PreCommit).then(git::pre_commit_hook).transpose()?;
    files.extend(hook.clone().map(|file| (file, fitting.hook())));

    let written = create_all(Path::new(""), files).map_err(|error| match error.exit {
        Exit::BadInput => error.remedy("move it aside, run this again, and carry your edits over"),
        _ => error,
    })?;
    hook.map(|file| make_executable(Path::new(&file))).transpose()?;
    let mut notes: Vec<String> = written.iter().map(|file| format!("wrote {file}")).collect();
    if !next.is_empty() {
        notes.extend(["".into(), "next:".into()].into_iter().chain(next));
    }
    Ok(Run { notes, ..Run::new("init", Vec::new()) }.into())
}

/// `root` is the working folder, or one above it.
fn lies_outside_this_repository(root: &Path) -> bool {
    root.ancestors().skip(1).any(|below| below.join(".git").exists())
}

/// On Windows, git goes by a hook's first line.
fn make_executable(file: &Path) -> Result<()> {
    let permissions = cfg_select! {
        unix => Ok(std::os::unix::fs::PermissionsExt::from_mode(0o755)),
        _ => file.metadata().map(|it| it.permissions()),
    };
    permissions
        .and_then(|it| std::fs::set_permissions(file, it))
        .map_err(|cause| Error::writing(file, cause))
}
