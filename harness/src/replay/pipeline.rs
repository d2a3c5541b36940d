//! One task through a pipeline: each step as soon as those that it needs are done.

use super::engine::Engine;
use super::estimate::Lacking;
use super::runner::{Draw, Journal, Resumed, StepResult, TaskRunner, TaskSample, Trace};
use super::scoring::Scoring;
use super::single_call::SingleCall;
use super::source::ReplySource;
use super::team::Debate;
use crate::error::Result;
use crate::gate::adapter::LiveAdapter;
use crate::measure::{in_one_format, structure, substance};
use crate::role::{
    Api, Merge, NamedCarrier, OVERSIZED, Observation, Part, Passed, Pipeline, Reply, SKIPPED, Step,
    Task, UNREADABLE, Work, is_answer, shown,
};
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use std::ops::Range;

pub struct PipelineRunner<'a> {
    pipeline: &'a Pipeline,
    runners: Vec<StepRunner<'a>>,
}

/// A step, ready to be run.
struct StepRunner<'a> {
    step: &'a Step,
    model: SingleCall<'a>,
    nested: Option<PipelineRunner<'a>>,
    /// With the scoring of a hand-off, which is written as the other major already.
    adapter: Option<(LiveAdapter<'a>, Scoring<'a>)>,
}

/// One whole run.
struct PipelineRun {
    /// One for each step: `None` where nothing needed it, or it waits behind a checkpoint.
    steps: Vec<Option<StepResult>>,
    /// The pipeline's own reply and outcome. `None` where the run stopped at a checkpoint.
    end: Option<StepResult>,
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
        let runner = |step: &'a Step| {
            let carrier = match carrier.spec.api {
                Api::Members => engine.project.reach(&step.carrier_name, &step.carrier, None),
                _ => carrier.clone(),
            };
            let path = format!("{outer}{}/", step.id);
            let nested = step.definition.pipeline.as_ref();
            let nested =
                nested.map(|it| PipelineRunner::within(&path, engine, it, &carrier)).transpose()?;
            let scoring = Scoring::new(engine, &step.scorer, &step.definition.contract)?;
            let model =
                SingleCall::new(engine, (&step.role, &step.definition), carrier, scoring, path)?;
            let adapter = step.adapter.as_ref().map(|it| {
                let live = LiveAdapter::new(it, (&step.definition.contract, step.scorer.edition))?;
                Result::<_>::Ok((live, Scoring::new(engine, &it.scorer, &it.contract)?))
            });
            Ok(StepRunner { step, model, nested, adapter: adapter.transpose()? })
        };
        Ok(PipelineRunner {
            pipeline,
            runners: pipeline.steps.iter().map(runner).collect::<Result<_>>()?,
        })
    }

    /// Which steps a task has to run. An approved hand-off stands for all that led to it.
    fn needed(&self, task: &Task) -> Vec<bool> {
        let mut needed = vec![false; self.runners.len()];
        for (at, step) in self.pipeline.steps.iter().enumerate().rev() {
            let later = self.runners.iter().zip(&needed).skip(at + 1);
            let mut readers = later.filter(|(it, _)| it.step.needs.contains(&step.id)).peekable();
            needed[at] = self.pipeline.counts(step)
                || readers.peek().is_none()
                || readers.any(|(reader, &is_needed)| is_needed && reader.handoff(task).is_none());
        }
        needed
    }

    /// A step's failed call fails the run, once the steps under way have stored their replies.
    /// Within a team, each step is told what it has `heard`.
    /// With a journal it runs no step that needs an unapproved hand-off. Without, it goes on from the model's reply.
    fn run<'f>(
        &'f self,
        draw: Draw<'f>,
        journal: Option<&'f dyn Journal>,
        heard: &'f str,
    ) -> LocalBoxFuture<'f, Result<PipelineRun>> {
        Box::pin(async move {
            let (task, stops) = (draw.task, journal.is_some());
            let mut waiting = self.needed(task);
            let mut steps: Vec<Option<StepResult>> = vec![None; self.runners.len()];
            let members = Vec::from_iter(self.pipeline.steps.iter().filter(|it| !it.merges));
            let debate = self.debate(&members, draw, journal, heard).await?;
            if let Some(Debate { last, agreed_in, .. }) = &debate {
                for (at, (member, done)) in members.iter().zip(last).enumerate() {
                    (steps[at], waiting[at]) = (Some(self.checked(member, done.clone())), false);
                }
                // Members who agree need no lead.
                waiting.iter_mut().for_each(|it| *it &= agreed_in.is_none());
            }
            let (mut running, mut failure) = (FuturesUnordered::new(), None);
            loop {
                for (at, runner) in self.runners.iter().enumerate() {
                    if !waiting[at] || failure.is_some() {
                        continue;
                    }
                    let Some(needs) = self.inputs(runner, task, &steps, stops) else {
                        continue;
                    };
                    waiting[at] = false;
                    if needs.iter().any(|(_, done)| !is_answer(&done.observation.outcome)) {
                        steps[at] = Some(StepResult::without_reply(SKIPPED));
                        continue;
                    }
                    let journal = journal.filter(|_| runner.handoff(task).is_none());
                    if let Some(done) = journal.and_then(|it| it.recall(runner.step)) {
                        steps[at] = Some(done);
                        continue;
                    }
                    let passed =
                        needs.iter().flat_map(|(step, done)| parts(runner.step, step, done));
                    let mut passed: Vec<Passed> =
                        passed.map(|(part, it)| (part, it.unwrap_or("".into()))).collect();
                    passed.sort_by_key(|(part, _)| {
                        runner.step.pass.iter().position(|it| it == *part)
                    });
                    running.push(async move { (at, runner.run(draw, passed, heard).await) });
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
            let end = (!waiting.contains(&true)).then(|| match debate {
                Some(debate) => debate.end(&members, self.end(&steps)),
                None => self.end(&steps),
            });
            Ok(PipelineRun { steps, end })
        })
    }

    /// `None` unless it is a team. A journal has the last round, or none.
    async fn debate(
        &self,
        members: &[&Step],
        draw: Draw<'_>,
        journal: Option<&dyn Journal>,
        heard: &str,
    ) -> Result<Option<Debate>> {
        let Some(rounds) = self.pipeline.rounds else { return Ok(None) };
        if let Some(last) = members.iter().map(|it| journal?.recall(it)).collect() {
            return Ok(Some(Debate::recalled(last)));
        }
        let ask = |at: usize, more: String| async move {
            self.runners[at].run(draw, Vec::new(), &format!("{heard}{more}")).await
        };
        let debate = Debate::hold(members, rounds, ask).await?;
        if let Some(journal) = journal {
            debate.last.iter().enumerate().try_for_each(|(at, done)| journal.note(at, done))?;
        }
        Ok(Some(debate))
    }

    /// What the steps that `runner` needs came to, or `None` while it has to wait.
    fn inputs<'s>(
        &self,
        runner: &StepRunner,
        task: &Task,
        steps: &'s [Option<StepResult>],
        stops_at_checkpoints: bool,
    ) -> Option<Vec<(&'a Step, &'s StepResult)>> {
        if runner.handoff(task).is_some() {
            return Some(Vec::new());
        }
        let input = |id: &String| {
            let at = self.pipeline.position(id)?;
            let (step, done) = (&self.pipeline.steps[at], steps[at].as_ref()?);
            let must_wait = stops_at_checkpoints && done.awaits_approval(step);
            (!must_wait).then_some((step, done))
        };
        runner.step.needs.iter().map(input).collect()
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
        let mut work = Work::default();
        steps.iter().flatten().for_each(|it| work += it.work);
        StepResult { reply, observation, work, ..StepResult::default() }
    }
}

