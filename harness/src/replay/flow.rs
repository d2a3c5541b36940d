//! One task through a pipeline: each step as soon as those that it needs are done.

use super::engine::Engine;
use super::estimate::Lacking;
use super::sampler::barred;
use super::scoring::Scoring;
use super::source::{Call, ReplySource};
use super::throttle::Halt;
use crate::error::{Error, Result};
use crate::measure::{structure, substance};
use crate::role::{
    Api, Merge, NamedCarrier, OVERSIZED, Observation, Part, Passed, Pipeline, Renderer, Reply,
    SKIPPED, Step, Task, UNREADABLE, is_answer, shown,
};
use crate::store::CallId;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;

pub struct PipelineRunner<'a> {
    pipeline: &'a Pipeline,
    pub stages: Vec<StepRunner<'a>>,
}

/// A step, ready to be run.
pub struct StepRunner<'a> {
    pub step: &'a Step,
    pub carrier: NamedCarrier,
    /// Its id, after those of the steps that it is nested in. Two steps never share a reply.
    party: String,
    renderer: Renderer<'a>,
    scoring: Scoring<'a>,
    barred: Option<Error>,
    nested: Option<PipelineRunner<'a>>,
}

/// What to do at a checkpoint whose hand-off the task does not hold.
#[derive(Clone, Copy)]
pub enum Checkpoints<'j> {
    /// Go on from the model's reply, as the gate does.
    Pass,
    /// Run no step that needs it, and keep a journal to go on from.
    Stop(&'j dyn Journal),
}

/// The steps of one task that are done, across runs.
pub trait Journal {
    fn recall(&self, step: &Step) -> Option<StepResult>;
    /// Takes what the step at this place has just come to.
    fn note(&self, at: usize, done: &StepResult) -> Result<()>;
}

/// What one step came to.
#[derive(Clone, Default)]
pub struct StepResult {
    pub reply: Reply,
    pub observation: Observation,
    /// Where the store has the reply. `None` where the step was skipped, nested, or handed off.
    pub call: Option<CallId>,
    /// Whether the reply is the task's approved hand-off.
    pub is_approved: bool,
}

impl StepResult {
    /// Whether it is a hand-off that a person has yet to approve.
    pub fn is_held(&self, step: &Step) -> bool {
        step.checkpoint && !self.is_approved && self.observation.outcome != SKIPPED
    }

    fn without_reply(outcome: &str) -> StepResult {
        StepResult { observation: Observation::of(outcome), ..StepResult::default() }
    }
}

/// One whole run.
pub struct PipelineRun {
    /// One for each step: `None` where nothing needed it, or it waits behind a checkpoint.
    pub steps: Vec<Option<StepResult>>,
    /// The pipeline's own reply and outcome. `None` where the run stopped at a checkpoint.
    pub end: Option<StepResult>,
}

impl<'a> PipelineRunner<'a> {
    /// Any `carrier` but [`Pipeline::own_carriers`] runs every step.
    pub fn new(engine: &Engine, pipeline: &'a Pipeline, carrier: &NamedCarrier) -> Result<Self> {
        PipelineRunner::within("", engine, pipeline, carrier)
    }

