//! Running releases on tasks for their own sake, and stamping each reply. No reply is kept or reused.

use super::pipeline_task::{ReleaseTask, steps};
use super::stamping;
use crate::error::{Error, Result};
use crate::gate::{Expected, listed, plural};
use crate::project::changed_code;
use crate::replay::Engine;
use crate::replay::runner::TaskRunner;
use crate::replay::sampler::Subject;
use crate::replay::source::ReplySource;
use crate::role::{Adapter, Artifact, Definition, Release, Renderer, Step, Task};
use futures_util::stream::{FuturesUnordered, StreamExt};
use std::collections::{BTreeMap, BTreeSet};

/// Tasks under way at once, unless a carrier takes more. Each carrier still keeps to its own concurrency.
const WINDOW: usize = 64;
/// After this many failures in a row, it is the carrier that is at fault and not the tasks.
const PATIENCE: usize = 10;

/// Where artifacts go as they come. `at` is the place of their task.
pub trait Sink {
    fn put(&self, at: usize, artifact: Artifact) -> Result<()>;
    /// The task has no more to come.
    fn close(&self, at: usize) -> Result<()>;
}

/// A task, and the release that it was routed to.
pub struct Job<'a> {
    pub task: &'a Task,
    pub release: usize,
    /// What an earlier run made of this task.
    pub earlier: &'a [Artifact],
}

/// For each checkpoint, the tasks that stopped there.
pub type AtCheckpoints = BTreeMap<String, Vec<String>>;

pub struct Service<'a> {
    engine: &'a Engine<'a>,
    runners: Vec<ReleaseRunner<'a>>,
    jobs: Vec<Job<'a>>,
}

struct ReleaseRunner<'a> {
    release: &'a Release,
    adapter: Option<Adapter>,
    renderer: Renderer<'a>,
    source: ReplySource<'a>,
    runner: Box<dyn TaskRunner + 'a>,
    /// The checkpoints whose earlier hand-offs a person has approved.
    approved: &'a [String],
}

impl<'a> Service<'a> {
    /// Finds every mistake in the tasks before any is paid for.
    pub fn new(
        engine: &'a Engine,
        releases: &'a [Release],
        jobs: Vec<Job<'a>>,
        approved: &'a [String],
        as_major: Option<u64>,
    ) -> Result<Self> {
        let steps = releases.iter().flat_map(|it| steps(&it.definition));
        let checkpoints: BTreeSet<&str> =
            steps.filter(|it| it.checkpoint).map(|it| &*it.id).collect();
        if let Some(name) = approved.iter().find(|it| !checkpoints.contains(it.as_str())) {
            return Err(Error::unknown("checkpoint", name, checkpoints));
        }
        let runners =
            releases.iter().map(|release| ReleaseRunner::new(engine, release, approved, as_major));
        let runners = runners.collect::<Result<Vec<_>>>()?;
        for job in &jobs {
            runners[job.release].vet(job)?;
        }
        let is_open = |job: &Job| job.earlier.iter().all(|it| it.details.step.is_some());
        let jobs = jobs.into_iter().filter(is_open).collect();
        Ok(Service { engine, runners, jobs })
    }

    /// For a pipeline it counts every step, also those that are done or behind a checkpoint.
    pub fn expected(&self) -> Result<Expected> {
        let mut total = Expected::default();
        for (at, ReleaseRunner { runner, source, .. }) in self.runners.iter().enumerate() {
            let jobs = self.jobs.iter().filter(|job| job.release == at);
            let samples = Vec::from_iter(jobs.map(|job| (job.task, 0..1)));
            total = total.and(runner.lacking(source, &samples)?.expected(u64::MAX, None), true);
        }
        Ok(total)
    }