impl PipelineRun {
    fn into_sample(self, round: u32) -> TaskSample {
        let calls = self.steps.iter().map(|step| step.as_ref()?.call).collect();
        let StepResult { reply, observation, .. } = self.end.unwrap_or_default();
        TaskSample { reply, observation: Ok(observation), trace: Trace { round, calls } }
    }
}

impl TaskRunner for PipelineRunner<'_> {
    fn carriers(&self) -> Vec<&NamedCarrier> {
        let mut all = Vec::new();
        for runner in &self.runners {
            let nested = runner.nested.iter().flat_map(PipelineRunner::carriers);
            for carrier in runner.model.carriers().into_iter().chain(nested) {
                all.extend((!all.contains(&carrier)).then_some(carrier));
            }
        }
        all
    }

    fn sample<'f>(&'f self, draw: Draw<'f>) -> LocalBoxFuture<'f, Result<TaskSample>> {
        Box::pin(async move { Ok(self.run(draw, None, "").await?.into_sample(draw.round)) })
    }

    fn resume<'f>(
        &'f self,
        draw: Draw<'f>,
        journal: &'f dyn Journal,
    ) -> LocalBoxFuture<'f, Result<Resumed>> {
        Box::pin(async move {
            let run = self.run(draw, Some(journal), "").await?;
            let steps = self.pipeline.steps.iter().zip(&run.steps);
            let waiting: Vec<String> = steps
                .filter(|(step, done)| done.as_ref().is_some_and(|it| it.awaits_approval(step)))
                .map(|(step, _)| step.id.clone())
                .collect();
            // The merge, too, waits for a person.
            Ok(match run.end.is_some() && waiting.is_empty() {
                true => Resumed::Finished(run.into_sample(draw.round).into()),
                false => Resumed::AtCheckpoints(waiting),
            })
        })
    }

    fn stored_text(&self, source: &ReplySource, _: &Task, trace: &Trace) -> Option<String> {
        let replies = self.pipeline.steps.iter().zip(&trace.calls).filter_map(|(step, call)| {
            Some(format!("{}: {}", step.id, substance(&source.stored_at((*call)?)?)))
        });
        (!trace.calls.is_empty()).then(|| replies.collect::<Vec<_>>().join("\n"))
    }

    /// For each step, the calls of these `samples` that the store may lack. What a later step is
    /// sent is not known before the earlier ones have run, so all of its calls are counted, as are all of a team's rounds.
    fn lacking(&self, source: &ReplySource, samples: &[(&Task, Range<u32>)]) -> Result<Lacking> {
        let needed: Vec<_> = samples.iter().map(|(task, _)| self.needed(task)).collect();
        let mut steps = Vec::new();
        for (at, runner) in self.runners.iter().enumerate() {
            let own = samples.iter().zip(&needed);
            let own =
                own.filter(|((task, _), needed)| needed[at] && runner.handoff(task).is_none());
            let own: Vec<_> = own.map(|(sample, _)| sample.clone()).collect();
            for _ in 0..self.pipeline.rounds.filter(|_| !runner.step.merges).unwrap_or(1) {
                steps.push(match &runner.nested {
                    Some(nested) => nested.lacking(source, &own)?,
                    None => runner.lacking(source, &own)?,
                });
            }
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
    let edition = producer.scorer.edition;
    let value = move |part: &Part| match part.field.as_deref() {
        None => Some(substance(&in_one_format(&done.reply, edition)).into()),
        Some(Part::VERDICT) if !producer.labels().is_empty() => {
            Some(done.observation.outcome.clone().into())
        }
        Some(path) => {
            let (_, json) = structure(&in_one_format(&done.reply, edition))?;
            path.split('.').try_fold(&json, |parent, key| parent.get(key)).cloned()
        }
    };
    reader.pass.iter().filter(|part| part.step == producer.id).map(move |part| (part, value(part)))
}

impl StepRunner<'_> {
    fn handoff<'t>(&self, task: &'t Task) -> Option<&'t String> {
        task.variables.get(&self.step.handoff_variable()?).filter(|text| !text.trim().is_empty())
    }

    async fn run(
        &self,
        draw: Draw<'_>,
        passed: Vec<Passed<'_>>,
        heard: &str,
    ) -> Result<StepResult> {
        let mut done = self.run_member(draw, passed, heard).await?;
        if let Some((adapter, _)) = self.adapter.as_ref().filter(|_| !done.is_approved) {
            done.adaptation = adapter.apply(&mut done.reply, &mut done.observation);
        }
        Ok(done)
    }

    async fn run_member(
        &self,
        draw: Draw<'_>,
        passed: Vec<Passed<'_>>,
        heard: &str,
    ) -> Result<StepResult> {
        let Draw { source, task, round, halt } = draw;
        if let Some(nested) = &self.nested {
            return Ok(nested.run(draw, None, heard).await?.end.unwrap_or_default());
        }
        let own = self.step.task(task, &passed);
        let (reply, call) = match self.handoff(task) {
            Some(approved) => (Reply::text(approved), None),
            None => {
                let mut request =
                    match self.model.renderer.step_request(&own, &passed, &self.model.carrier.spec)
                    {
                        // The task is known to serve, so a passed part has a shape that the template cannot read.
                        Err(_) if !passed.is_empty() => {
                            return Ok(StepResult::without_reply(UNREADABLE));
                        }
                        request => request?,
                    };
                request.hear(heard);
                let call = self.model.call(task, &request, round);
                let reply = source.reply(call, halt).await?;
                source.ledger.borrow_mut().note_input(&self.step.id, &request, &reply);
                (reply, Some(call.id()))
            }
        };
        let of_handoff = self.adapter.as_ref().filter(|_| call.is_none()).map(|it| &it.1);
        let scoring = of_handoff.unwrap_or(&self.model.scoring);
        let observation = scoring.observe(source, &own, round, &reply, halt).await?;
        let work = call.map_or(Work::default(), |_| Work::of(&reply));
        Ok(StepResult {
            reply,
            observation,
            is_approved: call.is_none(),
            call,
            adaptation: None,
            work,
        })
    }

    fn lacking(&self, source: &ReplySource, samples: &[(&Task, Range<u32>)]) -> Result<Lacking> {
        let mut lacking = Lacking::new(&self.model.carrier, &self.model.scoring.judge_carriers())
            .of_subject(&self.model.step_path);
        for (task, rounds) in samples {
            let request =
                self.model.renderer.trial_request(self.step, task, &self.model.carrier.spec)?;
            for round in rounds.clone() {
                if source.stored(self.model.call(task, &request, round)).is_none() {
                    lacking.add_sample(&request);
                }
            }
        }
        Ok(lacking)
    }
}
