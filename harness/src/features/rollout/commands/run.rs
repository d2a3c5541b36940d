//! `roledrift run`

use super::choice::{VersionChoice, in_use, task_id};
use crate::command::spending::Spending;
use crate::command::{Context, Tee, note};
use crate::error::{Error, Reason, Result};
use crate::features::rollout::in_order::InOrder;
use crate::features::rollout::routing::Deployment;
use crate::features::rollout::serve::{AtCheckpoints, Job, Service};
use crate::features::rollout::{artifacts_file, releases};
use crate::gate::{listed, plural, quoted};
use crate::project::{Project, limits, tasks, text, versions};
use crate::report::expected_bill;
use crate::role::{Artifact, Release, Task};
use crate::store::Waiting;
use semver::Version;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

const GO_ON: &str =
    "keep the artifacts, and run it again with --resume FILE to pay only for the rest";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: VersionChoice,
    /// One task's text, or - to read it from stdin [default: tasks as JSONL on stdin]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
    /// A template variable of that one task
    #[arg(long = "var", value_name = "NAME=TEXT", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// That one task's id [default: made from its content]
    #[arg(long, value_name = "ID", value_parser = task_id, allow_hyphen_values = true)]
    task: Option<String>,
    /// Read the tasks from a file, in any format that a suite takes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["input", "variables", "task"])]
    tasks: Option<PathBuf>,
    /// Artifacts of an earlier run. What they hold is not done again
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Go on from this checkpoint's hand-offs, as the --resume file now has them
    #[arg(long, value_name = "STEP", requires = "resume")]
    approve: Vec<String>,
    /// Run the role as it stands, stamped as in 1.2.0+draft
    #[arg(long, conflicts_with_all = ["environment", "pin"])]
    draft: bool,
    /// Give each reply under the contract of this major, through the role's adapters
    #[arg(long = "as", value_name = "MAJOR", value_parser = major)]
    as_major: Option<u64>,
    #[command(flatten)]
    spending: Spending,
}

fn major(text: &str) -> Result<u64, &'static str> {
    crate::role::parse_major(text).ok_or("write a major version, as in 2")
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=TEXT")?;
    Ok((name.into(), value.into()))
}

/// Writes artifacts to `file`, or else to stdout.
pub fn run(args: &Args, cx: &Context, file: Option<&Path>) -> Result<()> {
    let project = cx.open_project()?;
    let mut router = Router::new(args, &project)?;
    let (tasks, mut earlier) = (args.tasks()?, args.earlier(args.choice.role(&project), file)?);
    let waiting = Waiting::of(&project.root, &router.releases, &tasks);
    let mut left_over = if args.resume.is_some() { waiting.left_over() } else { Vec::new() };
    left_over.retain(|artifact| {
        let known = earlier.entry(artifact.task.clone()).or_default();
        let is_new = known.iter().all(|it| it.id != artifact.id);
        known.extend(is_new.then(|| artifact.clone()));
        is_new
    });
    let mut jobs = Vec::new();
    for task in &tasks {
        let earlier = earlier.get(&task.id).map_or(&[][..], Vec::as_slice);
        jobs.push(Job { task, release: router.route(task, earlier)?, earlier });
    }
    let (mut sink, mut at_checkpoints, mut endings) = (None, AtCheckpoints::new(), Vec::new());
    let served = args.spending.run(&project, async |engine| {
        let service = Service::new(engine, &router.releases, jobs, &args.approve, args.as_major)?;
        if engine.is_dry_run() {
            note(&format!("expect {}", expected_bill(&service.expected()?)));
            return Ok(());
        }
        // The shell may be adding stdout to it.
        args.resume.iter().for_each(|it| artifacts_file::mend(it));
        let out: Box<dyn Write> = match file {
            Some(file) => Box::new(artifacts_file::append_to(file)?),
            None => Box::new(io::stdout()),
        };
        let mut tee = Tee { out, endings: Vec::new() };
        cx.hooks.each().for_each(|it| it.copy_artifacts(&project, &mut tee));
        endings = tee.endings;
        service
            .serve(sink.insert(InOrder::new(tee.out, waiting, &left_over)?), &mut at_checkpoints)
            .await
    });
    for (step, mut tasks) in at_checkpoints {
        tasks.sort();
        note(&format!(
            "{} stopped at the checkpoint `{step}` ({}). Read each hand-off, edit its payload if need be, \
             and run the same tasks again with --resume FILE --approve {}",
            plural(tasks.len(), "task"),
            listed(&tasks),
            quoted(&step)
        ));
    }
    let has_begun = sink.as_ref().is_some_and(InOrder::has_any);
    let flushed = sink.map_or(Ok(()), InOrder::flush);
    endings.into_iter().filter_map(|end| end()).for_each(|warning| note(&warning));
    served.and(flushed).map_err(|error| match error.remedy.clone() {
        // What the gate says of its store of samples does not apply here.
        _ if matches!(error.reason, Reason::Resumable | Reason::ScorerFailed) => {
            error.remedy(GO_ON)
        }
        Some(remedy) if has_begun => error.remedy(format!("{remedy}; then {GO_ON}")),
        _ => error,
    })
}

