//! A sample that is one call to a model, and the scoring of its reply.

use super::engine::Engine;
use super::estimate::Lacking;
use super::runner::{Draw, TaskRunner, TaskSample, Trace};
use super::scoring::Scoring;
use super::source::{Call, Caller, ReplySource};
use crate::error::{Error, Result};
use crate::measure::substance;
use crate::role::{Definition, NamedCarrier, Renderer, Request, Task};
use futures_util::future::LocalBoxFuture;
use std::ops::Range;

pub struct SingleCall<'a> {
    pub carrier: NamedCarrier,
    pub renderer: Renderer<'a>,
    pub scoring: Scoring<'a>,
    /// In a pipeline, the step's id after those of the steps that it is nested in. Else empty.
    pub step_path: String,
    unreplayable: Option<Error>,
}

impl<'a> SingleCall<'a> {
    pub fn new(
        engine: &Engine,
        (role, definition): (&str, &'a Definition),
        mut carrier: NamedCarrier,
        scoring: Scoring<'a>,
        step_path: String,
    ) -> Result<Self> {
        let relocation = engine.relocation((role, definition), &carrier.spec);
        carrier.connection.relocation = relocation.clone().ok().flatten().map(Box::new);
        Ok(SingleCall {
            unreplayable: relocation.err(),
            renderer: Renderer::new(definition)?,
            carrier,
            scoring,
            step_path,
        })
    }

    pub fn call<'c>(&'c self, task: &'c Task, request: &'c Request, round: u32) -> Call<'c> {
        Call {
            carrier: &self.carrier,
            caller: Caller::Subject(&self.step_path),
            task: &task.id,
            request,
            round,
            unreplayable: self.unreplayable.as_ref(),
        }
    }
}

impl TaskRunner for SingleCall<'_> {
    fn carriers(&self) -> Vec<&NamedCarrier> {
        [&self.carrier].into_iter().chain(self.scoring.judge_carriers()).collect()
    }

    fn sample<'f>(&'f self, draw: Draw<'f>) -> LocalBoxFuture<'f, Result<TaskSample>> {
        Box::pin(async move {
            let Draw { source, task, round, halt } = draw;
            let request = self.renderer.request(task, &self.carrier.spec)?;
            let reply = source.reply(self.call(task, &request, round), halt).await?;
            let observation = self.scoring.observe(source, task, round, &reply, halt).await;
            Ok(TaskSample { reply, observation, trace: Trace { round, ..Trace::default() } })
        })
    }

    fn lacking(&self, source: &ReplySource, samples: &[(&Task, Range<u32>)]) -> Result<Lacking> {
        let mut lacking =
            Lacking::new(&self.carrier, &self.scoring.judge_carriers()).of_subject(&self.step_path);
        for (task, rounds) in samples {
            let request = self.renderer.request(task, &self.carrier.spec)?;
            for round in rounds.clone() {
                match source.stored(self.call(task, &request, round)) {
                    None => lacking.add_sample(&request),
                    Some(reply) => {
                        lacking.add_rulings(self.scoring.calls_needed(source, task, round, &reply))
                    }
                }
            }
        }
        Ok(lacking)
    }

    fn stored_text(&self, source: &ReplySource, task: &Task, trace: &Trace) -> Option<String> {
        let request = self.renderer.request(task, &self.carrier.spec).ok()?;
        Some(substance(&source.stored(self.call(task, &request, trace.round))?))
    }
}