    /// One task's failure stops no other. The error tells of the first, and of what is left.
    pub async fn serve(&self, sink: &dyn Sink, at_checkpoints: &mut AtCheckpoints) -> Result<()> {
        let widths =
            self.engine.project.carriers.values().filter_map(|it| it.connection.concurrency);
        let window = widths.map(|width| width.saturating_mul(2)).fold(WINDOW, usize::max);
        let (mut waiting, mut running) = (self.jobs.iter().enumerate(), FuturesUnordered::new());
        let (mut first, mut failed, mut in_a_row) = (None, Vec::new(), 0);
        self.engine.progress.begin(&self.runners[0].release.role, self.jobs.len() as u64);
        loop {
            while running.len() < window && in_a_row < PATIENCE {
                let Some((at, job)) = waiting.next() else { break };
                running.push(async move {
                    let outcome_of_job =
                        self.runners[job.release].run_job(job, &|it| sink.put(at, it)).await;
                    (at, sink.close(at).and(outcome_of_job))
                });
            }
            match running.next().await {
                Some((at, Ok(checkpoints))) => {
                    for step in checkpoints {
                        at_checkpoints.entry(step).or_default().push(self.jobs[at].task.id.clone());
                    }
                    in_a_row = 0;
                }
                Some((at, Err(error))) => {
                    first.get_or_insert(error);
                    failed.push(at);
                    in_a_row += 1;
                }
                None => break,
            }
            self.engine.progress.advance();
        }
        self.engine.progress.end();
        let Some(error) = first else { return Ok(()) };
        failed.extend(waiting.map(|(at, _)| at));
        failed.sort_unstable();
        let names = listed(failed.iter().map(|&at| &self.jobs[at].task.id));
        let left = format!("{} of {}", failed.len(), plural(self.jobs.len(), "task"));
        Err(Error { message: format!("{} ({left} unfinished: {names})", error.message), ..error })
    }
}

impl<'a> ReleaseRunner<'a> {
    fn new(
        engine: &'a Engine<'a>,
        release: &'a Release,
        approved: &'a [String],
        as_major: Option<u64>,
    ) -> Result<Self> {
        let Release { role, version, definition, scorer, carrier } = release;
        if let Some(file) = changed_code(&engine.project.root, definition, &carrier.spec) {
            let message = format!("{role} {version} cannot be run: {file} has changed since");
            return Err(Error::unfinished(message)
                .remedy("restore that file, or accept the change and run the new version"));
        }
        if let Some(step) = steps(definition).iter().find(|it| has_checkpoint(&it.definition)) {
            let message = format!(
                "step `{}` is a pipeline with a checkpoint, where {role} cannot stop",
                step.id
            );
            return Err(Error::input(message).remedy(format!("list its steps in {role} itself")));
        }
        let contract = &definition.contract;
        let subject = Subject { role, definition, carrier: carrier.clone(), scorer, contract };
        Ok(ReleaseRunner {
            adapter: as_major.map_or(Ok(None), |major| {
                super::releases::adapter(engine.project, release, major)
            })?,
            runner: subject.runner(engine)?,
            approved,
            release,
            renderer: Renderer::new(definition)?,
            source: ReplySource::unkept(engine, format!("{:x}", stamping::unique())),
        })
    }

    /// A task that is given a hand-off is still the same task.
    fn task_hash(&self, task: &Task) -> String {
        let mut task = task.clone();
        for handoff in steps(&self.release.definition).iter().filter_map(Step::handoff_variable) {
            task.variables.remove(&handoff);
        }
        self.renderer.task_hash(&task, &self.release.scorer)
    }

    fn vet(&self, Job { task, earlier, .. }: &Job) -> Result<()> {
        self.renderer.request(task, &self.release.carrier.spec)?;
        let is_other = |it: &Artifact| {
            it.details.task_hash.as_ref().is_some_and(|hash| *hash != self.task_hash(task))
        };
        if earlier.iter().any(is_other) {
            return Err(Error::input(format!("task `{}` has changed since it began", task.id))
                .remedy("give it a new id, or take its lines out of the --resume file"));
        }
        Ok(())
    }

    /// Gives the checkpoints that the task stopped at.
    async fn run_job(
        &self,
        job: &Job<'_>,
        put: &dyn Fn(Artifact) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (task, release) = (job.task, self.release);
        let put = &|mut artifact: Artifact| {
            artifact.details.expected =
                task.expected.clone().filter(|_| artifact.details.step.is_none());
            artifact.details.task_hash = Some(self.task_hash(task));
            if let Some(why) = &artifact.details.not_adapted {
                self.source.engine.progress.warn(&format!("task `{}`: {why}", task.id));
            }
            put(artifact)
        };
        let release_task = ReleaseTask {
            release,
            adapter: self.adapter.as_ref(),
            earlier: job.earlier,
            approved: self.approved,
            put,
        };
        release_task.run(&*self.runner, &self.source, task).await
    }
}

fn has_checkpoint(definition: &Definition) -> bool {
    steps(definition).iter().any(|step| step.checkpoint || has_checkpoint(&step.definition))
}