impl Args {
    fn tasks(&self) -> Result<Vec<Task>> {
        if let Some(file) = &self.tasks {
            return Ok(tasks::read(file, &[])?.into_iter().map(|row| row.task).collect());
        }
        let input = match self.input.as_deref() {
            Some("-") => Some(text::read_stdin(limits::TEXT_BYTES)?),
            other => other.map(String::from),
        };
        let cells = input.map(|text| ("input".to_owned(), text)).into_iter();
        let cells = cells.chain(self.variables.iter().cloned());
        let mut row: Map<_, _> = cells.map(|(name, text)| (name, text.into())).collect();
        if !row.is_empty() {
            row.extend(self.task.iter().map(|id| ("id".into(), id.as_str().into())));
            return tasks::given(&Value::from(row).to_string(), "--input");
        }
        if self.task.is_some() || io::stdin().is_terminal() {
            return Err(Error::input("there is no input to run on")
                .remedy("give --input TEXT or --tasks FILE, or pipe in tasks as JSONL"));
        }
        tasks::given(&text::read_stdin(limits::FILE_BYTES)?, text::STDIN)
    }

    /// The role's artifacts in the `--resume` file, by task.
    fn earlier(&self, role: &str, output: Option<&Path>) -> Result<HashMap<String, Vec<Artifact>>> {
        let mut earlier: HashMap<_, Vec<_>> = HashMap::new();
        // The first run of a command that resumes from its own output has none yet.
        let resume = self.resume.as_deref().filter(|file| file.exists() || output != Some(file));
        let Some(file) = resume else { return Ok(earlier) };
        for artifact in artifacts_file::read(file)? {
            if artifact.began_by().role == role {
                earlier.entry(artifact.task.clone()).or_default().push(artifact);
            }
        }
        Ok(earlier)
    }
}

/// Gives each task a release, reading each version once.
struct Router<'a> {
    choice: &'a VersionChoice,
    project: &'a Project,
    deployment: Deployment,
    releases: Vec<Release>,
}

impl<'a> Router<'a> {
    fn new(args: &'a Args, project: &'a Project) -> Result<Self> {
        let (choice, role) = (&args.choice, args.choice.role(project));
        let is_unrecorded = versions::versions(project, role)?.is_empty();
        if args.draft && !choice.is_open(project) {
            return Err(
                Error::input("--draft runs no recorded version").remedy("name the role alone")
            );
        }
        if args.draft || is_unrecorded && choice.is_open(project) {
            let release =
                in_use(project, releases::as_it_stands(project, role, choice.carrier.as_deref())?)?;
            if !args.draft {
                note(&format!("{role} has no recorded version, so this is {}", release.version));
            }
            let deployment = Deployment { version: release.version.clone(), canary: None };
            return Ok(Router { choice, project, deployment, releases: vec![release] });
        }
        let deployment = choice.deployment(project)?;
        let releases = deployment.versions().map(|version| choice.release(project, version));
        let releases = releases.collect::<Result<Vec<_>>>()?;
        if let Some(edits) = choice.edits_left_out(project, &releases[0]) {
            note(&format!("{edits}: --draft runs those"));
        }
        Ok(Router { choice, project, deployment, releases })
    }

    /// Work that has begun stays on the version that began it.
    fn route(&mut self, task: &Task, earlier: &[Artifact]) -> Result<usize> {
        let began = earlier.first().map(|it| &it.began_by().impl_version);
        let version = match began.and_then(|text| Version::parse(text).ok()) {
            Some(version) => version,
            None => self.deployment.route(&self.releases[0].role, &task.id).clone(),
        };
        if let Some(at) = self.releases.iter().position(|it| it.version == version) {
            return Ok(at);
        }
        if !version.build.is_empty() {
            return Err(Error::input(format!("task `{}` began on {version}", task.id))
                .remedy("resume it with --draft, or take its lines out of the --resume file"));
        }
        self.releases.push(self.choice.release(self.project, &version)?);
        Ok(self.releases.len() - 1)
    }
}