    fn within(
        outer: &str,
        engine: &Engine,
        pipeline: &'a Pipeline,
        carrier: &NamedCarrier,
    ) -> Result<Self> {
        let stage = |step: &'a Step| {
            let carrier = match carrier.spec.api {
                Api::Members => engine.project.reach(&step.carrier_name, &step.carrier, None),
                _ => carrier.clone(),
            };
            let party = format!("{outer}{}/", step.id);
            let nested = step.definition.pipeline.as_ref();
            Ok(StepRunner {
                nested: nested
                    .map(|it| PipelineRunner::within(&party, engine, it, &carrier))
                    .transpose()?,
                barred: barred(engine, &step.role, &step.definition, &carrier.spec),
                renderer: Renderer::new(&step.definition)?,
                scoring: Scoring::new(engine, &step.scorer, &step.definition.contract)?,
                step,
                carrier,
                party,
            })
        };
        Ok(PipelineRunner {
            pipeline,
            stages: pipeline.steps.iter().map(stage).collect::<Result<_>>()?,
        })
    }

    /// Each carrier that a run may call, once.
    pub fn carriers(&self) -> Vec<&NamedCarrier> {
        let mut all = Vec::new();
        for stage in &self.stages {
            let own = [Some(&stage.carrier), stage.scoring.judge_carrier()].into_iter().flatten();
            for carrier in own.chain(stage.nested.iter().flat_map(PipelineRunner::carriers)) {
                all.extend((!all.contains(&carrier)).then_some(carrier));
            }
        }
        all
    }

    /// Which steps a task has to run. An approved hand-off stands for all that led to it.
    fn needed(&self, task: &Task) -> Vec<bool> {
        let mut needed = vec![false; self.stages.len()];
        for (at, step) in self.pipeline.steps.iter().enumerate().rev() {
            let later = self.stages.iter().zip(&needed).skip(at + 1);
            let mut readers = later.filter(|(it, _)| it.step.needs.contains(&step.id)).peekable();
            needed[at] = self.pipeline.counts(step)
                || readers.peek().is_none()
                || readers.any(|(reader, &is_needed)| is_needed && reader.handoff(task).is_none());
        }
        needed
    }

    /// A step's failed call fails the run, once the steps under way have stored their replies.
    pub fn run<'f>(
        &'f self,
        source: &'f ReplySource<'_>,
        (task, round): (&'f Task, u32),
        checkpoints: Checkpoints<'f>,
        halt: &'f Halt,
    ) -> LocalBoxFuture<'f, Result<PipelineRun>> {
        Box::pin(async move {
            let journal = match checkpoints {
                Checkpoints::Pass => None,
                Checkpoints::Stop(journal) => Some(journal),
            };
            let mut waiting = self.needed(task);
            let mut steps: Vec<Option<StepResult>> = vec![None; self.stages.len()];
            let (mut running, mut failure) = (FuturesUnordered::new(), None);
            loop {
                for (at, stage) in self.stages.iter().enumerate() {
                    if !waiting[at] || failure.is_some() {
                        continue;
                    }
                    let Some(needs) = self.inputs(stage, task, &steps, checkpoints) else {
                        continue;
                    };
                    waiting[at] = false;
                    if needs.iter().any(|(_, done)| !is_answer(&done.observation.outcome)) {
                        steps[at] = Some(StepResult::without_reply(SKIPPED));
                        continue;
                    }
                    let journal = journal.filter(|_| stage.handoff(task).is_none());
                    if let Some(done) = journal.and_then(|it| it.recall(stage.step)) {
                        steps[at] = Some(done);
                        continue;
                    }
                    let passed =
                        needs.iter().flat_map(|(step, done)| parts(stage.step, step, done));
                    let mut passed: Vec<Passed> =
                        passed.map(|(part, it)| (part, it.unwrap_or("".into()))).collect();
                    passed
                        .sort_by_key(|(part, _)| stage.step.pass.iter().position(|it| it == *part));
                    running.push(async move {
                        (at, stage.run(source, (task, round), passed, halt).await)
                    });
                }
                match running.next().await {
                    Some((at, Ok(done))) => {
                        let done = self.checked(&self.pipeline.steps[at], done);
                        failure = failure.or(journal.and_then(|it| it.note(at, &done).err()));
                        steps[at] = Some(done);
                    }
                    Some((_, Err(error))) => failure = failure.or(Some(error)),
                    None => break,
                }
            }
            failure.map_or(Ok(()), Err)?;
            let end = (!waiting.contains(&true)).then(|| self.end(&steps));
            Ok(PipelineRun { steps, end })
        })
    }

    /// What the steps that `stage` needs came to, or `None` while it has to wait.
    fn inputs<'s>(
        &self,
        stage: &StepRunner,
        task: &Task,
        steps: &'s [Option<StepResult>],
        checkpoints: Checkpoints,
    ) -> Option<Vec<(&'a Step, &'s StepResult)>> {
        if stage.handoff(task).is_some() {
            return Some(Vec::new());
        }
        let input = |id: &String| {
            let at = self.pipeline.position(id)?;
            let (step, done) = (&self.pipeline.steps[at], steps[at].as_ref()?);
            let is_held = matches!(checkpoints, Checkpoints::Stop(_)) && done.is_held(step);
            (!is_held).then_some((step, done))
        };
        stage.step.needs.iter().map(input).collect()
    }

    /// A reply that lacks a part which its contract requires, or whose digest is too long, is passed to no one.
    fn checked(&self, producer: &Step, mut done: StepResult) -> StepResult {
        for reader in &self.pipeline.steps {
            let passed: Vec<_> = parts(reader, producer, &done).collect();
            let size =
                || passed.iter().flat_map(|it| &it.1).map(|it| shown(it).chars().count()).sum();
            let fault = if passed.iter().any(|(part, value)| value.is_none() && !part.optional) {
                Some(UNREADABLE)
            } else {
                producer.digest_limit.is_some_and(|limit| limit < size()).then_some(OVERSIZED)
            };
            if let Some(fault) = fault.filter(|_| is_answer(&done.observation.outcome)) {
                done.observation.outcome = fault.into();
            }
        }
        done
    }

    fn end(&self, steps: &[Option<StepResult>]) -> StepResult {
        let outcomes: Vec<_> =
            steps.iter().map(|it| Some(it.as_ref()?.observation.outcome.as_str())).collect();
        let outcome = self.pipeline.merged(&outcomes);
        let last = match &self.pipeline.merge {
            Merge::Of(id) => self.pipeline.position(id).and_then(|at| steps[at].clone()),
            Merge::WorstOf(_) | Merge::Majority => None,
        };
        let StepResult { reply, observation, .. } =
            last.unwrap_or(StepResult { reply: Reply::text(outcome), ..StepResult::default() });
        // Another step's failure overrules the last one's reply, which must then not read as a verdict.
        let stands = observation.outcome == outcome && outcome != SKIPPED;
        let reply = if stands { reply } else { Reply::text(outcome) };
        let ran = self.pipeline.steps.iter().zip(steps).filter_map(|(step, done)| {
            let done = done.as_ref().filter(|done| !done.is_approved)?;
            Some((step.id.clone(), done.observation.clone()))
        });
        let observation =
            Observation { outcome: outcome.into(), steps: ran.collect(), ..observation };
        StepResult { reply, observation, ..StepResult::default() }
    }

    /// For each step, the calls of these `samples` that the store may lack. What a later step is
    /// sent is not known before the earlier ones have run, so all of its calls are counted.
    pub fn lacking(
        &self,
        source: &ReplySource,
        samples: &[(&Task, std::ops::Range<u32>)],
    ) -> Result<Lacking> {
        let needed: Vec<_> = samples.iter().map(|(task, _)| self.needed(task)).collect();
        let mut steps = Vec::new();
        for (at, stage) in self.stages.iter().enumerate() {
            let own = samples.iter().zip(&needed);
            let own = own.filter(|((task, _), needed)| needed[at] && stage.handoff(task).is_none());
            let own: Vec<_> = own.map(|(sample, _)| sample.clone()).collect();
            steps.push(match &stage.nested {
                Some(flow) => flow.lacking(source, &own)?,
                None => stage.lacking(source, &own)?,
            });
        }
        Ok(Lacking::of_steps(steps))
    }
}

