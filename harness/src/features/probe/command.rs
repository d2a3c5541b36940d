//! `roledrift probe`

use super::plan::probe_all;
use super::result::KeptTasks;
use super::task_file::{self, SuiteTasks};
use super::writer;
use crate::command::spending::Spending;
use crate::command::{Context, Ended};
use crate::error::Result;
use crate::gate::{AnyAnswer, command, plural};
use crate::project::{Project, overwrite, suite};
use crate::role::{Role, Task};
use crate::store::ReportFile;

#[derive(clap::Args)]
#[command(
    after_help = "--output FILE gets the tasks that were kept, if it ends in .csv, .tsv, .jsonl or .yaml."
)]
pub struct Args {
    /// The role to write tasks for
    role: String,
    /// The carrier that writes them [default: the role's own model]
    #[arg(long, value_name = "CARRIER")]
    writer: Option<String>,
    /// Add the tasks that were kept to the suite, tagged `model-written`
    #[arg(long)]
    add: bool,
    /// End the search after N calls [default: 150, or 600 for a role that has tasks and no edit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(30..=100_000))]
    budget: Option<u64>,
    #[command(flatten)]
    spending: Spending,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let names = project.select(std::slice::from_ref(&args.role))?;
    let mut outputs = Vec::new();
    for path in &cx.output.task_files {
        overwrite::refuse_own_file(path)?;
        outputs.push((path, ReportFile::reserve(path)?));
    }
    let run = args.spending.run(&project, async |engine| {
        engine.lock_to_read(&names).await?;
        let (role, suite_tasks) = read(&project, &args.role)?;
        if args.add && !engine.is_dry_run() {
            // A file that cannot be extended is found before anything is paid for.
            let variables = [("input".to_owned(), "A trial.".to_owned())].into();
            suite_tasks.bytes_with(&[Task {
                id: "probe-trial".into(),
                variables,
                ..Task::default()
            }])?;
        }
        let writer = writer::carrier(&project, &role, args.writer.as_deref())?;
        let (mut run, kept) = probe_all(engine, &role, &writer, args.budget).await?;
        if engine.is_dry_run() || run.results.iter().any(|it| it.error.is_some()) {
            return Ok(run);
        }
        let count = plural(kept.len(), "task");
        for (path, file) in &outputs {
            file.write(&task_file::text_with(path, "", &kept).unwrap_or_default())?;
            run.notes.push(format!("wrote {count} to {}", path.display()));
        }
        if !kept.is_empty() && args.add {
            suite_tasks.add(&kept)?;
            run.notes.push(format!("added {count} to {}", suite_tasks.path.display()));
            run.notes.push(format!("next: look them over, then {}", command("record", &role.name)));
        } else if !kept.is_empty() {
            run.notes.push(format!(
                "To put {count} in the suite, with no new call, run this again with --add."
            ));
        }
        run.answer = Some(AnyAnswer::new(KeptTasks(kept.iter().map(task_file::row).collect())));
        Ok(run)
    })?;
    Ok(run.into())
}

/// The role, with no tasks if it has none or only the one that `init` left to fill in.
fn read(project: &Project, name: &str) -> Result<(Role, SuiteTasks)> {
    let (bare, file) = suite::read_less_tasks(project, name)?;
    let path = project.root.join(file);
    if task_file::is_empty(&path) {
        return Ok((bare, SuiteTasks::at(path, false)));
    }
    let role = project.role(name)?;
    let is_placeholder = matches!(&role.tasks[..], [only] if is_unfilled(only, &role));
    Ok((if is_placeholder { bare } else { role }, SuiteTasks::at(path, is_placeholder)))
}

fn is_unfilled(task: &Task, role: &Role) -> bool {
    let is_blank = |(name, text): (&String, &String)| *text == format!("Write the {name} here.");
    let has_default =
        |name: &String| role.definition.variables.get(name).is_some_and(|it| it.default.is_some());
    task.variables.iter().any(is_blank)
        && task.variables.iter().all(|it| is_blank(it) || it.1 == "[]" || has_default(it.0))
}
