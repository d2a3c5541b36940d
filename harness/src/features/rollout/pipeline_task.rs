//! One task of `run`: an artifact for it and for each step, and none that an earlier run made.

use super::stamping;
use crate::error::{Error, Result};
use crate::measure::payload;
use crate::replay::runner::{Draw, Journal, Resumed, StepResult, TaskRunner};
use crate::replay::source::ReplySource;
use crate::replay::throttle::Halt;
use crate::role::{
    Adapter, Artifact, Definition, Observation, Release, Reply, Step, Task, UNREADABLE, is_answer,
    shown,
};
use std::cell::RefCell;
use std::collections::HashMap;

pub struct ReleaseTask<'a> {
    pub release: &'a Release,
    pub adapter: Option<&'a Adapter>,
    pub earlier: &'a [Artifact],
    /// The checkpoints whose hand-offs in `earlier` a person has approved.
    pub approved: &'a [String],
    pub put: &'a dyn Fn(Artifact) -> Result<()>,
}

/// The artifacts of one task's steps, while it runs.
struct StepJournal<'a> {
    release_task: &'a ReleaseTask<'a>,
    task: &'a Task,
    /// The id of each step's latest artifact.
    ids: RefCell<HashMap<&'a str, String>>,
}

impl ReleaseTask<'_> {
    /// Gives the checkpoints that the task stopped at.
    pub async fn run(
        &self,
        runner: &dyn TaskRunner,
        source: &ReplySource<'_>,
        task: &Task,
    ) -> Result<Vec<String>> {
        let definition = &self.release.definition;
        let mut task = task.clone();
        for step in steps(definition) {
            let is_approved =
                |it: &&Artifact| it.details.approved || self.approved.contains(&step.id);
            if let Some((name, earlier)) =
                step.handoff_variable().zip(self.latest(step).filter(is_approved))
            {
                // The task's own hand-off comes first.
                let handoff = task.variables.entry(name).or_default();
                if handoff.trim().is_empty() {
                    let reply = reply(earlier, step);
                    *handoff =
                        if reply.text.is_empty() { shown(&earlier.payload) } else { reply.text };
                }
            }
        }
        let ids =
            steps(definition).iter().filter_map(|it| Some((&*it.id, self.latest(it)?.id.clone())));
        let journal =
            StepJournal { release_task: self, task: &task, ids: RefCell::new(ids.collect()) };
        let draw = Draw { source, task: &task, round: 0, halt: &Halt::default() };
        let sample = match runner.resume(draw, &journal).await? {
            Resumed::Finished(sample) => *sample,
            Resumed::AtCheckpoints(steps) => return Ok(steps),
        };
        // A reply that was paid for is handed over even where its scorer failed.
        let outcome = sample.observation.as_ref().ok().map(|it| &*it.outcome);
        let mut artifact =
            stamping::scored((self.release, self.adapter), &task.id, sample.reply, outcome)?;
        // Where the step that gives the verdict was skipped, the outcome comes from those before it.
        let counts = |step: &&Step| definition.pipeline.as_ref().is_some_and(|it| it.counts(step));
        let all = steps(definition).iter();
        let counted = journal.ids_of(all.clone().filter(counts).map(|it| &it.id));
        artifact.derived_from =
            if counted.is_empty() { journal.ids_of(all.map(|it| &it.id)) } else { counted };
        (self.put)(artifact).and(sample.observation).map(|_| Vec::new())
    }

    fn latest(&self, step: &Step) -> Option<&Artifact> {
        self.earlier.iter().rfind(|it| it.details.step.as_ref() == Some(&step.id))
    }
}

pub fn steps(definition: &Definition) -> &[Step] {
    definition.pipeline.as_ref().map_or(&[], |pipeline| &pipeline.steps)
}

/// The reply that an artifact holds. Where a person has edited the payload, that is the reply.
fn reply(artifact: &Artifact, step: &Step) -> Reply {
    let details = &artifact.details;
    let stored = Reply {
        text: details.text.clone().unwrap_or_default(),
        tool_calls: details.tool_calls.clone(),
        finish: details.finish,
        ..Reply::default()
    };
    match payload(&stored, &step.definition.contract, step.scorer.edition).0 == artifact.payload {
        true => stored,
        false => Reply { text: shown(&artifact.payload), ..stored },
    }
}

/// A person's edit of a hand-off must come to what they meant: `outcome` is what its payload reads as.
fn refuse_misedited(earlier: &Artifact, outcome: &str) -> Result<()> {
    let fault = match earlier.verdict.as_deref() {
        Some(verdict) if verdict == outcome => return Ok(()),
        Some(verdict) if earlier.details.seal.as_ref().is_some_and(|it| *it != earlier.seal()) => {
            format!("its `verdict` was made `{verdict}`, and its payload reads as `{outcome}`")
        }
        _ if !is_answer(outcome) => format!("its payload reads as `{outcome}`"),
        _ => return Ok(()),
    };
    Err(Error::input(format!(
        "the hand-off {} of task `{}` is not approved: {fault}",
        earlier.id, earlier.task
    ))
    .remedy("the payload is what goes on: mend it, and run this again"))
}

impl StepJournal<'_> {
    fn ids_of<'s>(&self, steps: impl Iterator<Item = &'s String>) -> Vec<String> {
        steps.filter_map(|step| self.ids.borrow().get(step.as_str()).cloned()).collect()
    }
}

impl Journal for StepJournal<'_> {
    fn recall(&self, step: &Step) -> Option<StepResult> {
        // What was made from a hand-off that has since been replaced is made again.
        let inputs = self.ids_of(step.needs.iter());
        let artifact = self.release_task.latest(step).filter(|it| it.derived_from == inputs)?;
        let observation = Observation::of(artifact.verdict.as_deref().unwrap_or(UNREADABLE));
        Some(StepResult { reply: reply(artifact, step), observation, ..StepResult::default() })
    }

    fn note(&self, at: usize, done: &StepResult) -> Result<()> {
        let ReleaseTask { release, put, .. } = self.release_task;
        let step = &steps(&release.definition)[at];
        let mut artifact = stamping::artifact(&release.of_step(step), &self.task.id, &done.reply);
        let earlier = self.release_task.latest(step).filter(|_| done.is_approved);
        if earlier.is_some_and(|it| it.details.approved && it.payload == artifact.payload) {
            return Ok(());
        }
        earlier.map_or(Ok(()), |it| refuse_misedited(it, &done.observation.outcome))?;
        artifact.verdict = Some(done.observation.outcome.clone());
        if let Some(adapter) = &step.adapter {
            stamping::mark(&mut artifact, adapter, done.adaptation.as_ref());
            // A person wrote or approved it in that shape.
            artifact.produced_by.adapted_to = match done.is_approved {
                true => Some(adapter.version.major.to_string()),
                false => artifact.produced_by.adapted_to,
            };
        }
        artifact.details.seal = done.awaits_approval(step).then(|| artifact.seal());
        artifact.derived_from =
            earlier.map_or_else(|| self.ids_of(step.needs.iter()), |it| vec![it.id.clone()]);
        artifact.details.step = Some(step.id.clone());
        artifact.details.pipeline = Some(release.stamp());
        artifact.details.approved = done.is_approved;
        self.ids.borrow_mut().insert(&step.id, artifact.id.clone());
        put(artifact)
    }
}