/// Each part that `reader` is passed of `producer`'s reply, with its value if the reply has it.
fn parts<'p>(
    reader: &'p Step,
    producer: &Step,
    done: &StepResult,
) -> impl Iterator<Item = (&'p Part, Option<Value>)> {
    let value = |part: &Part| match part.field.as_deref() {
        None => Some(substance(&done.reply).into()),
        Some(Part::VERDICT) if !producer.labels().is_empty() => {
            Some(done.observation.outcome.clone().into())
        }
        Some(path) => {
            let (_, json) = structure(&done.reply)?;
            path.split('.').try_fold(&json, |parent, key| parent.get(key)).cloned()
        }
    };
    reader.pass.iter().filter(|part| part.step == producer.id).map(move |part| (part, value(part)))
}

impl StepRunner<'_> {
    fn handoff<'t>(&self, task: &'t Task) -> Option<&'t String> {
        task.variables.get(&self.step.handoff_variable()?).filter(|text| !text.trim().is_empty())
    }

    fn call<'c>(
        &'c self,
        task: &'c Task,
        request: &'c crate::role::Request,
        round: u32,
    ) -> Call<'c> {
        let (carrier, party, barred) = (&self.carrier, &self.party, self.barred.as_ref());
        Call { carrier, party, task: &task.id, request, round, barred }
    }

    async fn run(
        &self,
        source: &ReplySource<'_>,
        (task, round): (&Task, u32),
        passed: Vec<Passed<'_>>,
        halt: &Halt,
    ) -> Result<StepResult> {
        if let Some(flow) = &self.nested {
            let passage = flow.run(source, (task, round), Checkpoints::Pass, halt).await?;
            return Ok(passage.end.unwrap_or_default());
        }
        let own = self.step.task(task, &passed);
        let (reply, call) = match self.handoff(task) {
            Some(approved) => (Reply::text(approved), None),
            None => {
                let request = match self.renderer.step_request(&own, &passed, &self.carrier.spec) {
                    // The task is known to serve, so a passed part has a shape that the template cannot read.
                    Err(_) if !passed.is_empty() => {
                        return Ok(StepResult::without_reply(UNREADABLE));
                    }
                    request => request?,
                };
                let call = self.call(task, &request, round);
                let reply = source.reply(call, halt).await?;
                source.ledger.borrow_mut().note_input(&self.step.id, &request, &reply);
                (reply, Some(call.id()))
            }
        };
        let observation = self.scoring.observe(source, &own, round, &reply, halt).await?;
        Ok(StepResult { reply, observation, is_approved: call.is_none(), call })
    }

    fn lacking(
        &self,
        source: &ReplySource,
        samples: &[(&Task, std::ops::Range<u32>)],
    ) -> Result<Lacking> {
        let mut lacking = Lacking::new(&self.carrier, self.scoring.judge_carrier());
        for (task, rounds) in samples {
            let request = self.renderer.trial_request(self.step, task, &self.carrier.spec)?;
            for round in rounds.clone() {
                if source.stored(self.call(task, &request, round)).is_none() {
                    lacking.add_sample(&request);
                }
            }
        }
        Ok(lacking)
    }
}
