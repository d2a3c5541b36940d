//! One definition's samples, each kept whole, of tasks that are not known beforehand.

use super::budget::CallBudget;
use crate::error::Result;
use crate::gate::{Expected, RoleResult, TypicalReply, excerpt};
use crate::measure::substance;
use crate::replay::Engine;
use crate::replay::runner::{Draw, TaskRunner};
use crate::replay::sampler::Subject;
use crate::replay::source::ReplySource;
use crate::replay::throttle::Halt;
use crate::role::{CarrierRecord, Definition, Observation, Renderer, Role, Task};
use futures_util::{StreamExt, stream};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

/// The carriers' own limits decide how many of these are sent at once.
pub const AT_ONCE: usize = 64;

pub struct Sample {
    pub observation: Observation,
    pub text: String,
    /// Whether it stands in for an attempt that was lost, and so may not be what the model would have said.
    pub is_redrawn: bool,
}

impl Sample {
    pub fn shown(&self) -> TypicalReply {
        TypicalReply { outcome: self.observation.outcome.clone(), text: self.text.clone() }
    }
}

pub struct Side<'a> {
    subject: Subject<'a>,
    runner: Box<dyn TaskRunner + 'a>,
    source: ReplySource<'a>,
    pub budget: &'a CallBudget,
    pub calls_per_sample: u64,
    /// By task and round.
    samples: RefCell<HashMap<(String, u32), Rc<Sample>>>,
}

/// The calls that one sample of a role takes. Of a program, only its golden can tell.
pub fn calls_per_sample(role: &Role, golden: Option<&CarrierRecord>) -> u64 {
    fn own(definition: &Definition) -> u64 {
        let steps = definition.pipeline.iter().flat_map(|it| &it.steps);
        steps
            .map(|it| own(&it.definition) + it.scorer.all_judges().count() as u64)
            .sum::<u64>()
            .max(1)
    }
    let measured = golden.map_or(0, |it| it.spent.calls.div_ceil(it.spent.samples.max(1)));
    measured.max(own(&role.definition) + role.scorer.all_judges().count() as u64)
}

impl<'a> Side<'a> {
    /// Sides of one subject and `purpose` share their samples, also across runs.
    pub fn new(
        engine: &'a Engine<'a>,
        subject: Subject<'a>,
        purpose: &str,
        (budget, calls_per_sample): (&'a CallBudget, u64),
    ) -> Result<Self> {
        let fingerprint = subject.definition.fingerprint(&subject.carrier.spec);
        let stream = format!("{}-probe-{purpose}", &fingerprint[..16]);
        Ok(Side {
            runner: subject.runner(engine)?,
            source: ReplySource::open(engine, subject.role, stream)?,
            subject,
            budget,
            calls_per_sample,
            samples: RefCell::default(),
        })
    }

    fn lacking<'t>(&self, tasks: &[&'t Task], rounds: Range<u32>) -> Vec<(&'t Task, u32)> {
        let all = rounds.flat_map(|round| tasks.iter().map(move |task| (*task, round)));
        let samples = self.samples.borrow();
        all.filter(|(task, round)| !samples.contains_key(&(task.id.clone(), *round))).collect()
    }

    /// What [`Side::draw`] would take of the budget.
    pub fn cost(&self, tasks: &[&Task], rounds: Range<u32>) -> u64 {
        self.lacking(tasks, rounds).len() as u64 * self.calls_per_sample
    }

    pub async fn draw(&self, tasks: &[&Task], rounds: Range<u32>) -> Result<()> {
        let (Side { source, subject, .. }, lacking) = (self, self.lacking(tasks, rounds));
        let (progress, count) = (source.engine.progress, lacking.len() as u64);
        let (halt, started, spent) = (&Halt::default(), Instant::now(), source.result().spent);
        progress.begin(&format!("{} on {}", subject.role, subject.carrier.name), count);
        let draws =
            stream::iter(lacking).for_each_concurrent(AT_ONCE, |(task, round)| async move {
                // Calls that are under way end, so that what they cost is stored.
                if let Err(error) = self.draw_one(Draw { source, task, round, halt }).await {
                    halt.set(error);
                }
                progress.advance();
            });
        draws.await;
        progress.end();
        source.ledger.borrow_mut().seconds += started.elapsed().as_secs_f64();
        self.budget.spend(count.max(source.result().spent.calls - spent.calls));
        halt.check()
    }

    async fn draw_one(&self, draw: Draw<'_>) -> Result<()> {
        draw.halt.check()?;
        let drawn = self.runner.sample(draw).await?;
        let observation = drawn.observation?;
        let lost = self.source.end_sample(&draw.task.id, draw.round, &observation.outcome);
        let text = excerpt(&substance(&drawn.reply));
        let sample = Sample { observation, text, is_redrawn: lost.samples > 0 };
        self.samples.borrow_mut().insert((draw.task.id.clone(), draw.round), sample.into());
        Ok(())
    }

    /// Those of these rounds that were drawn.
    pub fn samples(&self, task: &Task, rounds: Range<u32>) -> Vec<Rc<Sample>> {
        let samples = self.samples.borrow();
        rounds.filter_map(|round| samples.get(&(task.id.clone(), round)).cloned()).collect()
    }

    /// A task as the model is given it.
    pub fn input(&self, task: &Task) -> Result<String> {
        let Subject { definition, carrier, .. } = &self.subject;
        let request = Renderer::new(definition)?.request(task, &carrier.spec)?;
        Ok(request.task_text().unwrap_or_default())
    }

    /// What `calls` would cost, on tasks like this one.
    pub fn expected(
        &self,
        task: &Task,
        calls: u64,
        golden: Option<&CarrierRecord>,
    ) -> Result<Expected> {
        let samples = (calls / self.calls_per_sample) as u32;
        let unpaid = u32::MAX - samples..u32::MAX;
        Ok(self.runner.lacking(&self.source, &[(task, unpaid)])?.expected(samples.into(), golden))
    }

    pub fn paid(&self) -> RoleResult {
        self.source.result()
    }
}
